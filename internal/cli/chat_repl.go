package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// burst is the time within which lines count as one paste at a terminal.
const burst = 25 * time.Millisecond

// repl is a chat at the command line. One goroutine, in loop, owns its state.
type repl struct {
	*app
	printer           *printer
	chat              *engine.Chat
	journal           *chatstore.Journal
	id                string
	json, interactive bool
	questions         chan openQuestion

	turn     *agent.Turn
	began    time.Time
	question *openQuestion
	waiting  []inputLine // lines of a script that came before the turn began, and so don't interrupt it
	failure  error       // the exit of the first turn that went wrong
}

type openQuestion struct {
	guard.Question
	answer chan guard.Answer
	// withdrawn gets the words that end the question, if it is no longer to be answered.
	withdrawn chan string
}

// Approve hands a question to the loop, which is reading the terminal.
func (r *repl) Approve(ctx context.Context, question guard.Question) (guard.Answer, error) {
	defer tool.Pause(ctx)()
	open := openQuestion{question, make(chan guard.Answer, 1), make(chan string, 1)}
	select {
	case r.questions <- open:
	case <-ctx.Done():
	}
	select {
	case answer := <-open.answer:
		return answer, nil
	case <-ctx.Done():
		if guard.WhyWithdrawn(ctx) != "" {
			open.withdrawn <- withdrawal(ctx)
		}
		return guard.No, ctx.Err()
	}
}

func (r *repl) loop(ctx context.Context, lines <-chan inputLine) error {
	interrupts := make(chan struct{}, 1)
	if r.interactive {
		take := func() bool {
			select {
			case interrupts <- struct{}{}:
				return true
			default:
				return false
			}
		}
		r.onInterrupt.Store(&take)
		defer r.onInterrupt.Store(nil)
	}
	r.prompt()
	for lines != nil || r.turn != nil || len(r.waiting) > 0 {
		var ended <-chan struct{}
		var err error
		if r.turn != nil {
			ended = r.turn.Done()
		} else if len(r.waiting) > 0 {
			line := r.waiting[0]
			r.waiting = r.waiting[1:]
			if err := r.send(ctx, line); err != nil {
				return err
			}
			continue
		}
		var withdrawn <-chan string
		if r.question != nil {
			withdrawn = r.question.withdrawn
		}
		select {
		case <-ctx.Done():
			if r.turn != nil {
				r.endTurn()
			}
			return ctx.Err()
		case words := <-withdrawn:
			r.printer.ask(words)
			r.closeQuestion()
		case <-interrupts:
			fmt.Fprintln(r.Err)
			if r.turn == nil {
				return &exitError{status: exitInterrupted}
			}
			err = r.stopTurn()
			r.prompt()
		case <-ended:
			err = r.stopTurn()
			r.prompt()
		case question := <-r.questions:
			if r.turn != nil {
				r.question = &question
				r.printer.ask(r.printer.question(question.Question))
			}
		case line, open := <-lines:
			switch {
			case open:
				err = r.take(ctx, line, lines)
			case r.interactive:
				fmt.Fprintln(r.Err)
				return r.stopTurn()
			default:
				lines = nil
			}
		}
		if err != nil {
			return err
		}
	}
	return r.failure
}

// take handles a line: an answer to the open question, or a message.
func (r *repl) take(ctx context.Context, line inputLine, more <-chan inputLine) error {
	if answer, understood := parseAnswer(line.text); r.question != nil && understood {
		r.question.answer <- answer
		r.closeQuestion()
		return nil
	}
	if r.question != nil && len(strings.TrimSpace(line.text)) <= 1 {
		r.printer.ask("Type y, r, a, e or n, or a new message: ")
		return nil
	}
	if r.interactive {
		line = withPaste(line, more)
	} else if r.turn != nil && (len(r.waiting) > 0 || line.at.Before(r.began) || isFile(r.In) || strings.HasPrefix(line.text, "/")) {
		r.waiting = append(r.waiting, line)
		return nil
	}
	return r.send(ctx, line)
}

// withPaste adds the lines that follow at once.
func withPaste(line inputLine, more <-chan inputLine) inputLine {
	for {
		select {
		case next, open := <-more:
			if !open {
				return line
			}
			line.text, line.tooLong = line.text+"\n"+next.text, line.tooLong || next.tooLong
		case <-time.After(burst):
			return line
		}
	}
}

func (r *repl) send(ctx context.Context, line inputLine) (err error) {
	switch text := strings.TrimSpace(line.text); {
	case line.tooLong:
		r.printer.warn("the message is longer than 1 MiB, and was not sent; put it in a file and name the file")
		r.failure = cmp.Or[error](r.failure, &exitError{status: exitUsage})
	case text == "/exit" || text == "/quit":
		if err := r.stopTurn(); err != nil || r.failure != nil && !r.interactive {
			return cmp.Or(err, r.failure)
		}
		return &exitError{status: exitDone}
	case text != "":
		if err := r.stopTurn(); err != nil {
			return err
		}
		r.began = time.Now()
		if r.turn, err = r.chat.Send(ctx, text); err != nil {
			return &exitError{status: exitFailed, err: fmt.Errorf("the message could not be saved: %w", err)}
		}
	}
	r.prompt()
	return nil
}

// endTurn interrupts the turn if it is still running, and stores its result.
func (r *repl) endTurn() *job.Result {
	r.chat.Interrupt()
	result := r.turn.Wait()
	r.turn = nil
	if err := r.journal.EndTurn(result); err != nil && result.Cause != job.StoreError {
		r.printer.warn(err.Error())
	}
	return result
}

// stopTurn ends the turn if it is still running, and shows how it ended. It fails if there is no sense in going on.
func (r *repl) stopTurn() error {
	if r.turn == nil {
		return nil
	}
	result := r.endTurn()
	r.closeQuestion()
	if r.json {
		err := r.printJSON(struct {
			Conversation string `json:"conversation"`
			engine.Outcome
		}{r.id, engine.Outcome{Result: result, Trace: r.chat.Trace()}})
		if err != nil {
			return err
		}
	}
	exit := resultExit(result)
	if result.Cause == job.StoreError || llm.KindOf(result.Err).Misconfigured() {
		return exit
	}
	if exit != nil && result.Cause != job.Interrupted {
		wasStreamed := result.Cause == "" || result.Cause == job.Unmet || result.Cause == job.NoVerdict
		if !wasStreamed && result.Answer != "" {
			r.printer.say(faint, result.Answer)
		}
		r.printer.say(red, "errand: "+result.Reason)
		if said, ok := errors.AsType[*exitError](exit); ok && r.failure == nil {
			r.failure = &exitError{status: said.status}
		}
	}
	r.printer.closingLine(result, "")
	return nil
}

func (r *repl) closeQuestion() {
	r.question = nil
	r.printer.answered()
}

func (r *repl) prompt() {
	if r.interactive && r.turn == nil {
		fmt.Fprint(r.Err, "\n"+r.printer.paint(bold, "> "))
	}
}

// greet shows the model, and where a resumed conversation left off.
func (r *repl) greet(messages []llm.Message, turns []chatstore.Turn) {
	r.printer.say(faint, fmt.Sprintf("errand chat · %s · Ctrl-C stops an answer, Ctrl-D leaves", r.chat.Model.Name()))
	if len(turns) == 0 {
		return
	}
	turn := turns[len(turns)-1]
	r.printer.say(faint, "\n> "+inline(messages[turn.Start].Text, 400))
	switch last := messages[turn.End-1]; {
	case turn.Result != nil && turn.Result.Status != job.Done:
		r.printer.say(faint, "("+inline(describeEnding(turn.Result), 400)+")")
	case last.Role == llm.Assistant && len(last.Calls) == 0:
		r.printer.say(faint, inline(last.Text, 800))
	default:
		r.printer.say(faint, `(not answered: say "go on")`)
	}
}

func (r *repl) farewell() {
	if len(r.chat.History().Messages) > 0 {
		r.printer.say(faint, "To go on: errand chat --resume "+r.id)
	}
}
