package procedure

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/job"
)

// club is a site with a list of members, two to a page. A POST to /drop takes one off it, and the name "Broken" makes any POST fail.
type club struct {
	*testing.T
	browser *browser.Browser
	store   Store
	url     string

	mu      sync.Mutex
	members []string
	// page, if not empty, is served in place of the list.
	page  string
	posts []string
}

func (c *club) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w.Header().Set("Content-Type", "text/html")
	w.Header().Set("Cache-Control", "no-store")
	if r.Method == http.MethodPost {
		body, _ := io.ReadAll(r.Body)
		name := strings.TrimPrefix(string(body), "name=")
		if c.posts = append(c.posts, name); name == "Broken" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		if r.URL.Path == "/drop" {
			c.members = slices.DeleteFunc(c.members, func(member string) bool { return member == name })
		}
		http.Redirect(w, r, r.Referer(), http.StatusSeeOther)
		return
	}
	if fmt.Fprint(w, `<!doctype html><link rel=icon href="data:,">`, c.page); c.page != "" {
		return
	}
	if len(c.members) == 0 {
		fmt.Fprint(w, "<p>No members")
		return
	}
	number, _ := strconv.Atoi(r.FormValue("page"))
	fmt.Fprint(w, "<a href=/about>About</a><table><tr><th>Name<th>Times reminded<th>")
	for _, name := range c.members[min(2*number, len(c.members)):min(2*number+2, len(c.members))] {
		fmt.Fprintf(w, `<tr><td>%s<td>%d<td><form method=post><button name=name value=%[1]s>Remind</button><button formaction=/drop name=name value=%[1]s>Drop</button></form>`,
			name, strings.Count(strings.Join(c.posts, " "), name))
	}
	if fmt.Fprint(w, "</table>"); 2*number+2 < len(c.members) {
		fmt.Fprintf(w, `<a rel=next href="/?page=%d">Next</a>`, number+1)
	}
}

// replay runs steps after opening the site, and wants a status, words in the reason or the answer, and all posts so far.
func (c *club) replay(steps string, how Resumption, status job.Status, says, posts string) *Result {
	c.Helper()
	p := parsed(c.T, "version: 2\nvariables: {site: }\nsteps:\n- open: '{{site}}/'\n"+steps)
	bound := map[string]string{"site": c.url}
	if err := p.Link(nil); err != nil {
		c.Fatal(err)
	}
	items, err := c.store.OpenItemLog(p, bound, how)
	if err != nil {
		c.Fatal(err)
	}
	defer items.Close()
	session := c.browser.NewSession(browser.SessionOptions{})
	defer session.Close()
	result := Replay(c.Context(), session, p, Options{Values: bound, Items: items, Patience: 100 * time.Millisecond})
	c.mu.Lock()
	defer c.mu.Unlock()
	if got := strings.Join(c.posts, " "); result.Status != status || !strings.Contains(result.Reason+result.Answer+string(result.Data), says) || got != posts {
		c.Fatalf("got %s (%s) with %q and %s, after the posts %q", result.Status, result.Reason, result.Answer, result.Data, got)
	}
	return result
}

func onEveryPage(button string) string {
	return `
- paginate: link "Next"
  steps:
  - table: members
  - each: '{{members}}'
    steps:
    - if: {value: '{{item.name}}', equals: 'Paid*'}
      else:
      - click: button "` + button + `" near="{{item.Name}}"
      - collect: {Who: '{{item.Name}}'}
`
}

var loopCases = map[string]func(*club){
	"a second replay repeats nothing, and has all rows": func(c *club) {
		c.members = []string{"Ann", "Paid", "Cy"}
		c.replay(onEveryPage("Remind"), Resumption{}, job.Done, "2 items done now", "Ann Cy")
		c.members = []string{"Zoe", "Ann", "Paid", "Cy"}
		c.replay(onEveryPage("Remind"), Resumption{}, job.Done, `[{"Who":"Zoe"},{"Who":"Ann"},{"Who":"Cy"}]`, "Ann Cy Zoe")
	},
	"items that move up are not passed over": func(c *club) {
		c.members = []string{"Ann", "Paid", "Cy", "Di", "Paid2", "Eve"}
		c.replay(onEveryPage("Drop"), Resumption{}, job.Done, "collected 4 rows", "Ann Cy Di Eve")
		c.members, c.posts = []string{"Fay", "Gus", "Hal"}, nil
		c.replay(onEveryPage("Drop"), Resumption{}, job.Done, "3 items done now", "Fay Gus Hal")
	},
	"an unsure item waits for a person, and so do the steps after its loop": func(c *club) {
		c.members = []string{"Ann", "Broken", "Cy"}
		steps := onEveryPage("Drop") + "- click: button \"Remind\"\n  optional: true"
		c.replay(steps, Resumption{}, job.Partial, `step 6 (click button "Drop" near="Broken", for "Broken")`, "Ann Broken")
		c.replay(steps, Resumption{}, job.Blocked, `"Broken"; the steps after the loop were not taken`, "Ann Broken Cy")
		c.members = nil
		c.replay(strings.Replace(steps, "table: members", "{table: members, optional: true}", 1), Resumption{MarkDone: []int{2}}, job.Done, `[{"Who":"Ann"},{"Who":"Cy"}]`, "Ann Broken Cy")
	},
	"a loop can be told to forget": func(c *club) {
		c.members = []string{"Ann"}
		const steps = "- {call: own}\n- {call: own}\nprocedures: {own: {steps: [{each: [Ann], remember: false, steps: [click: 'button \"Remind\" near=\"{{item}}\"']}]}}"
		c.replay(steps, Resumption{}, job.Done, "", "Ann Ann")
	},
	"an end that is not certain is not done": func(c *club) {
		c.members = []string{"Ann", "Bob", "Cy"}
		c.replay("- {paginate: link \"Onward\", steps: [table: t]}", Resumption{}, job.Partial, `seems to go on with link "Next"`, "")
		c.replay("- {paginate: link \"Next\", steps: [click: link \"About\"]}", Resumption{}, job.Failed, "/about; end them with back", "")
		c.replay("- {paginate: link \"About\", as: p, steps: [collect: {N: '{{p.number}}'}]}", Resumption{}, job.Failed, "led to page 1 again", "")
	},
	"a list that grows is collected once": func(c *club) {
		c.page = `<ul><li>a<li>b</ul><button onclick="document.querySelector('ul').innerHTML += '<li>a'; disabled = true">More</button><a rel=next href=/2>2</a>`
		const steps = "- paginate: button \"More\"\n  steps: [{read: name, from: listitem, all: true}, collect: '{{name}}']"
		c.replay(steps, Resumption{}, job.Done, `[{"name":"a"},{"name":"b"},{"name":"a"}]`, "")
	},
	"conditions and calls": func(c *club) {
		c.page = "<h1>Total 12</h1><button>Pay</button>"
		const steps = `
- call: look
  with: {label: Total}
  as: seen
- if: {element: button "Pay", no_text: Closed, url: /}
  then: [{read: state, from: button}]
  else: [{read: state, from: heading}]
- if: Closed
  then: [{read: note, from: heading}]
answer: '{{seen}}: {{seen.sum}} {{state}} [{{note}}]'
procedures:
  look: {variables: {label: }, steps: [{read: sum, match: '{{label}} (\d+)'}], answer: 'Read {{label}}'}`
		c.replay(steps, Resumption{}, job.Done, "Read Total: 12 Pay []", "")
		c.replay("- {read: x, from: button}\n- {if: {value: '{{x | cents}}', equals: 1}, else: [back]}", Resumption{}, job.Failed, "not plainly an amount", "")
	},
	"several choices in a menu that the page draws": func(c *club) {
		c.page = `<div role=listbox aria-label=Tags aria-multiselectable=true onclick="event.target.ariaSelected = true">
			<div role=option aria-selected=false>bug</div><div role=option aria-selected=false>idea</div><div role=option aria-selected=false>urgent</div></div>`
		const steps = "- {select: listbox, value: 'bug, urgent'}\n- {read: tags, from: 'css=[aria-selected=true]', all: true}"
		c.replay(steps, Resumption{}, job.Done, "tags: bug, urgent", "")
	},
	"cells for lists of choices": func(c *club) {
		c.page = `<form method=post><select name=a aria-label=One><option value="">None<option selected>x</select>
			<select name=b aria-label=Fixed><option>x<option selected>y</select><select name=c aria-label=Tags multiple><option selected>old<option>bug<option>urgent</select>
			<select name=d aria-label=Who multiple><option>Doe<option>Doe, J</select><select name=e aria-label=Clear multiple><option selected>x</select><button>Save</button></form>`
		const steps = `
- {select: field="a", value: ''}
- {select: field="b", value: ''}
- {select: field="c", value: 'bug, urgent'}
- {select: field="d", value: 'Doe, J'}
- {select: field="e", value: ''}
- click: button "Save"`
		c.replay(steps, Resumption{}, job.Done, "", "a=&b=y&c=bug&c=urgent&d=Doe%2C+J")
	},
}

func TestLoopsInABrowser(t *testing.T) {
	shared := browser.New(browser.Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER")})
	defer shared.Close()
	for name, run := range loopCases {
		t.Run(name, func(t *testing.T) {
			c := &club{T: t, browser: shared, store: Store{Home: config.Home(t.TempDir())}}
			server := httptest.NewServer(c)
			defer server.Close()
			c.url = server.URL
			run(c)
		})
	}
}
