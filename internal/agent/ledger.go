package agent

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/tool"
)

// ledger is the runtime's own record of a run: what sources showed and what was written, in order. Evidence is checked against it.
type ledger struct {
	task, startURL string
	sightings      []*sighting
	told           []string // every result's text, for spotting invented values
	supplied       []string // the text and addresses that the model gave, which a page may repeat

	// Each of these is the number of sightings before the event, or -1.
	firstWrite, lastWrite int
	signIn                int // a first write that only signed in
	entered               int // the last text put into a form, if nothing was sent since
	dud                   int // the last action, if it did nothing at all

	typed           []string // what was put into fields since the last other action, normalised
	actedSinceEntry bool
	gavePassword    bool

	ticks       string // the boxes as they last stood with nothing unsent
	tickedSince bool
	switches    switches

	failedWrite string // the last write, if it failed
	failedStep  int
	failedLane  string
	neverLeft   bool   // the browser's own validation stopped it
	rebuff      string // the error or question with which the page met the last action
	changed     bool   // whether a control altered a page, or a form was submitted
	doubted     bool   // whether the model has been asked to look again
}

func newLedger(task, startURL string) *ledger {
	return &ledger{task: task, startURL: startURL, firstWrite: -1, lastWrite: -1, signIn: -1, entered: -1, dud: -1}
}

// note records a call that ran.
func (l *ledger) note(step int, spec tool.Spec, args json.RawMessage, result tool.Result) {
	if l == nil {
		return
	}
	l.switches.note(spec, result)
	if before := result.Before; before != nil {
		l.ticks = before.Ticks
		l.sightings = append(l.sightings, &sighting{Sighting: *before, ofPage: true})
	}
	now := len(l.sightings)
	onlyEnters := l.noteEntry(spec, args, result)
	// A form that leads to another page without a write is a search.
	stayed := now == 0 || result.Page == nil || samePage(result.Page.URL, l.sightings[now-1].URL)
	if !spec.ReadOnly && (result.Outcome == tool.Changed && !spec.Enters || result.Outcome == tool.Submitted && stayed) {
		l.changed = true
	}
	l.noteWrite(step, spec, result)
	for _, seen := range result.Seen {
		mayWrite := result.Outcome == tool.Submitted || strings.Contains(seen.URL, "?") || !spec.ReadOnly && anyListed(normalise(result.Summary), changeVerbs)
		if result.Page != nil {
			seen.Ticks = l.sentTicks(spec, result, seen.Ticks)
		}
		l.sightings = append(l.sightings, &sighting{Sighting: seen, ofPage: result.Page != nil, mayConfirm: mayWrite})
	}
	if result.IsError() {
		return
	}
	l.told = append(l.told, result.Text)
	switch {
	case spec.ReadOnly || onlyEnters && result.Write == tool.NoWrite:
	case result.Outcome == tool.Unchanged && result.Write == tool.NoWrite:
		l.dud = now
	case result.Outcome == tool.Navigated && result.Write == tool.NoWrite:
		l.dud = -1
	default:
		l.dud, l.rebuff = -1, l.findRebuff(now, result.Write)
	}
}

// noteEntry keeps track of what lies in fields, and reports whether the call did no more than put it there.
func (l *ledger) noteEntry(spec tool.Spec, args json.RawMessage, result tool.Result) bool {
	var entry struct {
		Text, URL string
		Submit    bool
		Fields    []struct{ Value string }
	}
	_ = json.Unmarshal(args, &entry) // what has another type is no typed text
	if address, err := url.QueryUnescape(entry.URL); err == nil {
		l.supplied = append(l.supplied, normalise(address))
	}
	if spec.Enters {
		l.typed = append(l.typed, normalise(entry.Text))
		for _, field := range entry.Fields {
			l.typed = append(l.typed, normalise(field.Value))
		}
		l.supplied = append(l.supplied, l.typed...)
		l.gavePassword = l.gavePassword || strings.Contains(result.Text, " type=password") || strings.Contains(normalise(result.Summary), "password")
	}
	onlyEnters := spec.Enters && !entry.Submit
	acted := !spec.ReadOnly && !onlyEnters && result.Outcome == tool.Changed
	if acted || result.Outcome == tool.Submitted || result.Write == tool.WriteSent {
		l.typed = nil
	}
	l.actedSinceEntry = !spec.Enters && (l.actedSinceEntry || acted)
	return onlyEnters
}

func (l *ledger) noteWrite(step int, spec tool.Spec, result tool.Result) {
	now := len(l.sightings)
	if l.neverLeft && (result.Outcome == tool.Submitted || strings.Contains(result.Text, "\n[form] the page's script took the form")) {
		l.failedWrite, l.neverLeft = "", false // a form may go through without any write
	}
	switch {
	case result.Write == tool.WriteFailed:
		l.failedWrite, l.failedStep, l.failedLane = failureOf(result), step, spec.Lane
		l.neverLeft = result.IsError() && strings.Contains(l.failedWrite, "the form was not sent")
	case result.Write == tool.WriteSent:
		// A write that ran beside the failed one is no second try of it.
		if step != l.failedStep || spec.Lane != "" && spec.Lane == l.failedLane {
			l.failedWrite = ""
		}
		if l.lastWrite == l.signIn && l.gavePassword && now > 0 &&
			(speaksOfSigningIn(result.Summary+" "+l.sightings[now-1].URL) || l.signIn < 0 && asksToSignIn(l.task)) {
			l.signIn, l.changed = now, false
		}
		if l.lastWrite, l.entered, l.gavePassword = now, -1, false; l.firstWrite < 0 {
			l.firstWrite = now
		}
	case result.Outcome == tool.Submitted || result.Outcome == tool.Navigated:
		l.entered = -1
	case spec.Enters && !result.IsError():
		l.entered = now
	}
}

// failureOf says why a write failed: an action that went well itself names the request that did not.
func failureOf(result tool.Result) string {
	for _, note := range []string{"\n[request] ", "\n[late] "} {
		if _, request, found := strings.Cut(result.Text, note); found && !result.IsError() {
			return clip(firstLine(request), 200)
		}
	}
	return clip(firstLine(result.Text), 200)
}

// sentTicks holds back what the model has ticked until a write follows, as typed text is held back.
func (l *ledger) sentTicks(spec tool.Spec, result tool.Result, ticks string) string {
	switch {
	case result.Write == tool.WriteSent || result.Outcome == tool.Navigated || result.Outcome == tool.Submitted:
		l.tickedSince = false
	case !spec.ReadOnly && ticks != l.ticks && !leavesUnsent(l.task):
		l.tickedSince = true
	}
	if !l.tickedSince {
		l.ticks = ticks
	}
	return l.ticks
}

// findRebuff gives the line by which a page turned an action down, or asked whether it was meant.
// Only a small change is read so: among the many lines of a new page, such words may well be content.
func (l *ledger) findRebuff(at int, write tool.Write) string {
	const few = 6
	before := l.latest(at, func(s *sighting) bool { return s.ofPage })
	if at == len(l.sightings) || before < 0 || !l.sightings[at].ofPage && !samePage(l.sightings[at].URL, l.sightings[before].URL) {
		return ""
	}
	old := map[string]bool{}
	for _, line := range l.sightings[before].index().lines {
		old[line] = true
	}
	now, rebuff, count := l.sightings[at].index(), "", 0
	for i, line := range now.lines {
		switch {
		case old[line]:
			if now.raw[i] == l.rebuff {
				rebuff = l.rebuff // it still stands
			}
			continue
		case complains(line, l.task) || write == tool.NoWrite && asksIfSure(line):
			rebuff = now.raw[i]
		case confirms(line):
			return ""
		}
		if count++; count > few {
			return ""
		}
	}
	return rebuff
}

// mirrorsTyping reports a quote of unsent text that the page repeats outside its field, as a preview does.
func (l *ledger) mirrorsTyping(q *quote) bool {
	return slices.ContainsFunc(l.typed, func(text string) bool {
		return strings.Contains(text, q.text) || len(text) > 3 && strings.Contains(q.text, text)
	})
}
