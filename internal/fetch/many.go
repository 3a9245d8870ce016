package fetch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
)

// MaxMany is how many URLs FetchMany takes.
const MaxMany = 20

// FetchMany fetches urls in parallel, each as req says, and returns the results
// in order. Each holds no more of its page than could be shown in req.MaxLength
// bytes, and is to be cut by Share.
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
		// Any page may be cut, so each is cached for paging.
		one.URL, one.MaxLength = u, 1
		wg.Go(func() { results[i] = f.do(ctx, one, presentStart(req.MaxLength)) })
	}
	wg.Wait()
	return results, nil
}

// presentStart keeps no more of a page than could be shown, since all the results are held until the last has come.
func presentStart(limit int) func(*call, context.Context, visit, *Result) error {
	return func(c *call, ctx context.Context, v visit, result *Result) error {
		c.MaxLength = 0
		err := c.present(ctx, v, result)
		result.Body, result.TotalLength = nil, len(result.Content)
		result.Content = strings.Clone(result.Content[:min(len(result.Content)-utf8.UTFMax, limit)+utf8.UTFMax])
		return err
	}
}

// Share cuts the content of FetchMany's results to budget bytes in all. What a
// short page does not need of its share goes to the longer ones.
func Share(results []Result, budget int) {
	order := make([]*Result, len(results))
	for i := range results {
		order[i] = &results[i]
	}
	slices.SortStableFunc(order, func(a, b *Result) int { return cmp.Compare(len(a.Content), len(b.Content)) })
	for i, r := range order {
		// A start of 0 is always in range.
		if r.Content, r.NextIndex, _ = page.Cut(r.Content, 0, max(budget/(len(order)-i), 1)); r.NextIndex == 0 {
			r.TotalLength = 0
		}
		budget -= len(r.Content)
	}
}
