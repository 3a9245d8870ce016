package chromium

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/text"
	"pacfetch/internal/textfile"
)

const (
	// nowhere is on a port that Chromium refuses to connect to.
	nowhere = "http://pacfetch.invalid:1/"
	// bypass sends loopback through the proxy, as Chromium by itself does not. The
	// check for a captive portal has no switch, so it goes direct, where no name resolves.
	bypass = "<-loopback>;connectivitycheck.gstatic.com"
)

// chromiumArgs keep Chromium from calling home, and from any connection that is not to the relay.
func chromiumArgs(profile, relayAddr string) []string {
	args := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile,
		"--no-startup-window", "--no-first-run", "--no-default-browser-check",
		"--password-store=basic", "--use-mock-keychain",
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
			"MediaRouter,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PasswordLeakDetection," +
			"msForceBrowserSignIn," + // or Edge signs the new profile in as the person
			// These only cost time: two hidden pages for each address bar, and a new frame for each document.
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup,BackForwardCache,RenderDocument",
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

// start runs the browser for b, with a new profile, and returns once it has a tab in a browser context.
// env and args are besides those that every Chromium gets. asUser is as in driver.WindowOpener.
func (c Config) start(ctx context.Context, b *Browser, asUser bool, env []string, args ...string) error {
	path, err := c.path()
	if err != nil {
		return err
	}
	if hasFixedProfile(path) {
		return errManaged(path, "UserDataDir, which would open your own profile")
	}
	if err = b.run(c.Environ, asUser, env, append([]string{path}, args...)); err == nil {
		if err = b.connect(ctx, path); err != nil {
			b.Close()
		}
	}
	if err == nil || fail.IsExplained(err) {
		return err
	}
	return fail.New(fail.Engine, "%s could not start: %.400s", path, err).
		WithFix("check that it runs, or name another browser with --chromium-bin")
}

func errManaged(path, policy string) error {
	return fail.New(fail.Engine, "%s cannot be driven, as it is managed with the policy %s", path, policy).
		WithFix("name another browser with --chromium-bin, use another engine, or ask your administrator")
}

// run starts the process, on a pipe.
func (c *Browser) run(environ []string, asUser bool, env, argv []string) error {
	profile := filepath.Join(c.dir, "profile")
	env = append(env, "XDG_CACHE_HOME="+c.dir)
	if c.host.Sandbox != nil {
		env = append(env, "HOME="+c.dir)
	}
	if !asUser {
		variable, err := withholdLogon(c.dir)
		if err != nil {
			return err
		}
		env = append(env, variable)
	}
	roots := c.host.Router.ExtraRoots()
	if runtime.GOOS == "linux" { // where Chromium ignores the system's store
		roots = slices.Concat(roots, c.host.Router.SystemRoots())
	}
	if err := writeProfile(profile, roots); err != nil {
		return err
	}
	p, commands, answers, err := newPipe()
	if err != nil {
		return err
	}
	defer commands.Close()
	defer answers.Close()
	runner := driver.NewRunner(c.host, environ, c.dir, argv[0], env...)
	argv = append(argv, chromiumArgs(profile, c.gate.Addr)...)
	c.process, err = runner.Keep(driver.ServerKeeper, argv, func(cmd *exec.Cmd) error {
		return handOver(cmd, commands, answers)
	})
	if err != nil {
		p.close()
		return err
	}
	c.devtools = newDevtools(p)
	c.devtools.watcher.attended.Store(c.attended)
	return nil
}

// connect waits for the browser at path to answer, and gives it its first browser context.
func (c *Browser) connect(ctx context.Context, path string) error {
	// A browser that may not be driven says so only on its standard error, and never answers.
	forbidden := func() bool { return strings.Contains(c.process.Log(), "remote debugging is disallowed") }
	watching, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_ = driver.Poll(watching, func() (bool, error) { return forbidden(), nil })
		stop()
	}()
	tabsAndFrames := driver.Object{"discover": true, "filter": []driver.Object{{"type": "page"}, {"type": "iframe"}}}
	if _, err := c.devtools.call(watching, "", "Target.setDiscoverTargets", tabsAndFrames); err != nil {
		// It may write its reason after it has closed the pipe.
		_ = driver.PollFor(watching, time.Second, func() (bool, error) { return c.process.HasExited(), nil })
		if forbidden() {
			return errManaged(path, "RemoteDebuggingAllowed")
		}
		return errors.New(c.process.Complaint())
	}
	err := c.newContext(ctx, "http://"+c.gate.Addr, c.gate)
	if err != nil && text.ContainsAny(err.Error(), "Not allowed", "Failed to create browser context") {
		return errManaged(path, "DeveloperToolsAvailability or IncognitoModeAvailability")
	}
	return err
}
