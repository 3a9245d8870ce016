package fetch

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"pacfetch/internal/page"
)

// Extract fetches a page and puts into Content a JSON object with what each of
// the named selectors matches.
func (f *Fetcher) Extract(ctx context.Context, req Request, selectors map[string]string) Result {
	if err := page.CheckSelectors(selectors); err != nil {
		return Failed(req.URL, err)
	}
	req.markup = true
	return f.do(ctx, req, func(c *call, ctx context.Context, v visit, result *Result) error {
		found, err := page.Extract(ctx, c.input(v), selectors)
		if c.found = err == nil && !allNull(found); c.judge(v).Failure != nil {
			return c.present(ctx, v, result) // the page's text, since values from it would mislead
		}
		result.Content = string(found)
		return err
	})
}

func allNull(object json.RawMessage) bool {
	var values map[string]*json.RawMessage
	err := json.Unmarshal(object, &values)
	return err == nil && !slices.ContainsFunc(slices.Collect(maps.Values(values)), func(v *json.RawMessage) bool { return v != nil })
}
