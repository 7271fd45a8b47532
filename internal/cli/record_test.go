package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/chrome"
)

// window is a browser that errand attaches to by its port, while the test gives it input through its pipe.
type window struct {
	*testing.T
	conn            *cdp.Conn
	port            string
	target, session string
}

func openWindow(t *testing.T) *window {
	profile := t.TempDir()
	process, err := chrome.Launch(t.Context(), chrome.Config{
		Executable: os.Getenv("ERRAND_BROWSER"), Profile: profile, Headless: true, Width: 800, Height: 600, Args: []string{"--remote-debugging-port=0"},
	})
	if err != nil {
		t.Fatal(err)
	}
	w := &window{T: t, conn: cdp.NewConn(process.Transport, func(cdp.Event) {})}
	w.conn.Start()
	t.Cleanup(func() { w.conn.Close(); process.Stop() })
	for deadline := time.Now().Add(time.Minute); w.port == "" && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		noted, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		w.port, _, _ = strings.Cut(string(noted), "\n")
	}
	return w
}

func (w *window) call(session, method string, params cdp.Params, result any) {
	w.Helper()
	if err := w.conn.Send(session, method, params).Wait(w.Context(), result); err != nil {
		w.Fatal(err)
	}
}

// turnTo attaches to the tab that is at an address.
func (w *window) turnTo(address string) {
	var targets struct {
		TargetInfos []struct{ TargetID, URL string }
	}
	w.call("", "Target.getTargets", nil, &targets)
	for _, target := range targets.TargetInfos {
		if target.URL == address {
			w.target = target.TargetID
		}
	}
	var attached struct{ SessionID string }
	w.call("", "Target.attachToTarget", cdp.Params{"targetId": w.target, "flatten": true}, &attached)
	w.session = attached.SessionID
}

func (w *window) enter(text, key string) {
	w.call(w.session, "Input.insertText", cdp.Params{"text": text}, nil)
	event := cdp.Params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": 9}
	if key == "Enter" {
		event["text"], event["windowsVirtualKeyCode"] = "\r", 13
	}
	w.call(w.session, "Input.dispatchKeyEvent", event, nil)
}

func TestRecordSavesWhatAPersonDoes(t *testing.T) {
	home := t.TempDir()
	t.Setenv("ERRAND_HOME", home)
	posts := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "text/html"); r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			posts <- string(body)
			fmt.Fprintf(w, "<p>Your ticket is T-%d0", len(body))
			return
		}
		fmt.Fprint(w, `<form method=post><label>Title <input name=t autofocus></label> <label>PIN <input name=p type=password></label><button>File</button></form>`)
	}))
	defer server.Close()
	w := openWindow(t)

	in, typing := io.Pipe()
	defer typing.Close()
	told, errs := io.Pipe()
	var out strings.Builder
	status := make(chan int, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	go func() {
		defer errs.Close()
		status <- Run(ctx, []string{"record", "ticket", "--url", server.URL, "--cdp", w.port, "--var", "subject=Leak"}, Stdio{In: in, Out: &out, Err: errs})
	}()
	var said strings.Builder
	lines := bufio.NewScanner(io.TeeReader(told, &said))
	await := func(text string) {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("%q never came in:\n%s", text, &said)
	}
	await("end without saving")
	w.turnTo(server.URL + "/")
	w.enter("Leak", "Tab")
	w.enter("tern-4471", "Enter")
	<-posts
	fmt.Fprintln(typing, "read ticket T-999")
	await(`the page doesn't show "T-999"`)
	fmt.Fprintln(typing, "read ticket T-180")
	await("read ticket")
	w.call("", "Target.closeTarget", cdp.Params{"targetId": w.target}, nil)
	await("the tab was closed")
	_, _ = io.Copy(&said, told) // until the command has ended
	saved, _ := os.ReadFile(filepath.Join(home, "procedures", "ticket.yaml"))
	if code := <-status; code != 0 || !strings.Contains(out.String(), "Saved ticket, revision 1") || strings.Contains(said.String()+out.String()+string(saved), "tern") {
		t.Fatalf("status %d:\n%s%s%s", code, &said, &out, saved)
	}

	out.Reset()
	replay := []string{"replay", "ticket", "--cdp", w.port, "--yes", "--var", "subject=Draught", "--var", "password=wren-9902"}
	if code := Run(t.Context(), replay, Stdio{Out: &out, Err: &said}); code != 0 || !strings.HasPrefix(out.String(), "ticket: T-210\n") || <-posts != "t=Draught&p=wren-9902" {
		t.Fatalf("status %d:\n%s%s%s", code, &said, &out, saved)
	}
}

func TestRecordRefusesWrongUsage(t *testing.T) {
	t.Setenv("ERRAND_HOME", t.TempDir())
	for args, says := range map[string]string{
		"record ticket":                                 "give a name and the page",
		"record a/b --url example.com":                  "can't name a procedure",
		"record a --url ftp://example.com --headless":   "is not a web address",
		"record a --url example.com --headless --var x": "NAME=VALUE",
	} {
		var said strings.Builder
		if status := Run(t.Context(), strings.Fields(args), Stdio{Out: io.Discard, Err: &said}); status != exitUsage || !strings.Contains(said.String(), says) {
			t.Errorf("%s: status %d, and %s", args, status, &said)
		}
	}
}
