package cli

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pacfetch/internal/cli/install"
	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch/lineup"
	"pacfetch/proxyenv"
)

type installFlags struct {
	print, project bool
	file           string
}

func (a *app) installCommand() *cobra.Command {
	var f installFlags
	cmd := &cobra.Command{
		Use:   "install CLIENT",
		Short: "Add pacfetch to an MCP client's configuration",
		Long: "Add pacfetch, with the settings now in force, to the configuration of an MCP client:\n" +
			strings.Join(install.Names(), ", ") + ". The file is backed up first. No password is written.",
		Example:   "  pacfetch install claude-code --pac http://wpad.corp.example/proxy.pac\n  pacfetch install codex --print",
		Args:      oneArg("client (" + strings.Join(install.Names(), ", ") + ")"),
		ValidArgs: install.Names(),
		RunE:      func(_ *cobra.Command, args []string) error { return a.install(f, args[0]) },
	}
	cmd.Flags().BoolVar(&f.print, "print", false, "only show the entry")
	cmd.Flags().BoolVar(&f.project, "project", false, "use the file of the project in this folder, not the user's")
	cmd.Flags().StringVar(&f.file, "file", "", "the client's configuration file, if it is not in the usual place")
	cmd.MarkFlagsMutuallyExclusive("project", "file")
	return cmd
}

func (a *app) install(f installFlags, name string) error {
	client, err := install.Find(name)
	if err != nil {
		return err
	}
	entry, err := a.clientEntry()
	if err != nil {
		return err
	}
	if f.print {
		text, err := client.Snippet(entry)
		if err == nil {
			_, err = os.Stdout.Write(text)
		}
		return err
	}
	path, err := config.ExpandHome(f.file)
	if path == "" {
		home, _ := os.UserHomeDir()
		path, err = client.File(install.Place{GOOS: runtime.GOOS, Home: home, Getenv: os.Getenv}, f.project)
	}
	if err != nil {
		return err
	}
	done, err := client.Install(path, entry)
	if err != nil {
		return err
	}
	if !done.Changed {
		fmt.Printf("%s already has pacfetch, with these settings.\n", path)
		return nil
	}
	fmt.Printf("Wrote the pacfetch entry to %s. Restart %s to use it.\n", path, client.Name)
	if len(done.Removed) > 0 {
		fmt.Printf("Removed from the entry, because it is not set now: %s.\n", strings.Join(done.Removed, ", "))
	}
	if done.Backup != "" {
		fmt.Printf("The file as it was is %s.\n", done.Backup)
	}
	return nil
}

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
	e.Stale = []string{"PACFETCH_PAC", "PACFETCH_PAC_FALLBACK", "PACFETCH_PROXY", "PACFETCH_NO_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}
	if err := a.copySettings(e.Env); err != nil {
		return e, err
	}
	for _, name := range []string{"SSL_CERT_FILE", "KRB5_CONFIG"} {
		if value := os.Getenv(name); filepath.IsAbs(value) {
			e.Env[name] = value
		}
	}
	if a.copyProxyVariables(e.Env) || a.hasLooseLogin() {
		note("a password was left out of the entry; put the proxy's login under [[proxy-auth]] in " + a.settings.File)
	}
	return e, nil
}

// copySettings copies what flags and variables have set. What the config file
// sets stays there, so that editing it goes on working.
func (a *app) copySettings(env map[string]string) (err error) {
	for _, setting := range a.settings.Entries() {
		value := setting.Value
		if setting.Name == "config" {
			if _, err := os.Stat(value); err != nil {
				continue
			}
		} else if setting.Name == "proxy-auth" || value == "" || setting.Source == config.FromDefault || setting.Source == a.settings.File {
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
	switch {
	case name == "pac" && (value == "system" || value == "wpad" || strings.Contains(value, "://") || strings.HasPrefix(value, "file:")):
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

// hasLooseLogin reports whether a flag or a variable of pacfetch's holds a login.
func (a *app) hasLooseLogin() bool {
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
		return "", fail.New(fail.Invalid, "this pacfetch is a temporary build of `go run`").WithFix("run `go install .` and use that one")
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
		if dir = filepath.Clean(dir); slices.Contains(dirs, dir) && !slices.Contains(kept, dir) {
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
