package mcpserver

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/service/search"
	"pacfetch/internal/toolresult"
)

// searchArgs has the fields of search.Query, in the order of the schema.
type searchArgs struct {
	Text       string `json:"query"`
	MaxResults int    `json:"maxResults,omitempty" jsonschema:"Default 10"`
	Language   string `json:"language,omitempty"   jsonschema:"Such as en or zh-CN"`
	TimeRange  string `json:"timeRange,omitempty"`
	Page       int    `json:"page,omitempty"       jsonschema:"From 1"`
}

func addSearchTool(server *mcp.Server, searcher *search.Client) {
	addTool(server, tool{
		name:        "search",
		description: "Search the web. Gives titles, URLs and snippets; fetch a URL to read it.",
		enums:       map[string][]string{"timeRange": search.TimeRanges()},
	}, func(ctx call, args searchArgs) *mcp.CallToolResult {
		found, err := searcher.Search(ctx, search.Query(args))
		if err != nil {
			return toolresult.Error(err)
		}
		return toolresult.Text(found.Text())
	})
}
