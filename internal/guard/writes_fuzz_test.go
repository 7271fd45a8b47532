package guard

import (
	"bytes"
	"encoding/json"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const formType = "application/x-www-form-urlencoded"

func posted(address, kind string, body []byte) *Request {
	return &Request{Method: "POST", URL: address, Headers: map[string]string{"content-type": kind}, Body: body}
}

// FuzzRules wants a rule to read the same as it is shown, and never to cover a method that can only write.
func FuzzRules(f *testing.F) {
	f.Add("example.com/index.php?do=search&q", "https://example.com/index.php?do=search&q=1")
	f.Add("GraphQL  *.example.com/api/**", "https://a.example.com/api/v1?query={a}")
	f.Fuzz(func(t *testing.T, text, address string) {
		rule, ok := parseRule(text)
		if !ok {
			return
		}
		request := posted(address, formType, nil)
		if again, ok := parseRule(rule.text); !ok || again.covers(request) != rule.covers(request) {
			t.Errorf("%q reads otherwise", rule.text)
		}
		if rule.covers(&Request{Method: "DELETE", URL: address}) || rule.covers(posted(address, formType, []byte("_method=delete"))) {
			t.Error("it covers a DELETE")
		}
	})
}

// FuzzGraphQL wants a mutation found on either side of a document that only reads.
func FuzzGraphQL(f *testing.F) {
	f.Add(`query Q($a: In = {b: "}"}) @x { a(b: """ \""" } """) ...F } # }` + "\nfragment F on T { mutation }")
	f.Add("{a}")
	f.Fuzz(func(t *testing.T, document string) {
		const mutation = "\nmutation M { erase }\n"
		if onlyReads(mutation+document) || onlyReads(document) && (onlyReads(document+mutation) || onlyReads(document+mutation+document)) {
			t.Error("the mutation was missed")
		}
	})
}

// FuzzBodies wants any body shown as valid text, with one line for each field.
func FuzzBodies(f *testing.F) {
	f.Add(formType, []byte("a=%zz&a%0A=1+2&password=x"))
	f.Add("application/json", []byte(`[{"a":{"b":[1,null,{}]},"query":"{a}"}]`))
	f.Add("multipart/form-data; boundary=b", []byte("--b\r\nContent-Disposition: form-data; name=\"a\"; filename=\"f\"\r\n\r\n1\r\n--b--"))
	f.Fuzz(func(t *testing.T, kind string, body []byte) {
		request := posted("https://example.com/", kind, body)
		if (isQuery(request, nil) || isSocketQuery(body)) && len(body) == 0 {
			t.Error("nothing passed for a query")
		}
		shown := request.Show()
		text := strings.TrimSuffix(shown.String(), "\n  (and more that can't be shown)")
		if !utf8.ValidString(text) || strings.Count(text, "\n") != len(shown.Fields) || len(shown.Fields) > maxFields {
			t.Errorf("it is shown as %q", text)
		}
	})
}

// FuzzFields wants a field read back from each way that a page can send it.
func FuzzFields(f *testing.F) {
	f.Add("a[b]", "1 + 2 & \"3\"\r\n--é")
	f.Fuzz(func(t *testing.T, name, value string) {
		if name == "" || name[0] == '.' || !utf8.ValidString(name) || !utf8.ValidString(value) || strings.ContainsAny(name, "\r\n") {
			return
		}
		object, _ := json.Marshal(map[string]string{name: value})
		bodies := map[string][]byte{formType: []byte(url.Values{name: {value}}.Encode()), "text/plain": object}
		var parts bytes.Buffer
		if writer := multipart.NewWriter(&parts); writer.WriteField(name, value) == nil && writer.Close() == nil {
			bodies[writer.FormDataContentType()] = parts.Bytes()
		}
		for kind, body := range bodies {
			request := posted("https://example.com/", kind, body)
			if got := request.fields(); !slices.Equal(got, []Field{{name, value}}) && !request.Show().Partial {
				t.Errorf("%s gave %q", kind, got)
			}
		}
	})
}

func TestAFieldBehindAMalformedPartIsNotOverlooked(t *testing.T) {
	rule, _ := parseRule("example.com/?do=search")
	part := func(name, value string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"" + name + "\"\r\n\r\n" + value + "\r\n"
	}
	for rest, want := range map[string]bool{"": true, part("\x10", "") + part("do", "delete"): false} {
		if rule.covers(posted("https://example.com/", "multipart/form-data; boundary=b", []byte(part("do", "search")+rest+"--b--\r\n"))) != want {
			t.Errorf("with %q, want %t", rest, want)
		}
	}
}
