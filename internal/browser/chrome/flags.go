package chrome

import (
	"fmt"
	"os"
	"strings"
)

var commonFlags = []string{
	// No traffic and no prompts of the browser's own.
	"--no-first-run", "--no-default-browser-check", "--no-service-autorun", "--disable-default-apps", "--disable-sync",
	"--disable-background-networking", "--disable-component-update", "--disable-domain-reliability", "--disable-field-trial-config",
	"--disable-client-side-phishing-detection", "--disable-search-engine-choice-screen", "--metrics-recording-only",
	"--disable-component-extensions-with-background-pages", "--disable-breakpad", "--hide-crash-restore-bubble",
	"--password-store=basic", "--use-mock-keychain",
	// Tabs behind others keep their pace.
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
	"--disable-ipc-flooding-protection", "--disable-hang-monitor",
	// Input counts at once, and scrolling is over at once.
	"--allow-pre-commit-input", "--disable-smooth-scrolling",
	"--disable-popup-blocking", "--disable-back-forward-cache",
}

var disabledFeatures = []string{
	"Translate", "MediaRouter", "DialMediaRouteProvider", "GlobalMediaControls", "OptimizationHints", "LensOverlay",
	"AutofillServerCommunication", "PaintHolding", "HttpsUpgrades", "Prerender2",
	// A new frame host for each page of one site doubles the cost of a navigation.
	"RenderDocument",
}

func (c Config) flags(profile string) []string {
	flags := append([]string{"--remote-debugging-pipe", "--no-startup-window", "--user-data-dir=" + profile}, commonFlags...)
	flags = append(flags, "--disable-features="+strings.Join(disabledFeatures, ","), fmt.Sprintf("--window-size=%d,%d", c.Width, c.Height))
	if c.Headless {
		flags = append(flags, "--headless", "--disable-gpu", "--mute-audio", "--hide-scrollbars",
			// Without a screen Chrome tells pages that there is no mouse, and they drop their hover styles.
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium refuses to start as root with it
	}
	return append(flags, c.Args...)
}
