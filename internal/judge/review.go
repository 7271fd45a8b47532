package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

const (
	// reviewBytes bounds a review's whole prompt. At 2.5 bytes a token, as in Japanese or a table of figures, that is 4,000 tokens.
	reviewBytes = 10_000
	// maxHarmless is how many harmless requests of one action are reviewed before further ones of the same shape pass unasked.
	maxHarmless = 3
)

// Objection is the judge's refusal of a write.
type Objection struct {
	Reason string
	// Insisted means that the same write was refused before. It is now for the person to decide.
	Insisted bool
}

func (o *Objection) Error() string { return "the judge refused it: " + o.Reason }

// reviews remembers a case's decisions. The case's lock guards it.
type reviews struct {
	byAction map[string]*actionReview
	refused  map[string]refusal // by identityOf
	// heartbeats are the shapes of late writes that were found harmless.
	heartbeats map[string]bool
}

// actionReview is where the review of one action stands.
type actionReview struct {
	allowed bool
	// harmless has the shape of each request that was found so.
	harmless  []string
	objection *Objection
	silence   error
}

type refusal struct {
	reason string
	// version is that of the record, once it holds the refused write.
	version int
}

func newReviews() reviews {
	return reviews{byAction: map[string]*actionReview{}, refused: map[string]refusal{}, heartbeats: map[string]bool{}}
}

type reviewReply struct{ Reason, Decision string }

func (r *reviewReply) check() error {
	r.Decision = strings.ToLower(r.Decision)
	if r.Decision != "allow" && r.Decision != "harmless" && r.Decision != "refuse" {
		return fmt.Errorf("the decision must be allow, harmless or refuse, not %q", r.Decision)
	}
	return nil
}

// Review decides on a write that an action of the model's has caused, at once or later, while the write is held.
// It returns nil, an *Objection, a *SilentError, or the error of ctx. Only nil lets the write leave.
//
// One review covers the further requests of its action, but not the next action, whose item and values it has not seen.
func (j *Judge) Review(ctx context.Context, write Write) error {
	c := j.currentCase()
	if c == nil || !j.config.Reviews || write.By != evidence.ByModel && !write.Late {
		return nil
	}
	defer tool.Pause(ctx)()
	select {
	case c.reviewing <- struct{}{}:
		defer func() { <-c.reviewing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	id := c.causeOf(ctx, write)
	action, _ := c.record.Action(id)
	if decided, err := c.recall(id, action, write); decided {
		return err
	}
	reply, err := ask(ctx, c, c.reviewQuestion(ctx, action, write), (*reviewReply).check)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return c.remember(id, action, write, reply, err)
}

// recall answers without the model where an earlier review has settled the matter.
func (c *Case) recall(id string, action *evidence.Action, write Write) (decided bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reviews.byAction[id] == nil {
		c.reviews.byAction[id] = &actionReview{}
	}
	review := c.reviews.byAction[id]
	before, wasRefused := c.reviews.refused[identityOf(action, write.Request)]
	isLikeHarmless := len(review.harmless) >= maxHarmless && slices.Contains(review.harmless, shapeOf(write.Request))
	switch {
	case review.silence != nil:
		return true, review.silence
	case review.objection != nil: // a page that tries again is not the model insisting
		return true, &Objection{Reason: review.objection.Reason}
	case review.allowed && !write.Late, isLikeHarmless, write.Late && c.reviews.heartbeats[shapeOf(write.Request)]:
		return true, nil
	case wasRefused && before.version == c.record.Version():
		review.objection = &Objection{Reason: before.reason, Insisted: true}
		return true, review.objection
	}
	return false, nil
}

func (c *Case) remember(id string, action *evidence.Action, write Write, reply *reviewReply, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	review := c.reviews.byAction[id]
	switch {
	case err != nil:
		review.silence = err
		return err
	case reply.Decision == "allow":
		review.allowed = true
		return nil
	case reply.Decision == "harmless":
		review.harmless = append(review.harmless, shapeOf(write.Request))
		if write.Late {
			c.reviews.heartbeats[shapeOf(write.Request)] = true
		}
		return nil
	}
	identity := identityOf(action, write.Request)
	_, insisted := c.reviews.refused[identity]
	review.objection = &Objection{Reason: textutil.OneLine(reply.Reason, 400), Insisted: insisted}
	if review.objection.Reason == "" {
		review.objection.Reason = "it does not fit the task"
	}
	c.reviews.refused[identity] = refusal{reason: review.objection.Reason, version: c.record.Version() + 1}
	return review.objection
}

func (c *Case) objectionTo(id string) *Objection {
	c.mu.Lock()
	defer c.mu.Unlock()
	if review := c.reviews.byAction[id]; review != nil {
		return review.objection
	}
	return nil
}

func (c *Case) reviewQuestion(ctx context.Context, action *evidence.Action, write Write) question {
	room := c.room(reviewBytes) - len(reviewPrompt) - promptOverhead
	text := c.describeTask(room / 4)
	if len(c.task.Text) > room/6 { // the criteria stand in for what was cut
		if criteria := c.awaitCriteria(ctx); criteria != nil {
			text += listCriteria(criteria, room/8)
		}
	}
	cause := fmt.Sprintf("[%d] %s", action.Number, describeAction(action))
	if write.Late {
		cause = "from the page, some time after " + cause
	}
	held := tagged("held", fmt.Sprintf("%s\n%s %s\n%s", cause, write.Method, cutMiddle(write.URL, 500), describeFields(write.Request, room/4)))
	brief := newBrief(c.record.Actions(), focus{words: c.task.Text + " " + describeAction(action), held: action.Number})
	text += tagged("record", brief.write(room-len(text)-len(held))) + held
	return question{purpose: PurposeReview, system: reviewPrompt, schema: reviewSchema, text: text}
}

// identityOf is the same for a write that is tried again. It leaves out values that look like a form's one-time token.
func identityOf(action *evidence.Action, request evidence.Request) string {
	identity := describeAction(action) + request.Endpoint()
	for _, field := range request.Fields {
		if len(field.Value) < 20 || strings.ContainsFunc(field.Value, func(r rune) bool { return r <= ' ' || r > '~' || r == '@' }) {
			identity += "\n" + field.Name + "=" + field.Value
		}
	}
	return identity
}

// shapeOf is the same for requests that differ only in figures and tokens, as heartbeats do.
func shapeOf(request evidence.Request) string {
	return withoutDigits(identityOf(&evidence.Action{}, request))
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}
