package browser

import "context"

// mutex is a lock whose wait can be cancelled.
type mutex chan struct{}

func newMutex() mutex { return make(mutex, 1) }

func (m mutex) lockContext(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (m mutex) lock()   { m <- struct{}{} }
func (m mutex) unlock() { <-m }
