package fetch

import (
	"context"
	"net/url"

	"pacfetch/internal/page"
	"pacfetch/internal/verdict"
)

// A use is what one of the methods below needs of the pipeline, beyond the Request.
type use struct {
	readOnly   bool                // JS may not write as the user
	savesBytes bool                // a file whose text cannot be read is a success
	within     func(*url.URL) bool // bounds a crawl; nil for any other call
	selectors  map[string]string   // whose values are the content
	// finish, if not nil, completes a Result that has a page, while its time and its memory are still the call's.
	finish func(context.Context, *verdict.Result)
}

// Fetch fetches one page. A failure is reported in the Result, as it is by the other methods that return one.
func (f *Fetcher) Fetch(ctx context.Context, req Request) verdict.Result {
	return f.do(ctx, req, use{})
}

// ForModel is Fetch for a model that nobody is watching. Its JS cannot write
// as the user, and it gives Result.Picture in place of the full-size bytes.
func (f *Fetcher) ForModel(ctx context.Context, req Request) verdict.Result {
	return f.do(ctx, req, use{readOnly: req.JS != "", finish: func(ctx context.Context, r *verdict.Result) { r.Fit(ctx) }})
}

// Download is Fetch for a caller that keeps a file's bytes, and so can do without its text.
func (f *Fetcher) Download(ctx context.Context, req Request) verdict.Result {
	return f.do(ctx, req, use{savesBytes: true})
}

// Crawl is Fetch as a part of a walk over a site. It stays where within allows, redirects included.
// It obeys robots.txt whatever the settings, deletes nothing of a login, and gives Result.Links. A page
// that it read in the last ten minutes, and that does not say how long it keeps, is not asked for again.
func (f *Fetcher) Crawl(ctx context.Context, req Request, within func(*url.URL) bool) verdict.Result {
	return f.do(ctx, req, use{within: within})
}

// Extract fetches a page and puts into Content a JSON object with what each of the named selectors matches.
func (f *Fetcher) Extract(ctx context.Context, req Request, selectors map[string]string) verdict.Result {
	if err := page.CheckSelectors(selectors); err != nil {
		return verdict.Failed(req.URL, err)
	}
	return f.do(ctx, req, use{selectors: selectors})
}
