package bench

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A row is one piece of work, done by pacfetch and by a peer.
type row struct {
	name, work, peer string
	// target is the most that ours may be of theirs, or with no peer the most megabytes.
	target  float64
	measure func(*testing.B) figures
}

// figures are two times in milliseconds, or two sizes in megabytes.
type figures struct {
	ours, theirs float64
	unit         string
}

func BenchmarkPeers(b *testing.B) {
	table := "| Work | Peer | pacfetch | Peer's | Ratio | Target |\n|---|---|--:|--:|--:|---|\n"
	for _, r := range []row{
		{"article", "Warm MCP `fetch` of a 100 KB article as Markdown", "`agent-browser read`", 0.6, article},
		{"pac", "Warm raw fetch of a small page, 7,000-rule PAC", "`pactester`, then `curl`", 0.15, largePAC},
		{"servo", "A script-rendered page, a second after the last", "`servo-fetch --format html`", 0.5, servoEngine},
		{"chromium", "A script-built page by `chromium`, in a fresh context", playwrightPeer, 0.8, chromiumFetch},
		{"session", "`browser_navigate` and `browser_snapshot` of that page", playwrightPeer, 0.6, chromiumSession},
		{"batch", "Raw batch of 1,500 URLs through Squid, 8 at a time", "`curl --parallel`", 1.2, rawBatch},
		{"start", "Start to the `initialize` reply, 7,000-rule PAC", "`servo-fetch mcp`", 1.5, startUp},
		{"pdf", "The first PDF after `install`", "the second", 2, firstPDF},
		{"manual", "A PDF of 113 pages, from start to exit", "`curl`, then `pdftotext`", 2, wholePDF},
		{"tunnel", "1 GB through a relay tunnel", "tinyproxy", 1, tunnel},
		{"idle", "Idle memory after a fetch, 7,000-rule PAC", "", 40, idleMemory},
		{"images", "Peak memory of twenty 4000×3000 PNGs at once", "", 1024, manyImages},
		{"tables", "Peak memory of twenty 200,000-row tables at once", "", 1024, manyTables},
		{"peak", "Peak memory of a batch of 50,000 URLs, the first one slow", "the same with 5,000", 1.25, peakMemory},
	} {
		var f figures
		b.Run(r.name, func(b *testing.B) {
			if f.unit == "" { // testing calls again if the row took under a second
				f = r.measure(b)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(f.ours, f.unit)
		})
		if f.unit != "" {
			table += r.format(f)
		}
	}
	fmt.Printf("\n%s\nMeasured on %s.\n\n", table, machine())
}

func (r row) format(f figures) string {
	figure, peer, ratio, target := f.ours, "", "", fmt.Sprintf("%g MB", r.target)
	if r.peer != "" {
		figure = f.ours / f.theirs
		peer, ratio, target = amount(f.theirs, f.unit), fmt.Sprintf("%.3g×", math.Round(figure*1000)/1000), fmt.Sprintf("%g×", r.target)
	}
	if figure > r.target {
		target += ", **missed**"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |\n", r.work, r.peer, amount(f.ours, f.unit), peer, ratio, target)
}

func amount(n float64, unit string) string {
	if n < 100 {
		return fmt.Sprintf("%.1f %s", n, unit)
	}
	return fmt.Sprintf("%.0f %s", n, unit)
}

func machine() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	model := runtime.GOARCH
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		model = string(m[1])
	}
	return fmt.Sprintf("Linux, %d cores of %s, %s", runtime.NumCPU(), model, runtime.Version())
}

const (
	minRounds = 5
	// rowTime ends a row early on a slow machine.
	rowTime = 15 * time.Second
)

// race runs ours and theirs in turn, so that both meet the same load, and
// returns their median times. The first warmUps rounds do not count.
func race(warmUps, rounds int, ours, theirs func() time.Duration) figures {
	for range warmUps {
		ours()
		theirs()
	}
	var a, b []time.Duration
	for start := time.Now(); len(a) < rounds && (len(a) < minRounds || time.Since(start) < rowTime); {
		if len(a)%2 == 0 {
			a, b = append(a, ours()), append(b, theirs())
		} else {
			b, a = append(b, theirs()), append(a, ours())
		}
	}
	return figures{median(a), median(b), "ms"}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// timed returns a function that runs f and says how long that took.
func timed(f func()) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		f()
		return time.Since(start)
	}
}

// megabytes returns a field of a process's status, such as VmRSS.
func megabytes(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	check(b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	check(b, err)
	return kilobytes / 1024
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
