//go:build unix

package child

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestRunStopsAtTheOutputLimit(t *testing.T) {
	out, err := Run(Command(t.Context(), nil, "/bin/sh", "-c", "while :; do echo y; done"), 1000)
	if !errors.Is(err, ErrTooMuchOutput) || len(out.Stdout) != 1000 {
		t.Errorf("Run kept %d bytes, with error %v", len(out.Stdout), err)
	}
}

func TestRunReportsTheLastComplaint(t *testing.T) {
	t.Setenv("INHERITED", "secret")
	out, err := Run(Command(t.Context(), nil, "/bin/sh", "-c", "echo first >&2; echo last $INHERITED >&2; exit 3"), 10)
	if want := `"last" (exit status 3)`; err != nil || out.Complaint() != want {
		t.Errorf("Complaint = %s, %v, want %s", out.Complaint(), err, want)
	}
}

// The grandchild holds the pipe, so reading it ends only once that is dead.
func TestGrandchildrenDie(t *testing.T) {
	for name, script := range map[string]string{"cancelled": "sleep 900 & echo up; wait", "finished": "sleep 900 & echo up"} {
		ctx, cancel := context.WithCancel(t.Context())
		r, w, _ := os.Pipe()
		cmd := Command(ctx, os.Environ(), "/bin/sh", "-c", script)
		cmd.Stdout = w
		wait, err := Start(cmd)
		if w.Close(); err != nil {
			t.Fatal(err)
		}
		reader := bufio.NewReader(r)
		_, _ = reader.ReadString('\n')
		if name == "cancelled" {
			cancel()
		}
		if err := wait(); (err != nil) != (name == "cancelled") {
			t.Errorf("%s: wait = %v", name, err)
		}
		if _, err := reader.ReadByte(); err != io.EOF {
			t.Errorf("%s: read = %v, want EOF", name, err)
		}
		cancel()
	}
}

func TestFindLooksBeyondPATH(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", "")
	want := filepath.Join(home, ".cargo/bin/some-engine")
	if err := errors.Join(os.MkdirAll(filepath.Dir(want), 0o700), os.WriteFile(want, nil, 0o700)); err != nil {
		t.Fatal(err)
	}
	if got, err := Find("", "other-engine", "some-engine"); got != want {
		t.Errorf("Find = %q, %v, want %q", got, err, want)
	}
	if got, err := Find(want+"-gone", "some-engine"); err == nil {
		t.Errorf("Find with a wrong setting = %q, want an error rather than another program", got)
	}
}
