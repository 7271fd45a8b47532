package browser

import (
	"cmp"
	"context"
	"fmt"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/evidence"
)

const (
	defaultWidth, defaultHeight = 1280, 720
	// windowFrame is about what a window's tabs and address bar take of its height.
	windowFrame = 140
	largestSide = 8192
)

// Device is what pages are told of the screen and the browser. A zero field keeps the browser's own.
type Device struct {
	Width, Height     int
	Scale             float64
	UserAgent         string
	IgnoreHTTPSErrors bool
}

// emulate applies the session's settings to a target. The caller holds the lock.
func (t *target) emulate() {
	s := t.tab.session
	device := s.options.Device
	access := t.tab.instance.access
	mobile := access.Parsed.Device
	if agent := cmp.Or(device.UserAgent, access.userAgent); agent != "" {
		t.send("Emulation.setUserAgentOverride", cdp.Params{"userAgent": agent, "acceptLanguage": access.Parsed.Locale})
	}
	// These two are set for a whole process. A second target in it is refused, and has them anyway.
	if locale := access.Parsed.Locale; locale != "" {
		t.send("Emulation.setLocaleOverride", cdp.Params{"locale": locale})
	}
	if access.Timezone != "" {
		t.send("Emulation.setTimezoneOverride", cdp.Params{"timezoneId": access.Timezone})
	}
	if t.parent != nil {
		return
	}
	// A tab behind others, or in a window behind others, must work like the one in front.
	t.send("Emulation.setFocusEmulationEnabled", cdp.Params{"enabled": true})
	if device.IgnoreHTTPSErrors {
		t.send("Security.setIgnoreCertificateErrors", cdp.Params{"ignore": true})
	}
	if at := access.Position; at != nil {
		t.send("Emulation.setGeolocationOverride", cdp.Params{"latitude": at.Latitude, "longitude": at.Longitude, "accuracy": 10})
	}
	isMobile := mobile.Name != ""
	if isMobile {
		t.send("Emulation.setTouchEmulationEnabled", cdp.Params{"enabled": true, "maxTouchPoints": 5})
	}
	if isMobile || device.Width > 0 || device.Scale > 0 || s.browser.options.Headless && !s.browser.options.Attached() {
		t.send("Emulation.setDeviceMetricsOverride", cdp.Params{
			"width": cmp.Or(device.Width, mobile.Width, defaultWidth), "height": cmp.Or(device.Height, mobile.Height, defaultHeight),
			"deviceScaleFactor": cmp.Or(device.Scale, mobile.Scale), "mobile": isMobile,
		})
	}
	if s.media != nil {
		features := []cdp.Params{}
		for name, value := range s.media {
			if name != "media" {
				features = append(features, cdp.Params{"name": name, "value": value})
			}
		}
		t.send("Emulation.setEmulatedMedia", cdp.Params{"media": s.media["media"], "features": features})
	}
}

// reconfigure changes a setting for all of the session's tabs, and reports what that does to the current one.
func (a *action) reconfigure(change func()) {
	a.sent, a.effective = true, true
	a.tab.locked(func() {
		change()
		for _, t := range a.tabs {
			t.root.emulate()
		}
	})
}

// Resize sets the size of the viewport in CSS pixels.
func (s *Session) Resize(ctx context.Context, width, height int) *Result {
	return s.run(ctx, evidence.Emulate, fmt.Sprintf("resize to %d×%d", width, height), func(a *action) error {
		if min(width, height) < 1 || max(width, height) > largestSide {
			return fmt.Errorf("width and height are from 1 to %d", largestSide)
		}
		a.reconfigure(func() { s.options.Width, s.options.Height = width, height })
		return nil
	})
}

// EmulateMedia sets CSS media features by name, such as prefers-color-scheme, and under "media" the type.
// An empty value gives the browser's own back.
func (s *Session) EmulateMedia(ctx context.Context, features map[string]string) *Result {
	return s.run(ctx, evidence.Emulate, "emulate media", func(a *action) error {
		a.reconfigure(func() {
			if s.media == nil {
				s.media = map[string]string{}
			}
			for name, value := range features {
				s.media[name] = value
			}
		})
		return nil
	})
}
