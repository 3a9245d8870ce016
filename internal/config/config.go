// Package config turns flags, the environment and config.toml into one value.
// A setting comes from the first of those that gives it.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
)

// Settings are what every command runs with. The flags that Define adds describe them.
type Settings struct {
	PAC, PACFallback string
	PACMaxAge        time.Duration
	RetryViaProxy    bool
	Proxy            string
	NoProxy          []string
	CAFile           string

	AllowPrivate, AllowHost, DenyHost []string

	// Engine is one of EngineNames.
	Engine                   string
	EngineNames              []string
	Browsers                 []string // empty for the default
	BrowserIdle              time.Duration
	MaxChildren, MaxSessions int

	Timeout             time.Duration
	MaxBytes, MaxMemory int64
	Robots              string
	PerHost             int
	Rate                float64

	SearxngURL, LLMURL, LLMModel string
	LLMContext                   int
	LLMTimeout                   time.Duration

	Tools                        []string
	CacheDir, StateDir, FilesDir string
	LogLevel                     string

	Gateway Gateway

	// File is the config file's path, whether or not there is one.
	File string
	// Credentials are the config file's proxy logins, then PACFETCH_PROXY_AUTH.
	Credentials []Credential
	// SiteLogins and ClientCerts are the config file's [[site-auth]] and [[client-cert]] entries.
	SiteLogins  []SiteLogin
	ClientCerts []ClientCert

	flags       *pflag.FlagSet
	sources     map[string]string
	tables      tables
	engineFlags []string
}

// Define adds a flag for each setting to flags. Call Load once they are parsed.
func Define(flags *pflag.FlagSet, engines ...Engine) *Settings {
	s := &Settings{
		PACMaxAge: 30 * time.Minute, Engine: "auto", Timeout: 30 * time.Second, MaxBytes: 50 << 20, MaxMemory: 1 << 30,
		Robots: "advise", PerHost: 8, MaxChildren: min(max(2*runtime.NumCPU(), 4), 8),
		LogLevel: "warn", LLMTimeout: 5 * time.Minute,
		MaxSessions: 4, BrowserIdle: 10 * time.Minute,
		CacheDir: userFolder(os.UserCacheDir), StateDir: userFolder(os.UserConfigDir, "state"),
		File:  usualFile(),
		flags: pflag.NewFlagSet("settings", pflag.ContinueOnError), sources: make(map[string]string),
	}
	f := s.flags
	f.SortFlags = false
	f.Var(path{&s.File, "path"}, "config", "the config file")
	f.Var(path{&s.PAC, "url"}, "pac", `URL or path of the PAC file, "system" or "wpad"`)
	f.Var(duration{&s.PACMaxAge}, "pac-max-age", "refresh a downloaded PAC after this long")
	f.Var(text{&s.PACFallback, "route"}, "pac-fallback",
		`route for when the PAC fails, such as "DIRECT" or "PROXY host:port"`)
	f.BoolVar(&s.RetryViaProxy, "retry-via-proxy", false,
		"when the PAC says DIRECT and a firewall stops the connection, try the PAC's own proxy")
	f.Var(text{&s.Proxy, "url"}, "proxy", "a fixed proxy: http://, https://, socks5:// or socks4://host:port")
	f.Var(list{&s.NoProxy, "hosts"}, "no-proxy", "hosts that skip any proxy")
	f.Var(path{&s.CAFile, "path"}, "ca-file", "root certificates to trust besides the system's")
	f.Var(list{&s.AllowPrivate, "hosts"}, "allow-private", "private hosts, *.suffixes and CIDRs that may be reached")
	f.Var(list{&s.AllowHost, "hosts"}, "allow-host", "reach only these hosts")
	f.Var(list{&s.DenyHost, "hosts"}, "deny-host", "never reach these hosts")
	s.defineEngines(engines)
	f.Var(count{&s.MaxSessions}, "max-sessions", "most browser sessions open at once, for each user")
	f.Var(duration{&s.BrowserIdle}, "browser-idle", "stop a browser that has been unused this long")
	f.Var(count{&s.MaxChildren}, "max-children", "most curl and servo-fetch processes at once")
	f.Var(duration{&s.Timeout}, "timeout", "limit for a whole call; a bare number is seconds")
	f.Var(size{&s.MaxBytes}, "max-bytes", "largest body after decompression")
	f.Var(size{&s.MaxMemory}, "max-memory", "memory for the pages that are being worked on, as the process's peak")
	f.Var(choice{&s.Robots, []string{"advise", "enforce"}}, "robots", "advise, or enforce robots.txt")
	f.Var(count{&s.PerHost}, "per-host", "most requests to one host at once")
	f.Var(rate{&s.Rate}, "rate", "most requests to one host a second")
	f.Var(text{&s.SearxngURL, "url"}, "searxng-url", "a SearXNG, for search")
	f.Var(text{&s.LLMURL, "url"}, "llm-url", "an Ollama, or an OpenAI-compatible API's base URL")
	f.Var(text{&s.LLMModel, "name"}, "llm-model", "the model to use there")
	f.Var(tokens{&s.LLMContext}, "llm-context",
		"tokens of the model's context to use (default 16384 at most for Ollama, 4096 for others)")
	f.Var(duration{&s.LLMTimeout}, "llm-timeout", "limit for each reply of the model")
	f.Var(list{&s.Tools, "groups"}, "tools",
		"MCP tool groups to list: core, search, browser (default all that are set up)")
	f.Var(path{&s.CacheDir, "path"}, "cache-dir", "folder for what can be downloaded or built again")
	f.Var(path{&s.StateDir, "path"}, "state-dir", "folder for saved logins and the gateway's state")
	f.Var(path{&s.FilesDir, "path"}, "files-dir", "the one folder for a browser's downloads and uploads")
	f.Var(choice{&s.LogLevel, []string{"debug", "info", "warn", "error"}}, "log-level", "debug, info, warn or error")
	flags.AddFlagSet(f)
	f.AddFlagSet(s.Gateway.define()) // settings like the rest, but flags of serve alone
	return s
}

func usualFile() string { return userFolder(os.UserConfigDir, "config.toml") }

// userFolder returns a path in pacfetch's part of a user folder, or "" if there is no home.
func userFolder(base func() (string, error), name ...string) string {
	dir, err := base()
	if err != nil {
		return ""
	}
	return filepath.Join(append([]string{dir, "pacfetch"}, name...)...)
}

// The sources of a setting, besides a variable's name and the config file's path.
const (
	FromFlag    = "flag"
	FromDefault = "default"
)

// EnvName returns the variable that stands for a flag.
func EnvName(flag string) string {
	return "PACFETCH_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Load fills in what the flags left open, from getenv and then the config file.
func (s *Settings) Load(getenv func(string) string) (err error) {
	s.flags.VisitAll(func(f *pflag.Flag) {
		name := EnvName(f.Name)
		switch value := strings.TrimSpace(getenv(name)); {
		case f.Changed:
			s.sources[f.Name] = FromFlag
		case value != "" && err == nil:
			s.sources[f.Name] = name
			if bad := f.Value.Set(value); bad != nil {
				err = fail.New(fail.Invalid, "%s=%q: %w", name, value, bad)
			}
		}
	})
	if err != nil {
		return err
	}
	if s.Proxy != "" && s.Source("pac") == FromDefault {
		s.sources["pac"] = s.Source("proxy") // which the file's PAC would put out of use
	}
	if err := s.loadFile(getenv); err != nil {
		return err
	}
	if login := getenv(proxyAuthVariable); login != "" {
		user, password, ok := strings.Cut(strings.TrimRight(login, "\r\n"), ":")
		if !ok {
			return fail.New(fail.Invalid, "%s has no colon", proxyAuthVariable).WithFix("write it as user:password")
		}
		s.Credentials = append(s.Credentials, Credential{User: user, Password: password})
	}
	return nil
}

const proxyAuthVariable = "PACFETCH_PROXY_AUTH"

// An Entry is one setting as it stands.
type Entry struct {
	Name string `json:"name"`
	// Value has no password.
	Value string `json:"value"`
	// Source is FromFlag, FromDefault, a variable's name or the config file's path.
	Source string `json:"source"`
}

// Entries returns every setting, and then each login and client certificate.
func (s *Settings) Entries() []Entry {
	var entries []Entry
	s.flags.VisitAll(func(f *pflag.Flag) {
		e := Entry{Name: f.Name, Value: f.Value.String(), Source: s.Source(f.Name)}
		if f.Name == "proxy" {
			e.Value = withoutLogin(e.Value)
		} else if f.Value.Type() == "url" && strings.Contains(e.Value, "://") {
			e.Value = weburl.Redact(e.Value)
		}
		entries = append(entries, e)
	})
	return append(entries, s.loginEntries()...)
}

func withoutLogin(address string) string {
	scheme, _, rest := weburl.CutLogin(address)
	return scheme + rest
}

// Source says where a setting came from, as in Entry.
func (s *Settings) Source(name string) string { return cmp.Or(s.sources[name], FromDefault) }
