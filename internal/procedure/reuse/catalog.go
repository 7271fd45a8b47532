// Package reuse offers saved procedures to a model as tools, so that a task which was done once takes one call.
package reuse

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/tool"
)

// maxOffered is how many procedures one message, one new site or one search adds to a model's tools.
const maxOffered = 5

// Catalog chooses which saved procedures a job is offered: those of the sites that it is told of or comes to.
// It reads the store when it first hears of either, and is safe for concurrent use.
type Catalog struct {
	runner *Runner
	load   func() []*entry

	mu sync.Mutex // guards the rest, and the state of the entries
	// words are those of the person's latest message.
	words   string
	offered []tool.Tool
	// searchable is set once a procedure has been held back for want of room.
	searchable bool
}

// entry is a procedure with the site at which it begins.
type entry struct {
	*procedure.Procedure
	site  string
	words []string
	// relevant is set once the job has to do with its site, and due until it has been weighed against the latest message.
	relevant, due, offered bool
}

// NewCatalog prepares the procedures of a runner's store.
func NewCatalog(runner *Runner) *Catalog {
	return &Catalog{runner: runner, load: sync.OnceValue(func() (entries []*entry) {
		for _, p := range Saved(runner.Store) {
			if site := startOf(p); site != "" {
				entries = append(entries, &entry{Procedure: p, site: site, words: wordsOf(p)})
			}
		}
		return entries
	})}
}

// Saved loads a store's procedures. A broken one is left out: `errand procedure list` says what is wrong with it.
func Saved(store procedure.Store) (all []*procedure.Procedure) {
	for _, name := range store.Names() {
		if p, err := store.Load(name); err == nil {
			all = append(all, p)
		}
	}
	return all
}

// startOf is the site of a procedure's first address, or "" if it has none of its own.
func startOf(p *procedure.Procedure) string {
	defaults := map[string]string{}
	for _, v := range p.Variables {
		defaults[v.Name] = v.Default
	}
	for step := range p.AllSteps() {
		if template := step.Address(); template != "" {
			address, _ := procedure.FillAddress(template, defaults) // what won't do is no site
			return siteOf(address)
		}
	}
	return ""
}

// siteOf is an address's host and any port, without www, or "" if it has none.
func siteOf(address string) string {
	address, err := browser.ParseURL(address)
	if err != nil {
		return ""
	}
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.TrimPrefix(strings.ToLower(u.Host), "www.")
	return strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
}

// sitesIn lists the sites that a text names, as addresses or as bare hosts.
func sitesIn(text string) map[string]bool {
	sites := map[string]bool{}
	// Other scripts may touch an address without a space.
	isBreak := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"'`<>(),;", r) }
	for word := range strings.FieldsFuncSeq(text, isBreak) {
		word = strings.TrimRight(word, ".:!?")
		if isEmail := strings.Contains(word, "@") && !strings.Contains(word, "/"); strings.ContainsAny(word, ".:") && !isEmail {
			sites[siteOf(word)] = true
		}
	}
	return sites
}

func wordsOf(p *procedure.Procedure) []string {
	text := p.Name + " " + p.Task
	for _, v := range p.Variables {
		text += " " + v.Name + " " + v.Description
	}
	for step := range p.AllSteps() {
		text += " " + step.Subject
	}
	return locator.Words(text)
}

// Hear takes a message of the person's, which may name sites. A nil Catalog offers nothing.
func (c *Catalog) Hear(message string) {
	if c == nil || message == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.words = message
	sites := sitesIn(message)
	for _, e := range c.load() {
		e.relevant = e.relevant || sites[e.site]
		e.due = e.relevant
	}
}

// Visit takes an address that the job begins at or has come to.
func (c *Catalog) Visit(address string) {
	if c == nil {
		return
	}
	site := siteOf(address)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.load() {
		if e.site == site && !e.relevant {
			e.relevant, e.due = true, true
		}
	}
}

// Tools are those that are on offer by now. The list only grows, which keeps a provider's cache warm.
func (c *Catalog) Tools() []tool.Tool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offer(c.words, func(e *entry) bool { return e.due })
	for _, e := range c.load() {
		e.due = false
	}
	return slices.Clone(c.offered)
}

// offer adds the entries that fit a text best, and gives them. The caller holds the lock.
func (c *Catalog) offer(text string, among func(*entry) bool) []*entry {
	candidates := slices.DeleteFunc(slices.Clone(c.load()), func(e *entry) bool { return !among(e) })
	best := rank(candidates, text)[:min(len(candidates), maxOffered)]
	for _, e := range best {
		if !e.offered {
			e.offered, c.offered = true, append(c.offered, c.runner.Tool(e.Procedure))
		}
	}
	if len(candidates) > maxOffered && !c.searchable {
		c.searchable, c.offered = true, append(c.offered, c.searchTool())
	}
	return best
}

// rank puts first the entries that share the rarest words with a text.
func rank(entries []*entry, text string) []*entry {
	scores := map[*entry]float64{}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(locator.Words(text)))) {
		having := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !slices.Contains(e.words, word) })
		for _, e := range having {
			scores[e] += math.Log(float64(len(entries)) / float64(len(having)))
		}
	}
	return slices.SortedStableFunc(slices.Values(entries), func(a, b *entry) int { return cmp.Compare(scores[b], scores[a]) })
}
