package chrome

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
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
	// Parts of the toolbar that are web pages themselves, and a renderer kept in reserve: a third of the start's CPU time.
	"InitialWebUI", "WebUIReloadButton", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess",
	// Holds a page's tasks back until the frame after each input.
	"DeferRendererTasksAfterInput",
}

func (c Config) flags(profile string) []string {
	flags := append([]string{"--remote-debugging-pipe", "--no-startup-window", "--user-data-dir=" + profile}, commonFlags...)
	flags = append(flags, fmt.Sprintf("--window-size=%d,%d", c.Width, c.Height))
	if c.Headless {
		flags = append(flags, "--headless", "--disable-gpu", "--mute-audio", "--hide-scrollbars",
			// Without a screen Chrome tells pages that there is no mouse, and they drop their hover styles.
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium refuses to start as root with it
	}
	// Chrome heeds only the last of each list, so the person's own are merged with ours.
	lists := map[string][]string{"--disable-features": disabledFeatures, "--enable-features": nil}
	if runtime.GOOS == "linux" {
		lists["--enable-features"] = []string{"NetworkServiceInProcess2"} // there its own process has no sandbox to lose
	}
	for _, arg := range c.Args {
		name, features, _ := strings.Cut(arg, "=")
		if ours, isList := lists[name]; isList {
			lists[name] = append(slices.Clone(ours), features)
		} else {
			flags = append(flags, arg)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		flags = append(flags, name+"="+strings.Join(lists[name], ","))
	}
	return flags
}
