package browser

import (
	"errors"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
)

// An app's document is complete long before the app has drawn, and what it waits for in between, such as a worker,
// a socket or a database, can't be seen from here. So a page that shows next to nothing is watched for a while.
const (
	// drawTime is how long such a page gets in all.
	drawTime = 12 * time.Second
	// An app that stays still for this long is given up on: one that loads script files, and one that doesn't.
	largeAppStillTime = 4 * time.Second
	smallAppStillTime = 1500 * time.Millisecond
)

// awaitDrawing waits until a page that has just loaded shows its app, or leaves word that it doesn't.
func (a *action) awaitDrawing(page *snapshot.Page) (*snapshot.Page, error) {
	began := time.Now()
	lastChange := began
	for a.unsettled == "" && a.looksUndrawn(page) {
		stillTime := smallAppStillTime
		if page.LoadsScripts() {
			stillTime = largeAppStillTime
		}
		for changed := false; !changed; {
			if a.since(lastChange) > stillTime || a.since(began) > drawTime {
				a.unsettled = "the app to draw"
				return page, nil
			}
			if err := a.tab.pause(a.ctx, nil, pollGap); err != nil {
				return nil, err
			}
			status, err := a.askFrames("poll(false, false)")
			if err != nil && !errors.Is(err, errPageLeft) {
				return nil, err
			}
			changed = err != nil || status.Dirty
		}
		if err := a.settle(); err != nil {
			return nil, err
		}
		later, err := a.tab.look(a.ctx, true)
		if err != nil {
			return nil, err
		}
		if later.Digest() != page.Digest() {
			lastChange = time.Now()
		}
		page = later
	}
	return page, nil
}

// awaitReopened gives a page that was loaded again between two jobs the wait that a navigation would have had.
func (a *action) awaitReopened() error {
	a.tab.reopened = false
	if a.mode == moves {
		return nil
	}
	if err := a.settle(); err != nil {
		return err
	}
	page, err := a.tab.look(a.ctx, true)
	if err == nil {
		_, err = a.awaitDrawing(page)
	}
	return err
}

func (a *action) looksUndrawn(page *snapshot.Page) bool {
	return page.IsBareApp() && (page.ShowsNoContent() || a.showsSpinner())
}

// showsSpinner reports whether an animation runs without end, as that of a spinner or a skeleton does.
func (a *action) showsSpinner() (spins bool) {
	const script = `document.getAnimations().some((a) => a.playState === 'running' && a.effect?.getComputedTiming().iterations === Infinity)`
	var reply evaluation
	err := a.tab.root.call(a.ctx, "Runtime.evaluate", cdp.Params{"expression": script, "returnByValue": true, "silent": true}, &reply)
	return err == nil && reply.decode(&spins) == nil && spins
}
