package ledger_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/gateway/ledger"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/store/storetest"
)

func open(t *testing.T, source string) *ledger.Ledger {
	book, err := ledger.Open(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { book.Close() })
	return book
}

func TestQuotasOverTime(t *testing.T) {
	eve := time.Date(2026, 12, 31, 22, 0, 0, 0, time.UTC)
	claim := ledger.Claim{Max: llm.Usage{Input: 200, Output: 700}, Prompt: llm.Usage{Input: 100}}
	for name, source := range map[string]string{"sqlite": filepath.Join(t.TempDir(), "g.db"), "postgres": storetest.Postgres(t)} {
		book := open(t, source)
		admits := func(t *testing.T, plan config.Plan, after time.Duration, want bool) ledger.Hold {
			t.Helper()
			hold, err := book.Reserve(t.Name(), plan, claim, eve.Add(after))
			if _, denied := errors.AsType[*ledger.Denial](err); err != nil && !denied || denied == want {
				t.Fatalf("after %s: want admitted %t, got %v", after, want, err)
			}
			return hold
		}
		t.Run(name+"/the hold of a dead gateway", func(t *testing.T) {
			plan := config.Plan{Tokens: new(int64(1000))}
			hold := admits(t, plan, 0, true)
			for after, freed := range []bool{false, true} {
				if err := book.Sweep(t.Context(), eve.Add(time.Duration(after)*time.Hour)); err != nil {
					t.Fatal(err)
				}
				admits(t, plan, time.Duration(after)*time.Hour, freed)
			}
			if err := errors.Join(book.Release(hold), book.Settle(hold, "late", claim.Max)); err != nil {
				t.Fatal(err)
			}
			standing, _ := book.Standing(t.Name(), plan, eve)
			report, _ := book.Report(t.Context(), t.Name(), eve, eve)
			if standing.Tokens.Used != 1000 || standing.Requests.Used != 2 || len(report) != 1 || report[0].Model != ledger.LostModel {
				t.Errorf("%+v, %+v", standing, report)
			}
		})
		for _, period := range []string{config.Day, config.Month} {
			t.Run(name+"/a new "+period, func(t *testing.T) {
				plan := config.Plan{Period: period, Requests: new(int64(1))}
				admits(t, plan, 0, true)
				admits(t, plan, 2*time.Hour-time.Second, false)
				admits(t, plan, 2*time.Hour, true)
				admits(t, plan, 26*time.Hour, period == config.Day)
			})
		}
		t.Run(name+"/a new minute", func(t *testing.T) {
			plan := config.Plan{RequestsPerMinute: new(int64(2))}
			for i, want := range []bool{true, true, false, true, true, false} {
				admits(t, plan, time.Duration(i)*20*time.Second, want)
			}
		})
		t.Run(name+"/a first request over the limit", func(t *testing.T) {
			admits(t, config.Plan{Requests: new(int64(0))}, 0, false)
			admits(t, config.Plan{Tokens: new(int64(899))}, 0, false)
			admits(t, config.Plan{Tokens: new(int64(900))}, 0, true)
		})
	}
}

func TestKeysAreStoredHashedAndRevocable(t *testing.T) {
	dir := t.TempDir()
	book := open(t, filepath.Join(dir, "g.db"))
	var keys []string
	for range 3 {
		key, err := book.AddKey(t.Context(), "ada", "team")
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, key)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(strings.Split(keys[0], "-")[2])) {
			t.Errorf("%s holds a key", file)
		}
	}
	for i, which := range []string{keys[0], strings.Split(keys[1], "-")[1], "Ada"} {
		if user, err := book.Authenticate(keys[i]); err != nil || user.Name != "ada" {
			t.Errorf("before revoking: %v, %v", user, err)
		}
		if n, err := book.Revoke(t.Context(), which); n != 1 || err != nil {
			t.Errorf("revoked %d by %q, %v", n, which, err)
		}
		if _, err := book.Authenticate(keys[i]); !errors.Is(err, ledger.ErrUnknownKey) {
			t.Errorf("after revoking: %v", err)
		}
	}
}
