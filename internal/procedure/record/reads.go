package record

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// maxTries is how many of the places that show a value are tried for reading it again.
const maxTries = 12

// occurrence is a place where a page showed a value.
type occurrence struct {
	event  int
	page   *locator.Page
	holder *snapshot.Node
	value  string // as the page writes it
	whole  bool
}

func (d *distiller) on(page *snapshot.Page) *locator.Page {
	if d.pages[page] == nil {
		d.pages[page] = locator.On(page)
	}
	return d.pages[page]
}

// occurrences lists where the pages after the events before end showed a value, the latest first.
func (d *distiller) occurrences(end int, find func(piece string) string) (all []occurrence) {
	for i, e := range slices.Backward(d.events[:end]) {
		// A page that took several steps is read once, after the last of them.
		if e.page() == nil || i+1 < end && e.page().SameDocument(d.events[i+1].page()) && proseOf(d.events[i+1].page()) == proseOf(e.page()) {
			continue
		}
		for _, document := range e.page().Documents() {
			for holder, piece := range document.Root().Pieces() {
				if value := find(piece); value != "" {
					all = append(all, occurrence{i, d.on(e.page()), holder, value, value == locator.Bare(piece)})
				}
			}
		}
	}
	return all
}

func proseOf(page *snapshot.Page) string {
	return page.Prose(func(*snapshot.Line) bool { return true })
}

func exactly(value string) func(string) string {
	return func(piece string) string {
		if lower := strings.ToLower(piece); len(lower) == len(piece) {
			if at := indexWhole(lower, strings.ToLower(value)); at >= 0 {
				return piece[at : at+len(value)]
			}
			return ""
		}
		if indexWhole(piece, value) < 0 {
			return ""
		}
		return value
	}
}

// named gives the pattern of a label that the task speaks of, or that has a name already.
func (d *distiller) named(label string) string {
	if d.bound(label) != nil || d.inTask(label) {
		return locator.Pattern(label)
	}
	return ""
}

// plan is a read step that is not yet in the procedure.
type plan struct {
	occurrence
	from  *locator.Locator
	match string
	// anchored means that the task names the value's row.
	anchored bool
	all      bool
	label    string
}

// shape is a regular expression for values like this one, given what follows it on its line.
func shape(value, after string) string {
	switch last := value[len(value)-1:]; {
	case strings.Contains(value, " ") || !isData(value):
		if after == "" {
			return "(.+)$"
		}
		next := strings.SplitAfterN(strings.TrimLeft(after, " "), " ", 2)[0]
		if after[0] != ' ' {
			return "(.+?)" + regexp.QuoteMeta(string([]rune(after)[0])) + `(?:\s|$)`
		}
		return "(.+?) " + regexp.QuoteMeta(strings.TrimSpace(next))
	case strings.Contains(value, "@"):
		return `([\w.+-]+@\S+\b)`
	case len(locator.Words(last)) == 0:
		return `(\S*\d\S*)`
	}
	return `(\S*\d\S*\b)`
}

// contexts gives patterns that find a value in a text by the words before it, with ever more of them.
func (d *distiller) contexts(text, value string) (patterns, labels []string) {
	at := indexWhole(text, value)
	if at < 0 {
		return nil, nil
	}
	before := text[strings.LastIndexByte(text[:at], '\n')+1 : at]
	after, _, _ := strings.Cut(text[at+len(value):], "\n")
	starts := regexp.MustCompile(`\S+`).FindAllStringIndex(before, -1)
	quote := func(text string) string { return d.template(text, 3, regexp.QuoteMeta) }
	group := shape(value, after)
	for _, count := range []int{3, 2, 4, 1, 6} {
		if count > len(starts) {
			continue
		}
		if lead := before[starts[len(starts)-count][0]:]; !locator.HasDigit(regexp.MustCompile(`{{.*?}}`).ReplaceAllString(quote(lead), "")) {
			words := slices.DeleteFunc(locator.Words(lead), isShortWord)
			label := strings.Join(words[max(0, len(words)-1):], "")
			patterns, labels = append(patterns, quote(lead)+group), append(labels, label)
		}
	}
	if next := strings.Fields(after); isData(value) && len(next) > 0 && after[0] == ' ' && !locator.HasDigit(next[0]) {
		patterns, labels = append(patterns, group+" "+quote(next[0])), append(labels, next[0])
	}
	if before == "" && !isData(value) {
		group = "^" + group
	}
	if before == "" || isData(value) {
		patterns, labels = append(patterns, group), append(labels, "")
	}
	return patterns, labels
}

// planRead finds a way to read a value again that doesn't depend on the value, nor on the model's judgement of which row it is in.
func (d *distiller) planRead(s occurrence) (plan, bool) {
	defer d.upTo(s.event)()
	page, place := s.page, s.page.Place(s.holder)
	var holders []*snapshot.Node
	position := "nth"
	if place.Row >= 0 {
		position = "row"
		holders = []*snapshot.Node{s.holder.Closest(func(n *snapshot.Node) bool { return n.Parent.Role() == "row" })}
	} else {
		for n := s.holder; n != nil && len(holders) < 3 && n.Tag != "body" && n.Size() < 100; n = n.Parent {
			holders = append(holders, n)
		}
	}
	var anchored, alone, first, byWords []plan
	within := func(plans *[]plan, l locator.Locator, n *snapshot.Node, label string, anchored bool) {
		if n.Text() == s.value {
			*plans = append(*plans, plan{occurrence: s, from: &l, label: label, anchored: anchored})
			return
		}
		patterns, labels := d.contexts(n.Text(), s.value)
		for i, pattern := range patterns {
			*plans = append(*plans, plan{occurrence: s, from: &l, match: pattern, label: cmp.Or(labels[i], label), anchored: anchored})
		}
	}
	for _, n := range holders {
		for _, l := range page.Nameless(n) {
			label := ""
			if len(l.Qualifiers) > 0 {
				label = l.Qualifiers[0].Value
				if classes := strings.Fields(label); place.Row < 0 {
					label = classes[len(classes)-1]
				}
			}
			if locator.Item(n) != nil {
				for _, near := range page.Anchors(l, n, d.rowNamer(n, place)) {
					name := label
					if name == "" || locator.HasDigit(name) {
						name = near.Qualifiers[len(near.Qualifiers)-1].Value
					}
					within(&anchored, near, n, name, true)
				}
			}
			if all := page.All(l); len(all) == 1 && (len(l.Qualifiers) > 0 || n.Role() == "heading") {
				within(&alone, l, n, label, false)
			} else if len(all) > 1 && all[0] == n && len(l.Qualifiers) > 0 && d.isOrdered(s.event) {
				within(&first, l.With(position, "1"), n, label, false)
			}
		}
	}
	if place.Row < 0 {
		byWords = d.byWords(s)
	}
	ways := slices.Concat(anchored, alone, byWords, first)
	if len(strings.Fields(s.holder.Text())) > len(strings.Fields(s.value))+2 { // it stands in prose
		ways = slices.Concat(byWords, anchored, alone, first)
	}
	for _, way := range ways {
		if found, err := procedure.Read(page, d.literalStep(way), d.values()); err == nil && slices.Equal(found.Values, []string{s.value}) {
			return way, true
		}
	}
	return plan{}, false
}

// rowNamer also takes the head of a row in a table of two columns, such as "Total", which is a label and not data.
func (d *distiller) rowNamer(n *snapshot.Node, place locator.Place) func(string) string {
	return func(label string) string {
		if place.Row >= 0 && len(place.Table.Heads) == 0 && place.Column == 1 && !locator.HasDigit(label) && len(slices.Collect(n.Parent.Children())) == 2 && !d.compares() {
			return locator.Pattern(label)
		}
		return d.named(label)
	}
}

// byWords plans to find a value by the words before it on its line or, if it has a line to itself, by the line above.
func (d *distiller) byWords(s occurrence) (plans []plan) {
	lines := strings.Split(proseOf(s.page.Page), "\n")
	own, _, _ := strings.Cut(s.holder.Text(), "\n")
	for i, line := range lines {
		if indexWhole(line, s.value) < 0 || !strings.Contains(line, own) && !strings.Contains(s.holder.Text(), line) {
			continue
		}
		patterns, labels := d.contexts(line, s.value)
		for k, pattern := range patterns {
			if labels[k] != "" {
				plans = append(plans, plan{occurrence: s, match: pattern, label: labels[k]})
			}
		}
		// In a list, the line above may be another entry.
		if above := lines[max(0, i-1)]; line == s.value && i > 0 && len(above) < 40 && !locator.HasDigit(above) && (s.holder.Tag == "dd" || strings.HasSuffix(above, ":") || d.inTask(above)) {
			plans = append(plans, plan{occurrence: s, match: "^" + d.template(above, 3, regexp.QuoteMeta) + `\n(.+)`, label: above})
		}
	}
	return plans
}

func (d *distiller) literalStep(p plan) procedure.Step {
	step := procedure.Step{Action: "read", Match: p.match, All: p.all}
	if p.from != nil {
		step.From = p.from.Map(func(_, value string) string { return procedure.Escape(value) }).String()
	}
	return step
}

// commit puts a planned read into the procedure, and gives the placeholder of its value.
func (d *distiller) commit(p plan) string {
	defer d.upTo(p.event)()
	step := d.literalStep(p)
	if p.from != nil {
		step.From = d.templateOf(*p.from, p.page, p.holder, p.event).String()
	}
	step.Subject = d.nameFor(p.label)
	d.bindings = append(d.bindings, binding{name: step.Subject, value: p.value, since: p.event + 1})
	d.events[p.event].reads = append(d.events[p.event].reads, step)
	if p.from != nil && p.from.Has("row", "nth") {
		d.note("%s is read from the first row, whichever that is then", step.Subject)
	}
	return "{{" + step.Subject + "}}"
}

// carry plans to read a value that an earlier page showed. seen says whether any did.
func (d *distiller) carry(end int, find func(string) string, fits func(plan) bool) (best plan, ok, seen bool) {
	occurrences := d.occurrences(end, find)
	for _, s := range occurrences[:min(len(occurrences), maxTries)] {
		if p, planned := d.planRead(s); planned && fits(p) {
			return p, true, true
		}
	}
	return plan{}, false, len(occurrences) > 0
}
