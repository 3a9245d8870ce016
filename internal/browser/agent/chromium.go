package agent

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
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/child"
	"pacfetch/internal/textfile"
)

// A chromium is a running Chrome, Chromium or Edge, whose proxy is a gate.
type chromium struct {
	*devtools
	process *driver.Process
}

const (
	// nowhere is on a port that Chromium refuses to connect to.
	nowhere = "http://pacfetch.invalid:1/"
	// bypass sends loopback through the proxy, as Chromium by itself does not. The
	// check for a captive portal has no switch, so it goes direct, where no name resolves.
	bypass = "<-loopback>;connectivitycheck.gstatic.com"
)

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

// chromiumArgs keep Chromium from calling home, and from any connection that is not to the relay.
func chromiumArgs(profile, relayAddr string) []string {
	args := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile,
		"--no-first-run", "--no-default-browser-check", "--password-store=basic", "--use-mock-keychain",
		"--disable-popup-blocking", "--disable-prompt-on-repost", "--disable-hang-monitor", "--disable-backgrounding-occluded-windows",

		"--proxy-server=http://" + relayAddr,
		"--proxy-bypass-list=" + bypass,
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-quic",

		"--disable-background-networking", "--disable-component-update", "--disable-default-apps", "--disable-sync", "--metrics-recording-only",
		"--disable-features=Translate,AutofillServerCommunication,OptimizationHints,NetworkTimeServiceQuerying,MediaRouter," +
			"HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PasswordLeakDetection",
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
	return docker == nil || podman == nil || driver.Mentions(string(groups), "docker", "kubepods", "lxc")
}

// writeProfile makes a profile that trusts roots, which are in PEM, by the preference behind the CACertificates policy.
func writeProfile(profile string, roots []byte) error {
	trusted := [][]byte{}
	for block, rest := pem.Decode(roots); block != nil; block, rest = pem.Decode(rest) {
		trusted = append(trusted, block.Bytes)
	}
	preferences, _ := json.Marshal(driver.Object{"certificates": driver.Object{"ca_certificates": trusted}}) // bytes always encode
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
	asUser    bool     // as in driver.Shower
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
	process, err := runner.Keep(driver.ServerKeeper, argv, func(cmd *exec.Cmd) error { return handOver(cmd, commands, answers) })
	if _, _ = commands.Close(), answers.Close(); err != nil {
		p.close()
		return nil, err
	}
	c := &chromium{newDevtools(p), process}
	everyTab := driver.Object{"discover": true, "filter": []driver.Object{{"type": "page"}}}
	if _, err := c.call(ctx, "", "Target.setDiscoverTargets", everyTab); err != nil {
		// Its last words may follow the pipe's end.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = driver.Poll(ctx, func() (bool, error) { return process.HasExited(), nil })
		c.close()
		return nil, errors.New(process.Complaint())
	}
	return c, nil
}

func (c *chromium) close() {
	c.process.Kill()
	c.devtools.close()
}
