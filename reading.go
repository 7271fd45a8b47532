package errand

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/extract"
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
	return engine.Fetch(ctx, c.cfg, source, c.request)
}

// Ask answers a question from a URL or a file.
func (c *Client) Ask(ctx context.Context, source, question string) (*Answer, error) {
	answered, err := engine.Ask(ctx, c.cfg, source, ask.Question{Text: question}, c.request)
	if err != nil {
		return nil, err
	}
	return answered.Answer, nil
}

// Extract fills a value of type T, usually a struct or a slice of them, from a URL or a file. The instruction may be empty.
func Extract[T any](ctx context.Context, c *Client, source, instruction string) (value T, extraction *Extraction, err error) {
	schema, err := schemaOf[T]()
	if err != nil {
		return value, nil, fmt.Errorf("%T can't be extracted: %w", value, err)
	}
	extracted, err := engine.Extract(ctx, c.cfg, source, extract.Job{Schema: schema, Instruction: instruction}, c.request)
	if err != nil {
		return value, nil, err
	}
	err = json.Unmarshal(extracted.Data, &value)
	return value, extracted.Result, err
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
