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
	return f.do(ctx, req, func(_ *call, ctx context.Context, v visit, result *Result) error {
		if v.failure != nil {
			return nil
		}
		found, err := page.Extract(ctx, v.input(), selectors)
		// Nulls from a page that was never rendered must not pass for its answer.
		if err == nil && result.Unrendered != nil && allNull(found) {
			return result.Unrendered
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
