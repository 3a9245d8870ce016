package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

// BenchmarkFiftyUsers has 50 users fetch at once, each a page of their own that
// was never fetched before. An iteration is one call by each. It reports the
// gateway's resident memory in each quarter of the run, and fails on any wrong
// result, or if memory still grows once the caches are full.
func BenchmarkFiftyUsers(b *testing.B) {
	const users = 50
	r := newRig(b)
	r.serve("--user-cache", "256KB", "--per-host", "50")
	prose := strings.Repeat("<p>The committee met, and <a href='/next'>the minutes</a> record at length what it decided.</p>", 100)
	site := testnet.NewSite(b, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, testnet.Article("Page "+req.URL.Path+" ends", prose))
	}))
	agents := make([]agent, users)
	for i := range agents {
		agents[i] = r.join(fmt.Sprint("user", i))
	}
	var failures atomic.Int64
	var memory []float64
	idle, busy := processStats(b, r.server.PID())
	for round := 0; b.Loop(); round++ {
		var wg sync.WaitGroup
		for i, a := range agents {
			wg.Go(func() {
				path := fmt.Sprintf("/%d/%d", i, round)
				got := a.try(b.Context(), "fetch", args{"url": site.URL("wiki.test", path)})
				if !strings.Contains(got, "Page "+path+" ends") && failures.Add(1) == 1 {
					b.Errorf("the first failure: %.300s", got)
				}
			})
		}
		wg.Wait()
		resident, _ := processStats(b, r.server.PID())
		memory = append(memory, resident)
	}
	_, after := processStats(b, r.server.PID())
	calls := float64(users * len(memory))
	b.ReportMetric(float64(failures.Load()), "errors")
	b.ReportMetric(calls/b.Elapsed().Seconds(), "calls/s")
	b.ReportMetric(float64((after-busy).Milliseconds())/calls, "cpu-ms/call")
	b.ReportMetric(idle, "MB-idle")
	if len(memory) < 100 {
		b.Log("too short to judge memory; use -benchtime 400x")
		return
	}
	var peaks [4]float64
	for i := range peaks {
		peaks[i] = slices.Max(memory[i*len(memory)/4 : (i+1)*len(memory)/4])
		b.ReportMetric(peaks[i], fmt.Sprintf("MB-q%d", i+1))
	}
	if peaks[3] > 1.15*peaks[1] {
		b.Errorf("memory grew from %.0f MB to %.0f MB", peaks[1], peaks[3])
	}
}

// processStats returns a process's resident megabytes and its CPU time.
func processStats(t testing.TB, pid int) (resident float64, cpu time.Duration) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	check(t, err)
	field := func(n int) int { // numbered as in proc(5)
		value, err := strconv.Atoi(strings.Fields(string(data))[n-1])
		check(t, err)
		return value
	}
	return float64(field(24)*os.Getpagesize()) / (1 << 20), time.Duration(field(14)+field(15)) * 10 * time.Millisecond
}
