package testnet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

var (
	moduleRoot = sync.OnceValues(findRoot)
	binary     = sync.OnceValues(build)
)

// Root returns the module's top folder.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	check(t, err)
	return root
}

// Binary returns the path of pacfetch, building it on the first call. It
// differs from a release only by testdata/resolver.go.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	check(t, err)
	return path
}

func findRoot() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
}

// build keeps the binary in a folder that git ignores, where the test
// processes of all packages share it and only a change relinks it.
func build() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	name := "pacfetch"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	here := filepath.Join(root, "internal", "test", "testnet")
	shared := filepath.Join(here, ".build", name)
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
	cmd := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlayFile, "-o", private, ".")
	cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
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
