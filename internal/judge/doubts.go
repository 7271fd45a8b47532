package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/textutil"
)

// Progress is how far a loop's work has got, by the facts alone.
type Progress struct {
	// HasCriteria means that AsksForChange is known.
	HasCriteria, AsksForChange bool
	// Wrote means that a write went through. One that only sent a password is told by SignedIn.
	Wrote, SignedIn bool
	// Changed means that a control altered a page, that a form was submitted, or that a file arrived.
	Changed     bool
	WriteFailed bool
	// Unsent means that fields were set, and nothing has been done since that could have sent them.
	Unsent bool

	// lastWrite is the latest action that wrote, and dead the last action of all if it did nothing.
	lastWrite, dead *evidence.Action
}

// Progress waits for the criteria, if they are on their way.
func (k *Checker) Progress(ctx context.Context) Progress {
	return progressOf(k.record.Actions()[k.since:], k.ownCriteria(ctx))
}

// ownCriteria are nil for a sub-agent, which may be sent only to look although the person's message orders a change.
func (k *Checker) ownCriteria(ctx context.Context) []job.Criterion {
	if k.isSubAgent {
		return nil
	}
	return k.awaitCriteria(ctx)
}

func progressOf(actions []*evidence.Action, criteria []job.Criterion) Progress {
	p := Progress{HasCriteria: criteria != nil, AsksForChange: asksForChange(criteria), WriteFailed: lastWriteFailure(actions) != ""}
	gavePassword := false
	for _, action := range actions {
		if action.Actor == evidence.ByPage || action.Actor == evidence.ByErrand {
			continue
		}
		gavePassword = gavePassword || slices.ContainsFunc(action.Facts.Elements, func(e evidence.Element) bool { return e.Password })
		p.Changed = p.Changed || len(action.Facts.Downloads) > 0
		setsField := action.Enters || slices.ContainsFunc(action.Facts.Fields, func(f evidence.FieldChange) bool { return f.Entered != "" })
		switch {
		case action.Wrote():
			p.Wrote = p.Wrote || p.SignedIn || !gavePassword
			p.SignedIn = p.SignedIn || gavePassword
			p.lastWrite, p.dead, p.Unsent, gavePassword = action, nil, false, false
		case action.Outcome == "navigated":
			p.dead, p.Unsent = nil, false
		case action.ReadOnly || action.Error != "":
		case action.Outcome == "unchanged" && !action.Enters:
			p.dead = action
		case setsField && action.Facts.Key == "" && action.Outcome != "submitted":
			p.dead, p.Unsent = nil, true
		default:
			p.dead, p.Unsent, p.Changed = nil, false, true
		}
	}
	return p
}

// doubt is a sign that a task may not be done. Only a reader of the task could tell, so it rules nothing out.
type doubt struct {
	applies       bool
	fault, advice string
}

// ruleByDoubts raises new doubts once. Those that the model has heard before become warnings.
func (k *Checker) ruleByDoubts(ctx context.Context, actions []*evidence.Action, claim Claim, quotes []evidence.Quote) Ruling {
	p := progressOf(actions, k.ownCriteria(ctx))
	onlyAsks := p.HasCriteria && !p.AsksForChange
	var partlyFailed string
	if p.lastWrite != nil {
		if at := slices.IndexFunc(p.lastWrite.Writes, evidence.Write.Failed); at >= 0 {
			partlyFailed = describeWrite(p.lastWrite, p.lastWrite.Writes[at])
		}
	}
	lateFailure := failedLateWrite(actions)
	doubts := []doubt{
		{lateFailure != "" && !onlyAsks, "a write that the page sent by itself did not succeed (" + lateFailure + ")", "See whether the change was saved."},
		{p.Unsent && !onlyAsks, "what was put into the form has not been submitted", "Submit the form, then quote what the page says."},
		{p.AsksForChange && !p.Wrote && !p.Changed && !p.Unsent, "the task asks for a change, and none has been made", "Make the change, then quote what the page says."},
		{p.dead != nil && !p.Wrote && !p.Changed && !onlyAsks, "the last action did nothing", "Try another way."},
		{partlyFailed != "", "one of the last action's writes failed (" + partlyFailed + ")", "See whether the task needed it."},
		{len(quotes) == 0, "it has no evidence", "Give exact quotes from the page."},
		{p.Wrote && len(quotes) > 0 && !onlyAsks && !showsNews(actions, p.lastWrite, quotes), "the evidence is not new since the last write", "Quote what the write brought about; open the page that shows it, if need be."},
	}
	var ruling Ruling
	for _, d := range doubts {
		if d.applies && !k.raised[d.fault] && ruling.Fault == "" {
			ruling.Cause, ruling.Fault, ruling.Advice = job.BadEvidence, d.fault, d.advice+orGiveUp
			if len(quotes) == 0 || p.Wrote {
				ruling.Shown = suggestions(actions, claim.Answer)
			}
		}
		if d.applies {
			k.raised[d.fault] = true
			ruling.Warnings = append(ruling.Warnings, d.fault)
		}
	}
	return ruling
}

// failedLateWrite describes the last write of all, if the page sent it by itself, as it does a delayed save, and the site refused it or has not answered.
func failedLateWrite(actions []*evidence.Action) string {
	for _, action := range slices.Backward(actions) {
		if len(action.Writes) == 0 {
			continue
		}
		last := action.Writes[len(action.Writes)-1]
		if action.Actor == evidence.ByPage && last.Failed() && last.Fate != evidence.Stopped {
			return describeWrite(action, last)
		}
		break
	}
	return ""
}

// showsNews reports whether a quote was shown after a write and not just before it. What a write removed can't be quoted,
// so anything will do after one that only took lines away.
func showsNews(actions []*evidence.Action, write *evidence.Action, quotes []evidence.Quote) bool {
	if write.Actor == evidence.ByPerson {
		return true // the call that waited for the person stands before their write in the record, and shows what came after
	}
	before := write.Before
	for _, action := range actions {
		if action.Number < write.Number && action.Page() != nil {
			before = action.Page()
		}
	}
	return slices.ContainsFunc(quotes, func(quote evidence.Quote) bool {
		if quote.Action < write.Number {
			return false
		}
		if before == nil || write.Page() == nil {
			return true
		}
		_, wasThere := before.Find(quote.Text)
		came := &evidence.Source{Text: strings.Join(without(write.Page().Lines(), before.Lines()), "\n")}
		_, cameAgain := came.Find(quote.Text)
		onlyLost := came.Text == "" && len(write.Page().Lines()) < len(before.Lines())
		return !wasThere || cameAgain || onlyLost
	})
}

// Unseen warns of the first few addresses and figures in an answer that neither a source nor the task showed.
func (k *Checker) Unseen(answer string) (warnings []string) {
	texts := []string{k.task.Text, k.task.URL, k.task.Earlier, time.Now().Format("2 January 2006")}
	for _, action := range k.record.Actions() {
		for _, source := range append([]*evidence.Source{action.Before, action.Shown}, action.Sources...) {
			if source != nil {
				texts = append(texts, source.URL, source.Text)
			}
		}
	}
	for _, value := range valuesIn(answer) {
		if len(warnings) < 5 && !slices.ContainsFunc(texts, func(text string) bool { return showsValue(text, value) }) {
			warnings = append(warnings, fmt.Sprintf("no source showed %s: the model worked it out or made it up", textutil.Clip(value, 200)))
		}
	}
	return warnings
}

// valuesIn finds the web addresses in an answer, and the numbers that are too long to be a count.
func valuesIn(answer string) (values []string) {
	for _, word := range strings.FieldsFunc(answer, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"<>[]`*", r) }) {
		if at := strings.Index(word, "http"); at >= 0 && evidence.IsAddress(word[at:]) {
			word = word[at : at+evidence.AddressLength(word[at:])]
		} else {
			word = strings.TrimFunc(word, func(r rune) bool { return !unicode.IsDigit(r) })
			if len(word) < 3 || strings.Trim(word, "0123456789.,") != "" {
				continue
			}
		}
		if !slices.Contains(values, word) {
			values = append(values, word)
		}
	}
	return values
}

func showsValue(text, value string) bool {
	if !evidence.IsAddress(value) {
		return strings.Contains(text, value) || strings.Contains(strings.ReplaceAll(text, ",", ""), strings.ReplaceAll(value, ",", ""))
	}
	if strings.Contains(text, strings.TrimSuffix(value, "/")) {
		return true
	}
	// Pages give links to their own site by path.
	parts := strings.SplitN(value, "/", 4)
	return len(parts) == 4 && parts[3] != "" && textutil.ContainsAny(text, `"/`+parts[3]+`"`, "=/"+parts[3])
}
