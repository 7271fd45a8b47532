package agent

import (
	"context"
	"encoding/json"

	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/tool"
)

// Data is the part of a run's result that programs read.
type Data interface {
	// AddTo gives the schema of finish's arguments, with "data" among them.
	AddTo(arguments json.RawMessage) json.RawMessage
	// Take gets the data of each finish, which may be empty. Its error tells the model what to mend.
	Take(given json.RawMessage) (*judge.Data, error)
}

// withData has finish take data.
func withData(finish tool.Tool, data Data) tool.Tool {
	if data == nil {
		return finish
	}
	spec := finish.Spec()
	spec.Schema = data.AddTo(spec.Schema)
	return tool.New(spec, func(ctx context.Context, args json.RawMessage) tool.Result { return finish.Run(ctx, args) })
}

// takeData gives the data of a finish call, or nil if the run has none.
func (t *turn) takeData(c *call) (*judge.Data, error) {
	if t.Data == nil {
		return nil, nil
	}
	var args struct{ Data json.RawMessage }
	if err := json.Unmarshal(c.args(), &args); err != nil {
		return nil, err
	}
	return t.Data.Take(args.Data)
}
