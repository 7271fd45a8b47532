package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/errand/errand/internal/gateway/ledger"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/router"
)

// chat serves streaming callers and the others alike: they differ only in how the answer is written.
func (g *Gateway) chat(w http.ResponseWriter, r *http.Request, who caller) error {
	var body chatRequest
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	o, err := g.find(who, body.Model)
	if err != nil {
		return err
	}
	if o.model == nil {
		return invalid("%s makes embeddings, not chat completions", o.name)
	}
	req, err := body.translate(who)
	if err != nil {
		return err
	}
	prompt := req.EstimateTokens() + len(req.Schema)/4
	hold, err := g.ledger.Reserve(who.Name, who.plan, o.claim(prompt, req.MaxTokens), time.Now())
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(r.Context(), ledger.LongestRequest)
	defer cancel()
	out := newAnswer(w, o.name, cancel)
	var onText func(string)
	if body.Stream {
		ctx, onText = llm.WithPauses(ctx, out.flush), out.text
	}
	reply, err := o.model.Generate(g.watched(router.WithConversation(ctx, conversationKey(who, req))), req, onText)

	// The books are closed before the answer ends, so that a caller's next request meets a settled quota.
	switch {
	case err == nil:
		g.close(hold, reply.Model, &reply.Usage)
	case out.started || ctx.Err() != nil:
		// The provider bills a reply that was cut or abandoned, and never says how much.
		g.close(hold, o.name+" (cut short)", new(o.price(llm.Usage{Input: prompt, Output: (out.size + 3) / 4})))
	default:
		g.close(hold, "", nil)
	}
	switch {
	case err == nil && body.Stream:
		out.finish(reply, who.seal(reply.Message.Opaque), body.StreamOptions.Usage)
	case err == nil:
		out.whole(reply, who.seal(reply.Message.Opaque))
	case !out.started:
		return err
	case r.Context().Err() == nil:
		out.fail(g.problemOf(err, who))
	}
	return nil
}

// watched has the router's retries and changes of model logged.
func (g *Gateway) watched(ctx context.Context) context.Context {
	return llm.WithNotices(ctx, func(line string) { g.log.Info(line) })
}
