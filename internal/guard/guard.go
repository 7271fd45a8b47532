// Package guard decides where a job may go, where it may act, and which of its writes may leave.
// It sits below the model: no text of a page or a model reaches it as a rule.
//
// A Spec is the rules as a person wrote them. Parse turns it into Rules, which never change.
// A Guard applies Rules to one job, and remembers what the person has approved or named during it.
package guard

import (
	"context"
	"sync"
)

// Options are what a face brings to a guard besides the rules. All may be left out.
type Options struct {
	// Approver asks a person. Without one, whatever needs approval is refused.
	Approver Approver
	// Remember keeps an entry for Spec.Allow beyond this process, when the person answers Always.
	Remember func(entry string) error
	// Journal gets each write before it leaves.
	Journal Journal
	// Reviewer is asked about each write that the rules would let leave.
	Reviewer Reviewer
	// OnWrite hears of each write once it is decided and before it leaves. The error says why it does not.
	OnWrite func(ctx context.Context, write *Request, stopped error)
	// SignsIn recognises a request with which a procedure only signs in. That counts as a read, unless the job is read-only.
	SignsIn func(*Request) bool
	// OpenPrivate is for a job in which only the person chooses addresses: private ones and files need not be named first.
	OpenPrivate bool
}

// Guard applies rules to one job. It is safe for concurrent use.
// A nil Guard lets everything be read: it serves CheckURL, CheckFile, Visit, DialContext and Get.
type Guard struct {
	rules   *Rules
	options Options

	// life ends with End.
	life context.Context
	end  context.CancelFunc
	// asking is held while a person is asked, and writing while a write is decided, so that each happens one at a time.
	// A write may ask, so writing is taken first.
	asking, writing turn

	seen seenText

	mu sync.Mutex // guards the rest
	// approved has the keys of the questions that the person has answered for the whole job.
	approved    map[string]bool
	approvedAll bool
	// namedHosts and namedFiles are the private addresses and files that are open to the job.
	namedHosts Hosts
	namedFiles []string
	wrote      bool
	unsent     []Held
}

// New makes the guard of one job.
func New(rules *Rules, options Options) *Guard {
	g := &Guard{rules: rules, options: options, asking: newTurn(), writing: newTurn(), approved: map[string]bool{}}
	g.life, g.end = context.WithCancel(context.Background())
	g.openHosts(rules.allow)
	g.openHosts(rules.only)
	g.namedFiles = append(g.namedFiles, rules.files...)
	return g
}

// Rules gives the rules that the guard applies.
func (g *Guard) Rules() *Rules { return g.rules }

// End refuses every later write, withdraws any open question about one, and returns when none is being decided.
// It is for a job whose pages nobody takes over.
func (g *Guard) End() {
	g.end()
	_ = g.writing.take(context.Background())
	g.writing.release()
}

// turn is a lock whose wait can be cancelled.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) release() { <-t }
