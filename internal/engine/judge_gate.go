package engine

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/secret"
)

const (
	// A body of largeBody bytes is more than a review has room for.
	largeBody      = 4000
	maxLargeBodies = 16
)

// judgeAtGate puts the judge at the guard's gate. The guard is made first, so the judge is set later, and a job without a loop has none.
type judgeAtGate struct {
	judge atomic.Pointer[judge.Judge]

	mu sync.Mutex
	// largeBodies has, for a few endpoints, the last large body that left, masked.
	largeBodies map[string][]byte
}

// Review implements guard.Reviewer.
func (g *judgeAtGate) Review(ctx context.Context, request *guard.Request) error {
	reviewer := g.judge.Load()
	if reviewer == nil {
		return nil
	}
	err := reviewer.Review(ctx, g.writeOf(request))
	if objection, ok := errors.AsType[*judge.Objection](err); ok && objection.Insisted {
		return &guard.Objection{Reason: objection.Error()}
	}
	if _, silent := errors.AsType[*judge.SilentError](err); silent {
		return &guard.Refusal{Reason: err.Error(), NeedsPerson: true}
	}
	return err
}

func (g *judgeAtGate) noteWrite(ctx context.Context, request *guard.Request, stopped error) {
	recorder := g.judge.Load()
	if recorder == nil || request.Analytics {
		return
	}
	recorder.NoteWrite(ctx, g.writeOf(request), stopped)
	if stopped == nil && len(request.Body) >= largeBody && request.Mask != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		if len(g.largeBodies) == 0 || len(g.largeBodies) >= maxLargeBodies {
			g.largeBodies = map[string][]byte{}
		}
		g.largeBodies[request.Method+request.URL] = secret.RedactJSON(request.Body, request.Mask)
	}
}

// differences shows a large JSON body by how it differs from the last one to the same address, if there was one.
func (g *judgeAtGate) differences(request *guard.Request) (guard.Shown, bool) {
	g.mu.Lock()
	before := g.largeBodies[request.Method+request.URL]
	g.mu.Unlock()
	if before == nil || len(request.Body) < largeBody || request.Partial || request.Mask == nil {
		return guard.Shown{}, false
	}
	fields, areJSON := evidence.Differences(before, secret.RedactJSON(request.Body, request.Mask))
	changed := map[string]string{"(shown)": "only what differs from the last write to this address"}
	for _, field := range fields {
		changed[field.Name] = field.Value
	}
	shorter := *request
	shorter.Body, _ = json.Marshal(changed) // plain data
	return shorter.Show(), areJSON
}

// writeOf is a request as the judge gets it, with its secrets masked.
func (g *judgeAtGate) writeOf(request *guard.Request) judge.Write {
	shown, shortened := g.differences(request)
	if !shortened {
		shown = request.Show()
	}
	write := judge.Write{Request: evidence.Request{Method: shown.Method, URL: shown.URL, Partial: shown.Partial}, Read: request.TakenForRead}
	for _, field := range shown.Fields {
		write.Fields = append(write.Fields, evidence.Field(field))
	}
	switch request.Cause {
	case guard.ByAction:
		write.By = evidence.ByModel
	case guard.ByPerson:
		write.By = evidence.ByPerson
	default:
		write.By, write.Late = evidence.ByPage, request.Cause == guard.AfterAction
	}
	return write
}
