package form

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/snapshot"
)

// IsOff reports whether a value is one of those with which a caller clears a checkbox or a switch.
func IsOff(value string) bool {
	return slices.Contains([]string{"false", "off", "no", "0", "unchecked"}, strings.ToLower(strings.TrimSpace(value)))
}

func parseSwitch(value string, n *snapshot.Node) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "on", "yes", "1", "checked", strings.ToLower(n.Name()):
		return true, nil
	}
	if IsOff(value) {
		return false, nil
	}
	return false, aim.Refuse(n, "takes true or false")
}

// Toggle ticks or clears a checkbox, a radio button or a switch. One that is already so is left alone.
func (d *Driver) Toggle(e Element, on bool) error {
	n := e.Node()
	checked, isToggle := n.Checked()
	switch {
	case !isToggle:
		return aim.Refuse(n, "is not a checkbox, a radio button or a switch; click it instead")
	case checked && !on && strings.HasSuffix(n.Role(), "radio"):
		return aim.Refuse(n, "can't be cleared; choose another of its group")
	}
	wrong := func() *snapshot.Node {
		if now := d.page.Latest().Successor(n); now != nil {
			if checked, _ := now.Checked(); checked != on || now.Mixed() {
				return now
			}
		}
		return nil
	}
	d.report.Verify(func() error {
		if wrong() != nil {
			return fmt.Errorf("%s did not take the new state, or did not keep it", n.Describe())
		}
		return nil
	})
	if checked == on && !n.Mixed() {
		d.report.Acted()
		d.report.Advise("It already was so.")
		return nil
	}
	if err := e.Click(); err != nil || !n.Mixed() {
		return err
	}
	// The page decides where a click leads from mixed, so it may take a second.
	if err := d.page.Settle(); err != nil {
		return err
	}
	now := wrong()
	if now == nil || now.Mixed() {
		return nil
	}
	e, err := d.page.Hold(now)
	if err != nil {
		return err
	}
	return e.Click()
}
