package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/errand/errand/internal/chatstore"
)

// eventLog stands between the agent and its viewers. The agent only ever queues; viewers read only what is stored,
// so an id that one has seen means the same event after any reconnect or restart.
type eventLog struct {
	server *Server
	chats  *chatstore.Store
	id     string

	mu     sync.Mutex
	queue  []Event
	stored chan struct{} // closed, and replaced, at each change in the store
	idle   chan struct{} // nil unless a writer is at work
}

func (l *eventLog) add(event Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.queue) - 1; last >= 0 && event.Kind == "text" && l.queue[last].Kind == "text" && l.queue[last].Parent == event.Parent {
		l.queue[last].Text += event.Text
	} else {
		l.queue = append(l.queue, event)
	}
	if l.idle == nil {
		l.idle = make(chan struct{})
		l.server.work.Go(l.write)
	}
}

func (l *eventLog) write() {
	for {
		l.mu.Lock()
		events := l.queue
		if l.queue = nil; len(events) == 0 {
			close(l.idle)
			l.idle = nil
			l.mu.Unlock()
			return
		}
		l.mu.Unlock()
		batch := make([][]byte, len(events))
		for i, event := range events {
			batch[i], _ = json.Marshal(event) // plain data
		}
		// A full disk may be mended; a deleted conversation won't come back.
		for l.chats.AddEvents(context.Background(), l.id, batch) != nil {
			if has, err := l.chats.Has(l.server.life, l.id); l.server.life.Err() != nil || err == nil && !has {
				break
			}
			time.Sleep(time.Second)
		}
		l.wake()
	}
}

func (l *eventLog) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.stored)
	l.stored = make(chan struct{})
}

// drain returns once all that was added is stored.
func (l *eventLog) drain(ctx context.Context) error {
	l.mu.Lock()
	idle := l.idle
	l.mu.Unlock()
	if idle == nil {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// follow sends the events after an id, and those to come, until the viewer leaves or the conversation is deleted.
// An empty batch says that the viewer is up to date, and serves as the heartbeat.
func (l *eventLog) follow(ctx context.Context, after int, send func([]chatstore.Event) error) {
	for {
		stored := l.changed()
		events, err := l.chats.Events(ctx, l.id, after)
		if err != nil || send(events) != nil {
			return
		}
		if len(events) > 0 {
			after = events[len(events)-1].ID
			continue
		}
		if has, _ := l.chats.Has(ctx, l.id); !has {
			return
		}
		select {
		case <-stored:
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return
		}
	}
}

// stream follows the log with server-sent events.
func (l *eventLog) stream(ctx context.Context, w http.ResponseWriter, after int) {
	control := http.NewResponseController(w)
	l.follow(ctx, after, func(events []chatstore.Event) error {
		_ = control.SetWriteDeadline(time.Now().Add(sendPatience))
		for _, event := range events {
			fmt.Fprintf(w, "id: %d\ndata: %s\n\n", event.ID, event.Data)
		}
		if len(events) > 0 {
			return nil
		}
		fmt.Fprint(w, ": up to date\n\n")
		return control.Flush()
	})
}

// changed gives a channel that closes at the next change in the store.
func (l *eventLog) changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stored
}

// last gives the latest event, once all that were added are stored. If there is none, its kind is empty.
func (l *eventLog) last(ctx context.Context) (Event, error) {
	if err := l.drain(ctx); err != nil {
		return Event{}, err
	}
	id, err := l.chats.LastEvent(ctx, l.id)
	if err != nil {
		return Event{}, err
	}
	events, _, err := storedEvents(ctx, l.chats, l.id, id-1)
	if len(events) == 0 {
		return Event{}, err
	}
	return events[0], err
}

// storedEvents reads all of a conversation's events after an id, and gives the id of the last.
func storedEvents(ctx context.Context, chats *chatstore.Store, id string, after int) (events []Event, last int, err error) {
	for {
		batch, err := chats.Events(ctx, id, after)
		if err != nil || len(batch) == 0 {
			return events, after, err
		}
		for _, stored := range batch {
			var event Event
			_ = json.Unmarshal(stored.Data, &event) // it was written as JSON
			events, after = append(events, event), stored.ID
		}
	}
}
