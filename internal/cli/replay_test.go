package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

func TestRowsAreNeverDoneTwiceNorCalledDoneFalsely(t *testing.T) {
	t.Setenv("ERRAND_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	var posts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "text/html"); r.Method == http.MethodPost {
			posts.Add(1)
			fmt.Fprint(w, "<p>Billed")
			return
		}
		fmt.Fprint(w, `<form method="post"><button>Bill</button></form>`)
	}))
	defer server.Close()
	open := "version: 1\nvariables: {customer: , month: May, pin: {secret: true}}\nsteps:\n- open: " + server.URL + "/\n"
	for name, text := range map[string]string{
		"bill.yaml": open + "- click: button \"Bill\"\n  expect: Billed", "look.yaml": open + "unanswered: it must be counted", "two.yaml": open + "- open: " + server.URL + "/pay",
		"late.yaml": open + "- click: button \"Bill\"\n  expect: Billed\n- fill: textbox \"Code\"\n  value: '{{secret.UNSET}}'",
		"rows.csv":  "customer\nann\n", "pins.csv": "customer,pin\nann,1111\nann,2222\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("ERRAND_VAR_PIN", "7391")
	for _, c := range []struct {
		args   string
		status int
		says   string
		posts  int32
	}{
		{"bill.yaml --each rows.csv --json", 0, `writes.jsonl"`, 1},
		{"bill.yaml --each rows.csv", 0, "line 2: done earlier", 0},
		{"bill.yaml --each rows.csv --var month=June", 2, "another value for month", 0},
		{"bill.yaml --each rows.csv --url " + server.URL + "/test", 2, "another value for --url", 0},
		{"bill.yaml --each rows.csv --dry-run --redo 2", 2, "change nothing", 0},
		{"bill.yaml --each rows.csv --var month=June --keep-done", 0, "line 2: done earlier", 0},
		{"bill.yaml --each rows.csv --var month=June", 0, "line 2: done earlier", 0},
		{"bill.yaml --each pins.csv", 2, "pins.csv:3: only a secret tells this row", 0},
		{"look.yaml --each rows.csv --dry-run", 1, "1 to do", 0},
		{"look.yaml --each rows.csv", 1, "line 2: partial: ", 0},
		{"look.yaml --each rows.csv", 1, "line 2: partial earlier: ", 0},
		{"late.yaml --var customer=ann", 2, "step 3 could not be: there is no secret UNSET", 0},
		{"two.yaml --var customer=ann --url http://staging.invalid", 2, "two.yaml:5: this step would go back to 127.0.0.1", 0},
	} {
		var stdout, stderr strings.Builder
		status := Run(t.Context(), strings.Fields("replay --no-model --allow 127.0.0.1 "+c.args), Stdio{Out: &stdout, Err: &stderr})
		if sent := posts.Swap(0); status != c.status || !strings.Contains(stdout.String()+stderr.String(), c.says) || sent != c.posts {
			t.Errorf("%s: status %d after %d posts, stdout %q, stderr %q", c.args, status, sent, &stdout, &stderr)
		}
	}
}
