package browser

import (
	"cmp"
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

// recorder gathers the facts of one action.
type recorder struct {
	*evidence.Facts
	session *Session
	targets []*aimed
	caught  []caughtRequest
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

func (r *recorder) addTarget(page *snapshot.Page, n *snapshot.Node) {
	target := &aimed{node: n, element: r.elementFacts(page, n)}
	if holder := cmp.Or(n.Form(), n.Closest(isDialog)); holder != nil {
		for _, line := range page.Within(holder) {
			if value, isField := fieldValue(line.Node); isField && line.Ref != "" && len(target.form) < maxFactFields {
				target.form = append(target.form, evidence.Field{Name: r.session.fact(line.Name, shortFact), Value: r.session.fact(value, longFact)})
			}
		}
	}
	r.targets = append(r.targets, target)
}

// entered records what the action has typed or chosen at its latest target.
func (r *recorder) entered(text string) {
	if len(r.targets) > 0 {
		target := r.targets[len(r.targets)-1]
		target.entered = slices.Compact(append(target.entered, text))
	}
}

// intent gives the facts so far, with the targets and what has been entered into them.
func (r *recorder) intent() evidence.Facts {
	facts := *r.Facts
	for _, target := range r.targets {
		facts.Elements, facts.Form = append(facts.Elements, target.element), target.form
		if target.isField() {
			before, _ := fieldValue(target.node)
			entered := strings.Join(target.entered, ", ")
			facts.Fields = append(facts.Fields, evidence.FieldChange{Element: target.element, Before: r.session.fact(before, longFact), Entered: r.session.fact(entered, longFact)})
		}
	}
	return facts
}

func (r *recorder) elementFacts(page *snapshot.Page, n *snapshot.Node) evidence.Element {
	element := evidence.Element{Role: cmp.Or(n.Role(), n.Tag), Submits: n.Submits(), Password: n.IsSecret()}
	if n.Line != nil {
		element.Role, element.Name = cmp.Or(n.Line.Role, element.Role), n.Line.Name
	} else {
		element.Name = cmp.Or(n.Name(), n.Text())
	}
	if dialog := n.Closest(isDialog); dialog != nil {
		element.Dialog = oneLine(dialog)
	}
	if row := rowOf(n); row != nil {
		element.Row = oneLine(row)
	}
	for _, line := range page.Lines {
		if line.Role == "heading" && line.Node.Doc == n.Doc && line.Node.Before(n) {
			element.Heading = line.Name
		}
	}
	for _, text := range []*string{&element.Role, &element.Name, &element.Row, &element.Dialog, &element.Heading} {
		*text = r.session.fact(*text, shortFact)
	}
	return element
}

func isDialog(n *snapshot.Node) bool { return n.Role() == "dialog" || n.Role() == "alertdialog" }

func oneLine(n *snapshot.Node) string { return strings.ReplaceAll(n.Text(), "\n", " | ") }

// rowOf finds the nearest row or card around a node that has more to say than the node itself.
func rowOf(n *snapshot.Node) *snapshot.Node {
	row := n.Row()
	for row != nil && row.Text() == n.Text() {
		row = row.Parent.Row()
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
func (r *recorder) recordFields(old, page *snapshot.Page, changes []snapshot.Change) {
	facts := r.Facts
	recorded := map[*snapshot.Node]bool{}
	set := slices.DeleteFunc(slices.Clone(r.targets), func(t *aimed) bool { return !t.isField() })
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
		facts.Fields[i].After, recorded[now] = r.session.fact(after, longFact), true
	}
	for _, change := range changes {
		now := change.Line.Node
		if change.Kind != snapshot.Altered || recorded[now] || len(facts.Fields) >= maxFactFields {
			continue
		}
		after, isField := fieldValue(now)
		was := old.Successor(now)
		if !isField || was == nil {
			continue
		}
		if before, _ := fieldValue(was); before != after {
			facts.Fields = append(facts.Fields, evidence.FieldChange{Element: r.elementFacts(page, now), Before: r.session.fact(before, longFact), After: r.session.fact(after, longFact)})
		}
	}
}

func (r *recorder) recordLines(changes []snapshot.Change) {
	lines := &r.Lines
	lists := map[snapshot.Kind]*[]string{snapshot.Added: &lines.Added, snapshot.Removed: &lines.Removed, snapshot.Altered: &lines.Altered, snapshot.Moved: &lines.Altered}
	for _, change := range changes {
		switch list := lists[change.Kind]; {
		case list == nil:
		case len(*list) == maxFactLines:
			lines.Omitted++
		default:
			text := strings.TrimPrefix(change.Line.String(), "["+change.Line.Ref+"] ")
			*list = append(*list, r.session.fact(text+change.Extra, shortFact))
		}
	}
}

func (r *recorder) unseen(kind evidence.Gap, detail string) {
	if _, known := r.Gap(kind); !known {
		r.Unseen = append(r.Unseen, evidence.Unseen{Kind: kind, Detail: r.session.fact(detail, longFact)})
	}
}

// recordUnseen adds the signs that a list has more than the page shows. It goes by a page's markup, never by its words.
func (r *recorder) recordUnseen(page *snapshot.Page) {
	for i, line := range page.Lines {
		switch n := line.Node; {
		case line.IsPartial():
			r.unseen(evidence.MoreRows, n.Describe())
		case line.Ref == "":
		case line.Role == "searchbox" && line.Value() != "":
			r.unseen(evidence.Filtered, line.Label()+" holds "+snapshot.Quote(line.Value()))
		case line.Role == "link" && slices.Contains(strings.Fields(n.Attr("rel")), "next"):
			r.unseen(evidence.MorePages, line.Label())
		case i > 0 && followsCurrentPage(page.Lines[i-1], line):
			r.unseen(evidence.MorePages, line.Label())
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
