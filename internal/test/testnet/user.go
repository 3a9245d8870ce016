package testnet

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A User is a person with a new account on a restricted network: an empty
// home, no proxy settings, and a name server of their own. Their PATH holds the
// tools folder, so the engines there are installed for them.
type User struct {
	Home string   // also the working directory
	Env  []string // append to it; of two values for a name, the later counts
	DNS  *DNS
	// Plain gives the user a binary without the race detector, for a test that
	// measures memory, or that compiles PDFium, which the detector makes very slow.
	Plain bool
	// Launch, if set, is the command line that starts pacfetch, in place of the usual binary.
	Launch []string

	t testing.TB
}

// NewUser returns a new User.
func NewUser(t testing.TB) *User {
	t.Helper()
	u := &User{Home: tempDir(t), DNS: NewDNS(t), t: t}
	u.Env = []string{
		"PATH=" + filepath.Join(Tools(), "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + u.Home, "USERPROFILE=" + u.Home, "LANG=C.UTF-8", "TESTNET_DNS=" + u.DNS.Addr,
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(u.Home, "no-bus"), // not the developer's own keychain
		"RES_OPTIONS=attempts:0", // programs that use the C library ask no name server
	}
	for name, dir := range map[string]string{
		"XDG_CONFIG_HOME": ".config", "APPDATA": ".config",
		"XDG_CACHE_HOME": ".cache", "LOCALAPPDATA": ".cache",
		"TMPDIR": "tmp", "TEMP": "tmp",
	} {
		dir = filepath.Join(u.Home, dir)
		check(t, os.MkdirAll(dir, 0o700))
		u.Env = append(u.Env, name+"="+dir)
	}
	if runtime.GOOS == "darwin" { // which has no variables for these folders
		check(t, os.Mkdir(filepath.Join(u.Home, "Library"), 0o700))
		check(t, os.Symlink("../.config", filepath.Join(u.Home, "Library", "Application Support")))
		check(t, os.Symlink("../.cache", filepath.Join(u.Home, "Library", "Caches")))
	}
	if detectsRaces(t) {
		u.Env = append(u.Env, watchRaces(t))
	}
	return u
}

// Setenv sets a variable for the user's later commands.
func (u *User) Setenv(name, value string) { u.Env = append(u.Env, name+"="+value) }

// WriteFile writes a file under the user's home and returns its path.
func (u *User) WriteFile(name, content string) string {
	u.t.Helper()
	return WriteFile(u.t, u.Home, name, content)
}

// UsePAC writes script to a file, names it in PACFETCH_PAC, and returns its path.
func (u *User) UsePAC(script string) string {
	u.t.Helper()
	path := u.WriteFile("proxy.pac", script)
	u.Setenv("PACFETCH_PAC", path)
	return path
}

// Command returns a command that runs pacfetch as the user.
func (u *User) Command(args ...string) *exec.Cmd {
	u.t.Helper()
	if u.Launch != nil {
		return u.Other(u.Launch[0], slices.Concat(u.Launch[1:], args)...)
	}
	return u.Other(chooseBinary(u.t, detectsRaces(u.t) && !u.Plain), args...)
}

// Other returns a command that runs another program as the user.
func (u *User) Other(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = u.Home, slices.Clone(u.Env)
	return cmd
}

// Start runs pacfetch in the background.
func (u *User) Start(args ...string) *Process {
	u.t.Helper()
	return Start(u.t, u.Command(args...))
}

// Output is what a finished command did.
type Output struct {
	Args           []string
	Stdout, Stderr string
	Code           int
}

func (o Output) String() string {
	return fmt.Sprintf("%q: exit %d\nstdout: %.3000s\nstderr: %.3000s", o.Args, o.Code, o.Stdout, o.Stderr)
}

// Run runs cmd to its end.
func Run(t testing.TB, cmd *exec.Cmd) Output {
	t.Helper()
	p := start(t, cmd)
	code := p.Wait()
	return Output{cmd.Args[1:], p.Stdout.String(), p.Stderr.String(), code}
}

// Run runs pacfetch to its end.
func (u *User) Run(args ...string) Output {
	u.t.Helper()
	return Run(u.t, u.Command(args...))
}

// RunInput is like Run, with input on stdin.
func (u *User) RunInput(input string, args ...string) Output {
	u.t.Helper()
	cmd := u.Command(args...)
	cmd.Stdin = strings.NewReader(input)
	return Run(u.t, cmd)
}

// A Fetched is a result of fetch --json or of batch. It is declared apart from
// the product's type, so that a renamed field fails a test.
type Fetched struct {
	URL         string          `json:"url"`
	OK          bool            `json:"ok"`
	Status      int             `json:"status"`
	FinalURL    string          `json:"finalUrl"`
	ContentType string          `json:"contentType"`
	Title       string          `json:"title"`
	Engine      string          `json:"engine"`
	Route       string          `json:"route"`
	ElapsedMs   float64         `json:"elapsedMs"`
	Notes       []string        `json:"notes"`
	Warnings    []string        `json:"warnings"`
	Content     string          `json:"content"`
	Trace       json.RawMessage `json:"trace"`
	Error       struct {
		Kind    string `json:"kind"`
		Message string `json:"message"`
	} `json:"error"`

	Output Output `json:"-"`
}

func (f Fetched) String() string { return f.Output.String() }

// Fetch runs pacfetch fetch --json, and checks that the exit code agrees with the result.
func (u *User) Fetch(url string, flags ...string) Fetched {
	u.t.Helper()
	f := Fetched{Output: u.Run(slices.Concat([]string{"fetch", "--json"}, flags, []string{url})...)}
	if err := json.Unmarshal([]byte(f.Output.Stdout), &f); err != nil {
		u.t.Fatalf("stdout is not a result: %v\n%v", err, f)
	}
	if f.OK != (f.Output.Code == 0) {
		u.t.Errorf("the exit code disagrees with the result: %v", f)
	}
	return f
}
