package server

import (
	"context"
	"crypto/rand"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
)

// Reply answers a question.
type Reply struct {
	Text string `json:"text" minLength:"1" maxLength:"20000" doc:"One of the options, or any other words. Never a password."`
}

// askUser puts a model's question to whoever is watching, and waits for as long as the turn lasts.
func (t *turn) askUser(ctx context.Context, question job.Question) (answer string, _ error) {
	c, id, answers := t.conversation, "q"+rand.Text(), make(chan string, 1)
	c.mu.Lock()
	c.questions[id] = answers
	c.log.add(Event{Kind: "question", Question: id, Text: question.Text, Options: question.Options})
	c.mu.Unlock()
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.questions, id)
	if c.current == t && answer != "" {
		c.log.add(Event{Kind: "reply", Question: id, Text: t.mask(answer)})
	}
	return answer, ctx.Err()
}

// reply answers a question. Its id begins with a small letter, which that of an approval never has.
func (c *conversation) reply(question, text string) error {
	if strings.TrimSpace(text) == "" {
		return huma.Error422UnprocessableEntity("the answer is empty")
	}
	if !strings.HasPrefix(question, "q") || c.decide(question, text) != nil {
		return huma.Error409Conflict("that question is no longer open")
	}
	return nil
}

func (s *Server) addJobs() {
	action(s, "POST /v1/conversations/{id}/questions/{question}", "Answer a question", func(ctx context.Context, in *struct {
		ID       string `path:"id"`
		Question string `path:"question"`
		Body     Reply
	}) error {
		c, err := s.conversation(ctx, in.ID)
		if err != nil {
			return err
		}
		return c.reply(in.Question, in.Body.Text)
	})
	huma.Register(s.API, download("GET /v1/runs/{id}/files/{n}", "Get a file of a run"), s.getFile)
	huma.Register(s.API, download("GET /v1/runs/{id}/data", "Get the data of a run"), s.getData)
}

func download(pattern, summary string) huma.Operation {
	op := operation(pattern, summary)
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"application/octet-stream": {}}}}
	return op
}

// attachment is a body that a browser saves and never shows, since a page may have written it.
func attachment(name string, write func(io.Writer)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(call huma.Context) {
		call.SetHeader("Content-Type", "application/octet-stream")
		call.SetHeader("X-Content-Type-Options", "nosniff")
		call.SetHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		write(call.BodyWriter())
	}}
}

func (s *Server) outputOf(id string) (engine.StoredOutput, error) {
	dir, _, err := s.findRun(id)
	if err != nil {
		return engine.StoredOutput{}, err
	}
	output, err := engine.ReadOutput(dir)
	if err != nil {
		return output, huma.Error404NotFound("the run has no data and no files")
	}
	return output, nil
}

// getFile takes a file's place in the result's list, from 1, so that no other file can be asked for.
func (s *Server) getFile(_ context.Context, in *inRun) (*huma.StreamResponse, error) {
	output, err := s.outputOf(in.ID)
	if err != nil {
		return nil, err
	}
	if in.Number < 1 || in.Number > len(output.Files) {
		return nil, huma.Error404NotFound("the run has no such file")
	}
	path := output.Files[in.Number-1].Path
	file, err := os.Open(path)
	if err != nil {
		return nil, huma.Error404NotFound(path + " has been moved or removed")
	}
	return attachment(filepath.Base(path), func(w io.Writer) {
		defer file.Close()
		_, _ = io.Copy(w, file) // the client has gone
	}), nil
}

func (s *Server) getData(_ context.Context, in *struct {
	ID     string `path:"id"`
	Format string `query:"format" enum:"csv,xlsx,json,jsonl" default:"json"`
}) (*huma.StreamResponse, error) {
	output, err := s.outputOf(in.ID)
	if err != nil {
		return nil, err
	}
	if output.Data == nil {
		return nil, huma.Error404NotFound("the run has no data")
	}
	content, err := output.Encode("." + in.Format)
	if err != nil {
		return nil, huma.Error422UnprocessableEntity(err.Error())
	}
	return attachment("data."+in.Format, func(w io.Writer) { _, _ = w.Write(content) }), nil
}
