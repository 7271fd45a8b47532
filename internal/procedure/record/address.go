package record

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/secret"
)

// address makes a variable of an address's site, and of the parts that the task gives or an earlier page showed.
func (d *distiller) address(address string, at int) string {
	if before := d.events[at].before; before != nil && strings.HasPrefix(address, "/") {
		address = before.Resolve(address)
	}
	if full, err := browser.ParseURL(address); err == nil {
		address = full
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return procedure.Escape(address)
	}
	if password, has := u.User.Password(); has {
		d.note("the account in an address is left out; give it in the variable of its site")
		d.result.Task = strings.ReplaceAll(d.result.Task, password, snapshot.Masked)
	}
	fromTask := d.events[at].before == nil || strings.Contains(d.task, address)
	part := func(escaped string, unescape func(string) (string, error), label string, isQuery bool) string {
		text, err := unescape(escaped)
		b := d.bound(text)
		switch {
		case err != nil || text == "":
		case isQuery && secret.IsCredential(label, text) && !secret.Mentioned(text):
			return d.credential(label, text)
		case b != nil && (!b.wholeOnly || u.Path == "/"+text) && (len(text) > 2 || d.result.Variable(b.name) == nil):
			return "{{" + b.name + "}}"
		case b == nil && contains(d.bareTask+quotesIn(d.task), text) && !isShortWord(text) && (isQuery && len(text) > 2 || locator.HasDigit(text)) && !fromTask:
			return d.variable(text, label)
		case b == nil && isData(text+" ") && len(text) > 3 && !fromTask:
			if p, ok, _ := d.carry(at, exactly(text), func(p plan) bool { return p.value == text }); ok {
				return d.commit(p)
			}
		}
		return procedure.Escape(escaped)
	}
	segments := strings.Split(u.EscapedPath(), "/")
	for i := len(segments) - 1; i > 0; i-- {
		segments[i] = part(segments[i], url.PathUnescape, strings.TrimSuffix(segments[i-1], "s"), false)
	}
	template := d.site(u) + cmp.Or(strings.Join(segments, "/"), "/")
	for i, pair := range strings.Split(u.RawQuery, "&") {
		if pair == "" {
			continue
		}
		separator := "&"
		if i == 0 {
			separator = "?"
		}
		key, value, hasValue := strings.Cut(pair, "=")
		template += separator + procedure.Escape(key)
		if hasValue {
			template += "=" + part(value, url.QueryUnescape, parameterLabel(key), true)
		}
	}
	if u.Fragment != "" {
		pairs := strings.Split(u.EscapedFragment(), "&")
		for i, pair := range pairs {
			pairs[i] = procedure.Escape(pair)
			key, value, _ := strings.Cut(pair, "=")
			if name := key[strings.LastIndex(key, "?")+1:]; secret.IsCredential(name, value) {
				pairs[i] = procedure.Escape(key) + "=" + part(value, url.QueryUnescape, name, true)
			}
		}
		template += "#" + strings.Join(pairs, "&")
	}
	return template
}

// parameterLabel is what the variable for a parameter or a form's field is named after.
func parameterLabel(key string) string {
	if key == "q" {
		return "query"
	}
	return key
}

// credential keeps the value of a parameter such as token out of the file: it becomes a secret variable, without a default.
func (d *distiller) credential(name, value string) string {
	if b := d.bound(value); b != nil {
		return "{{" + b.name + "}}"
	}
	placeholder := d.declare(procedure.Variable{Required: true, Secret: true}, binding{value: value, wholeOnly: true}, name)
	d.credentials = append(d.credentials, value)
	d.note("the %s in an address is left out; give it in the variable %s", name, strings.Trim(placeholder, "{}"))
	return placeholder
}

func quotesIn(task string) string {
	return " " + strings.Join(regexp.MustCompile(`"[^"]*"|“[^”]*”`).FindAllString(task, -1), " ")
}

func (d *distiller) site(u *url.URL) string {
	origin := u.Scheme + "://" + u.Host
	if b := d.bound(origin); b != nil {
		return "{{" + b.name + "}}"
	}
	return d.declare(procedure.Variable{Default: origin}, binding{value: origin, isSite: true}, "site")
}
