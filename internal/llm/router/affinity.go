package router

import (
	"context"
	"sync"
)

type conversationKey struct{}

// WithConversation keeps the requests of one key on one member, for callers whose messages don't say who wrote them.
func WithConversation(ctx context.Context, key uint64) context.Context {
	return context.WithValue(ctx, conversationKey{}, key)
}

const affinitySize = 50_000

// affinity maps recent conversations to members. When the young generation is full, the old one is forgotten.
type affinity struct {
	mu         sync.Mutex
	young, old map[uint64]int
}

func (a *affinity) set(key uint64, member int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.young == nil || len(a.young) >= affinitySize {
		a.old, a.young = a.young, map[uint64]int{}
	}
	a.young[key] = member
}

func (a *affinity) get(key uint64) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, generation := range []map[uint64]int{a.young, a.old} {
		if member, ok := generation[key]; ok {
			return member
		}
	}
	return -1
}
