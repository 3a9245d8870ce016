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
	"pacfetch/internal/verdict"
)

// MaxMany is how many URLs FetchMany takes.
const MaxMany = 20

// FetchMany fetches urls in parallel, each as req says, and returns the results
// in order. Unless it is searched, each holds no more of its page than could be
// shown in req.MaxLength bytes. They are to be cut by Share.
func (f *Fetcher) FetchMany(ctx context.Context, urls []string, req Request) ([]verdict.Result, error) {
	if len(urls) == 0 || len(urls) > MaxMany {
		return nil, fail.New(fail.Invalid, "%d URLs were given", len(urls)).WithFix("give 1 to 20")
	}
	if _, err := page.ParseFormat(req.Format); err != nil {
		return nil, err
	}
	if err := req.checkLimits(); err != nil {
		return nil, err
	}
	// All the results are held until the last has come, so each keeps no more than could be shown.
	keepStart := use{finish: func(_ context.Context, r *verdict.Result) {
		r.Body = nil
		if req.Find != "" { // Share searches it again, once it knows how much room there is
			return
		}
		r.TotalLength = len(r.Text.Content)
		r.Text = r.Text.Slice(0, min(r.TotalLength-utf8.UTFMax, req.MaxLength)+utf8.UTFMax)
		r.Text.Content = strings.Clone(r.Text.Content)
		r.Content = r.Text.Content
	}}
	results := make([]verdict.Result, len(urls))
	var wg sync.WaitGroup
	for i, u := range urls {
		one := req
		// Any page may be cut, so each is cached for paging.
		one.URL, one.FromTop = u, true
		if req.Find == "" {
			one.MaxLength = 1
		}
		wg.Go(func() { results[i] = f.do(ctx, one, keepStart) })
	}
	wg.Wait()
	return results, nil
}

// Share cuts the content of FetchMany's results to budget bytes in all. What a
// short page does not need of its share goes to the longer ones.
func Share(results []verdict.Result, find string, budget int) {
	order := make([]*verdict.Result, len(results))
	for i := range results {
		order[i] = &results[i]
	}
	slices.SortStableFunc(order, func(a, b *verdict.Result) int { return cmp.Compare(len(a.Content), len(b.Content)) })
	for i, r := range order {
		switch share := max(budget/(len(order)-i), 1); {
		case find == "":
			r.Content, r.NextIndex, _ = r.Text.Cut(0, share) // a start of 0 is always in range
		case r.Text.Content != "":
			r.Content = r.Text.Find(find, share)
		}
		if r.NextIndex == 0 {
			r.TotalLength = 0
		}
		budget -= len(r.Content)
	}
}
