package evidence

import "context"

type listenerKey struct{}

// WithListener has listen hear what a call is about to do. A write is reviewed while its call is still under way,
// so the review can't wait for the call's result.
func WithListener(ctx context.Context, listen func(Facts)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// Announce tells the call's listener, if it has one, the facts that are known so far. A tool calls it before it sends input.
func Announce(ctx context.Context, facts Facts) {
	if listen, ok := ctx.Value(listenerKey{}).(func(Facts)); ok {
		listen(facts)
	}
}
