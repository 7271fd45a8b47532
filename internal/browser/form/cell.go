package form

import (
	"fmt"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/secret"
)

// editCell opens the editor of a grid's cell with a double click, types there, and leaves it with Enter.
func (d *Driver) editCell(cell Element, text string, how Typing) error {
	n := cell.Node()
	if n.Attr("aria-readonly") == "true" {
		return aim.Refuse(n, "is read-only, so nothing was typed")
	}
	if err := cell.DoubleClick(); err != nil {
		return err
	}
	if err := d.page.Settle(); err != nil {
		return err
	}
	focused := d.page.Latest().Focused()
	if focused == nil || focused.Line == nil || !focused.Line.IsField() {
		return aim.Refuse(n, "was double-clicked, but opened no editor, so nothing was typed")
	}
	editor, err := d.page.Hold(focused)
	if err != nil {
		return err
	}
	if _, err := d.enter(editor, text, how); err != nil || how.Submit {
		return err
	}
	d.report.Verify(func() error {
		now := d.page.Latest().Successor(n)
		if now == nil || how.Append || secret.Mentioned(text) || conveys(now.Text(), text) {
			return nil
		}
		return fmt.Errorf("the cell now shows %s, not the text that was typed", snapshot.Quote(snapshot.Shorten(now.Text(), 200)))
	})
	return d.page.Send(input.Chord("Enter")...)
}

// isClosedCell reports whether a node is a grid's cell with no field in it.
func isClosedCell(n *snapshot.Node) bool {
	for inner := range n.Descendants() {
		if inner.Line != nil && inner.Line.IsField() {
			return false
		}
	}
	return n.Role() == "gridcell" && !n.Has("contenteditable")
}
