package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/textutil"
)

const (
	maxQuotes = 20
	orGiveUp  = " If the task is not complete, go on with it, or finish with partial."
)

// Claim is a model's word that its task is done.
type Claim struct {
	Answer string
	Quotes []string
	// Data is nil unless the run was asked for some.
	Data *Data
}

// Ruling is what becomes of a claim. It stands if there is neither a Fault nor an Err.
type Ruling struct {
	// Fault says why it does not stand, as a line for a person. Advice is for the model.
	Fault, Advice string
	// Shown is text of pages that goes with the advice.
	Shown []string
	// Cause is how the job ends if the model can't mend the fault. Final says that it gets no further try.
	Cause job.Cause
	Final bool
	// Err is a *SilentError, or the error of the context.
	Err error

	Verified bool
	Evidence []job.Evidence
	Warnings []string
}

// Checker rules on the claims of one loop, and remembers what it has said to it. One goroutine uses it.
type Checker struct {
	*Case
	// since is the number of actions before the loop began.
	since      int
	isSubAgent bool
	raised     map[string]bool // doubts
	// questioned is the answer that was sent back because a write had been refused.
	questioned *string
	// toldUpTo is the number of the last entry by hand that the loop has been told of.
	toldUpTo int
}

// Checker serves the loop that answers the person.
func (c *Case) Checker() *Checker {
	return &Checker{Case: c, since: len(c.record.Actions()), raised: map[string]bool{}}
}

// SubChecker serves a sub-agent. Its task is in a model's words, so the verdict on its work comes with that on the person's message.
func (c *Case) SubChecker() *Checker {
	checker := c.Checker()
	checker.isSubAgent = true
	return checker
}

func (k *Checker) getsVerdict() bool { return k.config.Verdicts && !k.isSubAgent }

// Evidence gives those of a claim's quotes that were really shown.
func (k *Checker) Evidence(claim Claim) []job.Evidence {
	quotes, _ := findQuotes(k.record.Actions(), claim.Quotes)
	return evidenceOf(quotes)
}

// findQuotes gives the quotes that were shown, and the first that was not.
func findQuotes(actions []*evidence.Action, texts []string) (quotes []evidence.Quote, missing string) {
	for _, text := range texts[:min(len(texts), maxQuotes)] {
		quote, found := evidence.FindQuote(actions, text)
		switch {
		case len(evidence.Words(text)) == 0:
		case !found && missing == "":
			missing = text
		case found && !slices.Contains(quotes, quote):
			quotes = append(quotes, quote)
		}
	}
	return quotes, missing
}

func evidenceOf(quotes []evidence.Quote) (all []job.Evidence) {
	for _, quote := range quotes {
		all = append(all, job.Evidence{Quote: quote.Text, URL: quote.URL, Context: quote.Context})
	}
	return all
}

// Check rules on a claim of done.
func (k *Checker) Check(ctx context.Context, claim Claim) Ruling {
	k.hearLateAnswers(ctx)
	actions := k.record.Actions()
	own := actions[k.since:]
	quotes, missing := findQuotes(actions, claim.Quotes)
	if failure := lastWriteFailure(own); failure != "" && !k.getsVerdict() {
		return Ruling{Cause: job.BadEvidence, Fault: "the last write did not go through (" + failure + ")", Advice: "Mend that and send it again, or finish with partial or failed."}
	}
	// What is only drawn can't be found in any text. It is left to a judge that sees the picture.
	if missing != "" && k.pictured(own) == nil {
		return Ruling{
			Cause: job.BadEvidence, Fault: fmt.Sprintf("no page showed %q", textutil.Clip(missing, 120)),
			Advice: "Quote only what you were shown, exactly." + orGiveUp, Shown: suggestions(own, missing+" "+claim.Answer),
		}
	}
	if ruling, ruledOut := k.unshownData(claim); ruledOut {
		return ruling
	}
	if refused := k.unmentionedRefusal(own, claim); refused != "" {
		return Ruling{
			Cause: job.Unmet, Fault: "a write was stopped on the way (" + refused + ")",
			Advice: "If the task is complete without it, finish again with an answer that tells the user of it." + orGiveUp,
		}
	}
	var ruling Ruling
	if k.getsVerdict() {
		k.noteData(claim.Data)
		ruling = k.ruleByVerdict(ctx, claim, quotes)
	} else {
		ruling = k.ruleByDoubts(ctx, own, claim, quotes)
		ruling.Warnings = append(ruling.Warnings, k.Unseen(claim.Answer)...)
	}
	ruling.Evidence = evidenceOf(quotes)
	return ruling
}

// unmentionedRefusal describes a write that the review refused, until the model has given another answer in view of it.
// A model that tried a wrong write has misread its task at least once, and the person should hear that from the answer.
func (k *Checker) unmentionedRefusal(actions []*evidence.Action, claim Claim) string {
	var refused string
	for _, action := range actions {
		for _, write := range action.Writes {
			if write.Refused {
				refused = describeAction(action) + ": " + write.Problem
			} else if write.Overruled {
				refused = ""
			}
		}
	}
	if refused != "" && k.questioned == nil {
		k.questioned = &claim.Answer
	}
	if refused == "" || *k.questioned != claim.Answer {
		return ""
	}
	return refused
}

func (k *Checker) ruleByVerdict(ctx context.Context, claim Claim, quotes []evidence.Quote) Ruling {
	answer, gap := k.answerWithData(claim)
	v, err := k.giveCurrentVerdict(ctx, answer, quotes)
	if err != nil {
		return Ruling{Cause: job.NoVerdict, Err: err}
	}
	faults := v.faults()
	if gap = cmp.Or(v.gap, gap); len(faults) == 0 && gap != "" {
		return Ruling{Warnings: []string{"this is not verified: " + gap}}
	} else if len(faults) == 0 {
		return Ruling{Verified: true}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return Ruling{
		Cause: job.Unmet, Final: k.verdicts >= maxVerdicts, Fault: "the judge found that " + strings.Join(faults, "; "),
		Advice: "Mend that, or open the page that shows it done. Never repeat a write that went through. If it can't be mended, finish with partial or failed, and say what happened.",
	}
}

// CheckReply rules on the prose that ends a turn of a conversation. A verdict is asked for only if the message
// orders a change, or if something was acted on. A reply that admits to a shortfall gets no further try.
func (k *Checker) CheckReply(ctx context.Context, reply string, acted bool) Ruling {
	k.hearLateAnswers(ctx)
	own := k.record.Actions()[k.since:]
	if !k.getsVerdict() {
		if failure := lastWriteFailure(own); failure != "" {
			return Ruling{Final: true, Fault: "a change did not go through: " + failure}
		}
		return Ruling{}
	}
	criteria, err := k.needCriteria(ctx)
	if err != nil {
		return Ruling{Cause: job.NoVerdict, Err: err}
	}
	if !acted && !asksForChange(criteria) {
		return Ruling{}
	}
	ruling := k.ruleByVerdict(ctx, Claim{Answer: reply}, nil)
	if ruling.Fault != "" {
		k.mu.Lock()
		defer k.mu.Unlock()
		ruling.Final = ruling.Final || len(k.verdict.misstated) == 0
		ruling.Advice = "Mend that if you can, but never repeat a write that went through. Then answer again, and say what really happened."
	}
	return ruling
}

// lastWriteFailure describes the last action that tried to write, if none of its writes went through.
func lastWriteFailure(actions []*evidence.Action) string {
	var failed *evidence.Action
	for _, action := range actions {
		switch {
		case action.Actor == evidence.ByPage:
		case !action.Ended: // cut off before the run was resumed: its outcome is unknown, which is not failed
		case action.AllWritesFailed():
			failed = action
		case action.Wrote() && (failed == nil || !ranTogether(failed, action)):
			failed = nil
		case failed != nil && len(failed.Facts.Invalid) > 0 && isSubmit(action):
			failed = nil // a form that the browser kept back may then go through without any write
		}
	}
	switch {
	case failed == nil:
		return ""
	case len(failed.Writes) > 0:
		return describeWrite(failed, failed.Writes[0])
	case failed.Error != "":
		return failed.Error
	}
	return describeAction(failed)
}

// ranTogether reports two calls of one reply that ran side by side, so that neither is a second try of the other.
func ranTogether(a, b *evidence.Action) bool {
	return a.Reply != 0 && a.Reply == b.Reply && a.Turn == b.Turn && a.Page() == nil
}

func isSubmit(action *evidence.Action) bool {
	submits := slices.ContainsFunc(action.Facts.Elements, func(e evidence.Element) bool { return e.Submits })
	return action.Outcome == "submitted" || action.Error == "" && (submits || action.Facts.Key == "Enter")
}

// suggestions are a few lines that the model could quote: after a write those that are new, or else those nearest to its words.
func suggestions(actions []*evidence.Action, words string) []string {
	var now, old *evidence.Source
	for _, action := range actions {
		if action.Wrote() {
			old = now
			if action.Before != nil {
				old = action.Before
			}
		}
		if len(action.Sources) > 0 && action.Actor == evidence.ByModel {
			now = action.Sources[len(action.Sources)-1]
		}
	}
	if now == nil {
		return nil
	}
	lines := evidence.Nearest(now, old, words, 3)
	for i, text := range lines {
		lines[i] = textutil.Clip(text, 160)
	}
	return lines
}
