package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

// A list has three pages of four rows. more(replace) fetches the next; each page ends with its own way to call that.
const listScript = `<script>let page = 1;
async function more(replace, method) {
	if (page === 3) return;
	const rows = await (await fetch('/rows?' + (page + 1), {method})).text();
	page++;
	if (replace) list.innerHTML = '';
	list.insertAdjacentHTML('beforeend', rows);
	count.textContent = 'Page ' + page + ' of 3';
	if (page === 3) document.querySelector('#on')?.setAttribute('disabled', '');
}
const onEnd = (replace) => addEventListener('scroll', () => scrollY + innerHeight > document.body.scrollHeight - 50 && more(replace));
</script>`

func listRows(page int) (rows string) {
	for i := range 4 {
		rows += fmt.Sprintf(`<li style="height:400px">Pear %d, ripe and ready`, page*4+i-3)
	}
	return rows
}

// copyPears is a model that takes the button labelled in Finnish, and copies every row that it is shown.
func copyPears(ctx context.Context, request llm.Request) (*llm.Reply, error) {
	text := request.Messages[0].Text
	if strings.Contains(text, "button 1: ") {
		number := "0"
		if found := regexp.MustCompile(`button (\d): Lisää`).FindStringSubmatch(text); found != nil {
			number = found[1]
		}
		return llmtest.Say(`{"button":`+number+`}`)(ctx, request)
	}
	var rows []string
	for _, name := range regexp.MustCompile(`Pear \d+`).FindAllString(text, -1) {
		rows = append(rows, fmt.Sprintf(`{"name":%q}`, name))
	}
	return llmtest.Say("["+strings.Join(rows, ",")+"]")(ctx, request)
}

func TestExtractFollowsAListOrSaysThatItStopped(t *testing.T) {
	cases := []struct {
		name, end      string
		maxPages, rows int
		stopped        string
	}{
		{"a pager", `<button id=on onclick="more(true)">Next</button>`, 0, 12, ""},
		{"a button that the model picks", `<button onclick="fetch('/', {method: 'POST'})">Poista</button><button id=on onclick="more()">Lisää</button>`, 0, 12, ""},
		{"endless scrolling", `<script>onEnd()</script>`, 0, 12, ""},
		{"the person's limit", `<button id=on onclick="more()">Load more</button>`, 2, 8, ""},
		{"a button that does nothing", `<button>Next</button>`, 0, 4, "showed nothing new"},
		{"a button that posts", `<button onclick="more(false, 'POST')">Load more</button>`, 0, 4, "writes.reads"},
		{"a list that drops rows", `<script>onEnd(true)</script>`, 0, 4, "drops rows"},
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var number int
		_, _ = fmt.Sscan(r.URL.RawQuery, &number)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		switch {
		case r.Method != http.MethodGet:
			t.Errorf("reading sent %s %s", r.Method, r.URL)
		case r.URL.Path == "/rows":
			fmt.Fprint(w, listRows(number))
		default:
			fmt.Fprint(w, "<!doctype html><h1>Pears</h1>", listScript, "<ul id=list>", listRows(1), "</ul><p id=count>Page 1 of 3</p>", cases[number].end)
		}
	}))
	defer site.Close()
	schema, err := extract.ParseSchema([]byte(`{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(copyPears))
	env := map[string]string{"ERRAND_MODEL": "fake/" + fake.Name, "ERRAND_BROWSER": os.Getenv("ERRAND_BROWSER")}
	cfg, err := config.Parse(config.Home(t.TempDir()), []byte(fake.Config("fake")), func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		got, err := Extract(t.Context(), cfg, fmt.Sprint(site.URL, "/?", i), extract.Job{Schema: schema, MaxPages: c.maxPages}, Request{})
		if err != nil {
			t.Fatal(c.name, err)
		}
		var rows []struct{ Name string }
		_ = json.Unmarshal(got.Data, &rows)
		if len(rows) != c.rows || rows[c.rows-1].Name != fmt.Sprint("Pear ", c.rows) || (got.Status == job.Done) != (c.stopped == "") ||
			!strings.Contains(strings.Join(got.Warnings, "\n"), c.stopped) {
			t.Errorf("%s: %s with %v; %q", c.name, got.Status, rows, got.Warnings)
		}
	}
}
