package chrome

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// baseFlags are for every start, also one for a person.
var baseFlags = []string{
	"--no-first-run", "--no-default-browser-check", "--disable-sync", "--disable-search-engine-choice-screen", "--hide-crash-restore-bubble",
	// Cookies are encrypted with a key that needs no keyring. A start without these could not read them.
	"--password-store=basic", "--use-mock-keychain",
	// On Windows, Chrome in an administrator's shell and Edge under a compatibility layer would start a second process, which has no pipe.
	"--do-not-de-elevate", "--edge-skip-compat-layer-relaunch",
}

var automationFlags = []string{
	// No traffic and no prompts of the browser's own.
	"--no-service-autorun", "--disable-default-apps",
	"--disable-background-networking", "--disable-component-update", "--disable-domain-reliability", "--disable-field-trial-config",
	"--disable-client-side-phishing-detection", "--metrics-recording-only",
	"--disable-component-extensions-with-background-pages", "--disable-breakpad",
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

func startFlags(dataDir string) []string {
	flags := append([]string{"--user-data-dir=" + dataDir}, baseFlags...)
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium refuses to start as root with it
	}
	return flags
}

// signInFlags leave out all that marks a browser as automated. Closing its last window ends it.
func (c Config) signInFlags(dataDir string) []string {
	return slices.Concat(startFlags(dataDir), []string{KeepSessionCookies, "--disable-background-mode"}, c.Args)
}

func (c Config) flags(dataDir string) []string {
	flags := slices.Concat([]string{"--remote-debugging-pipe", "--no-startup-window"}, startFlags(dataDir), automationFlags)
	flags = append(flags, fmt.Sprintf("--window-size=%d,%d", c.Width, c.Height))
	if c.Headless {
		flags = append(flags, "--headless", "--disable-gpu", "--mute-audio", "--hide-scrollbars",
			// Without a screen Chrome tells pages that there is no mouse, and they drop their hover styles.
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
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
