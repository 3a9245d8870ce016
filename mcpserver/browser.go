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

func addBrowserTools(server *mcp.Server, opts Options) {
	m, engines := opts.Browser, opts.Browser.Names()
	admit := func(ctx context.Context, url string) (done func(), err error) {
		return opts.Fetcher.Admit(ctx, fetch.Request{URL: url})
	}
	addPageTool(server, opts, tool{
		name: "browser_navigate", effect: browses,
		description: "Open a URL in a real browser that keeps its page and cookies between calls. " +
			"For logins and clicking; to read a page, prefer fetch.",
		enums: map[string][]string{"action": {string(browser.Back), string(browser.Reload)}, "engine": engines},
	}, func(ctx call, args navigateArgs) verdict.Result {
		return m.Navigate(ctx, args.Session, browser.Navigation{
			URL: args.URL, Move: browser.Move(args.Action), Engine: args.Engine, Admit: admit,
		})
	})
	addPageTool(server, opts, tool{
		name:        "browser_snapshot",
		description: "Read the browser's page: by default its accessibility tree, with refs to use as targets.",
		enums:       map[string][]string{"format": {"snapshot", "markdown", "text", "html", "links"}},
	}, func(ctx call, args snapshotArgs) verdict.Result {
		r := m.Read(ctx, args.Session, browser.Part{
			Format: args.Format, Find: args.Find, StartIndex: args.StartIndex,
			MaxLength: cmp.Or(args.MaxLength, defaultLength(ctx)),
		})
		if r.NextIndex > 0 {
			r.Notes, r.NextIndex = append(r.Notes, readOn(r, "browser_snapshot")), 0
		}
		return r
	})
	addPageTool(server, opts, tool{
		name: "browser_click", effect: actsOnWeb,
		description: "Click an element, and wait for the page or tab that follows.",
	}, func(ctx call, args clickArgs) verdict.Result {
		return m.Click(ctx, args.Session, args.Target, args.Accept)
	})
	addPageTool(server, opts, tool{
		name: "browser_fill", effect: actsOnWeb,
		description: "Replace a field's or editor's text, choose an option by label, set a checkbox to true or false, " +
			"or upload a file by name.",
	}, func(ctx call, args fillArgs) verdict.Result {
		return m.Fill(ctx, args.Session, args.Target, args.Text, args.Submit)
	})
	addPageTool(server, opts, tool{
		name: "browser_press", effect: actsOnWeb,
		description: "Press a key or chord, such as Escape or Control+a.",
	}, func(ctx call, args pressArgs) verdict.Result {
		return m.Press(ctx, args.Session, args.Key, args.Target)
	})
	addPageTool(server, opts, tool{
		name:        "browser_wait",
		description: "Wait until the page shows a text or an element; with neither, until it has loaded.",
	}, func(ctx call, args waitArgs) verdict.Result {
		return m.Wait(ctx, args.Session, browser.Condition{
			Text: args.Text, Selector: args.Selector, Timeout: duration(args.Timeout, time.Second),
		})
	})
	addPageTool(server, opts, tool{
		name: "browser_evaluate", effect: actsOnWeb,
		description: "Run JavaScript in the page and return its value. A promise is awaited.",
	}, func(ctx call, args evaluateArgs) verdict.Result {
		return m.Evaluate(ctx, args.Session, args.JS, defaultLength(ctx))
	})
	addPageTool(server, opts, tool{
		name: "browser_screenshot", description: "Take a picture of the browser's page.",
	}, func(ctx call, args screenshotArgs) verdict.Result {
		r := m.Screenshot(ctx, args.Session, args.FullPage)
		r.Fit(ctx)
		return r
	})
	addPageTool(server, opts, tool{
		name: "browser_tabs", effect: actsOnWeb, description: "List the browser's tabs, or open, select or close one.",
		enums: map[string][]string{"action": {string(browser.ListTabs), string(browser.NewTab), string(browser.SelectTab),
			string(browser.CloseTab)}},
	}, func(ctx call, args tabsArgs) verdict.Result {
		return m.Tabs(ctx, args.Session, browser.TabRequest{
			Action: browser.TabAction(args.Action), Tab: args.Tab, URL: args.URL, Admit: admit,
		})
	})
	addTool(server, tool{
		name: "browser_session", effect: managesSession,
		description: "Manage browser sessions. status lists them, prepare starts one early, " +
			"save keeps its login across restarts, close ends it, forget also deletes its saved login.",
		enums: map[string][]string{"action": {"status", "prepare", "save", "close", "forget"}, "engine": engines},
	}, opts.session)
}

type navigateArgs struct {
	URL     string `json:"url,omitempty"`
	Action  string `json:"action,omitempty"  jsonschema:"In place of url"`
	Engine  string `json:"engine,omitempty"  jsonschema:"For a new session. camofox is the stealth browser"`
	Session string `json:"session,omitempty" jsonschema:"Each name has its own cookies and tabs"`
}

type snapshotArgs struct {
	Format     string `json:"format,omitempty"`
	Find       string `json:"find,omitempty"       jsonschema:"Return only the passages with these words"`
	StartIndex int    `json:"startIndex,omitempty"`
	MaxLength  int    `json:"maxLength,omitempty"`
	Session    string `json:"session,omitempty"`
}

type clickArgs struct {
	Target  string `json:"target"            jsonschema:"A ref (e3), role and name (button \"Go\"), label, visible text or CSS"`
	Accept  bool   `json:"accept,omitempty"  jsonschema:"Say yes to a confirm dialog"`
	Session string `json:"session,omitempty"`
}

type fillArgs struct {
	Target  string `json:"target"           jsonschema:"As in browser_click"`
	Text    string `json:"text"`
	Submit  bool   `json:"submit,omitempty" jsonschema:"Then submit, as with Enter"`
	Session string `json:"session,omitempty"`
}

type pressArgs struct {
	Key     string `json:"key"`
	Target  string `json:"target,omitempty" jsonschema:"To focus first"`
	Session string `json:"session,omitempty"`
}

type waitArgs struct {
	Text     string  `json:"text,omitempty"`
	Selector string  `json:"selector,omitempty" jsonschema:"CSS"`
	Timeout  float64 `json:"timeout,omitempty"  jsonschema:"Seconds"`
	Session  string  `json:"session,omitempty"`
}

type evaluateArgs struct {
	JS      string `json:"js"`
	Session string `json:"session,omitempty"`
}

type screenshotArgs struct {
	FullPage bool   `json:"fullPage,omitempty"`
	Session  string `json:"session,omitempty"`
}

type tabsArgs struct {
	Action  string `json:"action,omitempty"`
	Tab     string `json:"tab,omitempty"    jsonschema:"Such as t2"`
	URL     string `json:"url,omitempty"    jsonschema:"For new"`
	Session string `json:"session,omitempty"`
}

type sessionArgs struct {
	Action  string `json:"action,omitempty"`
	Engine  string `json:"engine,omitempty"`
	Session string `json:"session,omitempty"`
}

func (o Options) session(ctx call, args sessionArgs) *mcp.CallToolResult {
	switch args.Action {
	case "prepare":
		return o.page(o.Browser.Prepare(ctx, args.Session, args.Engine))
	case "save":
		return o.page(o.Browser.Save(ctx, args.Session))
	case "close", "forget":
		return o.page(o.Browser.End(ctx, args.Session, args.Action == "forget"))
	}
	var lines []string
	for _, s := range o.Browser.Sessions() {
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
