// Package router makes one model of several: it retries, and fails over, but only before the first token.
package router

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/errand/errand/internal/llm"
)

// Member is a model and its health. Routes that share a member share what they learn of it.
type Member[M named] struct {
	Model  M
	health health
}

type named interface{ Info() llm.Info }

// Route is a virtual model. A route of one member adds only retries.
type Route struct {
	name       string
	members    []*Member[llm.Model]
	roundRobin bool
	turn       atomic.Uint64
	affinity   affinity
}

// New makes a route that tries its members in order, starting with the first or, with roundRobin, with each in turn.
// The turns begin at a random member, or else every short-lived process would use only the first.
func New(name string, roundRobin bool, members ...*Member[llm.Model]) *Route {
	route := &Route{name: name, members: members, roundRobin: roundRobin}
	route.turn.Store(uint64(rand.Uint32()))
	return route
}

// Info promises only what every member can do.
func (r *Route) Info() llm.Info {
	info := r.members[0].Model.Info()
	for _, member := range r.members[1:] {
		other := member.Model.Info()
		info = llm.Info{Provider: "route", Model: r.name, Window: min(info.Window, other.Window), Vision: info.Vision && other.Vision}
	}
	return info
}

// Generate implements llm.Model. Once text has gone to onText, a failure is final: two streams are never spliced.
func (r *Route) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	streamed := false
	var forward func(string)
	if onText != nil {
		forward = func(text string) {
			streamed = true
			onText(text)
		}
	}
	key, _ := ctx.Value(conversationKey{}).(uint64)
	var reply *llm.Reply
	err := walk(ctx, r.snapshot(req, key), func(member *Member[llm.Model]) (committed bool, err error) {
		if reply, err = member.Model.Generate(ctx, req, forward); err == nil && key != 0 && len(r.members) > 1 {
			r.affinity.set(key, slices.Index(r.members, member))
		}
		return streamed, err
	})
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// snapshot is the order for one request, which no other request can disturb.
func (r *Route) snapshot(req llm.Request, key uint64) []*Member[llm.Model] {
	if last := r.lastUsed(req, key); last >= 0 {
		return slices.Concat(r.members[last:last+1], r.members[:last], r.members[last+1:])
	}
	first := 0
	if r.roundRobin {
		first = int((r.turn.Add(1) - 1) % uint64(len(r.members)))
	}
	return slices.Concat(r.members[first:], r.members[:first])
}

// lastUsed is the member that wrote the conversation's last reply, and so has it cached, or -1.
func (r *Route) lastUsed(req llm.Request, key uint64) int {
	for _, message := range slices.Backward(req.Messages) {
		if message.Role != llm.Assistant {
			continue
		}
		if message.Opaque == nil {
			return r.affinity.get(key)
		}
		return slices.IndexFunc(r.members, func(member *Member[llm.Model]) bool {
			info := member.Model.Info()
			return info.Provider == message.Opaque.Provider && info.Model == message.Opaque.Model
		})
	}
	return -1
}

// Embedders is an embedding model served from several places, which are tried in order.
type Embedders []*Member[llm.Embedder]

// Info implements llm.Embedder.
func (e Embedders) Info() llm.Info { return e[0].Model.Info() }

// Embed implements llm.Embedder.
func (e Embedders) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	err = walk(ctx, slices.Clone(e), func(member *Member[llm.Embedder]) (committed bool, err error) {
		vectors, err = member.Model.Embed(ctx, texts)
		return false, err
	})
	return vectors, err
}
