package outbox

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
)

// channel takes what Slack, Discord or any server would, and refuses what the first two do.
type channel struct {
	*Outbox
	t   *testing.T
	to  Destination
	now time.Time

	mu     sync.Mutex
	got    []string
	refuse func(http.ResponseWriter)
}

func open(t *testing.T, service string) *channel {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), Schema)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	c := &channel{t: t, now: time.Now()}
	c.Outbox = &Outbox{DB: db, Mask: strings.NewReplacer("hunter2", "{{secret:pw}}").Replace, Now: func() time.Time { return c.now }}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		raw, _ := io.ReadAll(r.Body)
		var body struct {
			Text, Content string
			Mentions      struct{ Parse []string } `json:"allowed_mentions"`
		}
		switch err := json.Unmarshal(raw, &body); {
		case c.refuse != nil:
			c.refuse(w)
		case err != nil || r.Method != http.MethodPost || body.Text+body.Content == "" || len(utf16.Encode([]rune(body.Content))) > 2000,
			service == config.Discord && (r.URL.RawQuery != "thread_id=7&wait=true" || body.Mentions.Parse == nil):
			t.Errorf("%s would refuse %s %s", service, r.URL, raw)
		case service == config.Webhook:
			c.got = append(c.got, string(raw))
		default:
			c.got = append(c.got, body.Text+body.Content)
		}
	}))
	t.Cleanup(server.Close)
	c.to = Destination{Name: "team", Sender: Chat{Service: service, URL: server.URL + "/the-secret?thread_id=7"}, Gap: time.Second, Fold: service != config.Webhook}
	return c
}

func (c *channel) put(key string, message Message) {
	if err := c.DB.Tx(c.t.Context(), func(tx *sql.Tx) error { return c.Put(c.t.Context(), tx, "team", "", key, message) }); err != nil {
		c.t.Fatal(err)
	}
}

func (c *channel) after(wait time.Duration) bool {
	c.now = c.now.Add(wait)
	sent, err := c.Deliver(c.t.Context(), c.to)
	if err != nil {
		c.t.Fatal(err)
	}
	return sent
}

func TestNoServiceGetsASecretOrAMention(t *testing.T) {
	text := "hunter2 ghp_" + strings.Repeat("a", 36) + " https://x.example/?access_token=opensesame&page=2 postgres://me:letmein@db " +
		"<!channel> <@U1> @everyone ````` ada@example.com " + strings.Repeat("😀", 3000)
	data, _ := json.Marshal(map[string]any{"answer": text[:200], "rows": []any{map[string]any{"Password": "swordfish", "id": json.Number("12345678901234567890")}}})
	for _, service := range []string{config.Slack, config.Discord, config.Webhook} {
		c := open(t, service)
		c.put("1", Message{Kind: Result, Title: "Task 1 succeeded", Text: text, Data: data})
		if !c.after(0) {
			t.Fatalf("%s took nothing", service)
		}
		var stored string
		_ = c.DB.QueryRow(`SELECT message FROM outbox_letters`).Scan(&stored)
		for _, secret := range []string{"hunter2", "ghp_", "opensesame", "letmein", "swordfish"} {
			if strings.Contains(c.got[0]+stored, secret) {
				t.Errorf("%s got %s", service, secret)
			}
		}
		shown, data, _ := strings.Cut(c.got[0], `"data":`)
		if strings.Contains(shown, "<!") || strings.Contains(shown, "@U1") || strings.Contains(shown, "@everyone") || strings.Count(shown, "```") > 2 ||
			!strings.Contains(shown, "ada@example.com") || !strings.Contains(shown, "page=2") || service == config.Webhook != strings.Contains(data, "12345678901234567890") {
			t.Errorf("%s got %.400s", service, c.got[0])
		}
	}
}

func TestARateLimitIsWaitedOutAndAnAlertGoesFirst(t *testing.T) {
	c := open(t, config.Discord)
	for i := range 20 {
		c.put(fmt.Sprint(i%10), Message{Kind: Result, Title: fmt.Sprint("Task ", i)})
	}
	c.refuse = func(w http.ResponseWriter) { http.Error(w, `{"retry_after": 7.5}`, http.StatusTooManyRequests) }
	c.after(0)
	c.refuse = nil
	for _, slot := range []string{"a", "b", "c", "d"} {
		c.put(slot, Message{Kind: Escalation, Title: "A login is red", Text: slot})
	}
	if c.after(7*time.Second) || !c.after(time.Second) || c.after(time.Second/2) || !c.after(time.Second) || c.after(time.Hour) {
		t.Fatalf("sent at the wrong times: %q", c.got)
	}
	if !strings.HasPrefix(c.got[0], "**A login is red, 4 times**") || !strings.HasPrefix(c.got[1], "**News of 10 tasks**") {
		t.Errorf("%q", c.got)
	}
}

func TestALastingFailureIsReportedOnceWithoutTheAddress(t *testing.T) {
	for name, refuse := range map[string]func(http.ResponseWriter){
		"404 no_service": func(w http.ResponseWriter) { http.Error(w, "no_service", http.StatusNotFound) },
		"302":            func(w http.ResponseWriter) { w.Header().Set("Location", "/login"); w.WriteHeader(http.StatusFound) },
		"EOF":            func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		c := open(t, config.Slack)
		c.refuse = refuse
		c.put("1", Message{Kind: Result, Title: "Task 1"})
		var reports []string
		for range 8 {
			c.now = c.now.Add(time.Hour)
			if _, err := c.Deliver(t.Context(), c.to); errors.As(err, &Stuck{}) {
				reports = append(reports, err.Error())
			}
		}
		if len(reports) != 1 || !strings.Contains(reports[0], name) || strings.Contains(reports[0], "the-secret") {
			t.Errorf("%q", reports)
		}
		c.mu.Lock()
		c.refuse = nil
		c.mu.Unlock()
		if !c.after(time.Hour) {
			t.Errorf("%s: the letter was lost", name)
		}
	}
}
