package custom

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool"
)

// The test binary is also the command.
func TestMain(m *testing.M) {
	switch os.Getenv("PLAY") {
	case "":
		os.Exit(m.Run())
	case "echo":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q stdin=%q env=%q key=%q", os.Args[1:], input, os.Getenv("NOTE"), os.Getenv("OPENAI_API_KEY"))
	case "fail":
		fmt.Fprint(os.Stderr, "disk full")
		os.Exit(4)
	case "flood":
		for {
			fmt.Print(strings.Repeat("y", 4096))
		}
	case "parent":
		child := exec.Command(os.Args[0], os.Args[1:]...)
		child.Env = append(os.Environ(), "PLAY=child")
		_ = child.Run()
	case "child": // holds a connection for as long as it lives
		if conn, err := net.Dial("tcp", os.Args[1]); err == nil {
			_, _ = io.ReadAll(conn)
		}
	}
}

const (
	schema = `schema = {properties = {a = {type = "string"}, b = {type = "string"}, n = {type = "integer", default = 7}, list = {type = "array"}}}` + "\n"
	// awkward has a meaning in URLs, JSON, shells and errand's own templates.
	awkward = `x/y?z=1&w#"; $(id) {{b}} ${TOKEN} é`
)

func build(declaration string, args ...any) (tool.Tool, error) {
	text := "[tools.custom.it]\ndescription = 'd'\n" + fmt.Sprintf(declaration, args...)
	cfg, err := config.Parse("home", []byte(text), func(name string) string { return map[string]string{"TOKEN": "very-s3cret"}[name] })
	if err != nil {
		return nil, err
	}
	return New(cfg, "it")
}

func must(t *testing.T, declaration string, args ...any) func(args map[string]any) tool.Result {
	made, err := build(schema+declaration, args...)
	if err != nil {
		t.Fatal(err)
	}
	return func(args map[string]any) tool.Result {
		encoded, _ := json.Marshal(args)
		return tool.Call(t.Context(), made, encoded, 0, nil)
	}
}

func TestValuesStayTextInARequest(t *testing.T) {
	seen := make(chan string, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /notes/{name}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprintln(r.PathValue("name"), r.URL.Query(), r.Header["X-Note"], r.Header["X-Missing"], r.Header.Get("Authorization"), string(body))
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, "saved for ", r.Header.Get("Authorization"))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	run := must(t, `url = "%s/notes/{{a}}?q={{a}}"
		query = {tag = "{{list}}", missing = "{{b}}"}
		headers = {Authorization = "Bearer ${TOKEN}", X-Note = "{{ a }}", X-Missing = "{{b}}"}
		json = {text = "<{{a}}>", n = "{{n}}", missing = "{{b}}", deep = [{list = "{{list}}"}, true]}`, server.URL)

	result := run(map[string]any{"a": awkward, "list": []any{"p", json.Number("9007199254740993")}})
	if result.Text != "submitted\nHTTP 201 Created\nsaved for Bearer [hidden]" || result.Write != tool.WriteSent || strings.Contains(result.Seen[0].Text, "s3cret") {
		t.Fatalf("result = %+v", result)
	}
	text, _ := json.Marshal("<" + awkward + ">")
	want := fmt.Sprintf(`%s map[q:[%[1]s] tag:[p 9007199254740993]] [%[1]s] [] Bearer very-s3cret {"deep":[{"list":["p",9007199254740993]},true],"n":7,"text":%s}`, awkward, text)
	if got := strings.TrimSpace(<-seen); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, args := range []map[string]any{{"a": ".."}, {"a": "../admin"}, {}, {"a": "x\r\nX-Admin: 1"}, {"a": 1}} {
		if result := run(args); !result.BadArgs || result.Write != tool.NoWrite || len(seen) > 0 {
			t.Errorf("%q gave %+v", args, result)
		}
	}
	must(t, `url = "%s/notes/x"`+"\n"+`form = {text = "{{a}}"}`, server.URL)(map[string]any{"a": "a&b=c"})
	if got := <-seen; !strings.HasSuffix(got, " text=a%26b%3Dc\n") {
		t.Errorf("form: %s", got)
	}
}

func TestFailedRequestsAreErrors(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was reached") }))
	defer other.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("/refuse", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no title", http.StatusUnprocessableEntity)
	})
	mux.HandleFunc("/break", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/flood", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("y", 2<<20)) })
	mux.HandleFunc("/latin", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
		fmt.Fprint(w, "caf\xe9")
	})
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/login", http.RedirectHandler("/latin", http.StatusFound))
	server := httptest.NewServer(mux)
	defer server.Close()
	post := must(t, `url = "%s/{{a}}?key=${TOKEN}"`+"\nmethod = 'post'", server.URL)
	for path, want := range map[string]string{"refuse": "422 Unprocessable Entity\nno title", "break": "may or may not", "flood": "1 MiB", "away": "not followed", "login": "not followed"} {
		if result := post(map[string]any{"a": path}); !result.IsError() || result.Write != tool.WriteFailed || !strings.Contains(result.Text, want) || strings.Contains(result.Text, "s3cret") {
			t.Errorf("%s gave %+v", path, result)
		}
	}
	if result := must(t, `url = "%s/login"`, server.URL)(nil); result.Text != "HTTP 200 OK\ncafé" || result.Write != tool.NoWrite {
		t.Errorf("a GET gave %+v", result)
	}
}

func TestValuesStayTextInACommand(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-mine")
	run := must(t, `command = [%q, "{{a}}", "--b={{b}}", "{{n}}", "{{.Go}}", "--", "{{list}}"]
		stdin = "{{a}}"
		env = {PLAY = "echo", NOTE = "{{a}}"}`, os.Args[0])
	result := run(map[string]any{"a": awkward, "n": -3, "list": []string{"-rf", "c d"}})
	if want := fmt.Sprintf("submitted\n[%q \"-3\" \"{{.Go}}\" \"--\" \"-rf\" \"c d\"] stdin=%[1]q env=%[1]q key=\"\"", awkward); result.Text != want {
		t.Errorf("got  %s\nwant %s", result.Text, want)
	}
	for _, value := range []string{"--output=x", "a\x00b"} {
		if result := run(map[string]any{"a": value}); !result.BadArgs {
			t.Errorf("%q gave %+v", value, result)
		}
	}
}

func TestFailedCommandsAreErrors(t *testing.T) {
	for play, want := range map[string]string{"fail": "exit status 4\ndisk full", "flood": "1 MiB"} {
		if result := must(t, "command = [%q]\nenv = {PLAY = %q}", os.Args[0], play)(nil); result.Write != tool.WriteFailed || !strings.Contains(result.Text, want) {
			t.Errorf("%s gave %.200v", play, result)
		}
	}
	if result := must(t, "command = ['no-such-program']\nread_only = true")(nil); !strings.Contains(result.Text, "did not start") || result.Write != tool.NoWrite {
		t.Errorf("result = %+v", result)
	}
	result := must(t, "command = [%q]\nenv = {PLAY = 'flood'}\ntimeout = '1ns'", os.Args[0])(nil)
	if !strings.Contains(result.Text, "no result within 1ns") {
		t.Errorf("result = %.200v", result)
	}
}

func TestStoppedCommandTakesItsChildrenAlong(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	made, err := build("command = [%q, %q]\nenv = {PLAY = 'parent'}", os.Args[0], listener.Addr())
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go made.Run(ctx, nil)
	child, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer child.Close()
	stop()
	_ = child.SetDeadline(time.Now().Add(30 * time.Second))
	if _, err := io.ReadAll(child); os.IsTimeout(err) {
		t.Error("the child lives on")
	}
}

func TestBrokenDeclarationsNameTheLineAndKey(t *testing.T) {
	for declaration, want := range map[string]string{
		schema + `url = "https://{{a}}.example.com/"`:           ":4: tools.custom.it.url: an argument can stand in the path",
		schema + `url = "https://example.com{{a}}"`:             "not in the host",
		schema + `url = "https://example.com/{{c}}"`:            "{{c}} is not among",
		schema + `url = "https://example.com/${NOPE}"`:          "NOPE is not set",
		schema + `url = "file:///etc/hosts"`:                    "must be an http",
		schema + `command = ["{{a}}"]`:                          ":4: tools.custom.it.command: an argument can't choose the program",
		schema + `command = ["sh", "-c", "echo {{a}}"]`:         "read as code",
		schema + `command = ["env", "bash", "-lc", "{{a}}"]`:    "read as code",
		schema + `command = ["python3", "-c", "print({{a}})"]`:  "read as code",
		schema + `command = ["ssh", "host", "cat", "{{a}}"]`:    "read as code",
		schema + "command = ['x']\nurl = 'https://example.com'": "either url or command",
		"schema = '{\"type\":\"array\"}'\ncommand = ['x']":      ":3: tools.custom.it.schema: its root must be a plain object",
		"schema = '{'\ncommand = ['x']":                         "not a JSON Schema",
	} {
		if _, err := build("%s", declaration); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", declaration, err, want)
		}
	}
	if _, err := build(schema + `command = ["sh", "-c", 'wc -l "$1"', "sh", "{{a}}"]`); err != nil {
		t.Errorf("a value after the script: %v", err)
	}
}
