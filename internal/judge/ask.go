package judge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/trace"
)

// The purposes under which the judge's requests stand in a trace.
const (
	PurposeCriteria = "criteria"
	PurposeReview   = "review"
	PurposeVerdict  = "verdict"
)

// question is one request to the judge's model, always in a fresh context.
type question struct {
	purpose      string
	system, text string
	schema       string
	images       []llm.Image
}

// SilentError says that the judge was asked, and gave no usable answer.
type SilentError struct {
	Purpose string
	Err     error
	face    advice.Face
}

func (e *SilentError) Error() string {
	return fmt.Sprintf("the judge gave no %s (%v); %s", e.Purpose, e.Err, e.face.Say(advice.MendJudge))
}

func (e *SilentError) Unwrap() error { return e.Err }

// ask puts a question, and asks once more if the reply is no JSON of the type, or if check finds fault with it.
func ask[Reply any](ctx context.Context, c *Case, q question, check func(*Reply) error) (*Reply, error) {
	var fault error
	for range 2 {
		text := q.text
		if fault != nil {
			text += "\n\nYour last reply could not be used: " + textutil.Clip(fault.Error(), 300) + ". Reply again."
		}
		said, err := c.generate(ctx, q, text)
		if err != nil && llm.KindOf(err) != llm.CutStream {
			return nil, &SilentError{q.purpose, err, c.config.Face}
		}
		reply := new(Reply)
		if fault = err; fault == nil {
			fault = decodeObject(said, reply)
		}
		if fault == nil {
			fault = check(reply)
		}
		if fault == nil {
			return reply, nil
		}
	}
	return nil, &SilentError{q.purpose, fault, c.config.Face}
}

// decodeObject reads the JSON object in a reply, which some models wrap in a code fence.
func decodeObject(said string, into any) error {
	start, end := strings.IndexByte(said, '{'), strings.LastIndexByte(said, '}')
	if start < 0 || end < start || json.Unmarshal([]byte(said[start:end+1]), into) != nil {
		return fmt.Errorf("%q is not JSON of the form asked for", textutil.OneLine(said, 60))
	}
	return nil
}

// generate sends one request. It returns as soon as ctx ends or the time is up, whatever the model does.
func (c *Case) generate(ctx context.Context, q question, text string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.config.Timeout, fmt.Errorf("no reply within %s", c.config.Timeout))
	defer cancel()
	ctx = trace.WithNote(ctx, trace.Note{Purpose: q.purpose})
	if c.hooks.Notice != nil {
		ctx = llm.WithNotices(ctx, func(line string) { c.hooks.Notice("the judge: " + line) })
	}
	request := llm.Request{
		System: q.system, Schema: json.RawMessage(q.schema),
		Messages: []llm.Message{{Role: llm.User, Text: c.config.Mask(text), Images: q.images}},
	}
	if !c.config.Verdicts {
		request.MaxTokens = 300 // a small model may repeat itself for ever
	}
	type answer struct {
		reply *llm.Reply
		err   error
	}
	answers := make(chan answer, 1)
	go func() {
		reply, err := c.config.Model.Generate(ctx, request, nil)
		answers <- answer{reply, err}
	}()
	var got answer
	select {
	case <-ctx.Done():
	case got = <-answers:
	}
	if got.reply != nil && c.hooks.Spend != nil {
		c.hooks.Spend(got.reply.Usage)
	}
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case got.err != nil:
		return "", got.err
	case got.reply == nil:
		return "", errors.New("an empty reply")
	}
	return got.reply.Message.Text, nil
}

// tagged sets a text between tags that nothing in it can close.
func tagged(tag, text string) string {
	return "<" + tag + ">\n" + strings.ReplaceAll(text, "</", `<\/`) + "\n</" + tag + ">\n"
}

// describeTask gives the task, and what was said before it, in about so many bytes.
func (c *Case) describeTask(size int) string {
	task := c.wholeTask()
	earlierRoom := max(size/3, size-len(task))
	taskRoom := size - min(earlierRoom, len(c.task.Earlier))
	return c.describeEarlier(earlierRoom) + tagged("task", cutMiddle(task, taskRoom))
}

// wholeTask is the task with the person's later answers. It is masked before any cut, since half a secret would not be recognised.
func (c *Case) wholeTask() string { return c.config.Mask(c.task.Text + c.describeAnswers()) }

// describeEarlier gives the date, and about so many bytes of what was said before the task.
func (c *Case) describeEarlier(size int) string {
	text := time.Now().Format("Today is Monday, 2 January 2006.\n")
	if earlier := c.config.Mask(c.task.Earlier); earlier != "" {
		text += "The conversation so far, which the task may go on with or amend:\n" + tagged("earlier", cutMiddle(earlier, size))
	}
	return text
}

// cutMiddle keeps both ends of a text, in about so many bytes.
func cutMiddle(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size/2]+" […] "+text[len(text)-size/2:], "")
}
