// Package cli is the command line: it translates flags to calls, and results to text and an exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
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
}

// Run carries out one command line and returns its exit status.
func Run(ctx context.Context, args []string, stdio Stdio) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	a := &app{Stdio: stdio}
	root := &cobra.Command{
		Use:           "errand",
		Short:         "errand does errands on the web, and shows the evidence",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(slices.Concat(a.agentCommands(), a.readingCommands(), a.browserCommands(), a.modelCommands(), a.toolCommands())...)
	root.SetArgs(args)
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
		fmt.Fprintln(stdio.Err, "errand:", exit.err)
	}
	return exit.status
}
