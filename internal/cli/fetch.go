package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/text"
	"pacfetch/internal/verdict"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/page"
)

// requestFlags are the flags that shape how a page is loaded.
type requestFlags struct {
	req     fetch.Request
	headers []string
	settle  string
	links   bool
	given   func(flag string) bool
}

// define gives cmd these flags, and returns its set of them.
func (r *requestFlags) define(cmd *cobra.Command) *pflag.FlagSet {
	flags := cmd.Flags()
	flags.SetNormalizeFunc(toolNames)
	r.given = flags.Changed
	flags.StringArrayVarP(&r.headers, "header", "H", nil, `a request header, as "Name: value"; may be repeated`)
	flags.StringVar(&r.req.UserAgent, "user-agent", "", "the User-Agent to send")
	flags.StringVar(&r.req.Charset, "charset", "", "the page's encoding, such as gbk, if it declares none or a wrong one")
	flags.StringVar(&r.req.Session, "session", "", "use the login of the browser session of this `name`")
	flags.BoolVar(&r.links, "links", true,
		"keep the addresses of links and images in Markdown; --links=false leaves them out")
	flags.StringVar(&r.settle, "settle", "", "`milliseconds` for a browser to wait after the page has loaded")
	return flags
}

// request returns the Request for a URL that the person typed.
func (r *requestFlags) request(url string) (fetch.Request, error) {
	req := r.req
	req.URL, req.Typed, req.NoLinks = url, true, !r.links
	settle := strings.TrimSpace(cmp.Or(r.settle, "0"))
	if strings.Trim(settle, "-0123456789.") == "" {
		settle += "ms"
	}
	var err error
	if req.Settle, err = time.ParseDuration(settle); err != nil {
		return req, fail.New(fail.Invalid, "--settle %.40q is not a time", r.settle).
			WithFix("give milliseconds, or a duration such as 2s")
	}
	req.Headers = make(map[string]string)
	for _, header := range r.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return req, fail.New(fail.Invalid, "a --header has no colon").WithFix(`write it as "Name: value"`)
		}
		req.Headers[name] = value
	}
	return req, nil
}

var capital = regexp.MustCompile(`[A-Z]`)

// toolNames lets a flag be written as the tool's argument is, such as --maxLength.
func toolNames(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if name == "headers" {
		return "header"
	}
	return pflag.NormalizedName(strings.ToLower(capital.ReplaceAllString(name, "-$0")))
}

type fetchFlags struct {
	requestFlags
	json   bool
	output string
}

func (a *app) fetchCommand() *cobra.Command {
	var f fetchFlags
	cmd := &cobra.Command{
		Use:   "fetch URL",
		Short: "Fetch one page and print it as Markdown",
		Example: "  pacfetch fetch https://example.com\n  pacfetch fetch https://example.com --format outline\n" +
			"  pacfetch fetch https://example.com --screenshot -o page.png",
		Args: oneArg("URL"),
		RunE: a.using(oneShot, f.run),
	}
	flags := f.define(cmd)
	flags.StringVar(&f.req.Format, "format", "",
		"markdown (the default), text, html, raw, json, links, outline or snapshot")
	flags.StringVar(&f.req.Selector, "selector", "", "CSS selector of the part to print, or a JSONPath that starts with $")
	flags.StringVar(&f.req.Section, "section", "",
		"print one part: #id, a heading's words, or pages or slides such as 12-14")
	flags.StringVar(&f.req.Find, "find", "", "print only the passages with these words")
	flags.IntVar(&f.req.StartIndex, "start-index", 0, "the byte of the content to start at")
	flags.IntVar(&f.req.MaxLength, "max-length", 0, "most bytes to print (default all)")
	flags.StringVar(&f.req.JS, "js", "", "JavaScript to run in the page; its value is printed")
	flags.BoolVar(&f.req.Screenshot, "screenshot", false, "take a PNG picture of the page")
	flags.BoolVar(&f.req.FullPage, "full-page", false, "picture the page's whole height")
	flags.BoolVar(&f.req.Fresh, "fresh", false, "skip the cache, as this command always does")
	flags.BoolVar(&f.json, "json", false, "print the whole result as JSON")
	flags.StringVarP(&f.output, "output", "o", "", "write the page, picture or file here")
	return cmd
}

func (f *fetchFlags) run(ctx context.Context, k *toolkit, args []string) error {
	req, err := f.request(args[0])
	if err != nil {
		return err
	}
	req.FromTop = f.given("start-index")
	if f.output, err = config.ExpandHome(f.output); err != nil {
		return err
	}
	if f.output == "-" {
		f.output = ""
	}
	if (req.Screenshot || req.FullPage) && f.output == "" && !f.json && isTerminal(os.Stdout) {
		return fail.New(fail.Invalid, "a screenshot cannot be shown in a terminal").WithFix("save it with -o page.png")
	}
	get := k.Fetcher.Fetch
	if f.output != "" {
		get = k.Fetcher.Download
	}
	result := get(ctx, req)
	if err := ctx.Err(); err != nil {
		return err
	}
	if f.output != "" && result.OK {
		if err := save(f.output, f.payload(result)); err != nil {
			return err
		}
		result.Screenshot = nil
	}
	if f.json {
		return finishJSON(result, result.Error)
	}
	if f.output == "" {
		if _, err := os.Stdout.Write(f.printable(result)); err != nil {
			return err
		}
	}
	return finish(result)
}

// payload returns what -o saves: a picture or file as it came, else the content.
func (f fetchFlags) payload(r verdict.Result) []byte {
	whole := f.req.StartIndex == 0 && f.req.MaxLength == 0 && f.req.Find+f.req.Selector+f.req.Section+f.req.JS == ""
	switch {
	case r.Screenshot != nil:
		return r.Screenshot
	case r.Binary, (r.File || f.isRaw()) && whole:
		return r.Body
	}
	return []byte(r.Content)
}

func (f fetchFlags) isRaw() bool {
	format, _ := page.ParseFormat(f.req.Format)
	return format == page.Raw
}

// printable returns what goes to stdout. Only a pipe or a file gets bytes that are not clean text.
func (f fetchFlags) printable(r verdict.Result) []byte {
	s := []byte(r.Content)
	switch {
	case isTerminal(os.Stdout):
		s = []byte(text.Clean(r.Content))
	case r.Screenshot != nil, f.isRaw() && r.Binary:
		return f.payload(r)
	case f.isRaw() || r.NextIndex > 0:
		return s
	}
	if len(s) > 0 && !bytes.HasSuffix(s, []byte("\n")) {
		s = append(s, '\n')
	}
	return s
}

// finish reports on stderr what a result holds besides its content.
func finish(r verdict.Result) error {
	for _, warning := range r.Warnings {
		note("warning: " + warning)
	}
	for _, line := range slices.Concat(r.Notes, r.Lines()) {
		note(line)
	}
	if r.NextIndex > 0 {
		note(fmt.Sprintf("%d bytes remain; go on with --start-index %d", r.TotalLength-r.NextIndex, r.NextIndex))
	}
	if !r.OK {
		return r.Error.Err()
	}
	return nil
}

// finishJSON prints result as JSON, and returns the exit code for failure, which result describes.
func finishJSON[T any](result T, failure *fail.Failure) error {
	if err := writeJSON(os.Stdout, result); err != nil || failure == nil {
		return err
	}
	return codeFor(failure.Kind)
}
