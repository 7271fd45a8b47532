package guard

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// ReadRule names requests that only read, though they look like writes. It is written
//
//	[graphql|websocket] HOST/PATH[?FIELD[=VALUE]&...]
//
// In the path, * stands for any part of one segment, and a last /** for everything below.
type ReadRule struct {
	text   string
	kind   string
	hosts  Hosts
	path   string
	fields []condition
}

type condition struct {
	Field
	anyValue bool
}

// ParseReadRules reads rules. An error quotes the one at fault.
func ParseReadRules(texts []string) ([]ReadRule, error) {
	rules := make([]ReadRule, len(texts))
	for i, text := range texts {
		var ok bool
		if rules[i], ok = parseRule(text); !ok {
			return nil, fmt.Errorf(`%.200q is not a rule: write a host and a path, like "example.com/login", "example.com/index.php?do=search" or "graphql example.com/api"`, text)
		}
	}
	return rules, nil
}

func parseRule(text string) (ReadRule, bool) {
	words := strings.Fields(text)
	rule := ReadRule{text: strings.Join(words, " "), kind: "post"}
	if len(words) == 2 {
		rule.kind, words = strings.ToLower(words[0]), words[1:]
	}
	if len(words) != 1 || !slices.Contains([]string{"post", "graphql", "websocket"}, rule.kind) {
		return rule, false
	}
	address, query, _ := strings.Cut(words[0], "?")
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = rest
	}
	host, rest, hasPath := strings.Cut(address, "/")
	rule.path = "/" + rest
	for pair := range strings.SplitSeq(query, "&") {
		for _, f := range formFields(pair) {
			rule.fields = append(rule.fields, condition{f, !strings.Contains(pair, "=")})
		}
	}
	var err error
	rule.hosts, err = ParseHosts("", host)
	_, badPath := path.Match(rule.path, "/")
	return rule, hasPath && err == nil && badPath == nil
}

func (rule ReadRule) covers(r *Request) bool {
	address, err := url.Parse(r.URL)
	if err != nil || !rule.hosts.Match(r.URL) || !rule.coversPath(address.Path) {
		return false
	}
	switch {
	case r.Method == MethodSocket:
		return rule.kind == "websocket" || rule.kind == "graphql" && isSocketQuery(r.Body)
	case r.Method != http.MethodPost && r.Method != http.MethodGet || rule.kind == "websocket":
		return false
	case (len(rule.fields) > 0 || rule.kind == "graphql") && r.isPartial(): // the rest could say otherwise
		return false
	}
	inQuery := formFields(address.RawQuery)
	fields := slices.Concat(inQuery, r.fields())
	if r.overridesMethod(fields) || slices.ContainsFunc(rule.fields, func(c condition) bool { return !c.holds(fields) }) {
		return false
	}
	return rule.kind != "graphql" || isQuery(r, inQuery)
}

func (rule ReadRule) coversPath(asked string) bool {
	// The path is decoded, and a server may resolve what the browser left escaped.
	if asked = "/" + strings.Trim(asked, "/"); path.Clean(asked) != asked || strings.ContainsAny(asked, `\;`) {
		return false
	}
	pattern, below := strings.CutSuffix(rule.path, "/**")
	pattern = "/" + strings.Trim(pattern, "/")
	for {
		if matched, _ := path.Match(pattern, asked); matched || !below || asked == "/" {
			return matched
		}
		asked = path.Dir(asked)
	}
}

// holds wants every field of the name to fit, since servers differ in which of several they take. PHP takes do[save] for do.
func (c condition) holds(fields []Field) (found bool) {
	for _, f := range fields {
		if f.Name == c.Name && (c.anyValue || f.Value == c.Value) {
			found = true
		} else if f.Name == c.Name || strings.HasPrefix(f.Name, c.Name+"[") {
			return false
		}
	}
	return found
}

// overridesMethod finds the ways in which frameworks let a POST stand for a PUT or a DELETE.
func (r *Request) overridesMethod(fields []Field) bool {
	methods := []string{r.header("X-HTTP-Method-Override"), r.header("X-HTTP-Method"), r.header("X-Method-Override")}
	for _, f := range fields {
		if f.Name == "_method" {
			methods = append(methods, f.Value)
		}
	}
	return slices.ContainsFunc(methods, func(method string) bool {
		return !slices.Contains([]string{"", http.MethodGet, http.MethodPost}, strings.ToUpper(method))
	})
}
