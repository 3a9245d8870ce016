package cli

import (
	"cmp"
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
	"pacfetch/internal/route/system"
	"pacfetch/internal/service/llm"
	"pacfetch/internal/weburl"
	"pacfetch/proxyenv"
)

// A clientEntry says how a client starts pacfetch. Any settings go in its
// variables, which other users cannot read as they can arguments.
type clientEntry struct {
	command string
	// env is all its variables, and own those that install would give a new entry.
	// In own, an empty value is that of a variable which the entry should not have.
	env, own map[string]string
}

// newEntry returns an entry that works as this command would, although clients start their servers
// in another folder and with few variables. It keeps what the user has added to the one in file.
// The settings that flags and variables give go into the entry, unless save sends them to the config file.
func (a *app) newEntry(file install.ClientFile, save bool) (e clientEntry, err error) {
	s := a.settings
	e.env, e.own = entryVariables(file), systemVariables()
	configFile, _ := filepath.Abs(s.File) // it is used only if it has been read, or can be written
	if s.Source("config") != config.FromDefault {
		e.own[configVariable], e.env[configVariable] = configFile, configFile
	}
	// An entry with a config file of its own would not see what is saved in this one.
	save = save && s.File != "" && cmp.Or(e.env[configVariable], configFile) == configFile

	given, err := s.Chosen(false)
	if err != nil {
		return e, err
	}
	if err := a.check(); err != nil { // a mistake is easier to see here than in a client's log
		return e, err
	}
	if e.command, err = ownPath(); err != nil {
		return e, err
	}

	// Proxy variables that install copied go when this shell no longer has them. Any
	// with a login, or for the client to fill in, must be the user's, and so stay.
	if proxies := e.env["HTTP_PROXY"] + e.env["HTTPS_PROXY"]; proxies != "" && !strings.ContainsAny(proxies, "@${") {
		e.own["HTTP_PROXY"], e.own["HTTPS_PROXY"], e.own["NO_PROXY"] = "", "", ""
	}
	hasLogin := a.copyProxyVariables(e.own) || os.Getenv("PACFETCH_PROXY_AUTH") != ""
	if save && given["pac"].Value != "" {
		e.own[config.EnvName("proxy")] = "" // it would outrank the saved PAC
	}
	for name, setting := range given {
		e.own[config.EnvName(name)] = setting.Value
		if setting.HadLogin && name == "proxy" {
			hasLogin = true
		} else if setting.HadLogin {
			note("the password in " + name + " was left out; write it into that address in " + s.File)
		}
	}
	if os.Getenv(llm.KeyVariable) != "" && e.env[llm.KeyVariable] == "" {
		note(llm.KeyVariable + " was left out; add it to the entry's variables by hand")
	}
	if hasLogin {
		note("a password was left out; keep it with `pacfetch password set`, or under [[proxy-auth]] in " + s.File)
	}
	for name, value := range e.own {
		if value == "" {
			delete(e.env, name)
		} else if weburl.Redact(e.env[name]) != value { // a login that the user has added to the same address stays
			e.env[name] = value
		}
	}
	if save {
		// Someone else may have written a project's entry, so its settings do not become the user's.
		err = saveSettings(e, given, !file.InProject())
	} else {
		err = checkUnset(e, given)
	}
	if err != nil {
		return e, err
	}
	e.addDefault("PATH", enginePath())
	if _, err := os.Stat(s.File); err == nil {
		e.addDefault(configVariable, configFile)
	}
	return e, nil
}

// addDefault sets a variable, unless the entry has it or value is empty.
func (e clientEntry) addDefault(name, value string) {
	if value != "" {
		e.own[name], e.env[name] = value, cmp.Or(e.env[name], value)
	}
}

// trialEnv returns the variables to try e with, and the names of those that it leaves out.
// It leaves out what only the client can fill in. If the file is shared, as a project's is,
// it also leaves out all that install did not put there, since a variable can name a program to run.
func (e clientEntry) trialEnv(shared bool) (env map[string]string, leftOut []string) {
	env = maps.Clone(e.own)
	for name, value := range e.env {
		if value != e.own[name] && (shared || clientFillsIn(value)) {
			leftOut = append(leftOut, name)
		} else {
			env[name] = value
		}
	}
	return env, leftOut
}

// clientFillsIn reports whether a variable's value may be one that only the
// client can work out, such as ${TOKEN}, $TOKEN, {env:TOKEN} or !command.
func clientFillsIn(value string) bool {
	return strings.ContainsAny(value, "${") || strings.HasPrefix(value, "!")
}

// systemVariables returns the variables that say where WSL's PAC, the roots, the Kerberos
// ticket and pacfetch's own folders are.
func systemVariables() map[string]string {
	env := map[string]string{system.WSLVariable: weburl.Redact(system.WSLScript(os.Environ()))}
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
	return env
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

// ownPath returns this program's path as it was run, since a package manager's link outlives
// an upgrade and its target does not. If that path may be cleared away, it returns that of a copy.
func ownPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if typed, err := exec.LookPath(os.Args[0]); err == nil {
		link, _ := os.Stat(typed)
		if self, _ := os.Stat(path); os.SameFile(link, self) {
			path = typed
		}
	}
	if path, err = filepath.Abs(path); err != nil || install.Lasts(path) {
		return path, err
	}
	if path, err = install.KeepProgram(path); err != nil {
		return "", fail.New(fail.Invalid, "cannot copy pacfetch out of a folder that may be cleared: %w", err).
			WithFix("close the clients that use it and try again, or install it with `npm install --global`")
	}
	note("this program's folder may be cleared, so the entry runs a copy, " + path +
		"; after an upgrade, run install again")
	return path, nil
}

// enginePath returns a PATH with the folders of the browser engines and of what
// they run, if there are any: a client started from the desktop lacks the shell's.
// On Windows it has the same one.
func enginePath() string {
	usual := []string{"/usr/bin", "/bin", "/usr/sbin"}
	var kept []string // in the order of the user's PATH
	hasEngine := false
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), usual...) {
		if !filepath.IsAbs(dir) || install.InRunnerCache(dir) || slices.Contains(kept, dir) {
			continue
		}
		has := func(program string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err == nil
		}
		engine := slices.ContainsFunc(lineup.Programs(), has)
		helper := slices.ContainsFunc([]string{"node", "chromium", "google-chrome", "curl"}, has)
		if engine || helper || slices.Contains(usual, dir) {
			kept, hasEngine = append(kept, dir), hasEngine || engine
		}
	}
	if !hasEngine || runtime.GOOS == "windows" {
		return ""
	}
	return strings.Join(kept, ":")
}
