// Package agent drives agent-browser, over the installed Chrome or Chromium.
// pacfetch starts Chromium itself, and lends it to agent-browser through an endpoint.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/proxyenv"
)

// Name is the engine's.
const Name = "agent-browser"

// Config locates the programs. It is a driver.Driver.
type Config struct {
	chromium.Config
	// AgentBin is searched for if it is empty.
	AgentBin string
}

const installAgent = "install it with `npm install -g agent-browser`, or give its path with --agent-browser-bin"

// Traits implements driver.Driver.
func (c Config) Traits() engines.Traits {
	t := c.Config.Traits()
	t.Name = Name
	if runtime.GOOS == "windows" {
		t.Leak = "on Windows its control port has no password"
	}
	return t
}

// Installed implements driver.Driver.
func (c Config) Installed() error {
	_, err := c.path()
	return err
}

func (c Config) path() (string, error) {
	path, err := child.Find(c.AgentBin, Name)
	if err != nil {
		return "", fail.New(fail.Engine, "agent-browser %w", err).WithFix(installAgent)
	}
	return native(path), c.Config.Installed()
}

// native returns the program that npm's launcher at path would run, which
// spares a start of Node for every command. Failing that it returns path.
func native(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	if _, err := os.Stat("/etc/alpine-release"); err == nil || filepath.Ext(target) != ".js" {
		return path // Alpine needs the musl build, and on Windows child.Find has looked already
	}
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	candidate := filepath.Join(filepath.Dir(target), Name+"-"+runtime.GOOS+"-"+arch)
	if found, err := child.Find(candidate); err == nil {
		return found
	}
	return path
}

// Version implements driver.Driver.
func (c Config) Version(ctx context.Context, h driver.Host) (string, error) {
	agent, err := c.path()
	if err != nil {
		return "", err
	}
	out, err := child.Run(child.Command(ctx, proxyenv.Child(c.Environ, nil), agent, "--version"), 64<<10)
	if err != nil {
		return "", fail.New(fail.Engine, "%s does not run: %w", agent, err).WithFix(installAgent)
	}
	words := strings.Fields(string(out.Stdout))
	if out.Code != 0 || len(words) < 2 {
		return "", fail.New(fail.Engine, "%s does not run: %s", agent, out.Complaint()).WithFix(installAgent)
	}
	over, err := c.Config.Version(ctx, h)
	return words[1] + ", " + agent + ", over " + over, err
}

// Launch implements driver.Driver.
func (c Config) Launch(ctx context.Context, h driver.Host, dir string, g *driver.Gate) (driver.Browser, error) {
	path, err := c.path()
	if err != nil {
		return nil, err
	}
	b, err := c.Config.Launch(ctx, h, dir, g)
	if err != nil {
		return nil, err
	}
	a := &agent{Browser: b.(*chromium.Browser), host: h, dir: dir, path: path}
	if a.endpoint, err = a.Lend(ctx); err == nil {
		a.runner = driver.NewRunner(h, c.Environ, dir, path, a.settings()...)
		err = a.start(ctx)
	}
	if err != nil {
		a.Close()
		return nil, fail.New(fail.Engine, "agent-browser could not connect to its browser: %.400s", err).
			WithFix("update it with `npm install -g agent-browser`")
	}
	return a, nil
}

func (a *agent) configPath() string { return filepath.Join(a.dir, "config.json") }

// settings returns agent-browser's variables. Every command must get the same.
func (a *agent) settings() []string {
	headers, _ := json.Marshal(map[string]string{"Authorization": a.endpoint.Authorization}) // strings always encode
	return []string{
		"AGENT_BROWSER_CDP=" + a.endpoint.URL,
		"AGENT_BROWSER_CDP_HEADERS=" + string(headers),
		// Whatever happens, it must not start a browser of its own, which would have no proxy.
		"AGENT_BROWSER_EXECUTABLE_PATH=" + filepath.Join(a.dir, "none"),
		"AGENT_BROWSER_CONFIG=" + a.configPath(),
		"AGENT_BROWSER_SOCKET_DIR=" + a.dir,
		"AGENT_BROWSER_SESSION=" + filepath.Base(a.dir), // on Windows it picks the daemon's port
		"AGENT_BROWSER_NO_VERSION_CHECK=1",
		// The session's own idle timeout ends sooner. This one is for when both pacfetch and the keeper have been killed.
		"AGENT_BROWSER_IDLE_TIMEOUT_MS=" + strconv.FormatInt((a.host.IdleTimeout+time.Minute).Milliseconds(), 10),
	}
}

// start runs the first command, which leaves the daemon running. A daemon always opens
// a port that streams the screen and takes input, with no password, so that command closes it.
func (a *agent) start(ctx context.Context) error {
	if err := os.WriteFile(a.configPath(), []byte("{}"), 0o600); err != nil {
		return err
	}
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	argv := []string{a.path, "--json", "stream", "disable"}
	a.daemon, err = a.runner.Keep(driver.DaemonKeeper, argv, func(cmd *exec.Cmd) error {
		cmd.Stdout = input
		return nil
	})
	input.Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = output.Close() })()
	var reply struct{ Error string }
	if err := json.NewDecoder(io.LimitReader(output, 1<<20)).Decode(&reply); err != nil {
		return errors.New(a.daemon.Complaint())
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	return a.follow(ctx)
}
