package fetch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// A Result is the outcome of a fetch. Its JSON form is part of pacfetch's interface.
type Result struct {
	URL string `json:"url"`
	OK  bool   `json:"ok"`
	// Status is 0 when there was no response, or the engine cannot know it.
	Status      int    `json:"status,omitempty"`
	FinalURL    string `json:"finalUrl,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	Title       string `json:"title,omitempty"`
	Engine      string `json:"engine,omitempty"`
	// Route is the hop that carried the final document.
	Route     string `json:"route,omitempty"`
	ElapsedMs int64  `json:"elapsedMs"`
	Cached    bool   `json:"cached,omitempty"`
	// Notes say what the rest would hide, such as why a browser ran.
	Notes []string `json:"notes,omitempty"`
	// Warnings are reasons to doubt a success.
	Warnings []string `json:"warnings,omitempty"`
	Content  string   `json:"content"`
	// NextIndex is the StartIndex of the next part, and TotalLength the size of the whole. Both are 0 after the last part.
	NextIndex   int `json:"nextIndex,omitempty"`
	TotalLength int `json:"totalLength,omitempty"`
	// Screenshot is a PNG at full size.
	Screenshot []byte   `json:"screenshot,omitempty"`
	Trace      []Step   `json:"trace,omitempty"`
	Error      *Failure `json:"error,omitempty"`

	// Body is the bytes that were received. Binary means that Content only describes them.
	Body   []byte `json:"-"`
	Binary bool   `json:"-"`
	// File means that Body is what to save, although Content is its text: it is an office document.
	File    bool     `json:"-"`
	Picture *Picture `json:"-"`
	// Links are those of the whole page, for a crawl.
	Links []page.Link `json:"-"`
}

// A Failure is an error as results show it.
type Failure struct {
	Kind    fail.Kind `json:"kind"`
	Message string    `json:"message"`

	err *fail.Error
}

// maxQuoted bounds what a site can put beside the content, such as the address that it redirects to.
const maxQuoted = 2000

// NewFailure describes err.
func NewFailure(err error) *Failure {
	e := fail.From(err, fail.Engine)
	return &Failure{Kind: e.Kind, Message: text.Brief(e.Error(), 2*maxQuoted), err: e}
}

// Err returns the error itself.
func (f *Failure) Err() *fail.Error {
	if f.err == nil { // it was decoded from JSON
		return fail.New(f.Kind, "%s", f.Message)
	}
	return f.err
}

// A Step is one attempt at a request or a tunnel.
type Step struct {
	URL       string   `json:"url"`
	Route     string   `json:"route,omitempty"`
	Status    int      `json:"status,omitempty"`
	ElapsedMs int64    `json:"elapsedMs"`
	Error     *Failure `json:"error,omitempty"`
}

func steps(events []route.Event) []Step {
	list := make([]Step, len(events))
	for i, e := range events {
		list[i] = Step{URL: text.Brief(e.URL, maxQuoted), Route: e.Hop, Status: e.Status, ElapsedMs: e.Elapsed.Milliseconds()}
		if e.Failure != nil {
			list[i].Error = NewFailure(e.Failure)
		}
	}
	return list
}

// IsImage reports whether Body is a picture.
func (r Result) IsImage() bool { return r.Binary && strings.HasPrefix(r.ContentType, "image/") }

func (r *Result) fail(err error) { r.Error = NewFailure(err) }

func (r *Result) describe(v visit) {
	doc := v.reading.doc
	r.Status, r.FinalURL, r.Engine, r.Route = v.Status, weburl.String(v.URL), v.engine, v.Route
	r.ContentType = text.OneLine(cmp.Or(doc.MediaType, v.Header.Get("Content-Type")))
	r.Title, r.Body, r.Binary, r.Screenshot = text.OneLine(doc.Title), v.Body, doc.Binary, v.Screenshot
	r.File, r.Links, r.Notes = doc.Office, doc.Links, slices.Concat(r.Notes, v.Notes, doc.Notes)
}

// content returns the whole of what the caller asked for.
func (c *call) content(v visit) string {
	switch {
	case v.Value != nil:
		return text.Clean(*v.Value)
	case c.format == page.Snapshot:
		return text.Clean(v.Snapshot)
	}
	return v.reading.doc.Content
}

// pictureOnly reports whether the call asks for a screenshot and for no text.
func (c *call) pictureOnly() bool {
	return c.Screenshot && c.Format == "" && c.Selector == "" && c.Find == ""
}

// present puts the part of the page that was asked for into result.
func (c *call) present(_ context.Context, v visit, result *Result) (err error) {
	if c.pictureOnly() && v.Value == nil {
		return nil
	}
	if c.Save && v.reading.err != nil && v.reading.doc.Binary && c.Section+c.Selector+c.Find == "" && !fail.Is(v.reading.err, fail.Timeout) {
		result.Notes = append(result.Notes, fail.From(v.reading.err, fail.Unsupported).Cause)
		return nil
	}
	// A page that is not the one asked for is shown whatever the selector.
	if v.reading.err != nil && v.Value == nil && c.format != page.Snapshot && c.judge(v).Failure == nil {
		return v.reading.err
	}
	content := c.content(v)
	if c.Find != "" {
		result.Content = page.Find(content, c.Find, c.MaxLength)
		return nil
	}
	if result.Content, result.NextIndex, err = page.Cut(content, c.StartIndex, c.MaxLength); result.NextIndex > 0 {
		result.TotalLength = len(content)
	}
	return err
}

// Failed returns the Result of a request that was never made.
func Failed(url string, err error) Result {
	return Result{URL: weburl.Redact(url), Error: NewFailure(err)}
}
