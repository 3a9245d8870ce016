package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
)

// maxExtractBytes is the most JSON that extract returns. JSON cannot be cut, so more is an error.
const maxExtractBytes = 256 << 10

type extractArgs struct {
	URL       string            `json:"url"`
	Selectors map[string]string `json:"selectors,omitempty" jsonschema:"Name to CSS selector. End one with @attr for an attribute, as in a@href"`
}

func addExtractTool(server *mcp.Server, opts Options) {
	addTool(server, tool{
		name:        "extract",
		description: "Get named values from a page as JSON. One match gives text, several a list, none null.",
	}, func(ctx context.Context, _ *mcp.CallToolRequest, args extractArgs) *mcp.CallToolResult {
		return extractResult(opts.Fetcher.Extract(ctx, fetch.Request{URL: args.URL}, args.Selectors))
	})
}

// extractResult gives the JSON alone, so that a program can parse it.
func extractResult(r fetch.Result) *mcp.CallToolResult {
	if !r.OK {
		return errorResult(r.Error.Err())
	}
	if len(r.Content) > maxExtractBytes {
		return errorResult(fail.New(fail.TooLarge, "the matches come to %d bytes, over the limit of %d", len(r.Content), maxExtractBytes).
			WithFix("use narrower selectors, or page through them with fetch and selector"))
	}
	return textResult(r.Content)
}
