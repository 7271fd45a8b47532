package models

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

const maxPropertyName = 64

// aliased is a model that takes only plain names for a tool's arguments, as Claude does. Any other name, such as
// "filter[state]" or "$top", would fail every request, so the model sees an alias and the caller the true name.
type aliased struct{ llm.Model }

func (m aliased) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	aliases := map[string]string{} // by true name
	tools := slices.Clone(req.Tools)
	for i := range tools {
		tools[i].Schema = wire.RewriteSchema(tools[i].Schema, func(node wire.Members) wire.Members { return aliasProperties(node, aliases) })
	}
	if len(aliases) == 0 {
		return m.Model.Generate(ctx, req, onText)
	}
	req.Tools, req.Messages = tools, slices.Clone(req.Messages)
	for i := range req.Messages {
		req.Messages[i].Calls = renameArguments(req.Messages[i].Calls, aliases)
	}
	reply, err := m.Model.Generate(ctx, req, onText)
	if err != nil {
		return nil, err
	}
	trueNames := map[string]string{}
	for name, alias := range aliases {
		trueNames[alias] = name
	}
	reply.Message.Calls = renameArguments(reply.Message.Calls, trueNames)
	return reply, nil
}

// aliasProperties renames the properties of one schema that need it, and adds them to aliases.
func aliasProperties(node wire.Members, aliases map[string]string) wire.Members {
	properties, required := wire.ParseMembers(node.Get("properties")), wire.List[string](node.Get("required"))
	for i, property := range properties {
		alias := aliasOf(property.Name)
		if alias == property.Name {
			continue
		}
		aliases[property.Name] = alias
		described := wire.ParseMembers(property.Value).Describe(fmt.Sprintf("Stands for %q.", property.Name))
		properties[i] = wire.Member{Name: alias, Value: described.JSON()}
		node = node.With("properties", properties.JSON())
		if at := slices.Index(required, property.Name); at >= 0 {
			required[at] = alias
			node = node.With("required", plainjson.Encode(required))
		}
	}
	return node
}

// aliasOf is the name itself if that is plain. Otherwise it ends in a hash, so that no two names share an alias.
func aliasOf(name string) string {
	plain := strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-", r) {
			return r
		}
		return '_'
	}, name)
	if plain == name && name != "" && len(name) <= maxPropertyName {
		return name
	}
	suffix := fmt.Sprintf("_%.3x", sha256.Sum256([]byte(name)))
	return plain[:min(len(plain), maxPropertyName-len(suffix))] + suffix
}

// renameArguments changes keys and not a byte besides, so that a call still matches its signed copy when it goes back.
func renameArguments(calls []llm.ToolCall, names map[string]string) []llm.ToolCall {
	calls = slices.Clone(calls)
	for i := range calls {
		for from, to := range names {
			oldKey, newKey := string(plainjson.Encode(from)), string(plainjson.Encode(to))
			if !strings.Contains(calls[i].Args, oldKey) {
				continue
			}
			key := regexp.MustCompile(`[{,]\s*` + regexp.QuoteMeta(oldKey) + `\s*:`)
			calls[i].Args = key.ReplaceAllStringFunc(calls[i].Args, func(found string) string { return strings.Replace(found, oldKey, newKey, 1) })
		}
	}
	return calls
}
