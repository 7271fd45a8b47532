// Package relaytest starts a real browser with the real extension, and plays the person who sits at it.
package relaytest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/extension"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/browser/relay"
	"github.com/errand/errand/internal/config"
)

// patience bounds every wait, on a busy machine.
const patience = time.Minute

// Options say whose extension is loaded.
type Options struct {
	Home config.Home
	// Program is the errand that the browser starts as its host. If it is empty, this program is, and must call
	// BeHost first; a bridge is then served from this process.
	Program string
}

// BeHost lets the browser start this program as its native host, and then never returns. Call it first in TestMain.
func BeHost() {
	if !slices.Equal(os.Args[1:], []string{"extension", "host"}) {
		return
	}
	if err := relay.ServeHost(context.Background(), config.Home(os.Getenv("ERRAND_HOME")), os.Stdin, os.Stdout, nil); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Browser is the person's browser.
type Browser struct {
	Home config.Home
	// Downloads is the person's own folder for them.
	Downloads string

	conn    *cdp.Conn
	closers []func()
	desk    *Page // a page of the extension, from which its APIs are called
}

// Launch installs the extension in the home, and starts a browser that has it. The browser inherits the environment.
func Launch(ctx context.Context, options Options) (_ *Browser, err error) {
	dir, err := os.MkdirTemp("", "relay-")
	if err != nil {
		return nil, err
	}
	b := &Browser{Home: options.Home, Downloads: filepath.Join(dir, "Downloads"), closers: []func(){func() { os.RemoveAll(dir) }}}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	if b.Home == "" {
		b.Home = config.Home(filepath.Join(dir, "home"))
	}
	if options.Program == "" {
		if options.Program, err = os.Executable(); err == nil {
			err = b.serveBridge()
		}
		if err != nil {
			return nil, err
		}
	}
	profile := filepath.Join(dir, "profile")
	if _, err := relay.Install(b.Home, relay.Installation{Program: options.Program, Places: []relay.Place{{Browser: "Chromium", Dir: profile}}}); err != nil {
		return nil, err
	}
	if err := config.Home(profile).WriteJSON("Default/Preferences", cdp.Params{"download": cdp.Params{"default_directory": b.Downloads}}); err != nil {
		return nil, err
	}
	process, err := chrome.Launch(ctx, chrome.Config{
		Executable: os.Getenv("ERRAND_BROWSER"), Profile: profile, Headless: true, Width: 1280, Height: 860,
		Args: []string{"--enable-unsafe-extension-debugging"},
	})
	if err != nil {
		return nil, err
	}
	b.conn = cdp.NewConn(process.Transport, func(cdp.Event) {})
	b.conn.Start()
	b.closers = append(b.closers, process.Stop, b.conn.Close)
	if err := b.call(ctx, "Extensions.loadUnpacked", cdp.Params{"path": relay.Folder(b.Home)}, nil); err != nil {
		return nil, err
	}
	if b.desk, err = b.open(ctx, extension.Origin+"/manifest.json"); err != nil {
		return nil, err
	}
	return b, b.desk.Wait(ctx, `chrome.alarms.get('pending')`)
}

func (b *Browser) serveBridge() error {
	bridge := relay.NewBridge(nil)
	server := httptest.NewServer(bridge)
	b.closers = append(b.closers, server.Close, bridge.Close)
	return bridge.Publish(b.Home, server.URL)
}

// Close ends the browser, and with it the host.
func (b *Browser) Close() {
	for _, closer := range slices.Backward(b.closers) {
		closer()
	}
	b.closers = nil
}

func (b *Browser) call(ctx context.Context, method string, params cdp.Params, result any) error {
	return b.conn.Send("", method, params).Wait(ctx, result)
}

// Dial opens a session with the bridge, and wakes the extension so that it needn't wait for the alarm.
func (b *Browser) Dial(ctx context.Context) (cdp.Transport, error) {
	transport, err := relay.Dial(ctx, b.Home, nil)
	if err != nil {
		return nil, err
	}
	return transport, b.Wake(ctx)
}

// Wake rings the extension's alarm until a host is connected, which it is once a session is open.
func (b *Browser) Wake(ctx context.Context) error {
	return until(ctx, "the host", func() (bool, error) {
		if status, _ := relay.Ask(ctx, b.Home); status.Hosts > 0 || status.Sessions == 0 {
			return status.Hosts > 0, nil
		}
		return false, b.ring(ctx)
	})
}

func (b *Browser) ring(ctx context.Context) error {
	return b.Eval(ctx, `chrome.alarms.create('now', {when: Date.now()})`, nil)
}

// Eval runs an expression that may use the extension's APIs, such as chrome.tabs.
func (b *Browser) Eval(ctx context.Context, expression string, result any) error {
	return b.desk.Eval(ctx, expression, result)
}

// Wait waits until such an expression is truthy.
func (b *Browser) Wait(ctx context.Context, expression string) error {
	return b.desk.Wait(ctx, expression)
}

// OpenTab opens a tab of the person's, in front, and waits for its page.
func (b *Browser) OpenTab(ctx context.Context, url string) (*Page, error) {
	page, err := b.open(ctx, url)
	if err != nil {
		return nil, err
	}
	return page, b.Eval(ctx, fmt.Sprintf(`chrome.debugger.getTargets().then((all) => all.find((t) => t.id === %q).tabId)`, page.target), &page.TabID)
}

func (b *Browser) open(ctx context.Context, url string) (*Page, error) {
	var created struct{ TargetID string }
	if err := b.call(ctx, "Target.createTarget", cdp.Params{"url": url}, &created); err != nil {
		return nil, err
	}
	page, err := b.attach(ctx, created.TargetID)
	if err != nil {
		return nil, err
	}
	return page, page.Wait(ctx, `location.href !== 'about:blank' && document.readyState === 'complete'`)
}

// OpenPanel opens the side panel beside the tab that is in front.
func (b *Browser) OpenPanel(ctx context.Context) (*Page, error) {
	var window int
	if err := b.Eval(ctx, `chrome.windows.getCurrent().then((w) => w.id)`, &window); err != nil {
		return nil, err
	}
	if err := b.Eval(ctx, fmt.Sprintf(`chrome.sidePanel.open({windowId: %d})`, window), nil); err != nil {
		return nil, err
	}
	page, err := b.find(ctx, "/panel.html")
	if err != nil {
		return nil, err
	}
	return page, page.Wait(ctx, `location.pathname.endsWith('panel.html') && document.readyState === 'complete'`)
}

// find attaches to the extension's target whose address has an ending, once there is one.
func (b *Browser) find(ctx context.Context, ending string) (*Page, error) {
	var id string
	err := until(ctx, "a target "+ending, func() (bool, error) {
		var targets struct {
			TargetInfos []struct{ TargetID, URL string }
		}
		err := b.call(ctx, "Target.getTargets", nil, &targets)
		for _, target := range targets.TargetInfos {
			if strings.HasPrefix(target.URL, extension.Origin) && strings.HasSuffix(target.URL, ending) {
				id = target.TargetID
			}
		}
		return id != "", err
	})
	if err != nil {
		return nil, err
	}
	return b.attach(ctx, id)
}

func (b *Browser) attach(ctx context.Context, target string) (*Page, error) {
	var attached struct{ SessionID string }
	err := b.call(ctx, "Target.attachToTarget", cdp.Params{"targetId": target, "flatten": true}, &attached)
	return &Page{conn: b.conn, session: attached.SessionID, target: target}, err
}

// Give does what the side panel does before a task.
func (b *Browser) Give(ctx context.Context, tabID int) error {
	return b.Eval(ctx, fmt.Sprintf(`chrome.runtime.sendMessage({type: 'give', tabId: %d})`, tabID), nil)
}

// inWorker fires events that only the browser's own controls would, which a headless one doesn't show.
func (b *Browser) inWorker(ctx context.Context, expression string) error {
	if err := b.ring(ctx); err != nil {
		return err
	}
	worker, err := b.find(ctx, "/worker.js")
	if err != nil {
		return err
	}
	return errors.Join(worker.Eval(ctx, expression, nil), b.call(ctx, "Target.detachFromTarget", cdp.Params{"sessionId": worker.session}, nil))
}

// Offer chooses "Give this tab to errand" from a tab's menu.
func (b *Browser) Offer(ctx context.Context, tabID int) error {
	if err := b.inWorker(ctx, fmt.Sprintf(`chrome.tabs.get(%d).then((tab) => void chrome.contextMenus.onClicked.dispatch({menuItemId: 'give'}, tab))`, tabID)); err != nil {
		return err
	}
	return b.Wait(ctx, fmt.Sprintf(`chrome.storage.session.get('state').then(({state}) => state.offered[%d] || state.held[%[1]d])`, tabID))
}

// PickFromMenu chooses "ask", "explain" or "translate" from the menu of a selection.
func (b *Browser) PickFromMenu(ctx context.Context, item string, tabID int, selection string) error {
	const pick = `chrome.tabs.get(%d).then((tab) => void chrome.contextMenus.onClicked.dispatch({menuItemId: %q, selectionText: %q}, tab))`
	return b.inWorker(ctx, fmt.Sprintf(pick, tabID, item, selection))
}

// SelectAllInPDF has the viewer in a tab select all its text, as soon as it has loaded.
func (b *Browser) SelectAllInPDF(ctx context.Context, tabID int) error {
	return b.Wait(ctx, fmt.Sprintf(`chrome.scripting.executeScript({target: {tabId: %d}, func: () => {
		const viewer = chrome.dom.openOrClosedShadowRoot(document.body)?.querySelector('iframe')?.contentWindow ?? document.querySelector('embed');
		addEventListener('message', ({data}) => { window.selected ||= data.selectedText });
		for (const type of ['selectAll', 'getSelectedText']) viewer.postMessage({type}, '*');
		return window.selected;
	}}).then(([{result}]) => result)`, tabID))
}

// CancelBar does what Cancel on the debugging bar does: it detaches from every tab, and gives that reason.
func (b *Browser) CancelBar(ctx context.Context) error {
	return b.inWorker(ctx, `chrome.storage.session.get('state').then(({state}) => Promise.all(Object.keys(state.held).map(Number).map(async (tabId) => {
		const detached = chrome.debugger.detach({tabId});
		chrome.debugger.onDetach.dispatch({tabId}, 'canceled_by_user');
		await detached;
	})))`)
}

// CancelBarLate is CancelBar for one tab on a busy machine, where the worker hears of it only once the tab has stopped loading.
func (b *Browser) CancelBarLate(ctx context.Context, tabID int) error {
	return b.inWorker(ctx, fmt.Sprintf(`(async (tabId) => {
		await chrome.debugger.detach({tabId});
		while ((await chrome.tabs.get(tabId)).status !== 'complete');
		chrome.debugger.onDetach.dispatch({tabId}, 'canceled_by_user');
	})(%d)`, tabID))
}

// StopWorker has the browser stop the service worker, as it may at any time.
func (b *Browser) StopWorker(ctx context.Context) error {
	if err := b.desk.Call(ctx, "ServiceWorker.enable", nil, nil); err != nil {
		return err
	}
	return b.desk.Call(ctx, "ServiceWorker.stopAllWorkers", nil, nil)
}

// KillHost kills the native host that the browser has started, once one is connected.
func (b *Browser) KillHost(ctx context.Context) error {
	return until(ctx, "a host", func() (bool, error) {
		status, _ := relay.Ask(ctx, b.Home)
		_, pid := relay.LastContact(b.Home)
		if status.Hosts == 0 || pid == 0 {
			return false, nil
		}
		process, err := os.FindProcess(pid)
		return err == nil && process.Kill() == nil, err
	})
}

// Page is a tab or the side panel, as the person has it.
type Page struct {
	// TabID is the extension's number for a tab.
	TabID int

	conn            *cdp.Conn
	session, target string
}

// Call sends a command of the DevTools protocol, such as Input.insertText.
func (p *Page) Call(ctx context.Context, method string, params cdp.Params, result any) error {
	return p.conn.Send(p.session, method, params).Wait(ctx, result)
}

// Eval runs an expression as if on a click, waits for its promise, and decodes the value into result, which may be nil.
func (p *Page) Eval(ctx context.Context, expression string, result any) error {
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	err := p.Call(ctx, "Runtime.evaluate", cdp.Params{"expression": expression, "awaitPromise": true, "returnByValue": true, "userGesture": true}, &reply)
	switch {
	case err != nil:
		return err
	case reply.ExceptionDetails != nil:
		return errors.New(reply.ExceptionDetails.Exception.Description)
	case result == nil || reply.Result.Value == nil:
		return nil
	}
	return json.Unmarshal(reply.Result.Value, result)
}

// Wait waits until an expression, or its promise, is truthy.
func (p *Page) Wait(ctx context.Context, expression string) error {
	return until(ctx, expression, func() (holds bool, err error) {
		err = p.Eval(ctx, "(async () => Boolean(await ("+expression+")))()", &holds)
		return holds, err
	})
}

// Screenshot gives a PNG.
func (p *Page) Screenshot(ctx context.Context) ([]byte, error) {
	var reply struct{ Data []byte }
	err := p.Call(ctx, "Page.captureScreenshot", nil, &reply)
	return reply.Data, err
}

// until tries again after an error too, since pages come and go.
func until(ctx context.Context, what string, holds func() (bool, error)) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		done, err := holds()
		if done {
			return nil
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return errors.Join(fmt.Errorf("waited in vain for %s", what), err)
		}
	}
}
