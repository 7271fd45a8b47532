package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/catalogue"
	"github.com/errand/errand/internal/llm/schematool"
	"github.com/errand/errand/internal/llm/wire"
)

// metered prices a model's replies, keeps requests within its limits, and learns its true window from an overflow.
type metered struct {
	llm.Model
	facts  catalogue.Facts
	window atomic.Int64
	// insist is set if the user chose native tool calls, and lacksTools once the server has said that it has none.
	insist     bool
	lacksTools atomic.Bool
	shortened  atomic.Bool // the person has been told that replies are kept short
}

func (m *metered) Info() llm.Info {
	info := m.Model.Info()
	info.Window = cmp.Or(int(m.window.Load()), info.Window)
	return info
}

func (m *metered) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	if m.facts.MaxOutput > 0 {
		req.MaxTokens = min(req.MaxTokens, m.facts.MaxOutput)
	}
	reply, err := m.generate(ctx, req, onText)
	if allowed := allowedReply(err, req.MaxTokens); allowed > 0 {
		if !m.shortened.Swap(true) {
			llm.Notify(ctx, fmt.Sprintf("%s: the account's balance or plan allows a reply of only about %d tokens", m.Info().Name(), allowed))
		}
		req.MaxTokens = allowed
		reply, err = m.generate(ctx, req, onText)
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Window > 0 && failure.Window < m.facts.Window {
		m.window.Store(int64(failure.Window))
	}
	if err != nil {
		return nil, err
	}
	// Caps on cost and quotas must hold for a server that counts nothing, too.
	if reply.Usage.Prompt() == 0 {
		reply.Usage.Input = req.EstimateTokens()
		reply.Usage.Output = cmp.Or(reply.Usage.Output, reply.Message.EstimateTokens())
	}
	if reply.Usage.Cost == 0 {
		reply.Usage.Cost = m.facts.Cost(reply.Usage)
	}
	return reply, nil
}

func (m *metered) generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	if !m.facts.SchemaTools && !m.lacksTools.Load() {
		reply, err := m.Model.Generate(ctx, req, onText)
		if m.insist || len(req.Tools) == 0 || !wire.LacksTools(err) {
			return reply, err
		}
		m.lacksTools.Store(true)
		llm.Notify(ctx, m.Info().Name()+" has no native tool calls; using schema-constrained output")
	}
	return schematool.Wrap(m.Model).Generate(ctx, req, onText)
}
