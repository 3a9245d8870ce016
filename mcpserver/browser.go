package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/browser"
	"pacfetch/internal/fetch"
	"pacfetch/internal/text"
	"pacfetch/internal/toolresult"
	"pacfetch/internal/verdict"
)

type browserTools struct{ Options }

func (b browserTools) admit(ctx context.Context, url string) (done func(), err error) {
	return b.Fetcher.Admit(ctx, fetch.Request{URL: url})
}

func addBrowserTools(server *mcp.Server, opts Options) {
	b, engines := browserTools{opts}, opts.Browser.Names()
	addTool(server, tool{
		name: "browser_navigate", effect: browses,
		description: "Open a URL in a real browser that keeps its page and cookies between calls. " +
			"For logins and clicking; to read a page, prefer fetch.",
		enums: map[string][]string{"action": {string(browser.Back), string(browser.Reload)}, "engine": engines},
	}, b.navigate)
	addTool(server, tool{
		name:        "browser_snapshot",
		description: "Read the browser's page: by default its accessibility tree, with refs to use as targets.",
		enums:       map[string][]string{"format": {"snapshot", "markdown", "text", "html", "links"}},
	}, b.snapshot)
	addTool(server, tool{
		name: "browser_click", effect: actsOnWeb,
		description: "Click an element, and wait for the page or tab that follows.",
	}, b.click)
	addTool(server, tool{
		name: "browser_fill", effect: actsOnWeb,
		description: "Replace a field's or editor's text, choose an option by label, set a checkbox to true or false, " +
			"or upload a file by name.",
	}, b.fill)
	addTool(server, tool{
		name: "browser_press", effect: actsOnWeb,
		description: "Press a key or chord, such as Escape or Control+a.",
	}, b.press)
	addTool(server, tool{
		name:        "browser_wait",
		description: "Wait until the page shows a text or an element; with neither, until it has loaded.",
	}, b.wait)
	addTool(server, tool{
		name: "browser_evaluate", effect: actsOnWeb,
		description: "Run JavaScript in the page and return its value. A promise is awaited.",
	}, b.evaluate)
	addTool(server, tool{name: "browser_screenshot", description: "Take a picture of the browser's page."}, b.screenshot)
	addTool(server, tool{
		name: "browser_tabs", effect: actsOnWeb, description: "List the browser's tabs, or open, select or close one.",
		enums: map[string][]string{"action": {string(browser.ListTabs), string(browser.NewTab), string(browser.SelectTab),
			string(browser.CloseTab)}},
	}, b.tabs)
	addTool(server, tool{
		name: "browser_session", effect: managesSession,
		description: "Manage browser sessions. status lists them, prepare starts one early, " +
			"save keeps its login across restarts, close ends it, forget also deletes its saved login.",
		enums: map[string][]string{"action": {"status", "prepare", "save", "close", "forget"}, "engine": engines},
	}, b.session)
}

type navigateArgs struct {
	URL     string `json:"url,omitempty"`
	Action  string `json:"action,omitempty"  jsonschema:"In place of url"`
	Engine  string `json:"engine,omitempty"  jsonschema:"For a new session. camofox is the stealth browser"`
	Session string `json:"session,omitempty" jsonschema:"Each name has its own cookies and tabs"`
}

func (b browserTools) navigate(ctx call, args navigateArgs) *mcp.CallToolResult {
	return b.result(b.Browser.Navigate(ctx, args.Session, browser.Navigation{
		URL: args.URL, Move: browser.Move(args.Action), Engine: args.Engine, Admit: b.admit,
	}))
}

type snapshotArgs struct {
	Format     string `json:"format,omitempty"`
	Find       string `json:"find,omitempty"       jsonschema:"Return only the passages with these words"`
	StartIndex int    `json:"startIndex,omitempty"`
	MaxLength  int    `json:"maxLength,omitempty"`
	Session    string `json:"session,omitempty"`
}

func (b browserTools) snapshot(ctx call, args snapshotArgs) *mcp.CallToolResult {
	r := b.Browser.Read(ctx, args.Session, browser.Part{
		Format: args.Format, Find: args.Find, StartIndex: args.StartIndex,
		MaxLength: cmp.Or(args.MaxLength, defaultLength(ctx)),
	})
	if r.NextIndex > 0 {
		r.Notes, r.NextIndex = append(r.Notes, readOn(r, "browser_snapshot")), 0
	}
	return b.result(r)
}

type clickArgs struct {
	Target  string `json:"target"            jsonschema:"A ref (e3), role and name (button \"Go\"), label, visible text or CSS"`
	Accept  bool   `json:"accept,omitempty"  jsonschema:"Say yes to a confirm dialog"`
	Session string `json:"session,omitempty"`
}

func (b browserTools) click(ctx call, args clickArgs) *mcp.CallToolResult {
	return b.result(b.Browser.Click(ctx, args.Session, args.Target, args.Accept))
}

type fillArgs struct {
	Target  string `json:"target"           jsonschema:"As in browser_click"`
	Text    string `json:"text"`
	Submit  bool   `json:"submit,omitempty" jsonschema:"Then submit, as with Enter"`
	Session string `json:"session,omitempty"`
}

func (b browserTools) fill(ctx call, args fillArgs) *mcp.CallToolResult {
	return b.result(b.Browser.Fill(ctx, args.Session, args.Target, args.Text, args.Submit))
}

type pressArgs struct {
	Key     string `json:"key"`
	Target  string `json:"target,omitempty" jsonschema:"To focus first"`
	Session string `json:"session,omitempty"`
}

func (b browserTools) press(ctx call, args pressArgs) *mcp.CallToolResult {
	return b.result(b.Browser.Press(ctx, args.Session, args.Key, args.Target))
}

type waitArgs struct {
	Text     string  `json:"text,omitempty"`
	Selector string  `json:"selector,omitempty" jsonschema:"CSS"`
	Timeout  float64 `json:"timeout,omitempty"  jsonschema:"Seconds"`
	Session  string  `json:"session,omitempty"`
}

func (b browserTools) wait(ctx call, args waitArgs) *mcp.CallToolResult {
	return b.result(b.Browser.Wait(ctx, args.Session, browser.Condition{
		Text: args.Text, Selector: args.Selector, Timeout: duration(args.Timeout, time.Second),
	}))
}

type evaluateArgs struct {
	JS      string `json:"js"`
	Session string `json:"session,omitempty"`
}

func (b browserTools) evaluate(ctx call, args evaluateArgs) *mcp.CallToolResult {
	return b.result(b.Browser.Evaluate(ctx, args.Session, args.JS, defaultLength(ctx)))
}

type screenshotArgs struct {
	FullPage bool   `json:"fullPage,omitempty"`
	Session  string `json:"session,omitempty"`
}

func (b browserTools) screenshot(ctx call, args screenshotArgs) *mcp.CallToolResult {
	r := b.Browser.Screenshot(ctx, args.Session, args.FullPage)
	r.Fit(ctx)
	return b.result(r)
}

type tabsArgs struct {
	Action  string `json:"action,omitempty"`
	Tab     string `json:"tab,omitempty"    jsonschema:"Such as t2"`
	URL     string `json:"url,omitempty"    jsonschema:"For new"`
	Session string `json:"session,omitempty"`
}

func (b browserTools) tabs(ctx call, args tabsArgs) *mcp.CallToolResult {
	return b.result(b.Browser.Tabs(ctx, args.Session, browser.TabRequest{
		Action: browser.TabAction(args.Action), Tab: args.Tab, URL: args.URL, Admit: b.admit,
	}))
}

type sessionArgs struct {
	Action  string `json:"action,omitempty"`
	Engine  string `json:"engine,omitempty"`
	Session string `json:"session,omitempty"`
}

func (b browserTools) session(ctx call, args sessionArgs) *mcp.CallToolResult {
	switch args.Action {
	case "prepare":
		return b.result(b.Browser.Prepare(ctx, args.Session, args.Engine))
	case "save":
		return b.result(b.Browser.Save(ctx, args.Session))
	case "close", "forget":
		return b.result(b.Browser.End(ctx, args.Session, args.Action == "forget"))
	}
	var lines []string
	for _, s := range b.Browser.Sessions() {
		line := fmt.Sprintf("%s: %s, %s, lease %v", s.Name, s.State, s.Engine, s.Lease.Round(time.Second))
		if s.Saved {
			line += ", saved"
		}
		if s.URL != "" {
			line += fmt.Sprintf(", at %.200s", text.OneLine(s.URL))
		}
		lines = append(lines, line)
	}
	return toolresult.Text(cmp.Or(strings.Join(lines, "\n"), "no session is open"))
}

// result gives the same header as a fetched page has.
func (b browserTools) result(r verdict.Result) *mcp.CallToolResult { return pageResult(b.saw(r)) }
