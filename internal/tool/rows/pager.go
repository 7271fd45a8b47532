package rows

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// pager finds the control that leads on, on each page of a list. It goes by the control that the model has pointed out,
// or else by a page's markup. It knows no words.
type pager struct {
	// name is that of the model's control, without its figures: "Show 20 more" may become "Show 7 more".
	name string
	// page is the number of the current page, if the controls are numbers.
	page int
}

// newPager takes the ref or the name of a control. With neither, it looks for page numbers.
func newPager(page *snapshot.Page, rows []node, target string) (*pager, error) {
	if target = strings.Trim(target, ` []@"`); target == "" {
		return &pager{page: currentPage(page, rows)}, nil
	}
	controls := controlsOutside(page, rows)
	at := slices.IndexFunc(controls, func(line *snapshot.Line) bool {
		return line.Ref == target || strings.EqualFold(line.Name, target) || line.Label() == target+`"`
	})
	if at < 0 {
		return nil, fmt.Errorf(`next must be the ref or the name of a control outside the rows, and %q is not; give "" if the list has no such control`, target)
	}
	if number, err := strconv.Atoi(controls[at].Name); err == nil {
		return &pager{page: number - 1}, nil
	}
	return &pager{name: controls[at].Role + withoutDigits(controls[at].Name)}, nil
}

// next gives the control to use, or nil at the end of the list.
func (p *pager) next(page *snapshot.Page, rows []node) *snapshot.Line {
	// A list's own pager comes after it. Another control of that name, such as a carousel's, may come before.
	controls := controlsOutside(page, rows)
	last := rows[len(rows)-1]
	if after := slices.IndexFunc(controls, func(line *snapshot.Line) bool { return last.Before(line.Node) }); after > 0 {
		controls = slices.Concat(controls[after:], controls[:after])
	}
	for _, line := range controls {
		isNamed := p.name != "" && line.Role+withoutDigits(line.Name) == p.name
		isMarked := p.name == "" && slices.Contains(strings.Fields(line.Node.Attr("rel")), "next")
		if !isNamed && !isMarked && (p.page == 0 || line.Name != strconv.Itoa(p.page+1)) {
			continue
		}
		if isDisabled(line.Node) {
			return nil
		}
		if p.page > 0 {
			p.page++
		}
		return line
	}
	return nil
}

// currentPage is 1 if the controls after the rows include a 2, or the number that a pager marks as current, or else 0.
func currentPage(page *snapshot.Page, rows []node) (current int) {
	last := rows[len(rows)-1]
	for _, line := range page.Lines {
		number, err := strconv.Atoi(line.Name)
		switch {
		case err != nil || last.Contains(line.Node) || !last.Before(line.Node):
		case line.Node.Closest(func(n node) bool { return n.Attr("aria-current") == "page" }) != nil:
			return number
		case number == 2 && (line.Role == "link" || line.Role == "button"):
			current = 1
		}
	}
	return current
}

// controlsOutside leaves out the rows' own controls. One of those, clicked on page after page, would act on row after row.
func controlsOutside(page *snapshot.Page, rows []node) []*snapshot.Line {
	inRow := within(rows)
	return slices.DeleteFunc(slices.Clone(page.Lines), func(line *snapshot.Line) bool { return line.Ref == "" || line.IsField() || inRow(line.Node) })
}

func within(rows []node) func(node) bool {
	isRow := make(map[node]bool, len(rows))
	for _, row := range rows {
		isRow[row] = true
	}
	return func(n node) bool { return n.Closest(func(at node) bool { return isRow[at] }) != nil }
}

func isDisabled(n node) bool {
	hasClass := func(n node) bool { return n != nil && strings.Contains(n.Attr("class")+" ", "disabled ") }
	return n.Disabled() || hasClass(n) || hasClass(n.Parent)
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r >= '0' && r <= '9' }), "")
}
