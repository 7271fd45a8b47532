package web

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read/search"
	"github.com/errand/errand/internal/tool"
)

const hitsPerSearch = 6

// Searcher is a search service. *search.Client is one.
type Searcher interface {
	Search(ctx context.Context, query string, count int) ([]search.Hit, error)
}

// SearchTool returns web_search.
func SearchTool(service Searcher) tool.Tool {
	return tool.New(tool.Spec{ReadOnly: true, Public: true, ToolDef: llm.ToolDef{
		Name:        "web_search",
		Description: "Search the web. Then web_fetch the best hits, several at once.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`),
	}}, func(ctx context.Context, args struct{ Query string }) tool.Result {
		hits, err := service.Search(ctx, args.Query, hitsPerSearch)
		result := tool.Result{Text: "No results. Try fewer or other words."}
		if err != nil {
			result = tool.Fail("%v", err)
		} else if len(hits) > 0 {
			result.Text = List(hits)
		}
		for _, hit := range hits {
			result.Seen = append(result.Seen, tool.SeenText{URL: hit.URL, Text: hit.Title + "\n" + hit.Snippet})
		}
		result.Summary = fmt.Sprintf("search %.100q", args.Query)
		return result
	})
}

// List numbers hits, each with its title, address and snippet.
func List(hits []search.Hit) string {
	entries := make([]string, len(hits))
	for i, hit := range hits {
		entries[i] = strings.TrimSpace(fmt.Sprintf("%d. %s\n%s\n%s", i+1, hit.Title, hit.URL, hit.Snippet))
	}
	return strings.Join(entries, "\n\n")
}
