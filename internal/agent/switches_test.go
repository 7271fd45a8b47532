package agent

import (
	"strings"
	"testing"

	"github.com/errand/errand/internal/tool"
)

func TestAnOrderedBoxMustHaveBeenSet(t *testing.T) {
	form := see("/", "Alerts").ticking("Sound checked\nBanners checked\nNight mode unchecked")
	mistake := click("/", tool.Changed, "Alerts").ticking("Sound checked\nBanners unchecked\nNight mode unchecked")
	right := click("/", tool.Changed, "Alerts").ticking("Sound unchecked\nBanners checked\nNight mode unchecked")
	saved := write(tool.WriteSent, "/saved", "Your alerts were saved")
	for _, c := range []struct {
		task    string
		deeds   []deed
		refused bool
	}{
		{"Turn off Sound, and save.", []deed{form, mistake, saved}, true},
		{`Switch the "Sound" option off and save`, []deed{form, mistake, saved}, true},
		{"Enable night mode, then save", []deed{form, mistake, saved}, true},
		{"Turn off Sound, and save.", []deed{form, right, saved}, false},
		{"Turn off Sound, and save.", []deed{form, right, saved, form}, false},
		{"Turn off Sound, and save.", []deed{form, saved.saying(`click checkbox "Sound"`)}, false},
		{"Turn off Sound, and save.", []deed{form, api(tool.WriteSent, "tool:alerts", "Your alerts were saved")}, false},
		{"Turn off Banners. Don't turn off Sound. Save.", []deed{form, mistake, saved}, false},
		{"Turn off sound banners, and save.", []deed{form, mistake, saved}, false},
		{"Turn off Banners. If it is loud, turn off Sound. Save.", []deed{form, mistake, saved}, false},
	} {
		l := newLedger(c.task, "")
		for step, d := range c.deeds {
			l.note(step, d.spec, d.args, d.result)
		}
		_, objection := l.check(claim{status: Done, answer: "Saved.", quotes: []string{"Your alerts were saved"}})
		if (objection != nil) != c.refused || c.refused && !strings.Contains(objection.fault, "never changed") {
			t.Errorf("%s, after %d calls: %v", c.task, len(c.deeds), objection)
		}
	}
}
