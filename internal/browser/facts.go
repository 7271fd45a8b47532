package browser

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// These bound a result's facts, which a judge reads for every action of a run.
const (
	maxFactLines  = 30
	maxFactFields = 100
	shortFact     = 300
	longFact      = 2000
)

// fact masks and bounds a text that comes from a page. Every text in a result's facts passes through it.
func (s *Session) fact(text string, limit int) string {
	return strings.Clone(snapshot.Shorten(s.Mask(text), limit)) // a page's strings point into its whole capture
}

// aimed is an element that an action found, as it was then.
type aimed struct {
	node    *snapshot.Node
	element evidence.Element
	form    []evidence.Field
	// entered is what the action typed or chose there.
	entered []string
}

func (t *aimed) isField() bool {
	_, isToggle := t.node.Checked()
	return isToggle || t.entered != nil
}

func (a *action) addTarget(n *snapshot.Node) {
	target := &aimed{node: n, element: a.elementFacts(a.tab.page, n)}
	if holder := cmp.Or(n.Form(), n.Closest(isDialog)); holder != nil {
		for _, line := range a.tab.page.Within(holder) {
			if value, isField := fieldValue(line.Node); isField && line.Ref != "" && len(target.form) < maxFactFields {
				target.form = append(target.form, evidence.Field{Name: a.fact(line.Name, shortFact), Value: a.fact(value, longFact)})
			}
		}
	}
	a.targets = append(a.targets, target)
}

// intent gives the facts so far, with the targets and what has been entered into them.
func (a *action) intent() evidence.Facts {
	facts := a.result.Facts
	for _, target := range a.targets {
		facts.Elements, facts.Form = append(facts.Elements, target.element), target.form
		if target.isField() {
			before, _ := fieldValue(target.node)
			entered := strings.Join(target.entered, ", ")
			facts.Fields = append(facts.Fields, evidence.FieldChange{Element: target.element, Before: a.fact(before, longFact), Entered: a.fact(entered, longFact)})
		}
	}
	if a.before != nil {
		facts.From = a.fact(a.before.Address(), longFact)
	}
	return facts
}

// announce tells whoever reviews writes what the action is about to do, since a write is held before there is a result.
func (a *action) announce() { evidence.Announce(a.ctx, a.intent()) }

// recordPage adds what the action aimed at, and what became of the page. page is nil if it could not be looked at.
func (a *action) recordPage(page *snapshot.Page) {
	facts := &a.result.Facts
	*facts = a.intent()
	facts.Began = facts.Began || a.sent && !a.waiting
	a.tab.locked(func() {
		facts.URL = a.tab.main.url // also that of a page which failed to load
		if response := a.tab.main.response; response != nil {
			facts.Status = response.status
		}
	})
	if page != nil {
		if address := page.Address(); !strings.HasPrefix(address, "chrome-error:") {
			facts.URL = address
		}
		facts.Title = a.fact(page.Title, shortFact)
		a.recordUnseen(page)
	}
	facts.URL = a.fact(facts.URL, longFact)
	a.recordFields(page)
	a.recordLines()
}

func (s *Session) elementFacts(page *snapshot.Page, n *snapshot.Node) evidence.Element {
	element := evidence.Element{Role: cmp.Or(n.Role(), n.Tag), Submits: n.Submits(), Password: n.IsSecret()}
	if n.Line != nil {
		element.Role, element.Name = cmp.Or(n.Line.Role, element.Role), n.Line.Name
	} else {
		element.Name = cmp.Or(n.Name(), n.Text())
	}
	if dialog := n.Closest(isDialog); dialog != nil {
		element.Dialog = oneLine(dialog)
	}
	if row := rowOf(page, n); row != nil {
		element.Row = oneLine(row)
	}
	for _, line := range page.Lines {
		if line.Role == "heading" && line.Node.Doc == n.Doc && line.Node.Before(n) {
			element.Heading = line.Name
		}
	}
	for _, text := range []*string{&element.Role, &element.Name, &element.Row, &element.Dialog, &element.Heading} {
		*text = s.fact(*text, shortFact)
	}
	return element
}

func isDialog(n *snapshot.Node) bool { return n.Role() == "dialog" || n.Role() == "alertdialog" }

func oneLine(n *snapshot.Node) string { return strings.ReplaceAll(n.Text(), "\n", " | ") }

// rowOf finds the table row or list item around a node or, failing that, the largest small block that holds no twin of it.
func rowOf(page *snapshot.Page, n *snapshot.Node) (row *snapshot.Node) {
	const maxNodes = 300
	var twins []*snapshot.Node
	for _, line := range page.Lines {
		if n.Line != nil && line != n.Line && line.Role == n.Line.Role && line.Name == n.Line.Name {
			twins = append(twins, line.Node)
		}
	}
	own := n.Text()
	for at := n.Parent; at != nil && at.Tag != "body" && !isDialog(at) && at.Size() <= maxNodes; at = at.Parent {
		text := at.Text()
		if role := at.Role(); text != own && (role == "row" || role == "listitem" || role == "article") {
			return at
		}
		if slices.ContainsFunc(twins, at.Contains) {
			break
		}
		if text != own && (row == nil || len(text) <= shortFact) {
			row = at
		}
	}
	return row
}

// fieldValue is what a control holds, and whether it is one that holds anything.
func fieldValue(n *snapshot.Node) (value string, isField bool) {
	checked, isToggle := n.Checked()
	switch {
	case isToggle && n.Mixed():
		return "mixed", true
	case isToggle && checked:
		return "checked", true
	case isToggle:
		return "unchecked", true
	case n.Line != nil && n.Line.IsField():
		return n.Line.Value(), true
	}
	return n.Value(), false
}

// recordFields reads back the fields that the action set, and adds those that changed with them.
func (a *action) recordFields(page *snapshot.Page) {
	facts := &a.result.Facts
	recorded := map[*snapshot.Node]bool{}
	set := slices.DeleteFunc(slices.Clone(a.targets), func(t *aimed) bool { return !t.isField() })
	for i, target := range set {
		var now *snapshot.Node
		if page != nil {
			now = page.Successor(target.node)
		}
		if now == nil {
			facts.Fields[i].Gone = true
			continue
		}
		after, _ := fieldValue(now)
		facts.Fields[i].After, recorded[now] = a.fact(after, longFact), true
	}
	for _, change := range a.changes {
		now := change.Line.Node
		if change.Kind != snapshot.Altered || recorded[now] || len(facts.Fields) >= maxFactFields {
			continue
		}
		after, isField := fieldValue(now)
		was := a.before.Successor(now)
		if !isField || was == nil {
			continue
		}
		if before, _ := fieldValue(was); before != after {
			facts.Fields = append(facts.Fields, evidence.FieldChange{Element: a.elementFacts(page, now), Before: a.fact(before, longFact), After: a.fact(after, longFact)})
		}
	}
}

func (a *action) recordLines() {
	lines := &a.result.Facts.Lines
	lists := map[snapshot.Kind]*[]string{snapshot.Added: &lines.Added, snapshot.Removed: &lines.Removed, snapshot.Altered: &lines.Altered, snapshot.Moved: &lines.Altered}
	for _, change := range a.changes {
		switch list := lists[change.Kind]; {
		case list == nil:
		case len(*list) == maxFactLines:
			lines.Omitted++
		default:
			text := strings.TrimPrefix(change.Line.String(), "["+change.Line.Ref+"] ")
			*list = append(*list, a.fact(text+change.Extra, shortFact))
		}
	}
}

func (a *action) unseen(kind evidence.Gap, detail string) {
	if _, known := a.result.Facts.Gap(kind); !known {
		a.result.Facts.Unseen = append(a.result.Facts.Unseen, evidence.Unseen{Kind: kind, Detail: a.fact(detail, longFact)})
	}
}

// recordUnseen adds the signs that there is more than the result shows. It goes by a page's markup, never by its words.
func (a *action) recordUnseen(page *snapshot.Page) {
	if a.unsettled != "" {
		a.unseen(evidence.Pending, a.unsettled)
	}
	if page.Loading {
		a.unseen(evidence.Loading, "")
	}
	if a.showPage && page.NeedsSight() {
		a.unseen(evidence.Drawn, "")
	}
	if a.showPage && a.mode != reads && !page.Fits(a.passingBudget()) {
		a.unseen(evidence.Cut, "")
	}
	for i, line := range page.Lines {
		switch n := line.Node; {
		case line.Ref == "":
		case line.Role == "searchbox" && line.Value() != "":
			a.unseen(evidence.Filtered, line.Label()+" holds "+snapshot.Quote(line.Value()))
		case line.Role == "link" && slices.Contains(strings.Fields(n.Attr("rel")), "next"):
			a.unseen(evidence.MorePages, line.Label())
		case i > 0 && followsCurrentPage(page.Lines[i-1], line):
			a.unseen(evidence.MorePages, line.Label())
		case line.Role == "option" || line.Role == "treeitem":
			if size, _ := strconv.Atoi(n.Attr("aria-setsize")); size > n.Parent.Size() {
				a.unseen(evidence.MoreRows, fmt.Sprintf("the list of %s has %d items", line.Label(), size))
			}
		}
	}
}

// followsCurrentPage recognises the control for page n+1 after the mark of page n, which is so marked or is plain text.
func followsCurrentPage(previous, line *snapshot.Line) bool {
	if len(line.Name) > 4 || line.Role != "link" && line.Role != "button" {
		return false
	}
	number, err := strconv.Atoi(line.Name)
	if err != nil || previous.Name != strconv.Itoa(number-1) {
		return false
	}
	return previous.Ref == "" || previous.Node.Closest(func(at *snapshot.Node) bool { return at.Attr("aria-current") == "page" }) != nil
}
