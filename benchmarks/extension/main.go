// Command extension measures the way through the daemon, the native host and the extension, each a real process.
// speed sets actions beside the same over direct CDP; chaos kills the host and the worker during counted clicks. See run.sh.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/relay/relaytest"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
)

var (
	program = flag.String("errand", "errand", "the errand to measure")
	rounds  = flag.Int("rounds", 40, "speed: how often each action is timed")
	clicks  = flag.Int("clicks", 500, "chaos: the number of clicks")
	kills   = flag.Int("kills", 50, "chaos: the number of kills")
	seed    = flag.Uint64("seed", 1, "chaos: chooses the clicks, victims and moments")
)

// asInARun has pages and writes wait for a verdict, as those of `errand run` do.
var asInARun = browser.SessionOptions{Rules: browser.Rules{
	Visit: func(context.Context, string) error { return nil },
	Write: func(context.Context, *guard.Request) error { return nil },
}}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	measure := map[string]func(context.Context, *relaytest.Browser, *browser.Browser) error{"speed": speed, "chaos": chaos}[flag.Arg(0)]
	if measure == nil {
		return errors.New("say speed or chaos")
	}
	home, err := os.MkdirTemp("", "home-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	daemon := exec.Command(*program, "serve", "--listen", "127.0.0.1:0")
	daemon.Env = append(os.Environ(), "ERRAND_HOME="+home)
	said, err := daemon.StderrPipe()
	if err == nil {
		err = daemon.Start()
	}
	if err != nil {
		return err
	}
	defer func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	}()
	if _, err := bufio.NewReader(said).ReadString('\n'); err != nil {
		return err
	}
	person, err := relaytest.Launch(ctx, relaytest.Options{Home: config.Home(home), Program: *program})
	if err != nil {
		return err
	}
	defer person.Close()
	theirs := browser.New(browser.Options{Extension: person.Dial})
	defer theirs.Close()
	return measure(ctx, person, theirs)
}

// inGivenTab gives a session in the tab that the person is looking at.
func inGivenTab(ctx context.Context, person *relaytest.Browser, theirs *browser.Browser, url string) (*browser.Session, *relaytest.Page, error) {
	page, err := person.OpenTab(ctx, url)
	if err != nil {
		return nil, nil, err
	}
	session := theirs.NewSession(asInARun)
	session.Give(page.TabID)
	return session, page, person.Give(ctx, page.TabID)
}
