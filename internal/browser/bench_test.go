//go:build linux

package browser_test

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/browser/agent"
	"pacfetch/internal/test/testnet"
)

// BenchmarkSnapshot times browser_snapshot over MCP against agent-browser's own
// snapshot command, in turns, on the same page of the same browser.
func BenchmarkSnapshot(b *testing.B) {
	r := newRig(b, agent.Name)
	c := r.serve()
	c.ok(b, "browser_navigate", args{"url": r.url("/controls")})
	var env []string
	for pid, cmdline := range r.processes() {
		if strings.Contains(cmdline, "pacfetch-keeper") && strings.Contains(cmdline, "stream disable") {
			environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
			env = strings.Split(strings.TrimSuffix(string(environ), "\x00"), "\x00")
		}
	}
	if env == nil {
		b.Fatal("found no browser")
	}
	program := testnet.Program(b, "agent-browser")
	var ours, direct []time.Duration
	for b.Loop() {
		start := time.Now()
		reply := c.Call("browser_snapshot", nil)
		ours = append(ours, time.Since(start))

		cmd := exec.Command(program, "--json", "snapshot")
		cmd.Env, start = env, time.Now()
		out, err := cmd.Output()
		direct = append(direct, time.Since(start))
		if err != nil || !strings.Contains(reply.Text, "Shaded") || !strings.Contains(string(out), "Shaded") {
			b.Fatalf("got %v\nand %s, %v", reply, out, err)
		}
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "pacfetch-ms")
	b.ReportMetric(median(direct), "direct-ms")
	b.ReportMetric(median(ours)/median(direct), "ratio")
}
