package browser

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/secret"
)

// This file is the one place where a result becomes text. Nothing parses that text: code reads Result.Facts.

// Note is a remark of errand's own. It is written with its kind in brackets, as no line of a page can begin.
type Note struct{ Kind, Text string }

func (n Note) String() string { return "[" + n.Kind + "] " + n.Text }

// noteOrder places the kinds of note that tell of an action's aftermath. All others come first, in the order in which they arose.
var noteOrder = []string{"late", "request", "dialog", "upload", newTab, "download", "stopped", "frame", "briefly", "wall", "form", "pending", "page", "canvas", "secrets", "hint", "saved", "unsent"}

// newTab stands for the kind "tab" while notes are sorted, since a change of the current tab is told first.
const newTab = "new tab"

// Text is the result as a model reads it.
func (r *Result) Text() string {
	var lines []string
	if r.Outcome != "" {
		lines = append(lines, r.Headline())
	}
	if r.Value != "" {
		lines = append(lines, Note{"value", r.Value}.String())
	}
	for _, note := range r.AllNotes() {
		lines = append(lines, note.String())
	}
	if r.Body != "" {
		lines = append(lines, r.Body)
	}
	return strings.Join(lines, "\n")
}

// Headline is the first line of an action's result, and empty for a look that worked.
func (r *Result) Headline() string {
	if r.Outcome == "" {
		return ""
	}
	return string(r.Outcome) + ": " + r.Detail
}

// AllNotes gives the notes that the facts call for together with r.Notes, in the order in which Text writes them.
func (r *Result) AllNotes() []Note {
	notes := slices.Concat(r.Notes, r.requestNotes(), surroundingNotes(&r.Facts), r.pageNotes())
	slices.SortStableFunc(notes, func(a, b Note) int { return slices.Index(noteOrder, a.Kind) - slices.Index(noteOrder, b.Kind) })
	for i := range notes {
		if notes[i].Kind == newTab {
			notes[i].Kind = "tab"
		}
	}
	return notes
}

// requestNotes names writes and failures. Reads that went well are named only if nothing else happened.
func (r *Result) requestNotes() (notes []Note) {
	const maxNamed, maxReads = 4, 2
	var named, reads []string
	for _, request := range r.Facts.Requests {
		line := DescribeRequest(request, r.Facts.URL)
		switch {
		case request.Status == 0 && request.Problem == "": // only a rule saw it, and the headline names it
		case request.Late:
			notes = append(notes, Note{"late", line})
		case request.Document && (!request.Write || intercept.IsSafeMethod(request.Method)):
		case request.Write || readFailed(request):
			named = append(named, line)
		default:
			reads = append(reads, line)
		}
	}
	named = slices.Compact(named)
	if len(named) > maxNamed {
		named = append(named[:maxNamed-1], fmt.Sprintf("and %d more", len(named)-maxNamed+1))
	}
	if len(named) > 0 {
		notes = append(notes, Note{"request", strings.Join(named, "; ")})
	}
	if r.onlyRead && len(reads) > 0 {
		notes = append(notes, Note{"request", strings.Join(reads[:min(len(reads), maxReads)], "; ")})
	}
	return notes
}

// readFailed leaves out a read that is still under way, or that the page itself gave up.
func readFailed(read evidence.Request) bool {
	return read.Status >= 400 || read.Status == 0 && !slices.Contains([]string{aborted, noAnswerYet, pageLeftFirst}, read.Problem)
}

// DescribeRequest gives a request's method, address and answer. The address goes without its origin if that is the page's.
func DescribeRequest(r evidence.Request, page string) string {
	return fmt.Sprintf("%s %s → %s", r.Method, snapshot.Shorten(shortURL(r.URL, page), 100), cmp.Or(r.Problem, strconv.Itoa(r.Status)))
}

func surroundingNotes(facts *evidence.Facts) (notes []Note) {
	if facts.Dialog != nil {
		notes = append(notes, Note{"dialog", describeDialog(facts.Dialog) + "; answer it with browser_handle_dialog"})
	}
	if facts.FileChooser {
		notes = append(notes, Note{"upload", "a file chooser is open; answer it with browser_file_upload"})
	}
	for _, tab := range facts.Tabs {
		text := "opened as " + describeTab(tab) + "; browser_tabs selects it"
		if tab.Refusal != "" {
			text = "a new one was kept blank: " + tab.Refusal
		}
		notes = append(notes, Note{newTab, text})
	}
	for _, download := range facts.Downloads {
		notes = append(notes, Note{"download", describeDownload(download)})
	}
	for _, text := range facts.Lines.Brief {
		notes = append(notes, Note{"briefly", quote(text, 200)})
	}
	return notes
}

func (r *Result) pageNotes() (notes []Note) {
	facts := &r.Facts
	if pending, found := facts.Gap(evidence.Pending); found && r.Err == nil {
		notes = append(notes, Note{"pending", "still waiting for " + pending.Detail + "; use browser_wait_for before relying on the page"})
	}
	if !r.showsPage {
		return notes
	}
	line := showURL(facts.URL)
	if facts.Title != "" {
		line += " " + quote(facts.Title, 120)
	}
	if facts.Status >= 400 {
		line += fmt.Sprintf(" HTTP %d", facts.Status)
	}
	if _, loading := facts.Gap(evidence.Loading); loading {
		line += " still loading"
	}
	notes = append(notes, Note{"page", line})
	if _, drawn := facts.Gap(evidence.Drawn); drawn && r.NoVision {
		notes = append(notes, Note{"canvas", "much of this page is drawn, not written, and reading that takes a model with vision"})
	} else if drawn {
		notes = append(notes, Note{"canvas", "much of this page is drawn, not written: take a screenshot and act by coordinates"})
	}
	return notes
}

func describeDialog(d *evidence.Dialog) string {
	if d.Type == "beforeunload" {
		return "beforeunload: the page has unsaved changes, and accepting leaves it"
	}
	text := d.Type + " " + quote(d.Message, 500)
	if d.Text != "" {
		text += " default=" + quote(d.Text, 100)
	}
	return text
}

func describeTab(tab evidence.Tab) string {
	line := fmt.Sprintf("%d: %s", tab.Index, showURL(tab.URL))
	if tab.Title != "" {
		line += " " + quote(tab.Title, 80)
	}
	return line
}

func describeDownload(d evidence.Download) string {
	switch {
	case d.Path != "":
		return fmt.Sprintf("saved as %s (%d bytes)", snapshot.Quote(d.Path), d.Bytes)
	case d.Problem != "":
		return quote(d.Name, 100) + " failed: " + d.Problem
	}
	return quote(d.Name, 100) + " is still arriving; a later result gives its path"
}

func describeCandidates(e *TargetError) string {
	const maxLines = 8
	var lines []string
	for _, line := range e.Candidates[:min(maxLines, len(e.Candidates))] {
		lines = append(lines, snapshot.Shorten(line.String(), 300))
	}
	if more := len(e.Candidates) - maxLines; more > 0 {
		lines = append(lines, fmt.Sprintf("[… %d more]", more))
	}
	return strings.Join(lines, "\n")
}

func quote(text string, limit int) string { return snapshot.Quote(snapshot.Shorten(text, limit)) }

// showURL writes an address for a message: bounded, and with nothing in it that could end a line.
func showURL(address string) string {
	if address == "" {
		return "about:blank"
	}
	return strings.Join(strings.Fields(snapshot.Shorten(secret.WithoutAccount(address), 300)), "%20")
}

// shortURL is showURL without an origin that is the page's own.
func shortURL(address, page string) string {
	if base, err := url.Parse(page); err == nil && base.Host != "" {
		if path, own := strings.CutPrefix(address, base.Scheme+"://"+base.Host+"/"); own {
			address = "/" + path
		}
	}
	return showURL(address)
}
