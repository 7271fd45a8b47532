package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
)

// Terms tracks the parts of one request that it can do without, should the endpoint refuse them by name.
type Terms struct {
	known   *refusals
	offered []term
	refused []term
}

type term struct {
	key     string
	clues   []string // any of them in a refusal blames this term
	lasting bool
	blatant bool // the clue alone is proof
}

// refusals are the terms that an endpoint is known to refuse.
type refusals struct {
	mu   sync.RWMutex
	keys []string
}

const maxRefusals = 64

// Negotiate runs try, and again without each optional part that the endpoint refuses.
func (c *Client) Negotiate(try func(*Terms) (*llm.Reply, error)) (*llm.Reply, error) {
	terms := &Terms{known: &c.refusals}
	for {
		terms.offered = terms.offered[:0]
		reply, err := try(terms)
		if err == nil {
			terms.remember()
			return reply, nil
		}
		if !terms.concede(err) {
			return nil, err
		}
	}
}

// Set puts an optional field in a body, unless the endpoint has refused it with this value.
func (t *Terms) Set(body Object, name string, value any, clues ...string) {
	if t.offer(term{key: fmt.Sprint(name, "=", value), clues: append(clues, name), lasting: true}) {
		body[name] = value
	}
}

// Allows reports whether to use a feature, which is so until the endpoint has once called it unsupported by one of these names.
func (t *Terms) Allows(clues ...string) bool {
	return t.offer(term{key: clues[0], clues: clues, lasting: true})
}

// Try reports whether to use a feature that may be refused for this request's content, and so is tried afresh each time.
func (t *Terms) Try(clues ...string) bool {
	return t.offer(term{key: clues[0], clues: clues, blatant: true})
}

// Assume reports whether to go on as usual, which is so until the endpoint has once answered with the clue.
func (t *Terms) Assume(clue string) bool {
	return t.offer(term{key: clue, clues: []string{clue}, lasting: true, blatant: true})
}

// Sampling sets the options that all the APIs name alike.
func (t *Terms) Sampling(body Object, options llm.Options) {
	if options.TopP != nil {
		t.Set(body, "top_p", *options.TopP)
	}
	if options.Temperature != nil {
		t.Set(body, "temperature", *options.Temperature)
	}
}

// Penalties sets the options against repetition.
func (t *Terms) Penalties(body Object, options llm.Options) {
	if options.FrequencyPenalty != nil {
		t.Set(body, "frequency_penalty", *options.FrequencyPenalty)
	}
	if options.PresencePenalty != nil {
		t.Set(body, "presence_penalty", *options.PresencePenalty)
	}
}

func (t *Terms) offer(offer term) bool {
	t.known.mu.RLock()
	defer t.known.mu.RUnlock()
	if slices.Contains(t.known.keys, offer.key) || slices.ContainsFunc(t.refused, func(r term) bool { return r.key == offer.key }) {
		return false
	}
	t.offered = append(t.offered, offer)
	return true
}

func (t *Terms) concede(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	// A refusal inside a stream is final, since text may have gone out already.
	if !ok || failure.Kind != llm.BadRequest || failure.Status == 0 || failure.Final {
		return false
	}
	text := strings.ToLower(failure.Message)
	unsupported := textutil.ContainsAny(text, "support", "unknown", "unrecognized", "unexpected", "not permitted", "not allowed",
		"deprecated", "cannot both", "extra input", "not compatible", "may not be", "not enabled")
	for _, offer := range t.offered {
		if (unsupported || offer.blatant) && textutil.ContainsAny(text, offer.clues...) {
			t.refused = append(t.refused, offer)
			return true
		}
	}
	return false
}

// remember keeps the concessions that led to a reply, to spare later requests the round trip.
func (t *Terms) remember() {
	for _, refused := range t.refused {
		t.known.mu.Lock()
		if refused.lasting && len(t.known.keys) < maxRefusals && !slices.Contains(t.known.keys, refused.key) {
			t.known.keys = append(t.known.keys, refused.key)
		}
		t.known.mu.Unlock()
	}
}
