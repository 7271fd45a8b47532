package agent

import (
	"crypto/sha256"
	"encoding/json"
	"strings"
)

// repeats spots a model that goes round in circles: the same call leading to the same state,
// with nothing new seen in between. That covers A-A-A, A-B-A-B and longer cycles alike.
type repeats struct {
	known    map[string]bool      // every state that the turn has been in
	leadsTo  map[[2]string]string // call and state before: the state after
	arrivals map[[2]string]int    // call and state after: how often, since the last new state
	trail    [][2]string          // the last four calls, each with the state after
	refusals int
}

// note counts a call that ran, and reports whether it was a repeat.
func (r *repeats) note(c *call) bool {
	if r.known == nil {
		r.known, r.leadsTo, r.arrivals = map[string]bool{}, map[[2]string]string{}, map[[2]string]int{}
	}
	key := callKey(c)
	after := hash(key + c.result.Text)
	if page := c.result.Page; page != nil {
		after = page.Digest
	}
	for _, image := range c.result.Images { // a canvas changes while the page's text stays the same
		after = hash(after + string(image.Data))
	}
	if !r.known[after] && !c.result.IsError() {
		r.known[after] = true
		clear(r.arrivals)
	}
	r.leadsTo[[2]string{key, c.before}] = after
	r.arrivals[[2]string{key, after}]++
	r.trail = append(r.trail[max(0, len(r.trail)-3):], [2]string{key, after})
	return r.arrivals[[2]string{key, after}] > 1
}

// refuses reports whether a call would be the third of its kind, and counts the refusal.
func (r *repeats) refuses(c *call) bool {
	key := callKey(c)
	after, tried := r.leadsTo[[2]string{key, c.before}]
	if (!tried || r.arrivals[[2]string{key, after}] < 2) && !r.goesOnAlternating(key) {
		return false
	}
	r.refusals++
	return true
}

// goesOnAlternating reports a call that would follow A-B-A-B with one of the two. The counts miss it if the first B showed something new.
func (r *repeats) goesOnAlternating(key string) bool {
	t := r.trail
	return len(t) == 4 && t[0] == t[2] && t[1] == t[3] && (key == t[0][0] || key == t[1][0])
}

// callKey is the same for calls that differ only in spacing, the order of arguments, or how they describe their target.
func callKey(c *call) string {
	var args map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(c.args())))
	decoder.UseNumber()
	_ = decoder.Decode(&args) // plan has checked them
	if args["target"] != nil {
		delete(args, "element")
	}
	canonical, _ := json.Marshal(args)
	return hash(c.Name + string(canonical))
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return string(sum[:16])
}
