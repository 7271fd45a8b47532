// Command manual puts a person in the model's seat: it serves Chat Completions, shows each request, and sends back their reply.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/errand/errand/internal/llm/llmtest"
)

const usage = `usage: manual [COMMAND] [--addr HOST:PORT] [--full] [--wait 20s]

  manual               serve, and take replies at this terminal
  manual serve         serve only, for use with the two commands below
  manual next          print the waiting request, without what is unchanged unless --full
  manual reply TEXT    answer it, then print the next; with no TEXT, read standard input

A line such as: browser_click {"target":"e123456"} is a tool call. Other lines are text.
MANUAL_ADDR sets the address too.
`

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	command := ""
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		command, args = args[0], args[1:]
	}
	flags := flag.NewFlagSet("manual", flag.ExitOnError)
	flags.Usage = func() { fmt.Fprint(os.Stderr, usage) }
	addr := flags.String("addr", cmp.Or(os.Getenv("MANUAL_ADDR"), "127.0.0.1:8765"), "")
	full := flags.Bool("full", false, "")
	wait := flags.Duration("wait", 20*time.Second, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	next := fmt.Sprintf("http://%s/next?full=%t&wait=%s", *addr, *full, *wait)
	switch command {
	case "", "serve":
		return serve(*addr, command == "", *full)
	case "next":
		return showNext(out, next, false)
	case "reply":
		var text io.Reader = os.Stdin
		if flags.NArg() > 0 {
			text = strings.NewReader(strings.Join(flags.Args(), " "))
		}
		if _, err := post("http://"+*addr+"/reply", text); err != nil {
			return err
		}
		return showNext(out, next, true)
	}
	flags.Usage()
	return fmt.Errorf("there is no command %q", command)
}

func serve(addr string, atTerminal, full bool) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w: choose another with --addr", err)
	}
	fmt.Printf("export ERRAND_BASE_URL=http://%s/v1 ERRAND_MODEL=person MANUAL_ADDR=%[1]s\n", listener.Addr())
	seat := llmtest.NewSeat()
	mux := http.NewServeMux()
	mux.Handle("/v1/", llmtest.NewFake(llmtest.Chat, seat))
	mux.HandleFunc("POST /next", func(w http.ResponseWriter, r *http.Request) {
		wait, _ := time.ParseDuration(r.FormValue("wait"))
		ctx, cancel := context.WithTimeout(r.Context(), wait)
		defer cancel()
		shown, err := seat.Next(ctx, r.FormValue("full") == "true")
		if err != nil {
			shown = "=== no request within " + wait.String() + "\n"
		}
		fmt.Fprint(w, shown)
	})
	mux.HandleFunc("POST /reply", func(w http.ResponseWriter, r *http.Request) {
		text, err := io.ReadAll(r.Body)
		if err == nil {
			err = seat.Reply(string(text))
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	})
	server := &http.Server{Handler: http.NewCrossOriginProtection().Handler(mux), ReadHeaderTimeout: time.Minute}
	if atTerminal {
		go func() {
			converse(seat, full)
			server.Close()
		}()
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// converse takes replies until the input ends. A backslash at the end of a line continues the reply.
func converse(seat *llmtest.Seat, full bool) {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<20)
	for {
		shown, _ := seat.Next(context.Background(), full)
		fmt.Print(shown, "reply> ")
		var text string
		for more := true; more; {
			if !lines.Scan() {
				return
			}
			var line string
			line, more = strings.CutSuffix(lines.Text(), `\`)
			text += line + "\n"
		}
		if err := seat.Reply(text); err != nil {
			fmt.Println("That request was withdrawn.")
		}
	}
}

var (
	errNoServer = errors.New("start `manual serve` first")
	errStopped  = errors.New("the server has stopped")
)

// showNext prints the next request. A server that goes away meanwhile, as when a script stops it after its run, is no failure.
// wasServing says that it has just answered.
func showNext(out io.Writer, url string, wasServing bool) error {
	text, err := post(url, nil)
	if errors.Is(err, errStopped) || wasServing && errors.Is(err, errNoServer) {
		text, err = "=== no more requests: the server has stopped\n", nil
	}
	fmt.Fprint(out, text)
	return err
}

func post(url string, body io.Reader) (string, error) {
	response, err := http.Post(url, "text/plain", body)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return "", errStopped
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", err, errNoServer)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", errors.New(strings.TrimSpace(string(text)))
	}
	return string(text), err
}
