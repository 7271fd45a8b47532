package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/signin"
)

const (
	maxName        = 64 // at the providers
	maxDescription = 2000
	maxImages      = 4
	maxImageBytes  = 5 << 20
)

type remoteTool struct {
	server     *Server
	name       string // the server's own
	spec       tool.Spec
	properties map[string]any
}

func (e Entry) offers(name string) bool {
	return (e.IncludeTools == nil || slices.Contains(e.IncludeTools, name)) && !slices.Contains(e.ExcludeTools, name)
}

// adapt takes a tool to be one that writes, unless the server or the entry says otherwise.
func (s *Server) adapt(remote *mcp.Tool) tool.Tool {
	schema, _ := remote.InputSchema.(map[string]any)
	if schema == nil {
		schema = map[string]any{"type": "object"}
	}
	delete(schema, "$schema")
	properties, _ := schema["properties"].(map[string]any)
	encoded, _ := json.Marshal(schema) // it came from JSON
	return &remoteTool{server: s, name: remote.Name, properties: properties, spec: tool.Spec{
		ToolDef: llm.ToolDef{Name: safeName(s.entry.Name + "__" + remote.Name), Schema: encoded,
			Description: fmt.Sprintf("%.*s", maxDescription, cmp.Or(remote.Description, remote.Title, remote.Name))},
		Timeout:  s.cfg.Tools.Timeout.Duration,
		Lane:     "mcp " + s.entry.Name,
		ReadOnly: remote.Annotations != nil && remote.Annotations.ReadOnlyHint || slices.Contains(s.entry.ReadOnlyTools, remote.Name),
	}}
}

// safeName spells a name as every provider takes it. One that had to change gets a checksum, so that no two become the same.
func safeName(name string) string {
	safe := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if safe[0] <= '9' { // Gemini wants a letter or _ first
		safe = "_" + safe
	}
	if safe == name && len(safe) <= maxName {
		return safe
	}
	return fmt.Sprintf("%.*s_%06x", maxName-7, safe, crc32.ChecksumIEEE([]byte(name))>>8)
}

func (t *remoteTool) Spec() tool.Spec { return t.spec }

func (t *remoteTool) Run(ctx context.Context, raw json.RawMessage) tool.Result {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		result := tool.Fail("bad arguments for %s: they must be a JSON object", t.spec.Name)
		result.BadArgs = true
		return result
	}
	args := map[string]json.RawMessage{}
	for name, value := range given {
		// Models write null for an argument that they mean to leave out.
		if string(value) != "null" || strings.Contains(fmt.Sprint(t.properties[name]), "null") {
			args[name] = value
		}
	}
	result := t.call(ctx, args, true)
	result.Summary = t.server.entry.Name + " " + t.name
	if !t.spec.ReadOnly && !result.BadArgs {
		result.Write = tool.WriteFailed
		if !result.IsError() {
			return tool.Confirmed(result)
		}
	}
	return result
}

func (t *remoteTool) call(ctx context.Context, args map[string]json.RawMessage, mayRepeat bool) tool.Result {
	server := t.server.entry.Name
	l, err := t.server.connected(ctx)
	if err != nil {
		return orSignIn(err, tool.Fail("the MCP server %s is down: %v", server, err))
	}
	reply, err := l.session.CallTool(ctx, &mcp.CallToolParams{Name: t.name, Arguments: args})
	if err == nil {
		return t.result(reply)
	}
	if ctx.Err() != nil {
		return tool.Unsure(t.spec, "%s was stopped", t.spec.Name)
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && (refusal.Code <= jsonrpc.CodeInvalidRequest || !brokeOff(err)) {
		result := tool.Fail("%s refused the call: %.2000s", server, refusal.Message)
		result.BadArgs = refusal.Code == jsonrpc.CodeInvalidParams
		return result
	}
	t.server.drop(l)
	if errors.Is(err, mcp.ErrSessionMissing) && mayRepeat { // it had forgotten us, and so did nothing
		return t.call(ctx, args, false)
	}
	err = l.wire.explain(err)
	return orSignIn(err, tool.Unsure(t.spec, "the MCP server %s broke off, and the next call will connect anew: %v", server, err))
}

// brokeOff looks for the codes that the SDK gives to a transport that failed. Servers use the others near them for refusals.
func brokeOff(err error) bool {
	return slices.ContainsFunc([]int64{-32001, -32003, -32004, -32005}, func(code int64) bool { return errors.Is(err, &jsonrpc.Error{Code: code}) })
}

func orSignIn(err error, otherwise tool.Result) tool.Result {
	if needed, ok := errors.AsType[*signin.Needed](err); ok {
		return tool.Result{Outcome: tool.Blocked, Text: "blocked: " + needed.Error(), NeedsPerson: needed.Error()}
	}
	return otherwise
}

func (t *remoteTool) result(reply *mcp.CallToolResult) tool.Result {
	var texts, notes []string
	var images []llm.Image
	for _, content := range reply.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.ImageContent:
			if len(images) < maxImages && len(content.Data) <= maxImageBytes && slices.Contains([]string{"image/png", "image/jpeg", "image/webp", "image/gif"}, content.MIMEType) {
				images = append(images, llm.Image{MediaType: content.MIMEType, Data: content.Data})
			} else {
				notes = append(notes, fmt.Sprintf("[an image of %d bytes (%.50s) is left out]", len(content.Data), content.MIMEType))
			}
		case *mcp.ResourceLink:
			texts = append(texts, strings.TrimSpace(content.Name+" "+content.URI+" "+content.Description))
		case *mcp.EmbeddedResource:
			if r := content.Resource; r != nil && r.Text != "" {
				texts = append(texts, r.Text)
			} else if r != nil {
				notes = append(notes, fmt.Sprintf("[%.200s: %d bytes (%.50s) are left out]", r.URI, len(r.Blob), r.MIMEType))
			}
		default:
			notes = append(notes, "[content that is neither text nor an image is left out]")
		}
	}
	if structured, err := json.Marshal(reply.StructuredContent); texts == nil && reply.StructuredContent != nil && err == nil {
		texts = []string{string(structured)}
	}
	text := strings.Join(append(slices.Clip(texts), notes...), "\n")
	if len(text) > tool.MaxOutput {
		return tool.Flood(t.spec)
	}
	if reply.IsError {
		return tool.Fail("%.4000s", cmp.Or(text, "the server gave no reason"))
	}
	return tool.Result{Text: cmp.Or(text, "[no text]"), Images: images, Seen: []tool.SeenText{{URL: "tool:" + t.spec.Name, Text: strings.Join(texts, "\n")}}}
}
