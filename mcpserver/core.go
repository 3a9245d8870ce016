package mcpserver

import (
	"cmp"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/health"
	"pacfetch/internal/page"
	"pacfetch/internal/text"
	"pacfetch/internal/toolresult"
	"pacfetch/internal/verdict"
)

func addCoreTools(server *mcp.Server, opts Options) {
	formats := page.FormatNames()
	addPageTool(server, opts, tool{
		name: "fetch",
		description: "Read a web page, PDF, Office file, feed, JSON or image through this network's proxies, as Markdown. " +
			"To spend few tokens use find, section, or format outline first. If the header has a startIndex, " +
			"call again with it for more.",
		enums: map[string][]string{"format": formats, "engine": opts.Fetcher.EngineNames()},
	}, opts.fetch)
	addTool(server, tool{
		name: "fetch_many",
		description: "Read up to 20 URLs at once, within one size limit. To read more of one, " +
			"call fetch with its startIndex.",
		enums: map[string][]string{"format": formats[:len(formats)-1]},
	}, opts.fetchMany)
	addExtractTool(server, opts)
	addTool(server, tool{
		name:        "check_robots",
		description: "Say whether a site's robots.txt allows a URL, and what crawl delay it asks for.",
	}, opts.checkRobots)
	addTool(server, tool{
		name: "health",
		description: "Find out why fetching fails. Checks the PAC file, proxies and engines, " +
			"and explains and tests each URL's route.",
	}, opts.health)
}

type fetchArgs struct {
	URL        string            `json:"url"`
	Format     string            `json:"format,omitempty"     jsonschema:"Default markdown. outline: headings and ids, a feed's titles, JSON's shape"`
	Find       string            `json:"find,omitempty"       jsonschema:"Return only the passages with these words"`
	Selector   string            `json:"selector,omitempty"   jsonschema:"CSS, or $.JSONPath for JSON"`
	Section    string            `json:"section,omitempty"    jsonschema:"One part: #id, a heading or a path such as A > B, or pages such as 12-14"`
	Links      *bool             `json:"links,omitempty"      jsonschema:"false leaves out link and image addresses"`
	StartIndex *int              `json:"startIndex,omitempty" jsonschema:"Where to go on, from an earlier result"`
	MaxLength  int               `json:"maxLength,omitempty"  jsonschema:"Bytes to return"`
	Screenshot bool              `json:"screenshot,omitempty" jsonschema:"Return a picture of the page, or of a PDF's page in section"`
	FullPage   bool              `json:"fullPage,omitempty"   jsonschema:"Picture the whole height"`
	JS         string            `json:"js,omitempty"         jsonschema:"JavaScript that reads the page. Its value is returned"`
	Settle     float64           `json:"settle,omitempty"     jsonschema:"Milliseconds to wait after load, for late content"`
	Engine     string            `json:"engine,omitempty"     jsonschema:"Default auto, which uses a browser when needed"`
	Headers    map[string]string `json:"headers,omitempty"    jsonschema:"Request headers"`
	UserAgent  string            `json:"userAgent,omitempty"`
	Timeout    float64           `json:"timeout,omitempty"    jsonschema:"Seconds"`
	Charset    string            `json:"charset,omitempty"    jsonschema:"If the text is garbled, such as gbk"`
	Fresh      bool              `json:"fresh,omitempty"      jsonschema:"Skip the cache"`
	Session    string            `json:"session,omitempty"    jsonschema:"Use this browser session's login"`
}

func (o Options) fetch(ctx call, args fetchArgs) verdict.Result {
	return o.Fetcher.ForModel(ctx, fetch.Request{
		URL: args.URL, Format: args.Format, Find: args.Find, Selector: args.Selector, Charset: args.Charset,
		Section: args.Section, NoLinks: isFalse(args.Links), Session: args.Session,
		StartIndex: *cmp.Or(args.StartIndex, new(int)), FromTop: args.StartIndex != nil,
		MaxLength:  cmp.Or(args.MaxLength, defaultLength(ctx)),
		Screenshot: args.Screenshot, FullPage: args.FullPage, JS: args.JS, Settle: duration(args.Settle, time.Millisecond),
		Engine: args.Engine, Headers: args.Headers, UserAgent: args.UserAgent,
		Timeout: duration(args.Timeout, time.Second), Fresh: args.Fresh,
	})
}

func isFalse(b *bool) bool { return b != nil && !*b }

// duration converts a count of units, which is cut to an hour at most.
func duration(n float64, unit time.Duration) time.Duration {
	return time.Duration(max(min(n*float64(unit), float64(time.Hour)), -1))
}

type fetchManyArgs struct {
	URLs      []string `json:"urls"`
	Format    string   `json:"format,omitempty"`
	Find      string   `json:"find,omitempty"`
	MaxLength int      `json:"maxLength,omitempty" jsonschema:"Bytes to return in all"`
	Links     *bool    `json:"links,omitempty"`
	Session   string   `json:"session,omitempty"`
}

func (o Options) fetchMany(ctx call, args fetchManyArgs) *mcp.CallToolResult {
	length := cmp.Or(args.MaxLength, defaultLength(ctx))
	results, err := o.Fetcher.FetchMany(ctx, args.URLs, fetch.Request{
		Format: args.Format, Find: args.Find, MaxLength: length, NoLinks: isFalse(args.Links), Session: args.Session,
	})
	if err != nil {
		return toolresult.Error(err)
	}
	if args.MaxLength == 0 {
		length = min(length, length+headerRoom-headersLength(results))
	}
	fetch.Share(results, args.Find, length)
	for _, r := range results {
		o.saw(r)
	}
	return pagesResult(results)
}

type urlArgs struct {
	URL string `json:"url"`
}

func (o Options) checkRobots(ctx call, args urlArgs) *mcp.CallToolResult {
	permission, err := o.Fetcher.CheckRobots(ctx, fetch.Request{URL: args.URL})
	if err != nil {
		return toolresult.Error(err)
	}
	return toolresult.Text(text.JSON(permission))
}

type healthArgs struct {
	URLs []string `json:"urls,omitempty" jsonschema:"URLs to test"`
}

func (o Options) health(ctx call, args healthArgs) *mcp.CallToolResult {
	if len(args.URLs) > fetch.MaxMany {
		return toolresult.Error(fail.New(fail.Invalid, "%d URLs were given", len(args.URLs)).WithFix("give at most 20"))
	}
	report := health.Checker{Fetcher: o.Fetcher, Probes: o.Probes}.Run(ctx, args.URLs, false)
	result := toolresult.Text(report.Text(false))
	result.IsError = !report.OK
	return result
}
