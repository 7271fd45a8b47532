package verb

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/tool/browsing"
)

func parseLine(line string) (Command, error) {
	commands, err := ParseBatch([]string{line}, nil)
	if err != nil {
		return Command{}, err
	}
	return commands[0], nil
}

func TestVerbsBecomeCalls(t *testing.T) {
	here, _ := os.Getwd()
	for line, want := range map[string]string{
		`goto example.com`:                      `navigate {"url":"example.com"}`,
		`snapshot -i -c -d 3 -s "#main"`:        `snapshot {"depth":3,"target":"#main"}`,
		`click @e123456 --new-tab`:              `click {"modifiers":["ControlOrMeta"],"target":"@e123456"}`,
		`type #q two words`:                     `type {"append":true,"target":"#q","text":"two words"}`,
		`fill #q ""`:                            `fill_form {"fields":[{"target":"#q","value":""}]}`,
		`fill #q -- --submit`:                   `fill_form {"fields":[{"target":"#q","value":"--submit"}]}`,
		`fill #q -5 --submit`:                   `type {"submit":true,"target":"#q","text":"-5"}`,
		`fill a 1 b 2 --submit`:                 `fill_form {"fields":[{"target":"a","value":"1"},{"target":"b","value":"2"}]}; press_key {"key":"Enter"}`,
		`uncheck a`:                             `check {"checked":false,"target":"a"}`,
		`scroll up 200 --selector=.list`:        `scroll {"direction":"up","pixels":200,"target":".list"}`,
		`wait 1500`:                             `wait_for {"time":1.5}`,
		`wait --url **/done --timeout 3000`:     `wait_for {"time":3,"url":"**/done"}`,
		`tab 0`:                                 `tabs {"action":"select","index":0}`,
		`tab close`:                             `tabs {"action":"close"}`,
		`mouse wheel -100 5`:                    `mouse_wheel {"deltaX":5,"deltaY":-100}`,
		`mouse click 0 0`:                       `mouse_click_xy {"x":0,"y":0}`,
		`get attr a href`:                       `get {"name":"href","property":"attr","target":"a"}`,
		`eval -b MSsx`:                          `evaluate {"function":"1+1"}`,
		`screenshot #logo`:                      `take_screenshot {"target":"#logo"}`,
		`screenshot -f a.JPG`:                   `take_screenshot {"filename":"HERE/a.JPG","fullPage":true}`,
		`upload #f a b`:                         `file_upload {"paths":["HERE/a","HERE/b"],"target":"#f"}`,
		`call drop '{"paths":["a"]}'`:           `drop {"paths":["HERE/a"]}`,
		`find blue kettle`:                      `find {"text":"blue kettle"}`,
		`find text "Delete all"`:                `find {"text":"Delete all"}`,
		`find role button --name Delete`:        `snapshot {"target":"role=button[name=\"Delete\"i]"}`,
		`find role Button click --name 'a "b"'`: `click {"target":"role=button[name=\"a \\\"b\\\"\"i]"}`,
		`find label Email fill a@b.c --exact`:   `fill_form {"fields":[{"target":"label=\"Email\"s","value":"a@b.c"}]}`,
		`find nth 2 .card text`:                 `get {"property":"text","target":".card \u003e\u003e nth=2"}`,
	} {
		command, err := parseLine(line)
		var calls []string
		for _, call := range command.Calls {
			args, _ := json.Marshal(call.Args)
			calls = append(calls, strings.TrimPrefix(call.Tool, "browser_")+" "+string(args))
		}
		got := strings.ReplaceAll(strings.Join(calls, "; "), strings.Trim(quote(here+string(filepath.Separator)), `"`), "HERE/")
		if err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", line, got, err, want)
		}
	}
}

func TestWrongWordsAreExplained(t *testing.T) {
	for line, want := range map[string]string{
		`fill a two words`:        "pairs",
		`click a --force`:         "no option --force",
		`click`:                   "usage: errand browser click",
		`snapshot --depth`:        "needs a value",
		`wait`:                    "usage",
		`wait NaN`:                "usage",
		`wait 100 --text a`:       "usage",
		`tab t2`:                  "by its number",
		`mouse move a 1`:          "not a number",
		`mouse down`:              "mouse drag",
		`get styles a`:            "usage",
		`download a b`:            "--downloads",
		`find label Email delete`: "its actions are",
		`click "Save`:             "not closed",
		`eval --stdin`:            "standard input",
	} {
		if _, err := parseLine(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for text, want := range map[string][][]string{
		`fill Name O'Brien`:                  {{"fill", "Name", "O'Brien"}},
		`click a[href="/x"]`:                 {{"click", `a[href="/x"]`}},
		`click 'button "Save"'`:              {{"click", `button "Save"`}},
		`a "say \"hi\"" --name="x y" b\ c`:   {{"a", `say "hi"`, "--name=x y", "b c"}},
		`upload #f C:\files\a.txt $HOME 'é'`: {{"upload", "#f", `C:\files\a.txt`, "$HOME", "é"}},
		"# it's a note\r\na 'x\r\ny'\r\n\nb": {{"a", "x\ny"}, {"b"}},
		`a \`:                                {{"a", `\`}},
	} {
		if got, err := split(text); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestRewordLeavesThePagesWords(t *testing.T) {
	for line, want := range map[string]string{
		`[more: 9 lines; scroll, browser_find, or browser_snapshot {"full":true}]`: `[more: 9 lines; scroll, find, or snapshot --full]`,
		`failed: link "a \" browser_type" is gone; use browser_type`:               "failed: link \"a \\\" browser_type\" is gone; use `fill`",
		`[page] http://a.test/browser_find "x browser_find"`:                       `[page] http://a.test/browser_find "x browser_find"`,
		`failed: the script threw browser_bogus and browser_`:                      `failed: the script threw browser_bogus and browser_`,
	} {
		if got := Reword(line); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestEveryToolHasWords(t *testing.T) {
	for _, name := range browsing.Names() {
		if got := Reword("use " + name); strings.Contains(got, "browser_") && name != "browser_run_code_unsafe" {
			t.Errorf("%s is reworded as %q", name, got)
		}
	}
}
