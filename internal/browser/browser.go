// Package browser is the engine: it looks at pages, acts on them, and reports what really happened.
//
// A Browser is one process or one attachment; a Session is one client's tabs in it. A session does one thing at a
// time. What events write is guarded by the instance's lock; what a tab was seen to show belongs to the running call.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/browser/intercept"
)

// startTime bounds a browser's start on a busy machine.
const startTime = 40 * time.Second

// Options say which browser to use.
type Options struct {
	// CDP is the address of a running browser to attach to. If it is set, nothing is launched.
	CDP string
	// Extension, if set, connects to the person's own browser, and nothing is launched. Notify is told when that takes a while.
	Extension func(context.Context) (cdp.Transport, error)
	Notify    func(line string)
	// Executable is a path, a command or a brand; empty takes the first that is installed.
	Executable string
	// Profile is the folder of a lasting profile; empty makes a throwaway one.
	Profile string
	// Owner is the command that others are told holds the profile.
	Owner string
	// Headless hides the window. Without a display there is none in any case.
	Headless bool
	// Args are further flags for the browser.
	Args []string
	// Access gives the browser its proxy, passwords, certificates, permissions, device and place.
	Access access.Settings
	// Abrupt has the browser killed at once if errand is, so that no write that was being held can leave. Its newest cookies may be lost.
	Abrupt bool
	// Face words the advice for a browser that doesn't start.
	Face advice.Face
}

// Attached reports whether the browser is somebody else's, and so outlasts errand.
func (o Options) Attached() bool { return o.CDP != "" || o.Extension != nil }

// StartError means that no browser could be had, which no action can mend.
type StartError struct{ Err error }

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// Browser starts on first use, and again after it has died. It is safe for concurrent use.
type Browser struct {
	options  Options
	trusted  hostSet
	mu       mutex // guards the rest
	instance *instance
	closed   bool
}

// New prepares a browser without starting it.
func New(options Options) *Browser {
	options.Headless = options.Headless || !chrome.HasDisplay()
	return &Browser{options: options, mu: newMutex()}
}

// Start starts the browser now, so that the first action need not wait.
func (b *Browser) Start(ctx context.Context) error {
	_, err := b.connect(ctx)
	return err
}

// Version names the browser's product, starting it if need be.
func (b *Browser) Version(ctx context.Context) (string, error) {
	inst, err := b.connect(ctx)
	if err != nil {
		return "", err
	}
	var version struct{ Product string }
	err = inst.conn.Send("", "Browser.getVersion", nil).Wait(ctx, &version)
	return version.Product, err
}

// PID is the process id of a launched browser that runs, and otherwise 0.
func (b *Browser) PID() int {
	b.mu.lock()
	defer b.mu.unlock()
	if b.instance == nil || b.instance.process == nil || b.instance.dead() {
		return 0
	}
	return b.instance.process.PID()
}

// Close ends a launched browser, or lets go of an attached one, and returns when that is done.
func (b *Browser) Close() {
	b.mu.lock()
	defer b.mu.unlock()
	b.closed = true
	b.disconnect()
}

// CloseIfUnused ends the browser if no session has tabs in it, which frees its profile. It starts again when needed.
func (b *Browser) CloseIfUnused() {
	b.mu.lock()
	defer b.mu.unlock()
	if b.instance != nil && b.instance.unused() {
		b.disconnect()
	}
}

func (b *Browser) disconnect() {
	if b.instance != nil {
		b.instance.close()
		b.instance = nil
	}
}

func (b *Browser) connect(ctx context.Context) (*instance, error) {
	if err := b.mu.lockContext(ctx); err != nil {
		return nil, err
	}
	defer b.mu.unlock()
	if b.closed {
		return nil, errors.New("the browser has been closed")
	}
	if b.instance != nil && !b.instance.dead() {
		return b.instance, nil
	}
	b.disconnect()
	starting, cancel := context.WithTimeoutCause(ctx, startTime, fmt.Errorf("no answer in %v", startTime))
	defer cancel()
	start := b.launch
	if b.options.Extension != nil {
		start = b.relay
	} else if b.options.CDP != "" {
		start = b.attach
	}
	var inst *instance
	state, err := startAccess(b.options)
	if err == nil {
		inst, err = start(starting, state)
	}
	if err != nil {
		state.stop()
	}
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, &StartError{err}
	}
	b.instance = inst
	return inst, nil
}

func (b *Browser) launchConfig() chrome.Config {
	return chrome.Config{
		Executable: b.options.Executable, Profile: b.options.Profile, Owner: cmp.Or(b.options.Owner, "errand"),
		Headless: b.options.Headless, Width: defaultWidth, Height: defaultHeight + windowFrame, Abrupt: b.options.Abrupt,
		Args: slices.Concat(b.options.Args, proxyFlags(b.options.Access)), Prepare: intercept.PrepareProfile,
	}
}

func (b *Browser) launch(ctx context.Context, state *accessState) (*instance, error) {
	config := b.launchConfig()
	if state.certificates != nil {
		config.Args = append(config.Args, state.certificates.Flags()...)
	}
	process, err := chrome.Launch(ctx, config)
	if busy, ok := errors.AsType[*chrome.BusyError](err); ok {
		busy.Face = b.options.Face
	}
	if err != nil {
		return nil, err
	}
	inst := newInstance(process.Transport, process, nil, state)
	if err := inst.start(ctx); err != nil {
		defer inst.close()
		if errors.Is(err, cdp.ErrClosed) {
			return nil, fmt.Errorf("the browser ended as it started; %s", process.Complaint())
		}
		return nil, fmt.Errorf("the browser did not start (%w); %s", err, process.Complaint())
	}
	return inst, nil
}

func (b *Browser) attach(ctx context.Context, state *accessState) (*instance, error) {
	transport, err := chrome.Attach(ctx, b.options.CDP)
	if err == nil {
		inst := newInstance(transport, nil, nil, state)
		if err = inst.start(ctx); err == nil {
			return inst, nil
		}
		inst.close()
	}
	return nil, fmt.Errorf("can't attach to the browser of --cdp (%w): "+
		"switch debugging on at chrome://inspect/#remote-debugging, or start one with --remote-debugging-port=9222 and a --user-data-dir of its own", err)
}
