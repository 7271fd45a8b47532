package guard

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// oneTime fits the names of fields that a site makes anew for each form: against forgery, replay and double sending.
var oneTime = regexp.MustCompile(`(?i)csrf|xsrf|nonce|authenticity.?token|verification.?token|idempotency|(^|[.\[])(_*token|sectok|form.?(token|key|build.?id)|__(viewstate|eventvalidation)\w*|_+(t|ts|timestamp)?)\]?$`)

// requestID fits a name that may be such a token, or the number of a record. Only a long value is taken for a token.
var requestID = regexp.MustCompile(`(?i)(^|[.\[])_*request.?id\]?$`)

const minTokenBytes = 16

// alike is what two requests must share: where they go, and then the fields of address and body, in order.
func alike(method, address string, body []Field) []Field {
	address, _, _ = strings.Cut(address, "#")
	address, query, _ := strings.Cut(address, "?")
	fields := slices.Concat(formFields(query), body)
	for i, field := range fields {
		if oneTime.MatchString(field.Name) || requestID.MatchString(field.Name) && len(field.Value) >= minTokenBytes {
			fields[i].Value = ""
		}
	}
	return append([]Field{{"the method", method}, {"the address", address}}, fields...)
}

// Fingerprint is equal for requests with the same method, address and fields, one-time tokens and secrets aside.
// It covers the whole of long values, unlike Show. A file counts by its name.
func (r *Request) Fingerprint() string {
	sum := sha256.New()
	for _, field := range alike(r.Method, r.URL, r.fields()) {
		if r.Mask != nil {
			field.Value = r.Mask(field.Value)
		}
		if IsPassword(field.Name) {
			field.Value = "" // a hash of it could be guessed at
		}
		fmt.Fprintf(sum, "%q=%q\n", field.Name, field.Value)
	}
	if len(r.fields()) == 1 && !utf8.Valid(r.Body) && !strings.HasPrefix(r.header("Content-Type"), "multipart/") {
		sum.Write(r.Body) // its field tells only the size
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Likeness is like Fingerprint, for a request of which only a journal's entry is left. It covers as much as is shown.
func (s Shown) Likeness() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", alike(s.Method, s.URL, s.Fields))))
}

// Difference names the first thing in which a request departs from another.
func (s Shown) Difference(from Shown) string {
	is, was := alike(s.Method, s.URL, s.Fields), alike(from.Method, from.URL, from.Fields)
	for i := range max(len(is), len(was)) {
		switch {
		case i >= len(is):
			return fmt.Sprintf("%.80s is missing", was[i].Name)
		case i >= len(was):
			return fmt.Sprintf("%.80s is new", is[i].Name)
		case is[i].Name != was[i].Name:
			return fmt.Sprintf("%.80s stands in place of %.80s", is[i].Name, was[i].Name)
		case is[i].Value != was[i].Value:
			return fmt.Sprintf("%.80s is %.200q, and was %.200q", is[i].Name, is[i].Value, was[i].Value)
		}
	}
	return "it differs in a part that can't be shown"
}
