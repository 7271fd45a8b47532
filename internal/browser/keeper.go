package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/errand/errand/internal/guard"
)

const (
	maxStopped = 200
	// beaconTime is how long an action waits for its beacon to reach the guard.
	beaconTime = 500 * time.Millisecond
)

var errClosing = errors.New("the session is closing")

// keeper follows the writes that are put to a session's rules. It has a lock of its own, since they outlive tabs and instances.
type keeper struct {
	mu      sync.Mutex
	call    context.Context // the latest, for its values
	closing bool
	open    map[*context.CancelFunc]bool
	// waits are the spans in which a write was held, which no time limit counts. The last has no end while it lasts.
	waits   []span
	stopped []attempt
	// known has the writes that pages sent by themselves, which are told of once.
	known map[string]bool
	left  atomic.Int64
}

// WritesSent counts what has left the session's pages, whatever caused it: the writes that its rule let through,
// analytics aside, and messages on WebSockets. It may be called at any time.
func (s *Session) WritesSent() int64 { return s.keeper.left.Load() }

type span struct{ from, to time.Time }

// attempt is a write, and where it came from.
type attempt struct {
	tab         *tab // nil for a service or shared worker, and for a page that has closed
	frame, kind string
	url, habit  string
	at          time.Time
	err         error
}

// follow ties open questions to a call: they get its values, and end if it is cancelled.
func (k *keeper) follow(ctx context.Context) (stop func() bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.call = context.WithoutCancel(ctx)
	return context.AfterFunc(ctx, k.abort)
}

func (k *keeper) abort() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for cancel := range k.open {
		(*cancel)()
	}
}

func (k *keeper) setClosing(closing bool) {
	k.mu.Lock()
	k.closing = closing
	if k.mu.Unlock(); closing {
		k.abort()
	}
}

// begin opens the question about one write.
func (k *keeper) begin(life context.Context, stopsClock bool) (_ context.Context, done func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, cancel := context.WithCancel(cmp.Or(k.call, life))
	unhook := context.AfterFunc(life, cancel)
	if k.closing {
		cancel()
	}
	if len(k.open) == 0 {
		if k.open = map[*context.CancelFunc]bool{}; stopsClock {
			k.waits = append(k.waits[max(0, len(k.waits)-maxStopped):], span{from: time.Now()})
		}
	}
	k.open[&cancel] = true
	return ctx, func() {
		unhook()
		cancel()
		k.mu.Lock()
		defer k.mu.Unlock()
		if delete(k.open, &cancel); len(k.open) == 0 && stopsClock {
			k.waits[len(k.waits)-1].to = time.Now()
		}
	}
}

func (k *keeper) idle() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.open) == 0
}

// since is time.Since without the time for which writes were held, as they are while a person decides,
// and without the time up to the extension's latest return.
func (s *Session) since(from time.Time) time.Duration {
	now := time.Now()
	passed := min(now.Sub(from), s.instance.uptime())
	from = now.Add(-passed)
	if !s.options.Strict {
		return passed
	}
	s.keeper.mu.Lock()
	defer s.keeper.mu.Unlock()
	for _, wait := range s.keeper.waits {
		if to := cmp.Or(wait.to, now); to.After(from) {
			passed -= min(to.Sub(wait.from), to.Sub(from))
		}
	}
	return passed
}

// submit asks the session's rule about a write that is not ruled out already, and keeps a refusal for the next result.
func (s *Session) submit(ctx context.Context, write *guard.Request, origin attempt, ruledOut error) error {
	origin.at, origin.url, origin.err, write.Mask = time.Now(), write.URL, ruledOut, s.Mask
	if origin.err == nil && ctx.Err() != nil && s.options.Strict {
		origin.err = errClosing
	}
	if origin.err == nil {
		origin.err = s.options.Write(ctx, write)
	}
	if origin.err == nil && !write.Analytics {
		s.keeper.left.Add(1)
	}
	if origin.err == nil || write.Analytics || errors.Is(origin.err, errClosing) {
		return origin.err
	}
	// A heartbeat differs from the last only in its figures.
	origin.habit = strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, withoutQuery(write.URL)+" "+string(write.Body[:min(len(write.Body), 100)]))
	s.keeper.mu.Lock()
	defer s.keeper.mu.Unlock()
	s.keeper.stopped = append(s.keeper.stopped[max(0, len(s.keeper.stopped)-maxStopped):], origin)
	return origin.err
}

// pendingWrite reports whether the rules have yet to decide on a write. The caller holds the instance's lock.
func (a *action) pendingWrite() bool {
	return a.options.Strict && (!a.keeper.idle() || slices.ContainsFunc(a.requests(), func(r *request) bool {
		return r.kind == "Ping" && !r.over() && r.status == 0 && time.Since(r.began) < beaconTime
	}))
}

// stoppedWrite gives the refusal of the first write that the action caused, and tells of those that pages sent by themselves.
func (a *action) stoppedWrite() (own error) {
	const maxTold = 3
	if a.options.Write == nil || a.tab == nil {
		return nil
	}
	var facts activity
	a.tab.locked(func() { facts = a.tab.activity })
	k := &a.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.known == nil || len(k.known) > maxRemembered {
		k.known = map[string]bool{}
	}
	told := 0
	for _, write := range k.stopped {
		if a.caused(write, facts) {
			own = cmp.Or[error](own, &refusal{err: write.err})
			continue
		}
		if address := withoutQuery(write.url); !k.known[address] && write.kind != "Ping" && told < maxTold {
			a.note("stopped", "the page's own %v", write.err)
			k.known[address], told = true, told+1
		}
		k.known[write.habit] = true
	}
	if k.stopped = nil; own != nil {
		a.result.Write = WriteFailed
		if stopped, ok := errors.AsType[*guard.Stopped](own); ok {
			a.result.Stopped = stopped
		}
	}
	return own
}

// caused tells the action's writes from those that a page sends anyway. The caller holds the keeper's lock.
func (a *action) caused(write attempt, facts activity) bool {
	arrived := !facts.committed.IsZero()
	switch {
	case !a.sent || a.waiting || write.at.Before(facts.began) || a.others[write.url]:
		return false
	case write.kind == "Document":
		return write.tab != a.tab || write.frame == a.tab.main.id || !arrived
	case arrived && (write.at.After(facts.committed) || write.kind == "Ping" || a.mode == moves):
		return false
	case write.tab == a.tab && write.kind != "WebSocket" && (write.frame == a.tab.main.id || write.frame == a.frame):
		return true
	}
	// Of workers, sockets and other frames, the watch script can't say whether an older timer is at work.
	return !a.keeper.known[write.habit]
}
