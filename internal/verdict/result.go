package verdict

import (
	"context"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/picture"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// A Result is the outcome of a fetch or of a browser tool. Its JSON form is part of pacfetch's interface.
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
	passage.Leads
	Content string `json:"content"`
	// NextIndex is the StartIndex of the next part, and TotalLength the size of the whole. Both are 0 after the last part.
	NextIndex   int `json:"nextIndex,omitempty"`
	TotalLength int `json:"totalLength,omitempty"`
	// Screenshot is a PNG at full size.
	Screenshot []byte        `json:"screenshot,omitempty"`
	Trace      []Step        `json:"trace,omitempty"`
	Error      *fail.Failure `json:"error,omitempty"`

	// Body is the bytes that were received. Binary means that Content only describes them.
	Body   []byte `json:"-"`
	Binary bool   `json:"-"`
	// File means that Body is what to save, although Content is its text: it is an office document.
	File bool `json:"-"`
	// Picture stands in for Screenshot or an image's Body, in a Result for a model.
	Picture *picture.Picture `json:"-"`
	// Text is the whole of what Content was selected from.
	Text passage.Text `json:"-"`
	// Detours are those of the Notes that say why a route was not the script's.
	Detours []string `json:"-"`
	// Links are those of the whole page, for a crawl.
	Links []passage.Link `json:"-"`
}

// A Step is one attempt at a request or a tunnel.
type Step struct {
	URL       string        `json:"url"`
	Route     string        `json:"route,omitempty"`
	Status    int           `json:"status,omitempty"`
	ElapsedMs int64         `json:"elapsedMs"`
	Error     *fail.Failure `json:"error,omitempty"`
}

// Steps returns a trace as a Result shows it.
func Steps(events []route.Event) []Step {
	list := make([]Step, len(events))
	for i, e := range events {
		list[i] = Step{URL: text.Brief(e.URL, 2000), Route: e.Hop, Status: e.Status, ElapsedMs: e.Elapsed.Milliseconds()}
		if e.Failure != nil {
			list[i].Error = fail.Describe(e.Failure)
		}
	}
	return list
}

// Fail makes r a failure.
func (r *Result) Fail(err error) { r.OK, r.Error = false, fail.Describe(err) }

// Select gives r the text t, and as its Content the passages that match find or, if
// that is empty, the part that begins at start. A maxLength of 0 is no limit.
func (r *Result) Select(t passage.Text, find string, start, maxLength int) (err error) {
	r.Text, r.Leads = t, t.Leads
	if find != "" {
		r.Omitted = nil // it is searched too
		r.Content = t.Find(find, maxLength)
		return nil
	}
	r.Content, r.NextIndex, err = t.Cut(start, maxLength)
	if r.NextIndex > 0 {
		r.TotalLength = len(t.Content)
	}
	return err
}

// Failed returns the Result of a request that was never made.
func Failed(url string, err error) Result {
	return Result{URL: weburl.Redact(url), Error: fail.Describe(err)}
}

// Fit sets r.Picture if r has or is one, and lets go of the full-size bytes.
func (r *Result) Fit(ctx context.Context) {
	image := r.Screenshot
	if image == nil && r.Binary && strings.HasPrefix(r.ContentType, "image/") {
		image = r.Body
	}
	if image == nil {
		return
	}
	fitted, err := picture.Fit(ctx, image)
	r.Picture, r.Screenshot, r.Body = fitted, nil, nil
	switch {
	case fail.Is(err, fail.Timeout) && r.OK:
		r.Fail(err)
	case err != nil:
		r.Notes = append(r.Notes, "the picture cannot be shown: "+fail.Describe(err).Message)
	case fitted.Note != "":
		r.Notes = append(r.Notes, fitted.Note)
	}
}
