//go:build linux

package browser_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pacfetch/internal/browser/camofox"
)

// listeningPorts returns the TCP ports on which a process listens.
func listeningPorts(pid int) (ports []int64) {
	own := make(map[string]bool)
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, path := range descriptors {
		target, _ := os.Readlink(path)
		own[target] = true
	}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if f := strings.Fields(line); f[3] == "0A" && own["socket:["+f[9]+"]"] {
				port, _ := strconv.ParseInt(f[1][strings.IndexByte(f[1], ':')+1:], 16, 32)
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// testDoors asks each port that pacfetch or its children listen on for something, with no secret.
func testDoors(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/article")})
	processes, doors := r.processes(), 0
	processes[c.Server.PID()] = "pacfetch"
	for pid, cmdline := range processes {
		if strings.Contains(cmdline, "Bearer") || strings.Contains(cmdline, "--remote-debugging-port") {
			t.Errorf("a process has the arguments %s", cmdline)
		}
		for _, port := range listeningPorts(pid) {
			if doors++; pid != c.Server.PID() && r.engine != camofox.Name {
				t.Errorf("%.100s listens on port %d", cmdline, port)
			}
			resp, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/tabs", port))
			if err != nil {
				t.Fatal(err)
			}
			if resp.Body.Close(); resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusProxyAuthRequired {
				t.Errorf("port %d of %.100s answers %s", port, cmdline, resp.Status)
			}
		}
	}
	if doors == 0 {
		t.Error("not even the relay's port was found")
	}
}
