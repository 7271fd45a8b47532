package access

import (
	"fmt"
	"strings"
)

// Device is a phone or a tablet that the browser can pass for. It has a touch screen.
type Device struct {
	Name string
	// Width and Height are those of the viewport, in CSS pixels.
	Width, Height int
	Scale         float64
	// userAgent has %s for the browser's own major version, if it names that.
	userAgent string
}

// Phone is the device that stands for any.
const Phone = "Pixel 7"

const (
	android = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%s.0.0.0 Mobile Safari/537.36"
	safari  = " OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone" + safari
	iPad    = "Mozilla/5.0 (iPad; CPU" + safari
)

var devices = []Device{
	{"iPhone SE", 375, 553, 2, iPhone},
	{"iPhone 15", 393, 659, 3, iPhone},
	{"iPhone 15 Pro Max", 430, 739, 3, iPhone},
	{"iPad Mini", 768, 1024, 2, iPad},
	{"iPad Pro 11", 834, 1194, 2, iPad},
	{Phone, 412, 839, 2.625, android},
	{"Galaxy S24", 360, 780, 3, android},
}

// UserAgent is the device's, in a browser of a major version.
func (d Device) UserAgent(version string) string {
	return strings.Replace(d.userAgent, "%s", version, 1)
}

func findDevice(name string) (Device, error) {
	if name == "" {
		return Device{}, nil
	}
	upright, landscape := strings.CutSuffix(strings.ToLower(strings.TrimSpace(name)), " landscape")
	var names []string
	for _, d := range devices {
		if strings.EqualFold(d.Name, upright) {
			if landscape {
				d.Width, d.Height = d.Height, d.Width
			}
			return d, nil
		}
		names = append(names, d.Name)
	}
	return Device{}, fmt.Errorf(`%.40q is not known: choose from %s, each also with " landscape"`, name, strings.Join(names, ", "))
}
