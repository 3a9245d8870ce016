package cli

import (
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pacfetch/internal/cli/install"
	"pacfetch/internal/cli/lineup"
	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/proxyenv"
)

// clientEntry returns an entry that works as this command would, although
// clients start their servers in another folder and with few variables.
func (a *app) clientEntry() (e install.Entry, err error) {
	k, err := a.open(oneShot) // a mistake is easier to see here than in a client's log
	if err != nil {
		return e, err
	}
	k.close()
	if e.Command, err = ownPath(); err != nil {
		return e, err
	}
	e.Env, e.Defaults = make(map[string]string), enginePath()
	e.Stale = []string{
		"PACFETCH_PAC", "PACFETCH_PAC_FALLBACK", "PACFETCH_PROXY", "PACFETCH_NO_PROXY",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
	}
	if err := a.copySettings(e.Env); err != nil {
		return e, err
	}
	copySystemVariables(e.Env)
	if a.copyProxyVariables(e.Env) || a.hasLoginOutsideFile() {
		note("a password was left out of the entry; keep it with `pacfetch password set`, " +
			"or under [[proxy-auth]] in " + a.settings.File)
	}
	return e, nil
}

// copySettings copies what flags and variables have set. What the config file
// sets stays there, so that editing it goes on working.
func (a *app) copySettings(env map[string]string) (err error) {
	for _, setting := range a.settings.Entries() {
		value := setting.Value
		fromFlagOrVariable := setting.Source != config.FromDefault && setting.Source != a.settings.File
		if setting.Name == "config" {
			if _, err := os.Stat(value); err != nil {
				continue
			}
		} else if setting.Name == "proxy-auth" || value == "" || !fromFlagOrVariable {
			continue
		}
		if value, err = absolute(setting.Name, value); err != nil {
			return err
		}
		env[config.EnvName(setting.Name)] = value
	}
	return nil
}

// absolute returns a setting's value in a form that holds in any folder.
func absolute(name, value string) (_ string, err error) {
	isURL := strings.Contains(value, "://") || strings.HasPrefix(value, "file:")
	switch {
	case name == "pac" && (value == "system" || value == "wpad" || isURL):
		return value, nil
	case name == "pac":
		_, err = os.Stat(value)
	case strings.HasSuffix(name, "-bin"):
		value, err = exec.LookPath(value)
	case name != "config" && !strings.HasSuffix(name, "-file") && !strings.HasSuffix(name, "-dir"):
		return value, nil
	}
	if err != nil {
		return "", fail.New(fail.Invalid, "--%s: %w", name, err).WithFix("check the path")
	}
	return filepath.Abs(value)
}

// copySystemVariables copies the variables that say where the roots, the Kerberos
// ticket and pacfetch's own folders are.
func copySystemVariables(env map[string]string) {
	for _, name := range []string{
		"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "KRB5_CONFIG", "KRB5CCNAME",
	} {
		value := os.Getenv(name)
		if value == "" {
			continue
		}
		// A value that names no file stays as it is: it may be a list, or a cache such as KEYRING:persistent.
		path := strings.TrimPrefix(value, "FILE:")
		if _, err := os.Stat(path); err == nil {
			if full, err := filepath.Abs(path); err == nil {
				value = strings.TrimSuffix(value, path) + full
			}
		}
		env[name] = value
	}
	home, _ := os.UserHomeDir()
	for name, usual := range map[string]string{"XDG_CACHE_HOME": ".cache", "XDG_CONFIG_HOME": ".config"} {
		if dir := os.Getenv(name); filepath.IsAbs(dir) && filepath.Clean(dir) != filepath.Join(home, usual) {
			env[name] = dir
		}
	}
}

// copyProxyVariables copies the proxy variables if they decide the route, and reports whether they hold a login.
func (a *app) copyProxyVariables(env map[string]string) (hasLogin bool) {
	proxies, _ := proxyenv.Read(os.Environ()) // the router has checked them if they count
	for name, proxy := range map[string]*url.URL{"HTTP_PROXY": proxies.HTTP, "HTTPS_PROXY": proxies.HTTPS} {
		if proxy == nil {
			continue
		}
		hasLogin = hasLogin || proxy.User != nil
		if a.settings.PAC == "" && a.settings.Proxy == "" {
			env[name] = proxy.Scheme + "://" + proxy.Host
			if proxies.NoProxy != "" {
				env["NO_PROXY"] = proxies.NoProxy
			}
		}
	}
	return hasLogin
}

// hasLoginOutsideFile reports whether a flag or a variable of pacfetch's holds a login.
func (a *app) hasLoginOutsideFile() bool {
	s := a.settings
	values := s.EngineSettings()
	maps.DeleteFunc(values, func(name, _ string) bool { return !strings.HasSuffix(name, "-url") })
	maps.Copy(values, map[string]string{"proxy": s.Proxy, "pac": s.PAC, "searxng-url": s.SearxngURL, "llm-url": s.LLMURL})
	for name, value := range values {
		if s.Source(name) != s.File && strings.Contains(value, "@") && strings.Contains(value, ":") {
			return true
		}
	}
	return os.Getenv("PACFETCH_PROXY_AUTH") != ""
}

// ownPath returns this program's path as it was run, since a package manager's
// link outlives an upgrade and its target does not.
func ownPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(filepath.Base(filepath.Dir(filepath.Dir(filepath.Dir(path)))), "go-build") {
		return "", fail.New(fail.Invalid, "this pacfetch is a temporary build of `go run`").
			WithFix("run `go install .` and use that one")
	}
	if typed, err := exec.LookPath(os.Args[0]); err == nil {
		link, _ := os.Stat(typed)
		if self, _ := os.Stat(path); os.SameFile(link, self) {
			path = typed
		}
	}
	return filepath.Abs(path)
}

// enginePath returns a PATH with the folders of the browser engines and of what
// they run, if there are any: a client started from the desktop lacks the shell's.
// On Windows it has the same one.
func enginePath() map[string]string {
	dirs := programFolders(lineup.Programs()...)
	if len(dirs) == 0 || runtime.GOOS == "windows" {
		return nil
	}
	system := []string{"/usr/bin", "/bin", "/usr/sbin"}
	dirs = slices.Concat(dirs, programFolders("node", "chromium", "google-chrome", "curl"), system)
	var kept []string // in the order of the user's PATH
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), system...) {
		dir = filepath.Clean(dir)
		if slices.Contains(dirs, dir) && !slices.Contains(kept, dir) {
			kept = append(kept, dir)
		}
	}
	return map[string]string{"PATH": strings.Join(kept, ":")}
}

func programFolders(names ...string) (dirs []string) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	return dirs
}
