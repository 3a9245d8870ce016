package fetch

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
)

// MaxMany is how many URLs FetchMany takes.
const MaxMany = 20

// FetchMany fetches urls in parallel, each as req says, and returns the results
// in order. Their content together is at most req.MaxLength bytes: what a
// short page does not need of its share goes to the longer ones.
func (f *Fetcher) FetchMany(ctx context.Context, urls []string, req Request) ([]Result, error) {
	if len(urls) == 0 || len(urls) > MaxMany {
		return nil, fail.New(fail.Invalid, "%d URLs were given", len(urls)).WithFix("give 1 to 20")
	}
	if _, err := page.ParseFormat(req.Format); err != nil {
		return nil, err
	}
	if err := req.checkLimits(); err != nil {
		return nil, err
	}
	results := make([]Result, len(urls))
	var wg sync.WaitGroup
	for i, u := range urls {
		one := req
		// The least that a page can get, so that any which may be cut is cached for paging.
		one.URL, one.MaxLength = u, max(req.MaxLength/len(urls), 1)
		wg.Go(func() { results[i] = f.do(ctx, one, presentWhole) })
	}
	wg.Wait()
	share(results, req.MaxLength)
	return results, nil
}

func presentWhole(c *call, ctx context.Context, v visit, result *Result) error {
	c.MaxLength = 0
	return c.present(ctx, v, result)
}

// share cuts the results' content to fit budget, taking the shortest first.
func share(results []Result, budget int) {
	order := make([]*Result, len(results))
	for i := range results {
		order[i] = &results[i]
	}
	slices.SortStableFunc(order, func(a, b *Result) int { return cmp.Compare(len(a.Content), len(b.Content)) })
	for i, r := range order {
		whole := len(r.Content)
		// A start of 0 is always in range.
		if r.Content, r.NextIndex, _ = page.Cut(r.Content, 0, max(budget/(len(order)-i), 1)); r.NextIndex > 0 {
			r.TotalLength = whole
		}
		budget -= len(r.Content)
	}
}
