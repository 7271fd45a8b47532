package errand

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/read"
)

type (
	// Document is the main content of a source. Its Markdown and Text methods write it out.
	Document = read.Document
	// Answer is the reply to a question, with citations that errand has checked.
	Answer = ask.Answer
	// Extraction says how far extracted data can be trusted: its Status is Done only if every value is in the source.
	Extraction = extract.Result
)

// Fetch reads a URL or a file. It needs no model, and starts a browser only for a page that is empty without its scripts.
func (c *Client) Fetch(ctx context.Context, source string) (*Document, error) {
	sources, err := engine.OpenSources(c.cfg, source, c.options)
	if err != nil {
		return nil, err
	}
	defer sources.Close()
	return sources.Read(ctx)
}

// Ask answers a question from a URL or a file.
func (c *Client) Ask(ctx context.Context, source, question string) (answer *Answer, err error) {
	err = c.study(ctx, "ask", source, func(doc *Document, web *read.Reader, open opener) (status Status, err error) {
		answer, err = ask.Ask(ctx, c.cfg, ask.Question{Text: question, Document: doc, Web: web, Model: open, OnEvent: c.options.OnEvent})
		if err != nil {
			return Failed, err
		}
		return answer.Status, nil
	})
	return answer, err
}

// Extract fills a value of type T, usually a struct or a slice of them, from a URL or a file. The instruction may be empty.
func Extract[T any](ctx context.Context, c *Client, source, instruction string) (value T, extraction *Extraction, err error) {
	schema, err := schemaOf[T]()
	if err != nil {
		return value, nil, fmt.Errorf("%T can't be extracted: %w", value, err)
	}
	err = c.study(ctx, "extract", source, func(doc *Document, web *read.Reader, open opener) (Status, error) {
		model, err := open(ctx, models.Fast)
		if err == nil {
			extraction, err = extract.Run(ctx, extract.Job{Document: doc, Schema: schema, Model: model, Instruction: instruction, Next: web})
		}
		if err != nil {
			return Failed, err
		}
		return extraction.Status, json.Unmarshal(extraction.Data, &value)
	})
	return value, extraction, err
}

func schemaOf[T any]() (*extract.Schema, error) {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	return extract.ParseSchema(data)
}

// opener gives the model of a tier.
type opener = func(ctx context.Context, tier string) (llm.Model, error)

// study reads a source, and has work done on it under a trace. The reader is for addresses that a model or a page chooses.
func (c *Client) study(ctx context.Context, command, source string, work func(*Document, *read.Reader, opener) (Status, error)) error {
	sources, err := engine.OpenSources(c.cfg, source, c.options)
	if err != nil {
		return err
	}
	defer sources.Close()
	doc, err := sources.Read(ctx)
	if err != nil {
		return err
	}
	record, err := engine.StartTrace(c.cfg, command, source)
	if err != nil {
		return err
	}
	status, err := work(doc, sources.Guarded, engine.Models(c.cfg, c.options.Model, record))
	_ = record.Close(string(status)) // a result is worth more than its record
	return err
}
