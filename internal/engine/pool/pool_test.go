package pool

import (
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/errand/errand/internal/browser"
)

func launch() browser.Options {
	return browser.Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER")}
}

// A new option that chooses another browser must go into Key, or jobs would share a browser that doesn't suit them.
func TestEveryOptionIsInTheKey(t *testing.T) {
	for field := range reflect.TypeFor[browser.Options]().Fields() {
		_, inKey := reflect.TypeFor[Key]().FieldByName(field.Name)
		onlyForMessages := field.Name == "Owner" || field.Name == "Notify" || field.Name == "Face"
		if !inKey && !onlyForMessages {
			t.Errorf("Key lacks %s", field.Name)
		}
	}
}

func TestTabsOutlastAJobAndTheBrowserItsLastTab(t *testing.T) {
	var p Pool
	defer p.Close()
	first, second := p.NewLease(Expiry{}), p.NewLease(Expiry{})
	for _, lease := range []*Lease{first, second} {
		if result := lease.Acquire(launch(), browser.SessionOptions{}).Navigate(t.Context(), "data:text/html,<h1>Kept</h1>"); result.Err != nil {
			t.Fatal(result.Err)
		}
	}
	if next := first.Acquire(launch(), browser.SessionOptions{Budget: 500}); !strings.Contains(next.Address(), "Kept") {
		t.Errorf("a job with another budget is at %s", next.Address())
	}
	first.Release()
	done := first.Use()
	second.Release()
	if p.Browser(launch()).PID() == 0 {
		t.Error("the browser was ended under a call")
	}
	done()
	if p.Browser(launch()).PID() != 0 {
		t.Error("the browser runs on with no tab")
	}
}

func TestALeaseExpiresOnlyWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pool
		var watched atomic.Bool
		var expiries atomic.Int32
		lease := p.NewLease(Expiry{After: time.Minute, Unless: watched.Load, Then: func() { expiries.Add(1) }})
		want := func(count int32, when string) {
			time.Sleep(time.Hour)
			if got := expiries.Load(); got != count {
				t.Errorf("%d expiries %s", got, when)
			}
		}
		done := lease.Use()
		want(0, "in use")
		watched.Store(true)
		done()
		want(0, "while it is watched")
		watched.Store(false)
		want(1, "once it is idle")
		lease.Use()()
		lease.Release()
		want(1, "after its release")
	})
}
