// Package testnet builds restricted networks on loopback for tests, and runs
// the pacfetch binary on them.
//
// Sites listen on 127.0.0.1 and go by .test names, which only the proxies
// resolve, so a fetch that takes the wrong route fails. The exception is
// direct.test and the names under it, which the [DNS] server resolves.
//
// [NewProxy] needs only Go. The functions named Start run real programs; where
// one is missing they skip the test, or fail it when CI is set. On macOS and
// Windows they always skip it. Everything stops when the test that made it ends.
package testnet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// Patience bounds every wait. It is long so that a loaded machine fails no test.
const Patience = 60 * time.Second

// Tools returns the folder that .ci/install fills.
func Tools() string {
	if dir := os.Getenv("PACFETCH_TOOLS"); dir != "" {
		return dir
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "pacfetch-tools")
}

// Missing skips the test for want of what, or fails it under CI.
func Missing(t testing.TB, what string) {
	t.Helper()
	needLinux(t, what)
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing; .ci/install should have installed it", what)
	}
	t.Skipf("%s is missing; .ci/install installs it", what)
}

// needLinux skips the test elsewhere, where a program of the same name, such as macOS's kinit, is another one.
func needLinux(t testing.TB, what string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skipf("the tests run %s only on Linux", what)
	}
}

// Program returns the path of a real program, or calls [Missing].
// The tools folder comes before PATH, since its versions are the pinned ones.
func Program(t testing.TB, name string) string {
	t.Helper()
	needLinux(t, name)
	for _, file := range []string{
		filepath.Join(Tools(), "bin", name), name, "/usr/sbin/" + name, "/usr/lib/squid/" + name,
	} {
		if path, err := exec.LookPath(file); err == nil {
			return path
		}
	}
	Missing(t, "the program "+name)
	return ""
}

// NodeModule returns the folder of an npm package in the tools folder, or calls [Missing].
func NodeModule(t testing.TB, name string) string {
	t.Helper()
	needLinux(t, name)
	dir := filepath.Join(Tools(), "node_modules", filepath.FromSlash(name))
	if _, err := os.Stat(dir); err != nil {
		Missing(t, "the npm package "+name)
	}
	return dir
}

// Eventually waits until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !poll(done) {
		t.Fatalf("waited %v for %s", Patience, what)
	}
}

func poll(done func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// WriteFile writes content to dir/name, making folders as needed, and returns the path.
func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, filepath.FromSlash(name))
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// tempDir is like t.TempDir, but the path is short enough for Unix sockets
// and has no parent that is closed to other users.
func tempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "tn")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	// A program sees its folder without macOS's link to /private, or Windows' short names.
	resolved, err := filepath.EvalSymlinks(dir)
	check(t, err)
	return resolved
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
