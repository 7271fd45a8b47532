package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/textutil"
)

// This file words the facts of the record. Whatever comes from a page is quoted, so that it can't pass for a line of errand's.

func quoted(text string, width int) string { return strconv.Quote(textutil.OneLine(text, width)) }

// describeAction says what was done, and to which element.
func describeAction(a *evidence.Action) string {
	switch a.Actor {
	case evidence.ByPerson:
		return "the user, by hand"
	case evidence.ByPage:
		return "the page, by itself"
	case evidence.ByErrand:
		return "read-back"
	}
	facts := a.Facts
	if dialog := facts.Answered; dialog != nil {
		verb := "dismiss"
		if dialog.Accepted {
			verb = "accept"
		}
		return fmt.Sprintf("%s the %s %s", verb, dialog.Type, quoted(dialog.Message, 200))
	}
	if len(facts.Elements) == 0 {
		return textutil.OneLine(cmp.Or(a.Summary, strings.TrimSpace(string(facts.Kind)+" "+facts.Key), a.Tool, "an action"), 200)
	}
	var elements []string
	for _, element := range facts.Elements[:min(len(facts.Elements), 4)] {
		elements = append(elements, describeElement(element, facts.Kind != evidence.Fill))
	}
	text := string(facts.Kind) + " " + strings.Join(elements, ", ")
	if facts.Key != "" {
		text += ", key " + quoted(facts.Key, 30)
	}
	return text
}

func describeElement(e evidence.Element, withPlace bool) string {
	text := cmp.Or(e.Role, "element")
	if e.Name != "" {
		text += " " + quoted(e.Name, 80)
	}
	switch {
	case !withPlace:
	case e.Row != "" && e.Row != e.Name:
		text += " in the row " + quoted(e.Row, 160)
	case e.Dialog != "":
		text += " in the dialog " + quoted(e.Dialog, 200)
	case e.Heading != "":
		text += " under " + quoted(e.Heading, 80)
	}
	return text
}

func describeFieldChange(f evidence.FieldChange) string {
	after := f.After
	if f.Gone {
		after = f.Entered
	}
	return fmt.Sprintf("%s: %s → %s", describeElement(f.Element, f.Name == "" || f.Row != ""), quoted(cutMiddle(f.Before, 200), 200), quoted(cutMiddle(after, 600), 600))
}

// describeFields gives a request's body on one line of about so many bytes. Long values give way first, and empty ones come last.
func describeFields(request evidence.Request, size int) string {
	fields := slices.Clone(request.Fields)
	slices.SortStableFunc(fields, func(a, b evidence.Field) int { return cmp.Compare(min(len(b.Value), 1), min(len(a.Value), 1)) })
	var text string
	for width := size; width >= 16; width /= 2 {
		var parts []string
		for _, field := range fields {
			parts = append(parts, textutil.OneLine(field.Name, 60)+"="+strconv.Quote(cutMiddle(field.Value, width)))
		}
		if text = strings.Join(parts, " "); len(text) <= size {
			break
		}
	}
	if len(text) > size || request.Partial {
		text = strings.ToValidUTF8(text[:min(len(text), size)], "") + " (and more)"
	}
	return text
}

// writeOf is a write as a receipt shows it.
func writeOf(a *evidence.Action, w evidence.Write) job.Write {
	write := job.Write{Action: describeAction(a), Method: w.Method, URL: w.URL, Fields: w.Fields, Status: w.Status, Reason: textutil.OneLine(w.Problem, 400)}
	write.State = job.StateOf(w.Request)
	if w.Refused {
		write.Reason = (&Objection{Reason: write.Reason}).Error()
	} else if w.Overruled && write.Reason == "" {
		write.Reason = "the user allowed it against the review"
	}
	if w.Repeats > 0 {
		write.Reason = strings.TrimPrefix(fmt.Sprintf("%s; and %d more like it", write.Reason, w.Repeats), "; ")
	}
	return write
}

func describeWrite(a *evidence.Action, w evidence.Write) string {
	return fmt.Sprintf("%s %s → %s", w.Method, cutMiddle(w.URL, 200), writeOf(a, w).Fate())
}

// describeOther gives what else the facts of an action tell.
func describeOther(facts evidence.Facts) (lines []string) {
	if facts.Status >= 400 {
		lines = append(lines, fmt.Sprintf("the page's status is %d", facts.Status))
	}
	for _, request := range facts.Requests {
		if !request.Write && !request.Document && request.Failed() {
			lines = append(lines, fmt.Sprintf("%s %s failed: %d %s", request.Method, cutMiddle(request.URL, 200), request.Status, quoted(request.Problem+request.Reply, 120)))
		}
	}
	for _, message := range facts.SocketMessages {
		lines = append(lines, "sent on a socket: "+quoted(message, 200))
	}
	if facts.Dialog != nil {
		lines = append(lines, fmt.Sprintf("a %s is open: %s", facts.Dialog.Type, quoted(facts.Dialog.Message, 300)))
	}
	for _, path := range facts.Uploads {
		lines = append(lines, "gave the page the file "+quoted(path, 200))
	}
	for _, download := range facts.Downloads {
		if download.Path != "" {
			lines = append(lines, fmt.Sprintf("downloaded %s, %d bytes", quoted(download.Path, 200), download.Bytes))
		} else {
			lines = append(lines, fmt.Sprintf("the download %s has not arrived %s", quoted(download.Name, 100), quoted(download.Problem, 100)))
		}
	}
	for _, tab := range facts.Tabs {
		lines = append(lines, "a tab opened at "+quoted(tab.URL, 200))
	}
	for _, unseen := range facts.Unseen {
		if wording := gaps[unseen.Kind]; wording != "" {
			lines = append(lines, strings.TrimSuffix("note: "+wording+" "+quoted(unseen.Detail, 120), ` ""`))
		}
	}
	return lines
}

// gaps word what was left unseen. A cut result is not among them, since the record has the whole page.
var gaps = map[evidence.Gap]string{
	evidence.MorePages: "the list has further pages",
	evidence.MoreRows:  "the list has more rows than are drawn",
	evidence.Filtered:  "a search box holds text",
	evidence.Drawn:     "much of the page is drawn on a canvas",
	evidence.Loading:   "the page was still loading",
	evidence.Pending:   "what the action started was not over",
}

// describeOutput words the files that an action wrote, and its tool's remarks.
func describeOutput(action *evidence.Action) []string {
	lines := slices.Clone(action.Facts.Remarks)
	if savesData(action) {
		return append(lines, "errand itself saves the data as "+quoted(action.Facts.Files[0].Path, 200)+" right after this verdict: take that file as written")
	}
	for _, file := range action.Facts.Files {
		lines = append(lines, fmt.Sprintf("wrote the file %s, %d bytes, which holds %s", quoted(file.Path, 200), file.Bytes, quoted(file.Content, 2000)))
	}
	return lines
}
