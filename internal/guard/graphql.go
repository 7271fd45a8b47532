package guard

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// isQuery reports whether every operation of a GraphQL request, or of a batch, is written out and only reads.
func isQuery(r *Request, inAddress []Field) bool {
	if slices.ContainsFunc(inAddress, func(f Field) bool { return f.Name == "query" && !onlyReads(f.Value) }) {
		return false
	}
	fields := r.fields()
	if strings.HasPrefix(r.header("Content-Type"), "application/graphql") && len(fields) == 1 && fields[0].Name == "body" {
		return onlyReads(fields[0].Value)
	}
	var batch []json.RawMessage
	if json.Unmarshal(r.Body, &batch) != nil {
		return holdsQueries(fields, "query")
	}
	return len(batch) > 0 && !slices.ContainsFunc(batch, func(one json.RawMessage) bool { return !holdsQueries(jsonFields(nil, "", one, 0), "query") })
}

// holdsQueries looks at every field of the name, in any case: JSON may repeat a key.
func holdsQueries(fields []Field, name string) (found bool) {
	for _, f := range fields {
		if strings.EqualFold(f.Name, name) {
			if !onlyReads(f.Value) {
				return false
			}
			found = true
		}
	}
	return found
}

// isSocketQuery reads a message of graphql-ws, or of the protocol before it.
func isSocketQuery(message []byte) bool {
	var m struct{ Type string }
	if json.Unmarshal(message, &m) != nil {
		return false
	}
	fields := jsonFields(nil, "", message, 0)
	if m.Type == "subscribe" || m.Type == "start" || slices.ContainsFunc(fields, func(f Field) bool { return f.Name == "payload.query" }) {
		return holdsQueries(fields, "payload.query")
	}
	return slices.Contains([]string{"connection_init", "connection_terminate", "ping", "pong", "complete", "stop"}, m.Type)
}

// onlyReads reports whether a document is valid, and made of queries, subscriptions and fragments alone.
func onlyReads(document string) bool {
	parsed, err := parser.ParseQuery(&ast.Source{Input: document})
	if err != nil || len(parsed.Operations) == 0 {
		return false
	}
	return !slices.ContainsFunc(parsed.Operations, func(o *ast.OperationDefinition) bool { return o.Operation == ast.Mutation })
}
