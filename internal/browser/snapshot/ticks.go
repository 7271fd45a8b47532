package snapshot

import "strings"

// Ticks gives a line for each named box or switch, since prose doesn't tell their state.
func (p *Page) Ticks() string {
	var lines []string
	for _, line := range p.Lines {
		if line.Ref == "" || line.Name == "" {
			continue
		}
		if checked, isToggle := line.Node.Checked(); checked {
			lines = append(lines, line.Name+" checked")
		} else if isToggle {
			lines = append(lines, line.Name+" unchecked")
		}
	}
	return strings.Join(lines, "\n")
}
