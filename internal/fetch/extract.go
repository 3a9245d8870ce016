package fetch

import (
	"context"

	"pacfetch/internal/page"
)

// Extract fetches a page and puts into Content a JSON object with what each of
// the named selectors matches.
func (f *Fetcher) Extract(ctx context.Context, req Request, selectors map[string]string) Result {
	if err := page.CheckSelectors(selectors); err != nil {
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
