// Package mcpserver offers pacfetch's work as MCP tools. It holds their
// schemas and turns results into text and images, and nothing more.
//
// Its signatures use pacfetch's internal types, so other modules cannot use it.
package mcpserver

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/browser"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/health"
	"pacfetch/internal/service/llm"
	"pacfetch/internal/service/search"
	"pacfetch/internal/toolargs"
	"pacfetch/internal/verdict"
	"pacfetch/internal/version"
)

// The groups of tools.
const (
	groupCore    = "core"
	groupSearch  = "search"
	groupBrowser = "browser"
)

// instructions are all that some clients show a model before it looks for a tool.
const instructions = "Read web pages, PDFs and Office files through this network's proxies, " +
	"where other tools cannot connect.\n" +
	"Start with fetch, and spend few tokens with its find or section. " +
	"Heed a result's warning lines, and call health if fetching fails."

// Options say what a server offers.
type Options struct {
	Fetcher *fetch.Fetcher
	// Searcher and Model may be nil. Then search, and extract's schema, are not listed.
	Searcher *search.Client
	Model    *llm.Client
	// Browser may be nil. Its tools are listed if it has an engine, or Groups names them.
	Browser *browser.Manager
	// Probes are the health checks of the optional services.
	Probes []health.Probe
	// Groups are the groups of tools to list. If it is empty, all that are set up are listed.
	Groups []string
	// Saw, if not nil, is told the address of each page that loaded and that a result
	// shows something of. It may be called concurrently.
	Saw func(url string)
	Log *slog.Logger
}

func (o Options) lists(group string) bool {
	return len(o.Groups) == 0 || slices.Contains(o.Groups, group)
}

// saw tells Saw of r's page if that loaded, and returns r.
func (o Options) saw(r verdict.Result) verdict.Result {
	if r.OK && o.Saw != nil {
		o.Saw(cmp.Or(r.FinalURL, r.URL))
	}
	return r
}

// page returns the result of a tool that shows the page in r.
func (o Options) page(r verdict.Result) *mcp.CallToolResult { return pageResult(o.saw(r)) }

// New returns a server with the tools that opts call for.
func New(opts Options) (*mcp.Server, error) {
	known := []string{groupCore, groupSearch, groupBrowser}
	for _, group := range opts.Groups {
		if !slices.Contains(known, group) {
			return nil, fail.New(fail.Invalid, "--tools: there is no group %q", group).
				WithFix("choose from " + strings.Join(known, ", "))
		}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "pacfetch", Version: version.String()}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		Instructions: instructions,
	})
	server.AddReceivingMiddleware(recoverPanics(opts.Log))
	if opts.lists(groupCore) {
		addCoreTools(server, opts)
		addSiteTool(server, opts)
	}
	if opts.lists(groupSearch) && opts.Searcher != nil {
		addSearchTool(server, opts.Searcher)
	}
	if opts.lists(groupBrowser) && opts.Browser != nil && (len(opts.Groups) > 0 || opts.Browser.Installed() == nil) {
		addBrowserTools(server, opts)
	}
	return server, nil
}

// recoverPanics keeps a bug in one call from ending the others.
func recoverPanics(log *slog.Logger) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
			defer func() {
				if p := recover(); p != nil {
					log.ErrorContext(ctx, "panic in a handler", "method", method, "panic", p, "stack", string(debug.Stack()))
					result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError,
						Message: "pacfetch hit a bug; its log has the details"}
				}
			}()
			return next(ctx, method, req)
		}
	}
}

// An effect is the most that a tool can do. Clients run only the tools that read without asking their user.
type effect int

const (
	readsWeb       effect = iota
	browses               // it changes which page a session is on
	actsOnWeb             // it can do all that the user can on a page
	managesSession        // it can delete a saved login, and reaches no site
)

func (e effect) annotations() *mcp.ToolAnnotations {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: e == readsWeb, OpenWorldHint: new(e != managesSession)}
	if e == browses {
		hints.DestructiveHint = new(false) // it is true unless it is given
	}
	return hints
}

// A tool describes one tool to addTool.
type tool struct {
	name, description string
	effect            effect
	// enums are the values of the arguments that have a fixed set.
	enums map[string][]string
	// omit lists the arguments that this server does not offer.
	omit []string
}

type call = toolargs.Call

// addTool lists a tool whose arguments are Args's fields, in any form that toolargs reads.
func addTool[Args any](server *mcp.Server, t tool, handle func(call, Args) *mcp.CallToolResult) {
	listed := &mcp.Tool{Name: t.name, Description: t.description, Annotations: t.effect.annotations()}
	toolargs.Add(server, listed, t.enums, handle, t.omit...)
}

// addPageTool is addTool for a tool whose result is a page.
func addPageTool[Args any](server *mcp.Server, opts Options, t tool, handle func(call, Args) verdict.Result) {
	addTool(server, t, func(ctx call, args Args) *mcp.CallToolResult { return opts.page(handle(ctx, args)) })
}
