package testnet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	moduleRoot    = sync.OnceValues(findRoot)
	plainBinary   = sync.OnceValues(func() (string, error) { return build("", "CGO_ENABLED=0") })
	raceBinary    = sync.OnceValues(func() (string, error) { return build("race", "CGO_ENABLED=1") })
	windowsBinary = sync.OnceValues(func() (string, error) { return build("windows", "CGO_ENABLED=0", "GOOS=windows", "GOARCH=amd64") })
)

// Root returns the module's top folder.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	check(t, err)
	return root
}

// Binary returns the path of pacfetch, building it on the first call. It
// differs from a release only by testdata/resolver.go and, in a test under CI on Linux,
// by the race detector. Benchmarks measure time and memory, so theirs has none.
func Binary(t testing.TB) string {
	t.Helper()
	return chooseBinary(t, detectsRaces(t))
}

// WindowsBinary is like Binary, for Windows on amd64 and without the race detector.
func WindowsBinary(t testing.TB) string {
	t.Helper()
	path, err := windowsBinary()
	check(t, err)
	return path
}

func chooseBinary(t testing.TB, race bool) string {
	t.Helper()
	binary := plainBinary
	if race {
		binary = raceBinary
	}
	path, err := binary()
	check(t, err)
	return path
}

func detectsRaces(t testing.TB) bool {
	_, isBenchmark := t.(*testing.B)
	return !isBenchmark && os.Getenv("CI") != "" && runtime.GOOS == "linux"
}

// raceFlags are those of .ci/run, so that the two share compiled packages. No package
// may be left out of the detector: the linker mixes their generic code, which gives false reports.
var raceFlags = []string{"-race", "-gcflags=modernc.org/...=-d=checkptr=0"}

// watchRaces returns the variable that has the binary report its races to files,
// which fail t. An exit code would not do, since many a process is killed.
func watchRaces(t testing.TB) string {
	t.Helper()
	dir := tempDir(t)
	t.Cleanup(func() {
		reports, _ := filepath.Glob(filepath.Join(dir, "race.*"))
		for _, path := range reports {
			report, _ := os.ReadFile(path)
			t.Errorf("pacfetch has a data race:\n%s", report)
		}
	})
	return fmt.Sprintf("GORACE=atexit_sleep_ms=0 log_path='%s'", filepath.Join(dir, "race"))
}

// findRoot climbs from the working folder, which is a test's package.
func findRoot() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", cmp.Or(err, errors.New("the working folder is outside the module"))
}

// build keeps the binary in a folder that git ignores, where the test
// processes of all packages share it and only a change relinks it.
func build(variant string, env ...string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	name := "pacfetch"
	if runtime.GOOS == "windows" || variant == "windows" {
		name += ".exe"
	}
	here := filepath.Join(root, "internal", "test", "testnet")
	shared, flags := filepath.Join(here, ".build", variant, name), []string(nil)
	if variant == "race" {
		flags = raceFlags
	}
	if err := errors.Join(listSources(root), os.MkdirAll(filepath.Dir(shared), 0o755)); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(filepath.Dir(shared), "")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)

	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {
		filepath.Join(root, "testnet_resolver.go"): filepath.Join(here, "testdata", "resolver.go"),
	}})
	if err != nil {
		return "", err
	}
	overlayFile := filepath.Join(work, "overlay.json")
	if err := os.WriteFile(overlayFile, overlay, 0o644); err != nil {
		return "", err
	}
	// Another process may be running the shared file, so it is replaced in one step.
	private := filepath.Join(work, name)
	_ = os.Link(shared, private) // without it, go links afresh
	cmd := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-overlay", overlayFile, "-o", private}, flags, []string{"."})...)
	cmd.Dir, cmd.Env = root, append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return shared, os.Rename(private, shared)
}

// listSources makes the module's files inputs of the test, so that go test
// does not reuse a result from before the binary changed.
func listSources(root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != "." && strings.HasPrefix(d.Name(), ".") {
			return fs.SkipDir
		}
		// Listing a folder is enough: go test notes the size and time of each entry.
		return err
	})
}
