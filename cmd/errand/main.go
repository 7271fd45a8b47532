// Command errand does errands on the web.
package main

import (
	"context"
	"os"

	"github.com/errand/errand/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
