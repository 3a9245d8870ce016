package mcpserver

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/extract"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/toolresult"
	"pacfetch/internal/verdict"
)

// maxExtractBytes is the most JSON that extract returns. JSON cannot be cut, so more is an error.
const maxExtractBytes = 256 << 10

// maxFailureText is how much is shown of a page that answered in place of the one asked for.
const maxFailureText = 2000

type extractArgs struct {
	URL       string            `json:"url"`
	Selectors map[string]string `json:"selectors,omitempty" jsonschema:"Name to CSS selector. End one with @attr for an attribute, as in a@href"`
	Schema    anyObject         `json:"schema,omitempty" jsonschema:"Or a JSON Schema for a model to fill in. Slower"`
	Session   string            `json:"session,omitempty"`
}

// anyObject is listed as an object with any members.
type anyObject map[string]any

func addExtractTool(server *mcp.Server, opts Options) {
	t := tool{
		name:        "extract",
		description: "Get named values from a page as JSON. One match gives text, several a list, none null.",
	}
	if opts.Model == nil {
		t.omit = []string{"schema"}
	}
	addTool(server, t, func(ctx call, args extractArgs) *mcp.CallToolResult {
		page := fetch.Request{URL: args.URL, Session: args.Session}
		switch {
		case len(args.Schema) == 0:
			return extractResult(opts.saw(opts.Fetcher.Extract(ctx, page, args.Selectors)))
		case len(args.Selectors) > 0:
			return toolresult.Error(fail.New(fail.Invalid, "both selectors and schema were given").WithFix("give one of them"))
		}
		schema, err := schemaAsSent(ctx.Request)
		if err != nil {
			return toolresult.Error(err)
		}
		report, stop := reportProgress(ctx)
		defer stop()
		job := extract.Job{Page: page, Schema: schema, Model: opts.Model, Progress: report}
		return extractResult(opts.saw(job.Run(ctx, opts.Fetcher)))
	})
}

// schemaAsSent reads the schema from the request itself, as a map has lost the order of its properties.
func schemaAsSent(req *mcp.CallToolRequest) (*extract.Schema, error) {
	var sent struct{ Schema json.RawMessage }
	if err := json.Unmarshal(req.Params.Arguments, &sent); err != nil {
		return nil, err
	}
	return extract.ParseSchema(sent.Schema)
}

// extractResult gives the JSON alone, so that a program can parse it. Warnings follow as texts of their own.
func extractResult(r verdict.Result) *mcp.CallToolResult {
	if !r.OK {
		r.Content, _, _ = passage.Text{Content: r.Content}.Cut(0, maxFailureText) // a start of 0 is always in range
		r.Binary = false
		return pageResult(r)
	}
	if len(r.Content) > maxExtractBytes {
		return toolresult.Error(fail.New(fail.TooLarge, "the matches come to %d bytes, over the limit of %d",
			len(r.Content), maxExtractBytes).
			WithFix("use narrower selectors, or page through them with fetch and selector"))
	}
	result := toolresult.Text(r.Content)
	for _, warning := range r.Warnings {
		result.Content = append(result.Content, &mcp.TextContent{Text: "warning: " + warning})
	}
	for _, note := range r.Detours {
		result.Content = append(result.Content, &mcp.TextContent{Text: "note: " + note})
	}
	return result
}
