package intercept

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/errand/errand/internal/guard"
)

// heavyRules gives read-only rules, and tells whether what they refer to is still in memory.
func heavyRules() (rules Rules, kept func() bool) {
	record := new([1024]byte)
	rules = readOnly
	rules.Write = func(context.Context, *guard.Request) error {
		record[0]++
		return errors.New("no")
	}
	pointer := weak.Make(record)
	return rules, func() bool {
		runtime.GC()
		return pointer.Value() != nil
	}
}

func (b *fakeBrowser) attach(id, kind string) {
	b.play("", "Target.attachedToTarget", object{"sessionId": id, "targetInfo": object{"targetId": id, "type": kind, "url": shop + "/worker.js"}})
}

func (b *fakeBrowser) detach(id string) {
	b.play("", "Target.detachedFromTarget", object{"sessionId": id})
}

func TestAnEndedJobIsFreedOnceNothingOfItCanSend(t *testing.T) {
	for name, during := range map[string]func(*fakeBrowser){
		"its tab closes with the session": func(*fakeBrowser) {},
		"its tab closes first":            func(b *fakeBrowser) { b.detach("page") },
		"its shared worker has gone": func(b *fakeBrowser) {
			b.attach("worker", "shared_worker")
			b.detach("worker")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := start(t, Config{Launched: true})
				rules, kept := heavyRules()
				c, _ := b.open("page", rules)
				during(b)
				c.Seal(t.Context())
				c.Close(t.Context())
				b.open("next", allowing)

				time.Sleep(lingerTime / 2)
				b.post("", "page", false)
				time.Sleep(lingerTime)
				if kept() {
					t.Error("the job's rules are still in memory")
				}
			})
		})
	}
}

func TestAServiceWorkerAnswersToAnEndedJobForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := start(t, Config{Launched: true})
		c, _ := b.open("page", readOnly)
		b.attach("worker", "service_worker")
		c.Seal(t.Context())
		c.Close(t.Context())

		time.Sleep(10 * lingerTime)
		b.play("worker", "Inspector.targetReloadedAfterCrash", object{})
		b.post("worker", "", false)
	})
}
