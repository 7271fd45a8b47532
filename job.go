package errand

import (
	"context"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
)

type (
	// Output asks a run for data: that it fit a JSON Schema, that it be written to a file, or both.
	Output = engine.Output
	// UserQuestion is something that a run needs to know from the person.
	UserQuestion = job.Question
	// File is one that a run wrote or downloaded.
	File = job.File
)

// Collect is Run for a task that ends in data, which the result has as Data.
func (c *Client) Collect(ctx context.Context, task Task, output Output) (*Result, error) {
	request := c.request
	request.Output = output
	return engine.Run(ctx, c.cfg, task, request)
}

// Resume goes on with the run whose result had this ID, and sends none of its writes again.
// The answer is to the result's Question, and may be empty if it had none.
func (c *Client) Resume(ctx context.Context, id, answer string) (*Result, error) {
	return engine.Resume(ctx, c.cfg, id, answer, c.request)
}
