package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/child"
)

// A sandbox runs browsers inside bubblewrap. They see the machine read-only,
// but for their own folder; and see neither the gateway's secrets, nor its
// processes, nor another browser's folder or processes. The network is shared,
// since their relay is on loopback.
type sandbox struct {
	bwrap  string
	home   string
	kept   []string // the folders in /tmp that programs may need
	hidden []string // absolute, without symbolic links
}

// newSandbox returns a sandbox that has been seen to work, or says why there is
// none. Programs are paths that must stay in sight even if they are under /tmp.
func newSandbox(hidden, programs []string) (*sandbox, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("bubblewrap needs Linux")
	}
	bwrap, err := child.Find("", "bwrap")
	if err != nil {
		return nil, fmt.Errorf("bubblewrap %w", err)
	}
	s := &sandbox{bwrap: bwrap}
	s.home, _ = os.UserHomeDir()
	for _, path := range hidden {
		if path := resolve(path); path != "" {
			s.hidden = append(s.hidden, path)
		}
	}
	// What is inside a hidden folder needs no mount of its own.
	for _, folder := range slices.Clone(s.hidden) {
		s.hidden = slices.DeleteFunc(s.hidden, func(path string) bool { return strings.HasPrefix(path, folder+"/") })
	}
	for _, program := range programs {
		for _, path := range []string{program, resolve(program)} {
			rest, ok := strings.CutPrefix(filepath.Clean(path), "/tmp/")
			if top, _, _ := strings.Cut(rest, "/"); ok && !slices.Contains(s.kept, "/tmp/"+top) {
				s.kept = append(s.kept, "/tmp/"+top)
			}
		}
	}
	return s, s.try()
}

// resolve returns the real path of a file, or "" if there is none.
func resolve(path string) string {
	if path == "" {
		return ""
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	return path
}

// try fails where the kernel or a container allows no namespaces.
func (s *sandbox) try() error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	argv := s.wrap([]string{"/bin/sh", "-c", ":"}, nil)
	out, err := child.Run(child.Command(ctx, nil, argv[0], argv[1:]...), 4<<10)
	if err == nil && out.Code != 0 {
		err = errors.New(out.Complaint())
	}
	if err != nil {
		return fmt.Errorf("bubblewrap is installed but does not run here: %w", err)
	}
	return nil
}

// wrap returns the command that runs argv inside the sandbox.
func (s *sandbox) wrap(argv, writable []string) []string {
	args := []string{
		s.bwrap, "--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc",
		"--cap-drop", "ALL", // root could otherwise unmount what hides the secrets
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp",
	}
	for _, path := range s.kept {
		args = append(args, "--ro-bind-try", path, path)
	}
	for _, path := range s.hidden {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			args = append(args, "--tmpfs", path)
		} else if err == nil {
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	home := "/tmp"
	for _, path := range writable {
		args = append(args, "--bind", path, path)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			home = path
		}
	}
	// Firefox needs a home that it can write to, and camofox looks there for it.
	const camoufox = ".cache/camoufox"
	args = append(args, "--setenv", "HOME", home, "--setenv", "TMPDIR", home)
	args = append(args, "--ro-bind-try", filepath.Join(s.home, camoufox), filepath.Join(home, camoufox))
	return slices.Concat(args, []string{"--"}, argv)
}
