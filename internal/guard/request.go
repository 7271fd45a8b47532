package guard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"
)

// These stand as the method of a message on a WebSocket, and of a call of a tool, whose name then stands as the URL.
const (
	MethodSocket = "WEBSOCKET"
	MethodTool   = "TOOL"
)

const (
	maxFields    = 200
	longestValue = 2000
	deepestJSON  = 8
	hidden       = "•••"
)

// Request is a write that has not left the browser. It holds secrets as they are; Shown doesn't.
type Request struct {
	Method, URL string
	Headers     map[string]string
	Body        []byte
	// Partial means that the browser did not hand over all of the body, as with a file or a stream.
	Partial bool
	// Analytics marks a page's report on its visitor.
	Analytics bool
	// SignIn marks one that carries the password which was just typed into a form for signing in.
	SignIn bool
	// TakenForRead is set by the gate if a rule covers the request.
	TakenForRead bool
	// Suspicion says why a GET is taken for a write.
	Suspicion string
	// Cause says who made the page send it.
	Cause Cause
	// Action names the action of ByAction or AfterAction, such as `click button "Save"`. It is masked.
	Action string
	// Mask, if not nil, hides secrets and typed passwords.
	Mask func(string) string
}

// Cause says who made a page send a write.
type Cause string

// The causes of a write.
const (
	// ByPage is a write of a page that has had no input since it loaded.
	ByPage Cause = ""
	// ByAction is a write that the running action set off.
	ByAction Cause = "action"
	// AfterAction is a write of a page that has had input, but not a direct effect of it: a delayed save, a retry or a heartbeat.
	AfterAction Cause = "after action"
	// ByPerson is a write that follows a person's input in the live view.
	ByPerson Cause = "person"
)

// Field is one value of a body. Those within JSON are named by their path, like order.items.0.sku.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Shown is a request as a person or a journal gets it: masked, and bounded.
type Shown struct {
	Method string  `json:"method"`
	URL    string  `json:"url"`
	Fields []Field `json:"fields"`
	// Partial means that the body holds more than the fields tell.
	Partial bool `json:"partial,omitempty"`
}

// Show masks and bounds the request.
func (r *Request) Show() Shown {
	shown := Shown{Method: r.Method, Fields: []Field{}, Partial: r.isPartial()}
	tidy := func(text string) string {
		if r.Mask != nil {
			text = r.Mask(text)
		}
		if len(text) > longestValue {
			text, shown.Partial = text[:longestValue]+"…", true
		}
		return strings.ToValidUTF8(text, "")
	}
	shown.URL = tidy(r.URL)
	fields := r.fields()
	for _, f := range fields[:min(len(fields), maxFields)] {
		value := tidy(f.Value)
		if IsPassword(f.Name) && value != "" && !strings.HasPrefix(value, "{{secret.") {
			value = hidden
		}
		shown.Fields = append(shown.Fields, Field{tidy(f.Name), value})
	}
	shown.Partial = shown.Partial || len(fields) > maxFields
	return shown
}

// passwordName fits the usual names of fields that hold a password or a card's code, but not such as secretary_id.
var passwordName = regexp.MustCompile(`(?i:passw|passphrase|passcode|pwd|cvv|cvc|^pass$|secretkey)|(?i:secrets?)([^a-z]|$)`)

// IsPassword reports whether a field's name is one of those.
func IsPassword(name string) bool { return passwordName.MatchString(name) }

// String has the method and address on the first line, then a field a line.
func (s Shown) String() string {
	lines := []string{s.Method + " " + s.URL}
	for _, f := range s.Fields {
		lines = append(lines, f.line())
	}
	if s.Partial {
		lines = append(lines, "  (and more that can't be shown)")
	}
	return strings.Join(lines, "\n")
}

func (f Field) line() string {
	name := f.Name
	if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		name = fmt.Sprintf("%q", name)
	}
	return fmt.Sprintf("  %s = %q", name, f.Value)
}

func (r *Request) header(name string) string {
	for key, value := range r.Headers {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// isPartial is Partial, or else says that a part is malformed. A server may well read that part and those after it.
func (r *Request) isPartial() bool {
	kind, settings, _ := mime.ParseMediaType(r.header("Content-Type"))
	if r.Partial || !strings.HasPrefix(kind, "multipart/") || len(r.Body) == 0 {
		return r.Partial
	}
	_, whole := partFields(r.Body, settings["boundary"])
	return !whole
}

func (r *Request) fields() []Field {
	kind, settings, _ := mime.ParseMediaType(r.header("Content-Type"))
	trimmed := bytes.TrimSpace(r.Body)
	switch {
	case len(trimmed) == 0:
		return nil
	case strings.HasPrefix(kind, "multipart/"):
		fields, _ := partFields(r.Body, settings["boundary"])
		return fields
	case (trimmed[0] == '{' || trimmed[0] == '[') && json.Valid(trimmed):
		return jsonFields(nil, "", trimmed, 0)
	case kind == "application/x-www-form-urlencoded":
		return formFields(string(r.Body))
	case utf8.Valid(r.Body):
		return []Field{{"body", string(r.Body)}}
	}
	return []Field{{"body", fmt.Sprintf("(%d bytes)", len(r.Body))}}
}

// formFields keeps order, repeats and malformed escapes, none of which url.ParseQuery does.
func formFields(encoded string) (fields []Field) {
	decode := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for pair := range strings.FieldsFuncSeq(encoded, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		fields = append(fields, Field{decode(name), decode(value)})
	}
	return fields
}

func partFields(body []byte, boundary string) (fields []Field, whole bool) {
	reader := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := reader.NextPart()
		if err != nil {
			return fields, err == io.EOF // a wrapped one means that the last boundary is missing
		}
		value, _ := io.ReadAll(part) // what can be read is shown
		if name := part.FileName(); name != "" {
			value = []byte("(file " + name + ")")
		}
		fields = append(fields, Field{part.FormName(), string(value)})
	}
}

func jsonFields(fields []Field, path string, value json.RawMessage, depth int) []Field {
	decoder := json.NewDecoder(bytes.NewReader(value))
	first, _ := decoder.Token() // the whole has been found valid
	if text, isText := first.(string); isText {
		return append(fields, Field{path, text})
	}
	if _, nested := first.(json.Delim); !nested || depth == deepestJSON || !decoder.More() {
		return append(fields, Field{path, string(value)})
	}
	for i := 0; decoder.More(); i++ {
		var key any = i
		if first == json.Delim('{') {
			key, _ = decoder.Token()
		}
		var inner json.RawMessage
		if decoder.Decode(&inner) != nil {
			break
		}
		fields = jsonFields(fields, strings.TrimPrefix(fmt.Sprintf("%s.%v", path, key), "."), inner, depth+1)
	}
	return fields
}
