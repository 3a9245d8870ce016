// Package agent drives agent-browser, over the installed Chrome or Chromium.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/proxyenv"
)

// Name is the engine's.
const Name = "agent-browser"

// Traits say what the engine can do.
var Traits = engines.Traits{Name: Name, Browser: true, Snapshot: true}

// Config locates the programs. A path that is empty is searched for.
type Config struct {
	Bin, ChromiumBin string
	// Environ is pacfetch's environment. The programs get an allow-listed part of it.
	Environ []string
}

// New returns the driver.
func New(c Config) driver.Driver { return program(c) }

type program Config

const (
	installAgent    = "install it with `npm install -g agent-browser`, or give its path with --agent-browser-bin"
	installChromium = "install Chrome or Chromium, or give its path with --chromium-bin"
	// nowhere is on a port that Chromium refuses to connect to.
	nowhere = "http://pacfetch.invalid:1/"
	// bypass sends loopback through the proxy, as Chromium by itself does not. The
	// check for a captive portal has no switch, so it goes direct, where no name resolves.
	bypass = "<-loopback>;connectivitycheck.gstatic.com"
)

func (program) Traits() engines.Traits { return Traits }

func (program) Quirks() driver.Quirks {
	return driver.Quirks{StableRefs: true, ForgetsStorage: true, Watches: true}
}

func (p program) Installed() error {
	_, _, err := p.paths()
	return err
}

func (p program) paths() (agent, chromium string, err error) {
	if agent, err = child.Find(p.Bin, Name); err != nil {
		return "", "", fail.New(fail.Engine, "agent-browser %w", err).WithFix(installAgent)
	}
	if chromium, err = findChromium(p.ChromiumBin, p.Environ); err != nil {
		return "", "", fail.New(fail.Engine, "agent-browser needs Chrome or Chromium, which %w", err).WithFix(installChromium)
	}
	return native(agent), chromium, nil
}

// native returns the program that npm's launcher at path would run, which
// spares a start of Node for every command. Failing that it returns path.
func native(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	if _, err := os.Stat("/etc/alpine-release"); err == nil || filepath.Ext(target) != ".js" {
		return path // Alpine needs the musl build, and on Windows child.Find has looked already
	}
	candidate := filepath.Join(filepath.Dir(target), Name+"-"+runtime.GOOS+"-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	if found, err := child.Find(candidate); err == nil {
		return found
	}
	return path
}

func findChromium(configured string, environ []string) (string, error) {
	path, err := child.Find(configured, "google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome", "microsoft-edge")
	if !errors.Is(err, child.ErrNotFound) {
		return path, err
	}
	home, _ := os.UserHomeDir()
	var places []string
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
		bundle := "/Applications/" + app + ".app/Contents/MacOS/" + app
		places = append(places, bundle, home+bundle)
	}
	for _, exe := range []string{`\Google\Chrome\Application\chrome.exe`, `\Microsoft\Edge\Application\msedge.exe`} {
		for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
			places = append(places, child.Getenv(environ, folder)+exe)
		}
	}
	for _, pattern := range []string{"*/chrome", "*/chrome.exe", "*/*/chrome", "*/*.app/Contents/MacOS/*"} {
		downloaded, _ := filepath.Glob(filepath.Join(home, ".agent-browser", "browsers", pattern))
		slices.Reverse(downloaded)
		places = append(places, downloaded...)
	}
	for _, place := range places {
		if path, err := child.Find(place); err == nil && filepath.IsAbs(place) {
			return path, nil
		}
	}
	return "", err
}

func (p program) Version(ctx context.Context, _ driver.Host) (string, error) {
	agent, chromium, err := p.paths()
	if err != nil {
		return "", err
	}
	out, err := child.Run(child.Command(ctx, proxyenv.Child(p.Environ, nil), agent, "--version"), 64<<10)
	if err != nil {
		return "", fail.New(fail.Engine, "%s does not run: %w", agent, err).WithFix(installAgent)
	}
	words := strings.Fields(string(out.Stdout))
	if out.Code != 0 || len(words) < 2 {
		return "", fail.New(fail.Engine, "%s does not run: %s", agent, out.Complaint()).WithFix(installAgent)
	}
	return words[1] + ", " + agent + ", over " + chromium, nil
}

// chromiumArgs keep Chromium from calling home, and from any connection that is not to the relay.
func chromiumArgs(relayAddr string) []string {
	return []string{
		"about:blank", // in place of a start page
		// agent-browser passes these two as well, except when it relaunches a browser that has died.
		"--proxy-server=http://" + relayAddr,
		"--proxy-bypass-list=" + bypass,
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-quic",
		"--disable-features=Translate,AutofillServerCommunication,OptimizationHints,NetworkTimeServiceQuerying,MediaRouter," +
			"HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PasswordLeakDetection",
		"--disable-auto-reload",
		"--autofill-server-url=" + nowhere,
		"--gaia-url=" + nowhere,
		"--gcm-checkin-url=" + nowhere,
		"--component-updater=url-source=" + nowhere,
	}
}

// runner writes agent-browser's files in dir. Every command must get the same
// settings: one that differs relaunches the browser.
func (p program) runner(h driver.Host, agent, chromium, dir string, g *driver.Gate) (driver.Runner, error) {
	env := []string{
		"AGENT_BROWSER_EXECUTABLE_PATH=" + chromium,
		"AGENT_BROWSER_PROXY=http://" + g.Addr,
		"AGENT_BROWSER_PROXY_BYPASS=" + bypass,
		"AGENT_BROWSER_ARGS=" + strings.Join(chromiumArgs(g.Addr), "\n"),
		"AGENT_BROWSER_SOCKET_DIR=" + dir,
		"AGENT_BROWSER_SESSION=" + filepath.Base(dir), // on Windows it picks the daemon's port
		"AGENT_BROWSER_DOWNLOAD_PATH=" + dir,
		"AGENT_BROWSER_NO_VERSION_CHECK=1",
		// Ours comes first. This one is for when both pacfetch and the keeper have been killed.
		"AGENT_BROWSER_IDLE_TIMEOUT_MS=" + strconv.FormatInt((h.IdleTimeout+time.Minute).Milliseconds(), 10),
		"XDG_CACHE_HOME=" + dir,
	}
	if h.Sandbox != nil {
		env = append(env, "HOME="+dir)
	}
	var err error
	write := func(variable, name string, content []byte) {
		path := filepath.Join(dir, name)
		env, err = append(env, variable+"="+path), errors.Join(err, os.WriteFile(path, content, 0o600))
	}
	write("AGENT_BROWSER_CONFIG", "config.json", []byte("{}"))
	if roots := h.Router.ExtraRoots(); roots != nil && runtime.GOOS == "linux" {
		write("AGENT_BROWSER_CA_CERT", "roots.pem", roots)
	}
	return driver.NewRunner(h, p.Environ, dir, agent, env...), err
}

func (p program) Launch(ctx context.Context, h driver.Host, dir string, g *driver.Gate) (driver.Browser, error) {
	path, chromium, err := p.paths()
	if err != nil {
		return nil, err
	}
	a := &agent{host: h, dir: dir, path: path, gate: g}
	if a.runner, err = p.runner(h, path, chromium, dir, g); err == nil {
		err = a.start(ctx)
	}
	if err != nil {
		a.Close()
		return nil, fail.New(fail.Engine, "agent-browser could not start %s: %.400s", chromium, err).
			WithFix("check that it runs, or name another browser with --chromium-bin")
	}
	return a, nil
}

// start runs the first command, which leaves the daemon and its browser running.
func (a *agent) start(ctx context.Context) error {
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	a.process, err = a.runner.Keep(driver.DaemonKeeper, []string{a.path, "--json", "open", "about:blank"}, input)
	if _ = input.Close(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = output.Close() })()
	var reply struct{ Error string }
	if err := json.NewDecoder(io.LimitReader(output, 1<<20)).Decode(&reply); err != nil {
		return errors.New(a.process.Complaint())
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	if _, err := a.Tabs(ctx); err != nil {
		return err
	}
	conn, err := dial(ctx, a.address)
	if err != nil {
		return err
	}
	a.devtools = newDevtools(conn)
	if _, err := a.devtools.call(ctx, "", "Browser.setDownloadBehavior", driver.Object{"behavior": "deny"}); err != nil {
		return err
	}
	everyTab := driver.Object{"discover": true, "filter": []driver.Object{{"type": "page"}}}
	if _, err := a.devtools.call(ctx, "", "Target.setDiscoverTargets", everyTab); err != nil {
		return err
	}
	_, _ = a.run(ctx, command{"stream", "disable"}) // a port that nothing here uses
	return nil
}
