package cli

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
)

func TestMarkdownIsStyledTheSameHoweverItIsSplit(t *testing.T) {
	const text = "## Prices\n- **Kettle** costs `2*3`, *not* 2 * 3\n> näh\n```go\n- *x*\n```\n---\nend **open"
	const want = "<;1>Prices<>\n• <;1>Kettle<> costs <;36>2*3<>, <;3>not<> 2 * 3\n│ näh\n<;2>```go<>\n<;36>- *x*<>\n<;2>```<>\n---\nend <;1>open<>"
	for size := 1; size <= len(text); size++ {
		var m markdown
		var got string
		for at := 0; at < len(text); at += size {
			got += m.feed(text[at:min(at+size, len(text))])
		}
		got = strings.NewReplacer("\x1b[0m", "<>", "\x1b[0;1m", "<;1>", "\x1b[0;2m", "<;2>", "\x1b[0;3m", "<;3>", "\x1b[0;36m", "<;36>").Replace(got + m.flush())
		if got != want {
			t.Fatalf("in pieces of %d:\n%s", size, got)
		}
	}
}

func TestApprovalAtTheTerminal(t *testing.T) {
	cfg, err := config.Parse(config.Home(t.TempDir()), nil, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	act := func(typed string) (shown string, err error) {
		var screen strings.Builder
		rules, err := cfg.Rules(nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		approver := &terminalApprover{printer: &printer{progress: &screen}, lines: sync.OnceValue(func() <-chan inputLine { return readLines(strings.NewReader(typed)) })}
		p := guard.New(guard.MustParse(rules), guard.Options{Approver: approver, Remember: cfg.Home.Approve})
		err = p.Act(context.Background(), "https://shop.test/", "click \"Buy\x1b[2K\nsomething else\"")
		return screen.String(), err
	}
	if shown, err := act("\n"); err == nil || !strings.Contains(shown, "on shop.test?\n  click \"Buy[2K something else\"\n") {
		t.Errorf("Enter and the end of input: %v, %q", err, shown)
	}
	if shown, err := act("what?\nA\r\n"); err != nil || !strings.Contains(shown, "Type y") {
		t.Errorf("always: %v, %q", err, shown)
	}
	if shown, err := act(""); err != nil || shown != "" {
		t.Errorf("a later run: %v, %q", err, shown)
	}
}
