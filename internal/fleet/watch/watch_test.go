package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
)

// rig is a service whose page is a variable, with a webhook and a desktop that keep what they are sent.
type rig struct {
	*Service
	t *testing.T

	mu sync.Mutex
	// page is the value that a check reads. An empty one is a site that is down.
	page     string
	reads    int
	told     []string
	hookDown bool
}

func newRig(t *testing.T, database string) *rig {
	r := &rig{t: t, page: "27.40"}
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var message struct{ Kind, Text string }
		_ = json.NewDecoder(request.Body).Decode(&message) // what is wrong shows in told
		r.with(func() {
			if r.hookDown {
				w.WriteHeader(http.StatusBadGateway)
			} else {
				r.told = append(r.told, message.Kind+": "+message.Text)
			}
		})
	}))
	t.Cleanup(hook.Close)
	settings := fmt.Sprintf("[policy]\ndeny = ['bank.test']\n[notify.hook]\nservice = 'webhook'\nurl = %q\n[notify.quiet]\nservice = 'webhook'\nurl = %[1]q\nsend = ['summary']", hook.URL)
	r.Service = New(fleettest.Open(t, settings, map[string]string{"ERRAND_DATABASE_URL": database}, Schemas...))
	r.read = func(context.Context, *config.Config, *Watch) (values Values, err error) {
		r.with(func() {
			if r.reads++; r.page == "" {
				err = errors.New("the site is down")
			}
			values = Values{onlyValue: r.page}
		})
		return values, err
	}
	r.show = func(title, text string) error {
		r.with(func() { r.told = append(r.told, "desktop: "+title+"\n"+text) })
		return nil
	}
	return r
}

func (r *rig) with(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func kettle(when *Condition, notify ...string) Spec {
	return Spec{Name: "Kettle", URL: "https://shop.test/kettle", Read: "#price", When: when, Notify: notify}
}

func (r *rig) add(spec Spec) *Added { return must(r.Add(r.t.Context(), spec, AddOptions{})) }

// expect holds what has been told since it was last called to the beginnings given.
func (r *rig) expect(notices ...string) {
	r.t.Helper()
	r.with(func() {
		if !slices.EqualFunc(r.told, notices, strings.HasPrefix) {
			r.t.Errorf("with the page at %q: told %q, want %q", r.page, r.told, notices)
		}
		r.told = nil
	})
}

// see checks by hand, with the page at a value.
func (r *rig) see(page string, notices ...string) *Check {
	r.t.Helper()
	r.with(func() { r.page = page })
	check := must(r.Check(r.t.Context(), "kettle"))
	r.expect(notices...)
	return check
}

// tick lets an hour pass, and has four daemons look for work at once.
func (r *rig) tick(page string, notices ...string) {
	r.t.Helper()
	r.with(func() { r.page, r.reads = page, 0 })
	must(r.queue.DB.Exec(`UPDATE watches SET due = due - $1`, time.Hour.Milliseconds()))
	together(4, func() { must(r.checkDue(r.t.Context(), func(string) {})) })
	r.expect(notices...)
}

func together(n int, do func()) {
	var group sync.WaitGroup
	for range n {
		group.Go(do)
	}
	group.Wait()
}

// TestWatches is the one suite for both databases.
func TestWatches(t *testing.T) {
	cases := map[string]func(t *testing.T, database string){
		"a change is told once":                changesAreTold,
		"a condition is told as it turns true": conditionsAreTold,
		"a broken watch says so once":          breaksOnce,
		"a scheduled check is made once":       scheduledChecks,
		"a notice outlasts an outage":          outages,
		"the history is bounded":               boundedHistory,
		"stored databases open whole":          storedSamples,
	}
	fleettest.OnBothDatabases(t, cases, func(t *testing.T, test func(*testing.T, string), database string) {
		test(t, database)
	})
}

func changesAreTold(t *testing.T, database string) {
	r := newRig(t, database)
	if added := r.add(kettle(nil)); added.Check.Changed || fmt.Sprint(added.Notifies) != "[hook]" {
		t.Errorf("%+v", added)
	}
	if same := r.see("27.40"); same.Changed || same.Previous[onlyValue] != "27.40" {
		t.Errorf("%+v", same)
	}
	r.page = "24.90"
	together(4, func() { must(r.Check(t.Context(), "kettle")) })
	r.see("24.90", "watch: kettle has changed\n27.40 → 24.90\nhttps://shop.test/kettle")

	history := must(r.History(t.Context(), "KETTLE"))
	if len(history) != 2 || history[0].Checks != 2 || history[1].Numbers[onlyValue] != 24.9 || history[1].Notice.Kind != "changed" {
		t.Errorf("%+v", history)
	}
	must(r.Add(t.Context(), kettle(nil, Desktop, "quiet"), AddOptions{Replace: true}))
	r.see("20", "desktop: kettle has changed\n24.90 → 20", "watch: kettle has changed")
	if history := must(r.History(t.Context(), "kettle")); len(history) != 3 {
		t.Errorf("after a replacement: %+v", history)
	}

	if err := r.Remove(t.Context(), "kettle"); err != nil || !errors.Is(r.Remove(t.Context(), "kettle"), fleet.ErrNotFound) {
		t.Errorf("removing: %v", err)
	}
	if r.add(kettle(nil)); len(must(r.History(t.Context(), "kettle"))) != 1 {
		t.Error("a new watch has the history of one that was removed")
	}
}

func conditionsAreTold(t *testing.T, database string) {
	r := newRig(t, database)
	r.add(kettle(&Condition{Test: Below, Operand: "25"}))
	r.see("26,00 €")
	r.see("24,90 €", "watch: kettle is below 25\n26,00 € → 24,90 €")
	r.see("23,00 €")
	r.see("", "watch: The watch kettle is broken")
	r.see("23,00 €")
	r.see("1.299,00 €")
	if check := r.see("1.299 €", "watch: The watch kettle is broken\n\"1.299 €\" is ambiguous: it may mean 1.299 or 1299"); check.Met != nil {
		t.Errorf("a guess was made: %+v", check)
	}
	r.see("Sold out")
	r.see("19 €", "watch: kettle is below 25\nSold out → 19 €")
}

func breaksOnce(t *testing.T, database string) {
	r := newRig(t, database)
	r.add(kettle(nil))
	if check := r.see("", "watch: The watch kettle is broken\nthe site is down\nIt last read 27.40"); check.Changed || check.Values != nil {
		t.Errorf("%+v", check)
	}
	r.see("")
	r.see("27.40")
	r.see("", "watch: The watch kettle is broken")
	r.see("30", "watch: kettle has changed\n27.40 → 30")
}

func scheduledChecks(t *testing.T, database string) {
	r := newRig(t, database)
	r.add(kettle(nil, Desktop))
	dueIn := func() time.Duration { return time.Until(must(r.Get(t.Context(), "kettle")).Next) }
	if r.tick("26", "desktop: kettle has changed"); r.reads != 1 || dueIn() < 30*time.Minute {
		t.Errorf("%d checks, and the next in %v", r.reads, dueIn())
	}
	if r.tick(""); dueIn() > retryAfter {
		t.Errorf("after one failure, the next check is in %v", dueIn())
	}
	r.tick("26")
	r.tick("")
	r.tick("", "desktop: The watch kettle is broken")
	r.tick("")

	if err := r.queue.Halt(t.Context(), "shop.test"); err != nil {
		t.Fatal(err)
	}
	r.tick("20")
	if _, err := r.Check(t.Context(), "kettle"); r.reads != 0 || !strings.Contains(fmt.Sprint(err), "is halted") {
		t.Errorf("on a halted site: %d checks, %v", r.reads, err)
	}
}

func outages(t *testing.T, database string) {
	r := newRig(t, database)
	r.add(kettle(nil))
	r.with(func() { r.hookDown = true })
	if check := r.see("26"); !strings.Contains(fmt.Sprint(check.Warnings), "a message to hook waits") {
		t.Errorf("%+v", check)
	}
	r.with(func() { r.hookDown = false })
	must(r.queue.DB.Exec(`UPDATE outbox_letters SET due_at = 0`))
	must(r.queue.DB.Exec(`UPDATE outbox_turns SET due_at = 0`))
	r.see("26", "watch: kettle has changed\n27.40 → 26")
}

func boundedHistory(t *testing.T, database string) {
	r := newRig(t, database)
	r.add(kettle(&Condition{Test: Equals, Operand: "never"}))
	fill := func(count int, entry Entry) {
		must(r.queue.DB.Exec(`WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < $1)
			INSERT INTO watches_history SELECT 'kettle', n + (SELECT max(number) FROM watches_history), $2 FROM up`, count, encode(entry)))
	}
	fill(maxEntries, Entry{Problem: "old"})
	r.see("newest")
	if history := must(r.History(t.Context(), "kettle")); len(history) != maxEntries || history[maxEntries-1].Values[onlyValue] != "newest" || history[0].Problem != "old" {
		t.Errorf("%d entries, from %+v", len(history), history[0])
	}
	fill(5, Entry{Problem: strings.Repeat("x", maxHistoryBytes/4)})
	r.see("newer still")
	if history := must(r.History(t.Context(), "kettle")); len(history) != 4 {
		t.Errorf("%d entries, of which all but one have a quarter of the limit", len(history))
	}
}

func TestAWatchThatCannotWorkIsRefused(t *testing.T) {
	r := newRig(t, "")
	r.add(kettle(nil))
	const opens = "version: 1\nvariables:\n  password: {secret: true}\nsteps:\n  - open: https://shop.test/\n"
	fleettest.Register(t, r.queue, "procedures/blind.yaml", opens)
	fleettest.Register(t, r.queue, "procedures/two.yaml", opens+"  - {read: price, from: heading}\n  - {read: stock, from: status}\n")
	fleettest.Register(t, r.queue, "procedures/order.yaml", opens+"  - click: button\n    writes: POST https://shop.test/orders\n  - {read: price, from: heading}\n")
	for spec, want := range map[string]string{
		`{"name": "kettle", "url": "a.test", "read": "p"}`: "name: there is a watch named kettle",
		`{"name": "../x", "url": "a.test", "read": "p"}`:   "name: ",
		`{"url": "a.test"}`:                                                          "example: say what to read",
		`{"url": "file:///etc/hostname", "read": "p"}`:                               "url: ",
		`{"url": "https://ann:pw@a.test/", "read": "p"}`:                             "url: the address holds a name and password",
		`{"url": "bank.test", "read": "p"}`:                                          "url: ",
		`{"url": "a.test", "match": "(a)(b)"}`:                                       "match: the pattern may have one group",
		`{"url": "a.test", "read": "p", "every": "often"}`:                           "every: ",
		`{"url": "a.test", "read": "p", "every": "0s"}`:                              "every: ",
		`{"url": "a.test", "read": "p", "cron": "61 * * * *"}`:                       "cron: ",
		`{"url": "a.test", "read": "p", "notify": ["team"]}`:                         "there are hook, quiet, desktop",
		`{"url": "a.test", "read": "p", "profile": "shop"}`:                          "profile: there is no profile",
		`{"url": "a.test", "read": "p", "when": {"test": "below", "operand": "ok"}}`: "when.operand: ",
		`{"procedure": "missing"}`:                                                   "procedure: there is no procedure",
		`{"procedure": "blind"}`:                                                     "procedure: blind reads nothing",
		`{"procedure": "order"}`:                                                     "procedure: a watch only reads, and order sends POST",
		`{"procedure": "two", "vars": {"password": "hunter22"}}`:                     "vars.password: password is a secret",
		`{"procedure": "two", "when": {"test": "below", "operand": "25"}}`:           "when.value: the procedure reads price, stock",
	} {
		asked := Spec{Name: "new"}
		if err := json.Unmarshal([]byte(spec), &asked); err != nil {
			t.Fatal(err)
		}
		_, err := r.Add(t.Context(), asked, AddOptions{})
		refusal, ok := errors.AsType[*fleet.Refusal](err)
		if !ok || !strings.Contains(refusal.Field+": "+refusal.Reason, want) {
			t.Errorf("%s: %#v", spec, err)
		} else if form := cmp.Or(refusal.FormReason, refusal.Reason); strings.Contains(form, "--") || strings.Contains(form, "`") {
			t.Errorf("%s: a form would say %s", spec, form)
		}
	}

	r.page = ""
	down := Spec{Name: "down", URL: "a.test", Read: "p"}
	if _, err := r.Add(t.Context(), down, AddOptions{}); !strings.Contains(fmt.Sprint(err), "its first check failed: the site is down") {
		t.Error(err)
	}
	must(r.Add(t.Context(), down, AddOptions{NoCheck: true}))
	if all := must(r.List(t.Context())); len(all) != 2 || all[0].Next.After(time.Now()) {
		t.Errorf("%+v", all)
	}
}

func TestAModelCannotMoveAProcedureToAnotherSite(t *testing.T) {
	tools := &chatTools{cfg: newRig(t, "").queue.Config}
	result := tools.add(t.Context(), addArgs{Name: "moved", Procedure: "orders", URL: "https://other.test/"})
	if !result.IsError() || !strings.Contains(result.Text, "either url or procedure") {
		t.Errorf("%+v", result)
	}
}
