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
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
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
		return post(next, nil)
	case "reply":
		var text io.Reader = os.Stdin
		if flags.NArg() > 0 {
			text = strings.NewReader(strings.Join(flags.Args(), " "))
		}
		if err := post("http://"+*addr+"/reply", text); err != nil {
			return err
		}
		return post(next, nil)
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

func post(url string, body io.Reader) error {
	response, err := http.Post(url, "text/plain", body)
	if err != nil {
		return fmt.Errorf("%w: start `manual serve` first", err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return errors.New(strings.TrimSpace(string(text)))
	}
	fmt.Print(string(text))
	return err
}
