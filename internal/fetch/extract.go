package fetch

import (
	"context"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
)

// Extract fetches a page and puts into Content a JSON object with what each of
// the named selectors matches.
func (f *Fetcher) Extract(ctx context.Context, req Request, selectors map[string]string) Result {
	// Trying them on no page finds a bad selector before anything is fetched.
	_, err := page.Extract(ctx, page.Input{Body: []byte("<p>"), ContentType: "text/html"}, selectors)
	if len(selectors) == 0 {
		err = fail.New(fail.Invalid, "no selectors were given").WithFix(`give names and CSS selectors, such as {"title":"h1"}`)
	}
	if err != nil {
		return Failed(req.URL, err)
	}
	return f.do(ctx, req, func(_ *call, ctx context.Context, v visit, result *Result) error {
		if v.failure != nil {
			return nil
		}
		found, err := page.Extract(ctx, v.input(), selectors)
		result.Content = string(found)
		return err
	})
}
