package judge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
)

const (
	// verdictBytes bounds a verdict's whole prompt. At 2.5 bytes a token, that is 12,000 tokens.
	verdictBytes = 30_000
	// pictureBytes is the room that a picture takes from the text.
	pictureBytes = 4000
	// maxVerdicts is how many claims are judged for one message.
	maxVerdicts = 3
	// maxRepeats is how often a verdict that passed is asked for again, because a page wrote while the judge read.
	maxRepeats = 2
)

// verdict is the judge's finding on a claim, with its citations checked.
type verdict struct {
	// answer and version identify the claim: what was said, and how much the record knew.
	answer  string
	version int

	criteria           []job.Criterion
	unasked, misstated []string
	// gap says what the judge could not see. A verdict with one can find fault, but verifies nothing.
	gap string
}

// faults are the reasons for which the task is not done. There are none if it is.
func (v *verdict) faults() (faults []string) {
	for _, criterion := range v.criteria {
		if criterion.Verdict != job.Met {
			faults = append(faults, fmt.Sprintf("%q is %s: %s", criterion.Text, criterion.Verdict, criterion.Reason))
		}
	}
	for _, change := range v.unasked {
		faults = append(faults, "nobody asked for this change: "+change)
	}
	for _, statement := range v.misstated {
		faults = append(faults, "the answer is untrue: "+statement)
	}
	return faults
}

type verdictReply struct {
	Criteria           []criterionReply
	Unasked, Misstated []string
}

type criterionReply struct {
	Number          int
	Reason, Verdict string
	Already         bool
	Cite            []struct {
		Entry int
		Quote string
	}
}

// giveCurrentVerdict is giveVerdict for pages that save late. A verdict takes seconds, and passes only the writes that it saw.
func (c *Case) giveCurrentVerdict(ctx context.Context, answer string, quotes []evidence.Quote) (*verdict, error) {
	for repeats := 0; ; repeats++ {
		seen := c.distinctWrites()
		v, err := c.giveVerdict(ctx, answer, quotes)
		if err != nil || len(v.faults()) > 0 {
			return v, err
		}
		c.hearLateAnswers(ctx)
		if maps.Equal(seen, c.distinctWrites()) {
			return v, nil
		}
		if repeats == maxRepeats {
			outdated := *v
			outdated.gap = "a page went on sending writes that the judge did not see"
			return &outdated, nil
		}
	}
}

// distinctWrites is the set of the writes so far, each with whether it failed. What a review took for a heartbeat doesn't add to it.
func (c *Case) distinctWrites() map[string]bool {
	actions := c.ownActions()
	c.mu.Lock()
	defer c.mu.Unlock()
	writes := map[string]bool{}
	for _, action := range actions {
		for _, write := range action.Writes {
			if !write.Read && !c.reviews.heartbeats[shapeOf(write.Request)] {
				writes[fmt.Sprint(write.Method, write.URL, write.Fields, write.Failed())] = true
			}
		}
	}
	return writes
}

// verdictRoom is how many bytes a verdict has for the task, the record and the answer.
func (c *Case) verdictRoom() int { return c.room(verdictBytes) - len(verdictPrompt) - promptOverhead }

// giveVerdict judges a claim in a fresh context. One that has not changed gets the same verdict again, without a request.
func (c *Case) giveVerdict(ctx context.Context, answer string, quotes []evidence.Quote) (*verdict, error) {
	criteria, err := c.needCriteria(ctx)
	if err != nil {
		return nil, err
	}
	v := &verdict{answer: answer, version: c.record.Version()}
	c.mu.Lock()
	last := c.verdict
	c.mu.Unlock()
	sameRecord := last != nil && last.version == v.version
	if sameRecord && last.answer == answer {
		return last, nil
	}
	if asksForChange(criteria) && !sameRecord {
		c.readBack(ctx)
	}

	actions := c.record.Actions()
	q := question{purpose: PurposeVerdict, system: verdictPrompt, schema: verdictSchema}
	room := c.verdictRoom()
	var closing string
	pictured := c.pictured(actions)
	if pictured != nil {
		q.images = []llm.Image{{MediaType: pictured.Picture.MediaType, Data: pictured.Picture.Data}}
		closing = fmt.Sprintf("The picture is a screenshot from entry %d. To cite it, give that number and what you see.\n", pictured.Number)
		room -= min(pictureBytes, room/4)
	}
	task, answer := c.wholeTask(), c.config.Mask(answer)
	taskRoom, answerRoom := shareRoom(room*3/5, len(task), len(answer))
	if len(task) > taskRoom {
		v.gap = "the task is so long that the judge read only its beginning and its end"
	} else if len(answer) > answerRoom {
		v.gap = "the answer is so long that the judge read only its beginning and its end"
	}
	q.text = c.describeEarlier(max(room/15, room/5-len(task))) + tagged("task", cutMiddle(task, taskRoom)) + listCriteria(criteria, room/10)
	closing += tagged("answer", cutMiddle(answer, answerRoom))
	b := newBrief(actions, focus{words: q.text + closing, quotes: quotes})
	q.text += tagged("record", b.write(room-len(q.text)-len(closing))) + closing

	_, err = ask(ctx, c, q, func(reply *verdictReply) (err error) {
		if v.criteria, err = reply.checked(criteria, b, pictured); err != nil {
			return err
		}
		v.unasked, v.misstated = tidied(reply.Unasked), tidied(reply.Misstated)
		if len(v.faults()) == 0 && (reply.Unasked == nil || reply.Misstated == nil) {
			return errors.New(`it must have the lists "unasked" and "misstated", even if they are empty`)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.verdict = v
	c.verdicts++
	return v, nil
}

// shareRoom gives each of two texts half of a room, and what the other leaves of its half.
func shareRoom(room, first, second int) (forFirst, forSecond int) {
	return max(room/2, room-second), max(room/2, room-first)
}

// pictured is the latest action of this turn that took a screenshot, if the judge can see.
func (c *Case) pictured(actions []*evidence.Action) *evidence.Action {
	for _, action := range slices.Backward(actions) {
		if action.Picture != nil && action.Turn == c.turn && c.config.Verdicts && c.config.Model.Info().Vision {
			return action
		}
	}
	return nil
}

func tidied(texts []string) (lines []string) {
	for _, text := range texts[:min(len(texts), maxCriteria)] {
		if text = textutil.OneLine(text, 400); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

// checked gives the criteria with their verdicts, or says why the reply is no verdict.
func (r *verdictReply) checked(criteria []job.Criterion, b *brief, pictured *evidence.Action) ([]job.Criterion, error) {
	criteria = slices.Clone(criteria)
	for i := range criteria {
		at := slices.IndexFunc(r.Criteria, func(given criterionReply) bool { return given.Number == i+1 })
		if at < 0 || len(r.Criteria) != len(criteria) {
			return nil, fmt.Errorf("it must have one verdict for each of the %d criteria, by number", len(criteria))
		}
		if err := r.Criteria[at].applyTo(&criteria[i], b, pictured); err != nil {
			return nil, fmt.Errorf("criterion %d: %w", i+1, err)
		}
	}
	return criteria, nil
}

func (r criterionReply) applyTo(criterion *job.Criterion, b *brief, pictured *evidence.Action) error {
	criterion.Verdict, criterion.Reason = job.Verdict(strings.ToLower(r.Verdict)), textutil.OneLine(r.Reason, 400)
	if !slices.Contains([]job.Verdict{job.Met, job.NotMet, job.Unknown}, criterion.Verdict) {
		return fmt.Errorf("the verdict must be met, unmet or unknown, not %q", r.Verdict)
	}
	latest, citesSaving := 0, false
	for _, cite := range r.Cite[:min(len(r.Cite), maxQuotes)] {
		action := b.cited(cite.Entry, cite.Quote)
		if action == nil && pictured != nil && cite.Entry == pictured.Number {
			action, cite.Quote = pictured, "(in a screenshot) "+cite.Quote
		}
		if action == nil && criterion.Verdict == job.Met {
			return fmt.Errorf("entry %d does not have the words %s", cite.Entry, quoted(cite.Quote, 80))
		}
		if action != nil {
			latest = max(latest, action.Number)
			citesSaving = citesSaving || savesData(action)
			criterion.Evidence = append(criterion.Evidence, job.Evidence{Quote: textutil.OneLine(strings.TrimPrefix(cite.Quote, "| "), 300), URL: addressOf(action)})
		}
	}
	if criterion.Verdict != job.Met || criterion.Kind == job.LimitCriterion {
		return nil
	}
	if latest == 0 {
		return errors.New("it is met, but cites nothing")
	}
	// A write by hand may stand after the call that waited for it, and that shows its effect.
	changed := slices.ContainsFunc(b.entries, func(e *entry) bool {
		return e.action.MayHaveChanged() && (e.action.Number <= latest || e.action.Actor == evidence.ByPerson)
	})
	if criterion.Kind == job.ChangeCriterion && !changed && !citesSaving && !r.Already {
		criterion.Verdict, criterion.Reason = job.NotMet, "nothing was changed up to the entry that the judge cites"
	}
	return nil
}

// cited is the action that has a quote: the one with the given number if it does, or else the latest. It is nil if none has.
func (b *brief) cited(number int, quote string) *evidence.Action {
	if number >= 1 && number <= len(b.entries) && b.entries[number-1].has(quote) {
		return b.entries[number-1].action
	}
	for _, e := range slices.Backward(b.entries) {
		if e.has(quote) {
			return e.action
		}
	}
	return nil
}

func addressOf(action *evidence.Action) string {
	if len(action.Sources) > 0 {
		return action.Sources[0].URL
	}
	return action.Facts.URL
}
