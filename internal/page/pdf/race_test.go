//go:build race

package pdf

import (
	"os/exec"
	"testing"
)

// TestWithoutRace runs the other tests in a build without the race detector,
// under which compiling PDFium takes many times as long.
func TestWithoutRace(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling PDFium takes seconds")
	}
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-race=false", "-count=1", ".").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
