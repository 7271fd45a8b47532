package record

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// noteVarying marks the words that an address gained by a step which depends on a value.
func (d *distiller) noteVarying(e *event) {
	step := e.step
	uses := slices.DeleteFunc(procedure.Uses(step.Subject), func(name string) bool { return strings.HasPrefix(name, "site") })
	if e.page() == nil || len(uses) == 0 && !strings.Contains(step.Subject, "row=") && !strings.Contains(step.Subject, "nth=") {
		return
	}
	var had []string
	if e.before != nil {
		had = locator.Words(e.before.URL)
	}
	for _, word := range locator.Words(e.page().URL) {
		if !slices.Contains(had, word) && (step.Action != "open" || !slices.Contains(locator.Words(step.Subject), word)) {
			d.varying[word] = true
		}
	}
}

// varies reports whether a part of an address may be another next time.
func (d *distiller) varies(part string) bool {
	return locator.HasDigit(part) || len(part) > 40 || slices.ContainsFunc(locator.Words(part), func(word string) bool {
		return d.varying[word] || slices.ContainsFunc(d.bindings, func(b binding) bool { return !b.isSite && len(word) > 2 && contains(b.value, word) })
	})
}

func (d *distiller) pathPattern(u *url.URL) string {
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		if segments[i] = procedure.Escape(locator.Literal(segment)); d.varies(segment) {
			segments[i] = "*"
		}
	}
	return strings.Join(segments, "/")
}

// urlPattern is a page's path and, where only the query tells it from the page before, the first part of that which does.
func (d *distiller) urlPattern(e *event) string {
	u, err := url.Parse(e.page().Address())
	if err != nil || u.Host == "" {
		return ""
	}
	pattern := d.pathPattern(u)
	if e.before == nil {
		return pattern
	}
	if was, err := url.Parse(e.before.URL); err == nil && was.Path == u.Path {
		query := u.Query()
		keys := slices.Sorted(maps.Keys(query))
		typed := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return d.bound(query.Get(key)) == nil })
		for _, key := range append(typed, keys...) {
			if value := query.Get(key); value != "" && value != was.Query().Get(key) && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_") == "" {
				if d.varies(value) {
					return pattern + "?" + key + "=*"
				}
				return pattern + "?" + key + "=" + url.QueryEscape(value)
			}
		}
	}
	return pattern
}

// expect writes down what an event led to, so that a replay which leads elsewhere stops.
func (d *distiller) expect(at int) {
	defer d.upTo(at - 1)()
	e := d.events[at]
	step, expect := &e.step, &e.step.Expect
	acts := strings.HasSuffix(step.Action, "click") || step.Submit || slices.Contains([]string{"press", "dialog", "drag"}, step.Action)
	switch outcome := e.Result.Outcome; {
	case step.Action == "assert" || step.Action == "back" || step.Optional:
		return
	case slices.ContainsFunc(e.Writes, func(write browser.SentWrite) bool { return write.Status >= 400 }) || e.Status >= 400 && e.arrived() || outcome == browser.Unchanged && acts && len(e.Writes) == 0:
		expect.Outcome = "any"
	case acts && outcome != browser.Unchanged && e.Result.Err == nil && !e.Asks:
		expect.Outcome = string(outcome)
	}
	// Where a login page came instead, a browser that is signed in arrives elsewhere.
	leadsToLogin := at+1 < len(d.events) && d.events[at+1].step.SignIn && step.Action == "open"
	if e.arrived() && !leadsToLogin && (step.Action != "open" || !strings.HasSuffix(step.Subject, "}}/")) {
		expect.URL = d.urlPattern(e)
	}
	if e.Asks {
		expect.Dialog = d.wholePattern(e.Dialog, at)
	}
	if len(e.Result.Downloads) > 0 {
		expect.Download = "*" + procedure.Escape(filepath.Ext(e.Result.Downloads[0]))
	}
	if step.Action == "fill" && !step.Submit {
		return // an editor saves drafts when it likes
	}
	for _, write := range e.Writes {
		if u, err := url.Parse(write.URL); err == nil && (write.Fate == browser.WriteSent || len(step.Writes) > 0) {
			if declared := d.declaration(write.Method, u); !slices.Contains(step.Writes, declared) {
				step.Writes = append(step.Writes, declared)
			}
		}
	}
	d.sends(at)
	if step.SignIn && len(step.Writes) > 0 {
		if at+1 == len(d.events) || d.events[at+1].step.Action == "open" {
			expect.Text = d.confirmation(at, true)
		}
	} else if len(step.Writes) > 0 && acts && !d.assertsProve(at) {
		expect.Text = d.confirmation(at, false)
	}
}

// assertsProve reports whether what is asserted after an event shows that its write went through.
func (d *distiller) assertsProve(at int) bool {
	return slices.ContainsFunc(d.events[at].asserts, func(pattern string) bool { return d.provesWrite(pattern, at) })
}

// declaration is a write as a step declares it.
func (d *distiller) declaration(method string, u *url.URL) string {
	site := procedure.Escape(u.Scheme + "://" + u.Host)
	if b := d.bound(site); b != nil {
		site = "{{" + b.name + "}}"
	}
	return method + " " + site + d.pathPattern(u)
}

// confirmation is a text by which the page showed that a write went through: a message, or a value that was not there before.
// For a sign-in it is an entry of the menu that the login page lacked.
func (d *distiller) confirmation(at int, signIn bool) []string {
	e := d.events[at]
	if e.page() == nil || e.before == nil {
		return nil
	}
	before := proseOf(e.before)
	fresh := func(pattern string) bool {
		filled, _ := procedure.FillPattern(pattern, d.values())
		_, _, old := procedure.FindText(filled, before)
		return !old && len(pattern) < 120 && d.shows(e, pattern)
	}
	lines := slices.Clone(e.page().Lines)
	if signIn {
		slices.Reverse(lines) // the way out is commonly the menu's last entry
	}
	for _, line := range lines {
		inMenu := line.Ref != "" && line.IsBoilerplate() && line.Name != "" && !locator.HasDigit(line.Name)
		if signIn && inMenu || !signIn && isMessage(line) {
			if pattern := d.pattern(line.Name, at); fresh(pattern) {
				return []string{pattern}
			}
		}
	}
	for _, b := range slices.Backward(d.known()) {
		if pattern := "{{" + b.name + "}}"; !signIn && !b.isSite && !b.wholeOnly && len(b.value) > 3 && len(b.value) < 100 && fresh(pattern) {
			return []string{pattern}
		}
	}
	return nil
}

// isMessage recognises a confirmation by its role or its class. It can only add a text that a replay must see.
func isMessage(line *snapshot.Line) bool {
	return line.Ref == "" && (line.Role == "alert" || line.Role == "status" || slices.ContainsFunc(locator.Words(line.Node.Attr("class")), func(word string) bool {
		return slices.Contains([]string{"success", "flash", "toast", "notice", "message"}, word)
	}))
}
