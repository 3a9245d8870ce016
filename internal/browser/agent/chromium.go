package agent

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/child"
	"pacfetch/internal/text"
	"pacfetch/internal/textfile"
	"pacfetch/internal/weburl"
)

// A chromium is a running Chrome, Chromium or Edge, whose proxy is a gate.
type chromium struct {
	devtools  *devtools
	process   *driver.Process
	gate      *driver.Gate
	contextID string // of the browser context that holds the session, or the latest fetch
	target    string // the active tab, when last seen
}

const (
	// nowhere is on a port that Chromium refuses to connect to.
	nowhere = "http://pacfetch.invalid:1/"
	// bypass sends loopback through the proxy, as Chromium by itself does not. The
	// check for a captive portal has no switch, so it goes direct, where no name resolves.
	bypass = "<-loopback>;connectivitycheck.gstatic.com"
)

func findChromium(configured string, environ []string) (string, error) {
	path, err := child.Find(configured,
		"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome", "microsoft-edge")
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

// chromiumArgs keep Chromium from calling home, and from any connection that is not to the relay.
func chromiumArgs(profile, relayAddr string) []string {
	args := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile,
		"--no-first-run", "--no-default-browser-check", "--password-store=basic", "--use-mock-keychain",
		"--disable-popup-blocking", "--disable-prompt-on-repost", "--disable-hang-monitor",
		"--disable-backgrounding-occluded-windows",

		"--proxy-server=http://" + relayAddr,
		"--proxy-bypass-list=" + bypass,
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-quic",

		"--disable-background-networking", "--disable-component-update", "--disable-default-apps", "--disable-sync",
		"--metrics-recording-only",
		"--disable-features=Translate,AutofillServerCommunication,OptimizationHints,NetworkTimeServiceQuerying," +
			"MediaRouter,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PasswordLeakDetection",
		"--disable-auto-reload",
		"--autofill-server-url=" + nowhere,
		"--gaia-url=" + nowhere,
		"--gcm-checkin-url=" + nowhere,
		"--component-updater=url-source=" + nowhere,
	}
	if runtime.GOOS == "linux" && (os.Geteuid() == 0 || inContainer()) { // where its sandbox cannot start
		args = append(args, "--no-sandbox", "--disable-dev-shm-usage")
	}
	return args
}

func inContainer() bool {
	_, docker := os.Stat("/.dockerenv")
	_, podman := os.Stat("/run/.containerenv")
	groups, _ := textfile.ReadRaw("/proc/1/cgroup", 64<<10)
	return docker == nil || podman == nil || text.ContainsAny(string(groups), "docker", "kubepods", "lxc")
}

// writeProfile makes a profile that trusts roots, which are in PEM, by the preference behind the CACertificates policy.
func writeProfile(profile string, roots []byte) error {
	trusted := [][]byte{}
	for block, rest := pem.Decode(roots); block != nil; block, rest = pem.Decode(rest) {
		trusted = append(trusted, block.Bytes)
	}
	certificates := driver.Object{"ca_certificates": trusted}
	preferences, _ := json.Marshal(driver.Object{"certificates": certificates}) // bytes always encode
	return driver.WriteFile(filepath.Join(profile, "Default", "Preferences"), preferences)
}

// withholdLogon keeps the Chromium that will run in dir from showing any site the system's logon, as it would
// to the hosts of the policy AuthServerAllowlist, and to Windows' intranet zone. It returns a variable to give it.
func withholdLogon(dir string) (variable string, err error) {
	// The policy AuthSchemes outranks the file, and then the variable still hides a Kerberos ticket.
	return "KRB5CCNAME=FILE:" + filepath.Join(dir, "none"),
		driver.WriteFile(filepath.Join(dir, "profile", "Local State"), []byte(`{"auth":{"schemes":"basic,digest"}}`))
}

// A launch says how to start a Chromium.
type launch struct {
	host      driver.Host
	path, dir string
	gate      *driver.Gate
	environ   []string // pacfetch's own
	env, args []string // besides those that every Chromium gets
	asUser    bool     // as in driver.WindowOpener
}

// startChromium starts one with a new profile, and returns once it answers.
func startChromium(ctx context.Context, l launch) (*chromium, error) {
	h, profile := l.host, filepath.Join(l.dir, "profile")
	if !l.asUser {
		variable, err := withholdLogon(l.dir)
		if err != nil {
			return nil, err
		}
		l.env = append(slices.Clip(l.env), variable)
	}
	if err := writeProfile(profile, h.Router.ExtraRoots()); err != nil {
		return nil, err
	}
	p, commands, answers, err := newPipe()
	if err != nil {
		return nil, err
	}
	argv := slices.Concat([]string{l.path}, chromiumArgs(profile, l.gate.Addr), l.args)
	runner := driver.NewRunner(h, l.environ, l.dir, l.path, l.env...)
	process, err := runner.Keep(driver.ServerKeeper, argv, func(cmd *exec.Cmd) error {
		return handOver(cmd, commands, answers)
	})
	commands.Close()
	answers.Close()
	if err != nil {
		p.close()
		return nil, err
	}
	c := &chromium{devtools: newDevtools(p), process: process, gate: l.gate}
	everyTab := driver.Object{"discover": true, "filter": []driver.Object{{"type": "page"}}}
	if _, err := c.devtools.call(ctx, "", "Target.setDiscoverTargets", everyTab); err != nil {
		// It may write its reason after it has closed the pipe.
		_ = driver.PollFor(ctx, time.Second, func() (bool, error) { return process.HasExited(), nil })
		c.Close()
		return nil, errors.New(process.Complaint())
	}
	return c, nil
}

// onTab sends a command to the active tab, past the daemon.
func (c *chromium) onTab(ctx context.Context, method string, params driver.Object) (reply, error) {
	var session string
	err := driver.Poll(ctx, func() (bool, error) { // a new tab is not yet watched
		session = c.activeTab().session
		return session != "" || c.devtools.alive.Err() != nil, nil
	})
	if err != nil {
		return reply{}, err
	}
	return c.devtools.call(ctx, session, method, params)
}

func (c *chromium) activeTab() tab { return c.devtools.watcher.tab(c.target) }

func (c *chromium) Open(ctx context.Context, u *url.URL) error {
	result, err := c.onTab(ctx, "Page.navigate", driver.Object{"url": weburl.String(u)})
	if err == nil && result.ErrorText != "" {
		return &driver.LoadError{Text: result.ErrorText}
	}
	return err
}

func (c *chromium) Close() {
	c.process.Kill()
	c.devtools.close()
}
