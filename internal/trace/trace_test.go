package trace

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/tool"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func say(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Text: text}}}
}

func record(t *testing.T, root, status string) *Trace {
	tr := must(Start(root, "run", "task", nil))
	must(tr.Wrap(llmtest.Script(llmtest.Say("hello"))).Generate(t.Context(), say("hi"), nil))
	if err := tr.Close(status); err != nil {
		t.Fatal(err)
	}
	return tr
}

func TestCallsAreKeptVerbatimButForSecrets(t *testing.T) {
	const secret = `sk-a"b&c/0123`
	fake := llmtest.Serve(t, llmtest.Anthropic, llmtest.Script(llmtest.Say("<b>hello</b>")))
	tr := must(Start(t.TempDir(), "run", "use "+secret, []string{secret}))
	ctx := WithNote(t.Context(), Note{Step: 1, Page: &tool.Page{URL: "http://site.test/"}})
	must(tr.Wrap(fake.Open(t)).Generate(ctx, say("the key is "+secret), nil))
	if err := tr.Close("done"); err != nil {
		t.Fatal(err)
	}
	call := must(Read(tr.Path(), true))[0]
	if call.Request.Messages[0].Text != "the key is [masked]" || call.Reply.Message.Text != "<b>hello</b>" || call.Page.URL != "http://site.test/" ||
		!strings.Contains(call.Exchanges[0].Response, "message_stop") || call.Started.IsZero() {
		t.Errorf("got %+v", call)
	}
	for _, path := range must(filepath.Glob(filepath.Join(filepath.Dir(tr.Path()), "*"))) {
		if text := string(must(os.ReadFile(path))); strings.Contains(text, "sk-a") || strings.Contains(text, fake.Key) {
			t.Errorf("%s holds a key", path)
		}
		if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", path, mode)
		}
	}
}

func TestACancelledRequestIsKept(t *testing.T) {
	tr := must(Start(t.TempDir(), "run", "task", nil))
	ctx, cancel := context.WithCancel(t.Context())
	model := tr.Wrap(llmtest.Script(func(context.Context, llm.Request) (*llm.Reply, error) {
		cancel()
		return nil, ctx.Err()
	}))
	go func() { _, _ = model.Generate(ctx, say("hi"), nil) }()
	<-ctx.Done()
	if err := tr.Close("interrupted"); err != nil {
		t.Fatal(err)
	}
	if calls := must(Read(tr.Path(), false)); len(calls) != 1 || calls[0].Error != "context canceled" {
		t.Errorf("got %+v", calls)
	}
}

func TestReadingDamagedFiles(t *testing.T) {
	good := string(must(os.ReadFile(record(t, t.TempDir(), "done").Path())))
	for text, want := range map[string]string{
		good + good[:40]: "",
		"\uFEFF" + good[:len(good)-1] + "\r\n\r\n": "",
		good + "oops\n" + good:                     ":2: this is not a line of a trace",
		`{"some":"json"}`:                          ":1: this is not a line of a trace",
		`{"version":2,"request":"new shape"}`:      "newer errand",
	} {
		path := filepath.Join(t.TempDir(), callsFile)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if calls, err := Read(path, false); want == "" && len(calls) != 1 || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.50q: %d calls, %v; want %q", text, len(calls), err, want)
		}
	}
}

func TestRetention(t *testing.T) {
	root := t.TempDir()
	old, newer, running, middle, newest := record(t, root, "done"), record(t, root, "done"), record(t, root, ""), record(t, root, "done"), record(t, root, "done")
	longAgo := time.Now().Add(-100 * time.Hour)
	for _, err := range []error{
		os.WriteFile(filepath.Join(newer.dir, infoFile), []byte(`{"version":2}`), 0o600),
		os.Chtimes(old.Path(), longAgo, longAgo), os.Chtimes(newer.Path(), longAgo, longAgo),
	} {
		must(0, err)
	}
	left := func(want ...*Trace) {
		t.Helper()
		for _, tr := range want {
			must(Find(root, tr.ID()))
		}
		if got := must(List(root)); len(got) != len(want) {
			t.Errorf("left: %+v", got)
		}
	}
	Prune(root, 0, 0)
	left(old, newer, running, middle, newest)
	Prune(root, 48*time.Hour, 0)
	left(newer, running, middle, newest)
	Prune(root, 0, 1)
	left(newer, running, newest)
}
