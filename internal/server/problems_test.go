package server_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/server"
)

// ofTheTerminal matches a flag, a line of a file, a variable, a setting's name, or a schema's words.
var ofTheTerminal = regexp.MustCompile(`(^|\s)--\w|\.toml|\.json|[A-Z]+_(API_KEY|URL|MODEL)|ERRAND_|base_url|tools\.|providers\.|expected |<=|dial tcp|exec:`)

func speaksOfTheForm(t *testing.T, advice string) {
	t.Helper()
	if found := ofTheTerminal.FindString(advice); found != "" {
		t.Errorf("%q is no advice for a form: it has %q", advice, found)
	}
}

// refused checks that a request is refused because of a field, with advice that a form can show.
func (c *client) refused(line string, body any, field, advice string) {
	c.t.Helper()
	var problem huma.ErrorModel
	text := c.want(422, line, body)
	c.must(json.Unmarshal([]byte(text), &problem))
	if len(problem.Errors) == 0 || !strings.HasSuffix(problem.Errors[0].Location, "."+field) || problem.Errors[0].Value != nil {
		c.t.Fatalf("%s: want a fault of %s, without its value: %.500s", line, field, text)
	}
	contains(c.t, problem.Errors[0].Message, advice)
	speaksOfTheForm(c.t, problem.Errors[0].Message)
}

func TestARefusalOfTheSchemaIsInPlainWords(t *testing.T) {
	c := newWorld(t).serve()
	long := server.Message{Text: strings.Repeat("x", 20001)}
	c.refused("POST /v1/conversations", long, "text", "this is too long: it can have up to 20000 characters")
	contains(t, c.want(422, "POST /v1/conversations", long), `"detail":"the text is too long`)
	c.refused("PUT /v1/settings/limits", server.Limits{}, "max_steps", "must be 1 or more")
	c.refused("PUT /v1/settings/mcp/my%20notes", server.NewMCPServer{Command: "notes"}, "name", "can have only letters, digits")
	contains(t, c.want(422, "PUT /v1/settings/search", map[string]string{}), "the request has no service")
	contains(t, c.want(413, "PUT /v1/procedures/big", server.Revision{Source: strings.Repeat("x", 1<<20)}), "the limit is 1 MiB")
}
