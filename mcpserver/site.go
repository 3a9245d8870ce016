package mcpserver

import (
	"cmp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fetch"
	"pacfetch/internal/site"
	"pacfetch/internal/toolresult"
	"pacfetch/internal/verdict"
)

type siteArgs struct {
	URL       string  `json:"url"`
	Find      string  `json:"find,omitempty"`
	MaxPages  int     `json:"maxPages,omitempty" jsonschema:"Default 200"`
	MaxLength int     `json:"maxLength,omitempty"`
	Session   string  `json:"session,omitempty"`
	Timeout   float64 `json:"timeout,omitempty" jsonschema:"Seconds"`
	Fresh     bool    `json:"fresh,omitempty"`
}

func addSiteTool(server *mcp.Server, opts Options) {
	addTool(server, tool{
		name:        "site",
		description: "List the pages under a URL, such as a manual's. With find, search them all for the best passages.",
	}, func(ctx call, args siteArgs) *mcp.CallToolResult {
		if strings.TrimSpace(args.Find) == "" {
			args.MaxLength = cmp.Or(args.MaxLength, defaultLength(ctx))
		}
		report, stop := reportProgress(ctx)
		defer stop()
		found := site.Job{
			Start: fetch.Request{URL: args.URL, Session: args.Session, Timeout: duration(args.Timeout, time.Second),
				Fresh: args.Fresh},
			Find: args.Find, MaxPages: args.MaxPages, MaxLength: args.MaxLength, Progress: report,
		}.Run(ctx, opts.Fetcher)
		for _, p := range found.Passages {
			opts.saw(verdict.Result{OK: true, URL: p.URL})
		}
		return siteResult(found)
	})
}

// siteResult gives a header, a blank line and the pages or passages.
func siteResult(r site.Report) *mcp.CallToolResult {
	if !r.OK {
		return toolresult.Error(r.Error.Err())
	}
	rest := verdict.Result{Warnings: r.Warnings, Notes: r.Notes, Content: r.Text()}
	return toolresult.Text("pages: " + r.Summary() + "\n" + pageText(rest))
}
