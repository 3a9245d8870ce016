package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pacfetch/engines"
	"pacfetch/internal/browser"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/gateway/roster"
	"pacfetch/internal/gateway/vault"
	"pacfetch/internal/health"
	"pacfetch/internal/route"
	"pacfetch/internal/textfile"
)

const (
	runPrefix = "pacfetch-gw-"
	// maxTempPath leaves room in a browser's folder for the paths of its Unix sockets.
	maxTempPath = 12
	// maxLogins bounds what one user can store.
	maxLogins = 50
)

// browsers holds what all users' browsers are made with.
type browsers struct {
	opts    browser.Options
	sandbox *sandbox // nil if there is none
	report  []health.Check
}

func newBrowsers(opts Options) (_ *browsers, err error) {
	b := &browsers{opts: opts.Browser}
	if b.opts.RunDir, err = makeRunDir(opts.StateDir); err != nil {
		return nil, fail.New(fail.Invalid, "cannot make a folder for browsers: %w", err).
			WithFix("check that the temporary folder can be written")
	}
	b.opts.Quota = browser.NewQuota(opts.MaxBrowsers)
	if b.opts.FilesDir != "" { // the sandbox can hide only a folder that exists
		if err := os.MkdirAll(b.opts.FilesDir, 0o700); err != nil {
			b.close()
			return nil, fail.New(fail.Invalid, "cannot make the files folder: %w", err).
				WithFix("give --files-dir a folder that this account owns")
		}
	}
	err = errors.New("--sandbox is off")
	if opts.Sandbox != "off" {
		hidden := []string{opts.StateDir, b.opts.RunDir, b.opts.FilesDir, opts.StateKeyFile, opts.TLSKey, "/run/user"}
		b.sandbox, err = newSandbox(slices.Concat(hidden, opts.Secrets), opts.Programs)
	}
	const apart = "each user's browsers have their own processes and folders"
	check := health.Passed("isolation",
		apart+", and run inside bubblewrap, which hides the state folder and other users' files")
	switch {
	case err == nil:
		b.opts.Sandbox = b.sandbox.wrap
	case opts.Sandbox == "require":
		b.close()
		return nil, fail.New(fail.Invalid, "--sandbox is require, but %w", err).
			WithFix("install bubblewrap on Linux, and allow it user namespaces")
	default:
		b.sandbox = nil
		check = isolationNote(fmt.Sprintf("%s, but no sandbox, as %v: "+
			"a browser that a page takes over can read the state folder and other users' files", apart, err),
			"run the gateway on Linux with bubblewrap")
	}
	b.report = append([]health.Check{check}, b.isolationGaps()...)
	for _, check := range b.report {
		if check.Note {
			opts.Log.Warn(check.Detail, "fix", check.Fix)
		}
	}
	return b, nil
}

func isolationNote(detail, fix string) health.Check {
	return health.Check{Name: "isolation", OK: true, Note: true, Detail: detail, Fix: fix}
}

// isolationGaps returns the settings that undo a part of the isolation.
func (b *browsers) isolationGaps() (found []health.Check) {
	if slices.ContainsFunc(b.opts.Drivers, func(d driver.Driver) bool { return d.Quirks().Attached }) {
		found = append(found, isolationNote(
			"all users share the camofox at --camofox-url, unsandboxed, with only their cookies apart",
			"use --camofox-cmd"))
	}
	if slices.ContainsFunc(b.opts.Drivers, func(d driver.Driver) bool { return d.Traits().Leak != "" }) {
		found = append(found, isolationNote(
			"on Windows agent-browser takes commands on a loopback port with no password, "+
				"so any program on this machine can drive a user's browser",
			"use the chromium engine"))
	}
	anyPort := &url.URL{Scheme: "http", Host: "127.0.0.1:1"}
	if b.opts.Router.Client(route.Access{}).Check(anyPort) == nil {
		found = append(found, isolationNote(
			"--allow-private opens every port on loopback, so users can reach whatever else listens on this machine",
			"list loopback only with a port, as in 127.0.0.1:3000"))
	}
	return found
}

// makeRunDir makes the folder for running browsers' profiles. They are not
// encrypted, so they stay out of the state folder, which only notes where they
// are, so that what a killed gateway left can be removed.
func makeRunDir(stateDir string) (string, error) {
	note := filepath.Join(stateDir, "run-dir")
	if old, err := textfile.Read(note, 4<<10); err == nil && strings.HasPrefix(filepath.Base(string(old)), runPrefix) {
		// A copy of a state folder carries the note along, and its original may be running.
		if owner, _ := textfile.Read(filepath.Join(string(old), "owner"), 4<<10); string(owner) == resolve(stateDir) {
			_ = os.RemoveAll(string(old))
		}
	}
	parent := os.TempDir()
	if runtime.GOOS != "windows" && len(parent) > maxTempPath {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, runPrefix)
	if err != nil {
		return "", err
	}
	return dir, errors.Join(
		os.WriteFile(filepath.Join(dir, "owner"), []byte(resolve(stateDir)), 0o600),
		textfile.Write(note, []byte(dir), 0o600))
}

func (b *browsers) close() { _ = os.RemoveAll(b.opts.RunDir) }

// forUser returns a user's own Manager and list of engines. In the list, that Manager's
// browsers replace the shared ones, and the other engines run in the sandbox if there is one.
func (b *browsers) forUser(
	u roster.User, logins vault.Store, shared []engines.Engine,
) (*browser.Manager, []engines.Engine) {
	opts := b.opts
	opts.Store = loginStore{logins}
	if opts.FilesDir != "" { // by the ID too, since a name can pass to another person
		opts.FilesDir = filepath.Join(opts.FilesDir, fmt.Sprintf("%s-%.8s", u.Name, u.ID))
	}
	m := browser.NewManager(opts)
	own, list := m.Engines(), slices.Clone(shared)
	for i, e := range list {
		if j := slices.IndexFunc(own, func(o engines.Engine) bool { return o.Traits().Name == e.Traits().Name }); j >= 0 {
			list[i] = own[j]
		} else if b.sandbox != nil {
			list[i] = engines.Confined(e, b.sandbox.wrap)
		}
	}
	return m, list
}

// A loginStore is a login.Store in the vault.
type loginStore struct{ vault.Store }

// Lock has nothing to do, since one process at a time has the vault.
func (loginStore) Lock(context.Context) (unlock func(), err error) { return func() {}, nil }

func (s loginStore) Save(name string, data []byte) error {
	names, err := s.Names()
	if err != nil {
		return err
	}
	if len(names) >= maxLogins && !slices.Contains(names, name) {
		return fmt.Errorf("you have %d saved logins, which is the limit, so forget one of %s",
			maxLogins, strings.Join(names, ", "))
	}
	return s.Put(name, data)
}
