package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	largeHeap = 8 << 20
	// thriftyGrowth is the percentage by which a large heap may grow between collections.
	thriftyGrowth = 35
	// restTime without a collection means that the work on a large page is over.
	restTime = 10 * time.Second
)

// keepMemoryLow suits a server that sits beside an editor all day, and sees a huge page now and then. Go would let
// that page's heap double, and keep the memory for minutes. A small heap is left alone, where collecting more often
// would only slow each click.
var keepMemoryLow = sync.OnceFunc(func() {
	if os.Getenv("GOGC") != "" {
		return
	}
	var mu sync.Mutex
	var afterCollection func(struct{})
	large, trimmed := false, false
	trim := time.AfterFunc(restTime, func() {
		mu.Lock()
		trimmed = true
		mu.Unlock()
		debug.FreeOSMemory()
	})
	trim.Stop()
	watch := func() { runtime.AddCleanup(new([64]byte), afterCollection, struct{}{}) }
	afterCollection = func(struct{}) {
		defer watch()
		mu.Lock()
		defer mu.Unlock()
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		was := large
		if large = live[0].Value.Uint64() > largeHeap; large && !was {
			debug.SetGCPercent(thriftyGrowth)
		} else if was && !large {
			debug.SetGCPercent(100)
		}
		if (large || was) && !trimmed {
			trim.Reset(restTime)
		}
		trimmed = false
	}
	watch()
})
