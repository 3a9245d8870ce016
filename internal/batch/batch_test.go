package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/verdict"
)

func numbered(host string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "http://%s/%d\n", host, i)
	}
	return b.String()
}

func pageOf(url string) verdict.Result {
	return verdict.Result{URL: url, OK: true, Status: 200, Route: "DIRECT", Content: "the page at " + url}
}

func failure(url string, kind fail.Kind, status int) verdict.Result {
	r := verdict.Failed(url, fail.New(kind, "it failed <badly>"))
	r.Status = status
	return r
}

func options(get func(url string) verdict.Result) Options {
	return Options{
		Fetch:       func(_ context.Context, url string) verdict.Result { return get(url) },
		Pace:        func(string) (time.Duration, time.Time) { return 0, time.Time{} },
		Concurrency: 8, PerHost: 8, Retries: 2, Backoff: time.Second,
	}
}

// run runs a list with a URL on every line, and checks that the results are in its order.
func run(t *testing.T, text string, opts Options) (results []Result, summary *Summary) {
	t.Helper()
	list, err := NewList(strings.NewReader(text), "")
	must(t, err)
	var out bytes.Buffer
	opts.Output = &out
	summary, err = Run(t.Context(), list, opts)
	must(t, errors.Join(err, opts.Store.Close(), opts.JUnit.Close(nil)))
	for line := range bytes.Lines(out.Bytes()) {
		var r Result
		must(t, json.Unmarshal(line, &r))
		if results = append(results, r); r.Line != len(results) && opts.Shard.Count == 0 {
			t.Fatalf("result %d is for line %d", len(results), r.Line)
		}
	}
	if want := strings.Count(text, "\n"); len(results) != want && opts.Shard.Count == 0 {
		t.Fatalf("got %d results, want %d", len(results), want)
	}
	return results, summary
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLimitsAreReachedAndKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		now, most := make(map[string]int), make(map[string]int)
		count := func(host string, by int) {
			mu.Lock()
			defer mu.Unlock()
			for _, key := range []string{host, "all"} {
				now[key] += by
				most[key] = max(most[key], now[key])
			}
		}
		opts := options(func(s string) verdict.Result {
			u, _ := url.Parse(s)
			count(u.Host, 1)
			time.Sleep(time.Second)
			count(u.Host, -1)
			return pageOf(s)
		})
		opts.Concurrency, opts.PerHost = 5, 2
		// Sorted by host, so that only looking ahead keeps five busy.
		run(t, numbered("a.test", 20)+numbered("b.test", 20)+numbered("c.test", 20), opts)
		if got, want := fmt.Sprint(most), "map[a.test:2 all:5 b.test:2 c.test:2]"; got != want {
			t.Errorf("the most at once were %s, want %s", got, want)
		}
	})
}

// slowFirst runs 600 pages of 10 KB, and returns how many were fetched before the first one came.
func slowFirst(t *testing.T) (meanwhile int64) {
	synctest.Test(t, func(t *testing.T) {
		var fetched atomic.Int64
		padding := strings.Repeat("x", 10<<10)
		results, _ := run(t, numbered("a.test", 600), options(func(url string) verdict.Result {
			if url == "http://a.test/0" {
				time.Sleep(time.Minute)
				meanwhile = fetched.Load()
			}
			fetched.Add(1)
			return verdict.Result{URL: url, OK: true, Content: padding + url}
		}))
		for _, r := range results {
			if r.Content != padding+r.URL {
				t.Fatalf("%s has other content", r.URL)
			}
		}
	})
	return meanwhile
}

func TestWorkGoesOnBehindASlowURL(t *testing.T) {
	if n := slowFirst(t); n != 599 {
		t.Errorf("%d pages were fetched meanwhile, want all 599", n)
	}
}

func TestWorkWaitsWithNoTemporaryFolder(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	if n := slowFirst(t); n*10<<10 > maxHeld+200<<10 {
		t.Errorf("%d pages of 10 KB were held in memory", n)
	}
}

func TestRetries(t *testing.T) {
	for _, tt := range []struct {
		kind          fail.Kind
		status, calls int
	}{
		{fail.HTTP, 503, 3}, {fail.HTTP, 429, 3}, {fail.Connect, 0, 3}, {fail.Timeout, 0, 3}, {fail.ProxyUnreachable, 0, 3},
		{fail.ProxyRefused, 502, 3}, {fail.ProxyRefused, 403, 1}, {fail.HTTP, 404, 1}, {fail.ProxyAuth, 407, 1}, {fail.TLS, 0, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var calls []time.Time
			_, summary := run(t, "a.test\n", options(func(url string) verdict.Result {
				calls = append(calls, time.Now())
				return failure(url, tt.kind, tt.status)
			}))
			if len(calls) != tt.calls || summary.Failed != 1 {
				t.Fatalf("%s %d: %d attempts and %v; want %d", tt.kind, tt.status, len(calls), summary, tt.calls)
			}
			for i := 1; i < len(calls); i++ {
				if wait, least := calls[i].Sub(calls[i-1]), time.Second<<(i-1); wait < least || wait > least*3/2 {
					t.Errorf("wait %d was %v, want %v to half as much again", i, wait, least)
				}
			}
		})
	}
}

func TestPacedHostDoesNotHoldUpOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		opts := options(func(url string) verdict.Result {
			r := pageOf(url)
			r.Content = time.Since(start).String()
			return r
		})
		opts.Concurrency = 1
		opts.Pace = func(host string) (time.Duration, time.Time) {
			if host == "slow.test" {
				return time.Minute, start.Add(90 * time.Second)
			}
			return 0, time.Time{}
		}
		results, _ := run(t, numbered("slow.test", 2)+"quick.test\n", opts)
		if got, want := results[0].Content+" "+results[1].Content+" "+results[2].Content, "1m30s 2m30s 0s"; got != want {
			t.Errorf("the fetches started at %s, want %s", got, want)
		}
	})
}

func TestSummary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, summary := run(t, numbered("a.test", 3)+"no url here\n", options(func(url string) verdict.Result {
			time.Sleep(2 * time.Second)
			return pageOf(url)
		}))
		if got, want := summary.String(), "4 URLs in 2.0s: 3 ok, 1 failed\n  route       3  DIRECT\n  error       1  invalid"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got, want := summary.Bar(16, 80), "[######------------------] 4/16, 1 failed, 6s left"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
