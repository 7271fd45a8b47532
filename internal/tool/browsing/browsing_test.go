package browsing

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/tool"
)

// open gives a way to call the agent's tools, all of them, on a real browser that starts at a page.
func open(t *testing.T, config Config, html string) func(name, args string) tool.Result {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/private" {
			http.Redirect(w, r, "/", http.StatusFound)
		}
		fmt.Fprint(w, "<!doctype html>", html)
	}))
	b := browser.New(browser.Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER")})
	t.Cleanup(server.Close)
	t.Cleanup(b.Close)
	config.Session, config.StartURL, config.Output = b.NewSession(browser.SessionOptions{}), server.URL, t.TempDir()
	tools, err := ForAgent(config, []string{"all"})
	if err != nil {
		t.Fatal(err)
	}
	return func(name, args string) tool.Result {
		at := slices.IndexFunc(tools, func(each tool.Tool) bool { return each.Spec().Name == "browser_"+name })
		return tools[at].Run(t.Context(), json.RawMessage(args))
	}
}

func TestSlipsInArgumentsAreMended(t *testing.T) {
	call := open(t, Config{}, `<input aria-label="Count"><input type="checkbox" aria-label="Gift"><select aria-label="Size"><option>S<option>M</select>`)
	for _, c := range [][3]string{
		{"fill_form", `{"fields":[{"ref":"Count","value":12},{"target":"Gift","value":true}]}`, `"Gift" checked`},
		{"select_option", `{"target":"Size","values":"M"}`, `value="M"`},
		{"snapshot", `{"full":"true","depth":"1"}`, `value="12"`},
	} {
		if result := call(c[0], c[1]); result.IsError() || !strings.Contains(result.Text, c[2]) {
			t.Errorf("%s: %s", c[0], result.Text)
		}
	}
	if result := call("click", `{"element":"the button"}`); !result.BadArgs || !strings.Contains(result.Text, "target") {
		t.Errorf("a click without a target: %+v", result)
	}
}

func TestOnlyAModelWithVisionGetsImages(t *testing.T) {
	for _, vision := range []bool{false, true} {
		call := open(t, Config{Vision: vision, Verify: true}, `<button onclick="this.append('!')">Go</button>`)
		for _, result := range []tool.Result{call("take_screenshot", `{"refs":true}`), call("click", `{"target":"Go"}`)} {
			if result.IsError() || (len(result.Images) == 1) != vision {
				t.Errorf("with vision %t there are %d images: %s", vision, len(result.Images), result.Text)
			}
		}
	}
}

func TestAFloodOfDataGoesToAFile(t *testing.T) {
	result := open(t, Config{}, `<p>Page</p>`)("evaluate", `{"function":"() => 'word '.repeat(50000)"}`)
	_, path, _ := strings.Cut(result.Text, "[more: all 250002 bytes are in ")
	var file string
	_ = json.NewDecoder(strings.NewReader(path)).Decode(&file)
	if data, err := os.ReadFile(file); err != nil || len(data) != 250002 || snapshot.Tokens(result.Text) > dataBudget+200 {
		t.Errorf("%v, %d bytes kept, %d tokens shown", err, len(data), snapshot.Tokens(result.Text))
	}
}

func TestALoginWallNeedsAPersonUnlessThereIsAnAccount(t *testing.T) {
	for _, account := range []bool{false, true} {
		result := open(t, Config{CanSignIn: account}, `<input type="password" aria-label="Password">`)("navigate", `{"url":"/private"}`)
		if result.Outcome != tool.Blocked || (result.NeedsPerson == "") != account {
			t.Errorf("with an account %t: %+v", account, result)
		}
	}
}

func TestAnUnknownExtraToolIsRefused(t *testing.T) {
	if _, err := ForAgent(Config{}, []string{"teleport"}); err == nil || !strings.Contains(err.Error(), "choose from navigate") {
		t.Errorf("an unknown extra tool gave %v", err)
	}
}
