// Package mcpserver serves the browser tools over the Model Context Protocol.
package mcpserver

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/tool"
)

// ServeStdio serves tools to one client until its input ends.
func ServeStdio(ctx context.Context, in io.Reader, out io.Writer, tools []tool.Tool) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "errand"}, nil)
	for _, t := range tools {
		spec := t.Spec()
		server.AddTool(&mcp.Tool{Name: spec.Name, Description: spec.Description, InputSchema: spec.Schema},
			func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				result := tool.Call(ctx, t, request.Params.Arguments, 0, nil)
				content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
				for _, image := range result.Images {
					content = append(content, &mcp.ImageContent{MIMEType: image.MediaType, Data: image.Data})
				}
				return &mcp.CallToolResult{Content: content, IsError: result.IsError()}, nil
			})
	}
	return server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }
