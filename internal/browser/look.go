package browser

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
)

// captureTime bounds the capture of a very large page, once the page has shown that it answers.
const captureTime = 25 * time.Second

// viewport is the size of a tab's view in CSS pixels.
type viewport struct{ width, height, scale float64 }

// capture is the calls that one look makes of one renderer. All are sent before any is awaited.
type capture struct {
	target    *target
	frames    []frame
	facts     []*cdp.Call // one for each frame
	document  *cdp.Call   // for the root frame's document object, the first time that it is looked at
	dom       *cdp.Call
	listeners *cdp.Call
	docs      []*snapshot.Document
}

// look observes the tab. With actionOver, the page stops attributing work to the action.
func (t *tab) look(ctx context.Context, actionOver bool) (*snapshot.Page, error) {
	const tries = 5
	for try := 1; ; try++ {
		page, err := t.lookOnce(ctx, actionOver)
		if !errors.Is(err, errPageLeft) || try == tries {
			return page, err
		}
		if _, err := t.until(ctx, time.Second, func() bool { return t.main.page.id != 0 }); err != nil {
			return nil, err
		}
	}
}

func (t *tab) lookOnce(ctx context.Context, actionOver bool) (*snapshot.Page, error) {
	t.locked(func() { t.framesChanged = false })
	var captures []*capture
	for _, f := range t.liveFrames(true) {
		at := slices.IndexFunc(captures, func(c *capture) bool { return c.target == f.target })
		if at < 0 {
			at, captures = len(captures), append(captures, &capture{target: f.target})
		}
		c := captures[at]
		c.frames = append(c.frames, f)
		if f.id == f.target.id && f.document == "" {
			// Asked for ahead of the capture, so that the question about listeners can follow that without a pause.
			c.document = f.target.send("Runtime.evaluate", cdp.Params{"expression": "document", "uniqueContextId": f.page.unique})
		}
		c.facts = append(c.facts, f.target.send("Runtime.evaluate", asNodes(watchCall(f, fmt.Sprintf("facts(%t)", actionOver)))))
	}
	if len(captures) == 0 || captures[0].frames[0].id != t.main.id {
		return nil, errPageLeft
	}
	for _, c := range captures {
		c.dom = c.target.send("DOMSnapshot.captureSnapshot", cdp.Params{"computedStyles": snapshot.Styles, "includePaintOrder": true})
	}
	t.rejected = nil
	for _, c := range captures {
		// A frame that fails is shown as loading.
		if err := c.collect(ctx); err != nil && (c.target == t.root || ctx.Err() != nil || errors.Is(err, errDialog)) {
			return nil, err
		}
	}
	for _, c := range captures[1:] {
		c.embed(ctx, captures)
	}
	if now, _ := t.frameNow(t.main.id); now.page != captures[0].frames[0].page {
		return nil, errPageLeft
	}
	t.page = snapshot.Build(captures[0].docs[0], float32(t.view.width), t.refs)
	if len(t.page.Lines) > largePage {
		handBackMemory().Reset(10 * time.Millisecond)
	}
	return t.page, nil
}

// largePage is the number of lines past which a look leaves tens of megabytes of garbage.
const largePage = 4000

// handBackMemory returns that to the system once the answer is out. A server that then idles would keep it for minutes.
var handBackMemory = sync.OnceValue(func() *time.Timer { return time.AfterFunc(time.Hour, debug.FreeOSMemory) })

// liveFrames lists the frames that can be asked something, the main one first.
func (t *tab) liveFrames(hiddenToo bool) (frames []frame) {
	hidden := map[string]bool{}
	if !hiddenToo && t.page != nil {
		for _, d := range t.page.Documents()[1:] {
			hidden[d.Frame] = !d.Owner.Rendered()
		}
	}
	t.locked(func() {
		for _, f := range t.frames {
			if f.target == nil || f.page.id == 0 || hidden[f.id] {
				continue
			}
			// Chrome holds back the calls to a process whose frame is navigating.
			if root := t.frames[f.target.id]; f.target != t.root && (!f.target.responsive() || root == nil || root.loading != nil) {
				continue
			}
			if frames = append(frames, *f); f == t.main {
				frames[0], frames[len(frames)-1] = frames[len(frames)-1], frames[0]
			}
		}
	})
	return frames
}

// await waits for a call to any of the tab's targets, with less patience for a frame than for the page.
func (t *target) await(ctx context.Context, call *cdp.Call, result any) error {
	if t == t.tab.root {
		return t.tab.wait(ctx, call, hangTime, result)
	}
	if !t.responsive() {
		return errHung
	}
	err := t.tab.wait(ctx, call, frameTime, result)
	if errors.Is(err, errHung) {
		t.stalled = call
	}
	return err
}

func (c *capture) collect(ctx context.Context) error {
	facts := make([][]deepValue, len(c.frames))
	for i, call := range c.facts {
		var reply evaluation
		if err := c.target.await(ctx, call, &reply); err != nil && (!errors.Is(err, errPageLeft) || c.frames[i].id == c.target.id) {
			return err
		}
		facts[i], _ = reply.nodes() // a page that breaks the script loses only these facts
	}
	c.askListeners(ctx)
	var dom snapshot.Capture
	if err := c.target.tab.wait(ctx, c.dom, captureTime, &dom); err != nil {
		return err
	}
	docs, err := dom.Decode()
	if err != nil {
		return err
	}
	for _, d := range docs {
		d.Identify("")
		if i := slices.IndexFunc(c.frames, func(f frame) bool { return f.id == d.Frame }); i >= 0 {
			d.Identify(c.frames[i].page.unique)
			c.apply(d, facts[i])
		}
		c.target.tab.session.conceal(d)
	}
	c.docs = docs
	return c.noteListeners(ctx)
}

func (c *capture) apply(d *snapshot.Document, facts []deepValue) {
	if len(facts) == 0 {
		return
	}
	t := c.target.tab
	var view viewport
	var ready string
	_, _ = fmt.Sscan(facts[0].text, &view.width, &view.height, &view.scale, &ready)
	d.Loading = ready == "loading"
	if d.Frame == t.main.id {
		t.view = view
	}
	for fact := range slices.Chunk(facts[1:], 3) {
		if len(fact) < 3 {
			break
		}
		if n := d.Node(fact[1].backend); n != nil {
			n.Note(fact[0].text)
			if fact[0].text == "rejected" {
				t.rejected = append(t.rejected, n.Describe()+" is invalid: "+snapshot.Quote(snapshot.Shorten(fact[2].text, 200)))
			}
		}
	}
}

func (c *capture) askListeners(ctx context.Context) {
	i := slices.IndexFunc(c.frames, func(f frame) bool { return f.id == c.target.id })
	if i < 0 {
		return
	}
	f := c.frames[i]
	if c.document != nil {
		var reply evaluation
		if c.target.tab.wait(ctx, c.document, captureTime, &reply) != nil {
			return // the capture reports it
		}
		f.document = reply.Result.Object
		c.target.tab.locked(func() {
			if live := c.target.tab.frames[f.id]; live != nil && live.page == f.page {
				live.document = f.document
			}
		})
	}
	c.listeners = c.target.send("DOMDebugger.getEventListeners", cdp.Params{"objectId": f.document, "depth": -1, "pierce": true})
}

func (c *capture) noteListeners(ctx context.Context) error {
	if c.listeners == nil {
		return nil
	}
	var reply struct {
		Listeners []struct {
			Type    string `json:"type"`
			Backend int32  `json:"backendNodeId"`
		} `json:"listeners"`
	}
	if err := c.target.await(ctx, c.listeners, &reply); err != nil {
		return err
	}
	events := map[int32][]string{}
	for _, listener := range reply.Listeners {
		events[listener.Backend] = append(events[listener.Backend], listener.Type)
	}
	for backend, types := range events {
		if n := c.node(backend); n != nil {
			n.Listens(types)
		}
	}
	return nil
}

func (c *capture) node(backend int32) *snapshot.Node {
	for _, d := range c.docs {
		if n := d.Node(backend); n != nil {
			return n
		}
	}
	return nil
}

// embed hangs the documents of a frame's own process under the element that holds the frame.
func (c *capture) embed(ctx context.Context, all []*capture) {
	parent := slices.IndexFunc(all, func(other *capture) bool { return other.target == c.target.parent })
	if parent < 0 || len(c.docs) == 0 {
		return
	}
	if c.target.owner == 0 {
		var owner struct {
			Backend int32 `json:"backendNodeId"`
		}
		if c.target.parent.await(ctx, c.target.parent.send("DOM.getFrameOwner", cdp.Params{"frameId": c.target.id}), &owner) != nil {
			return // it has just been removed
		}
		c.target.owner = owner.Backend
	}
	if n := all[parent].node(c.target.owner); n != nil {
		n.Embed(c.docs[0])
	}
}

// releaseObjects lets go of the page objects that a call has held.
func (t *tab) releaseObjects() {
	t.locked(func() {
		for _, target := range t.instance.targets {
			if target.tab == t && !target.worker && target.stalled == nil {
				target.send("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": objectGroup})
			}
		}
	})
}
