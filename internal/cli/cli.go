// Package cli is the command line: it translates flags to calls, and results to text and an exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"
)

// Stdio are a command's streams. Results go to Out, progress to Err.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is what all commands share.
type app struct {
	Stdio
	// onInterrupt, if set, may take a Ctrl-C for itself by returning true. Otherwise it ends the command.
	onInterrupt atomic.Pointer[func() bool]
}

// Run carries out one command line and returns its exit status.
func Run(ctx context.Context, args []string, stdio Stdio) int {
	a := &app{Stdio: stdio}
	ctx, stop := a.watchSignals(ctx)
	defer stop()

	root := a.rootCommand()
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletion(root)
	}
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetIn(stdio.In)
	root.SetOut(stdio.Out)
	root.SetErr(stdio.Err)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	exit := &exitError{status: exitUsage, err: err} // cobra's own errors are all about usage
	errors.As(err, &exit)
	if exit.err != nil {
		fmt.Fprintln(stdio.Err, "errand:", printable(exit.err.Error()))
	}
	return exit.status
}

// watchSignals gives a context that ends on the first signal to stop. A second one finds the default handler, and kills.
func (a *app) watchSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // a terminal that closes must not release a write that waits for approval
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer cancel()
		defer signal.Stop(signals)
		for {
			select {
			case <-ctx.Done():
				return
			case got := <-signals:
				if take := a.onInterrupt.Load(); got != os.Interrupt || take == nil || !(*take)() {
					return
				}
			}
		}
	}()
	return ctx, cancel
}

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
