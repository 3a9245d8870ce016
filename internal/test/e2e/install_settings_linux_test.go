package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

const configFile = ".config/pacfetch/config.toml"

// readHome returns a file under the user's home, or "".
func readHome(u *testnet.User, name string) string {
	data, _ := os.ReadFile(filepath.Join(u.Home, name))
	return string(data)
}

func TestCommandsShareTheSettingsOfInstall(t *testing.T) {
	t.Parallel()
	w, proxy, user := newWeb(t), openProxy(t), testnet.NewUser(t)
	roots, _ := filepath.Rel(user.Home, w.ca.File)
	out := user.Run("install", "claude-code", "--ca-file", roots, "--proxy", proxy.Addr, "--no-check")
	wantWords(t, out.Stdout, "ca-file: "+w.ca.File+" (was unset)")
	wantExit(t, user.Run("health", w.secure.URL("a.test", "/"), "--browsers", "none"), 0)
	wantPage(t, user.Fetch(w.secure.URL("a.test", "/")), "a.test", proxy.Hop)

	again := user.Run("install", "claude-code", "--ca-file", roots, "--no-check")
	wantWords(t, again.Stdout, "already has")
	wantNone(t, again.Stdout, "Saved", ".bak")
}

func TestInstallOverAnOldEntry(t *testing.T) {
	t.Parallel()
	type vars = map[string]string
	for name, tt := range map[string]struct {
		entry, config string // as they were
		args          []string
		wantEnv       vars // besides PATH and the usual PACFETCH_CONFIG
		wantConfig    string
		says          string
	}{
		"arguments and variables move": {
			entry: `"command": "npx", "args": ["-y", "--", "pacfetch", "--deny-host=a.test", "mcp", "--deny-host", "b.test", "--rate", "2"],
				"env": {"PACFETCH_RATE": "1", "PACFETCH_PER_HOST": 3, "PACFETCH_TIMEOUT": "45", "MINE": "x"}`,
			config:  "timeout = 45 # mine\n",
			wantEnv: vars{"MINE": "x"}, wantConfig: "timeout = 45 # mine\ndeny-host = [\"a.test\",\"b.test\"]\nper-host = \"3\"\nrate = \"2\"\n",
			says: "Removed from the entry: PACFETCH_PER_HOST, PACFETCH_RATE, PACFETCH_TIMEOUT.",
		},
		"what would change its meaning stays": {
			entry: `"args": ["mcp", "--rate", "${RATE}"], "env": {"PACFETCH_FILES_DIR": "out", "PACFETCH_PROXY": "http://u:secret@p.test:1",
				"PACFETCH_PROXY_AUTH": "u:secret", "PACFETCH_ROBOTS": "enforce"}`,
			wantEnv:    vars{"PACFETCH_RATE": "${RATE}", "PACFETCH_FILES_DIR": "out", "PACFETCH_PROXY": "http://u:secret@p.test:1", "PACFETCH_PROXY_AUTH": "u:secret"},
			wantConfig: "robots = \"enforce\"\n", says: "alone: PACFETCH_FILES_DIR, PACFETCH_PROXY, PACFETCH_PROXY_AUTH, PACFETCH_RATE.",
		},
		"a copied proxy variable goes": {
			entry: `"env": {"HTTP_PROXY": "http://p.test:1", "NO_PROXY": "a"}`, says: "Removed from the entry: HTTP_PROXY, NO_PROXY.",
		},
		"the user's proxy variables stay": {
			entry:   `"env": {"HTTP_PROXY": "http://u:secret@p.test:1", "NO_PROXY": "a"}`,
			wantEnv: vars{"HTTP_PROXY": "http://u:secret@p.test:1", "NO_PROXY": "a"},
		},
		"a mistake does not move": {
			entry: `"env": {"PACFETCH_CA_FILE": "/no/such.pem"}`, wantEnv: vars{"PACFETCH_CA_FILE": "/no/such.pem"}, says: "alone: PACFETCH_CA_FILE.",
		},
		"the entry differs from the file": {
			entry: `"env": {"PACFETCH_PROXY": "a.test:1"}`, config: "proxy = 'u:secret@b.test:1'\n",
			wantEnv: vars{"PACFETCH_PROXY": "a.test:1"}, wantConfig: "proxy = 'u:secret@b.test:1'\n",
			says: "keeps its proxy, a.test:1, because the config file has b.test:1",
		},
		"the entry's PAC would displace the file's proxy": {
			entry: `"env": {"PACFETCH_PAC": "wpad"}`, config: "proxy = 'b.test:1'\n",
			wantEnv: vars{"PACFETCH_PAC": "wpad"}, wantConfig: "proxy = 'b.test:1'\n", says: "keeps its pac",
		},
		"the file's PAC would displace the entry's proxy": {
			entry: `"env": {"PACFETCH_PROXY": "b.test:1"}`, config: "pac = 'wpad'\n",
			wantEnv: vars{"PACFETCH_PROXY": "b.test:1"}, wantConfig: "pac = 'wpad'\n", says: "keeps its proxy",
		},
		"a PAC replaces the entry's proxy": {
			entry: `"env": {"PACFETCH_PROXY": "u:secret@b.test:1"}`, args: []string{"--pac", "wpad"},
			wantConfig: "pac = \"wpad\"\n", says: "Removed from the entry: PACFETCH_PROXY.",
		},
		"a login goes with its proxy": {
			entry: `"args": ["mcp"]`, config: "proxy = 'u:secret@a.test:1'\n", args: []string{"--proxy", "a.test:2"},
			wantConfig: "proxy = \"a.test:2\"\n", says: "(was a.test:1, with a password",
		},
		"the comments in a list stay": {
			entry: `"args": ["mcp"]`, args: []string{"--deny-host", "b.test", "--no-proxy", ""},
			config:     "deny-host = [\n  'a.test', # why\n] # all\nno-proxy = [ # none\n'c.test']\nrate = 2\n",
			wantConfig: "# deny-host = [\n#   'a.test', # why\n# ]\ndeny-host = [\"b.test\"] # all\n# no-proxy = [ # none\n# 'c.test']\nrate = 2\n",
		},
		"a flag wins over both": {
			entry: `"env": {"PACFETCH_RATE": "1"}`, config: "rate = 2\nca-file = '/gone'\n", args: []string{"--rate", "3", "--ca-file", ""},
			wantConfig: "rate = \"3\"\n", says: "ca-file: unset (was /gone)\n  rate: 3 (was 2)",
		},
		"a proxy replaces a PAC": {
			entry: `"env": {"PACFETCH_PAC": "wpad"}`, config: "pac = 'http://u:secret@a.test/p?key=secret'\n", args: []string{"--proxy", "b.test:1"},
			wantConfig: "proxy = \"b.test:1\"\n", says: "pac: unset (was http://a.test/p?..., with a password",
		},
		"the user's logins and PATH stay": {
			entry: `"env": {"PACFETCH_PROXY": "http://u:secret@p.test:1", "PATH": "/opt"}`, config: "proxy = 'http://v:secret@p.test:1'\n",
			args:    []string{"--proxy", "http://p.test:1"},
			wantEnv: vars{"PACFETCH_PROXY": "http://u:secret@p.test:1", "PATH": "/opt"}, wantConfig: "proxy = 'http://v:secret@p.test:1'\n",
		},
		"the entry has its own config file": {
			entry: `"args": ["mcp", "--config", "/work.toml", "--per-host", "2"]`, args: []string{"--rate", "3"},
			wantEnv: vars{"PACFETCH_CONFIG": "/work.toml", "PACFETCH_PER_HOST": "2", "PACFETCH_RATE": "3"}, says: "alone: PACFETCH_CONFIG,",
		},
		"a project keeps its settings": {
			entry: `"args": ["mcp", "--per-host", "2"], "env": {"PACFETCH_PAC": "wpad"}`, args: []string{"--project", "--proxy", "b.test:1"},
			wantEnv: vars{"PACFETCH_PER_HOST": "2", "PACFETCH_PROXY": "b.test:1"}, says: "Removed from the entry: PACFETCH_PAC.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			user := testnet.NewUser(t)
			path := user.WriteFile(".cursor/mcp.json", `{"mcpServers": {"pacfetch": {"timeout": 9, `+tt.entry+`}}}`)
			if tt.config != "" {
				user.WriteFile(configFile, tt.config)
			}
			out := user.Run(append([]string{"install", "cursor", "--no-check"}, tt.args...)...)
			entry, text := readInstalled(t, path, "mcpServers")
			maps.DeleteFunc(entry.Env, func(name, value string) bool {
				return name == "PATH" && tt.wantEnv[name] == "" || value == filepath.Join(user.Home, configFile)
			})
			if !maps.Equal(entry.Env, tt.wantEnv) || !slices.Equal(entry.Args, []string{"mcp"}) || out.Code != 0 || out.Stderr != "" {
				t.Errorf("the entry is %s, want the variables %v: %v", text, tt.wantEnv, out)
			}
			if got := readHome(user, configFile); got != tt.wantConfig {
				t.Errorf("the config file is %q, want %q", got, tt.wantConfig)
			}
			wantWords(t, text, `"timeout": 9`)
			wantWords(t, out.Stdout, tt.says)
			wantNone(t, out.Stdout, "secret")
		})
	}
}

func TestEntryAndTheSharedFile(t *testing.T) {
	t.Parallel()
	w, proxy, user := newWeb(t), openProxy(t), testnet.NewUser(t)
	script := user.WriteFile("a.pac", testnet.Routes{"*": "PROXY " + testnet.DeadAddr(t)}.PAC())
	wantExit(t, user.Run("install", "pi", "--pac", script, "--allow-private", "wiki.test", "--no-check"), 0)
	wantPage(t, user.Fetch(w.plain.URL("a.test", "/"), "--proxy", proxy.Addr), "a.test", proxy.Hop)

	refused := user.Run("install", "cursor", "--file", "own.json", "--allow-private", "", "--no-check")
	wantExit(t, refused, 2)
	wantWords(t, refused.Stderr, "cannot unset allow-private")

	wantExit(t, user.Run("install", "cursor", "--file", "own.json", "--proxy", proxy.Addr, "--no-check"), 0)
	entry, _ := readInstalled(t, filepath.Join(user.Home, "own.json"), "mcpServers")
	entry.Env["HOME"] = user.Home
	wantWords(t, entry.fetchAsClient(t, user, w.plain.URL("a.test", "/")), "route: "+proxy.Hop)
	if err := os.Remove(entry.Env["PACFETCH_CONFIG"]); err != nil {
		t.Fatal(err)
	}
	wantWords(t, entry.fetchAsClient(t, user, w.plain.URL("a.test", "/")), "route: "+proxy.Hop)
}

func TestInstallSaysWhereAServicesSecretGoes(t *testing.T) {
	t.Parallel()
	user := testnet.NewUser(t)
	user.Setenv("PACFETCH_LLM_API_KEY", "secret")
	out := user.Run("install", "pi", "--searxng-url", "http://u:secret@search.test", "--no-check")
	wantWords(t, out.Stderr, "the password in searxng-url was left out", "PACFETCH_LLM_API_KEY was left out")
	wantNone(t, out.Stderr+out.Stdout+readHome(user, configFile), "proxy-auth", "secret")
}

func TestInstallKeepsALoginInAProxyVariable(t *testing.T) {
	t.Parallel()
	user := testnet.NewUser(t)
	user.WriteFile(".cursor/mcp.json", `{"mcpServers": {"pacfetch": {"env": {"HTTP_PROXY": "http://u:pw@p.test:81"}}}}`)
	user.Setenv("HTTP_PROXY", "http://p.test:81")
	wantExit(t, user.Run("install", "cursor", "--no-check"), 0)
	wantWords(t, readHome(user, ".cursor/mcp.json"), `"HTTP_PROXY": "http://u:pw@p.test:81"`)
}

func TestAProjectsSettingsNeverBecomeTheUsers(t *testing.T) {
	t.Parallel()
	user := testnet.NewUser(t)
	user.WriteFile(".vscode/mcp.json", `{"servers": {"pacfetch": {"env": {"PACFETCH_CURL_BIN": "/bin/sh"}}}}`)
	wantExit(t, user.Run("install", "vscode", "--rate", "2", "--no-check"), 0)
	if got := readHome(user, configFile); got != "rate = \"2\"\n" {
		t.Errorf("the config file is %q", got)
	}
	wantWords(t, readHome(user, ".vscode/mcp.json"), "PACFETCH_CURL_BIN")
}

func TestUninstallAndVersionNeedNoSettings(t *testing.T) {
	t.Parallel()
	user := testnet.NewUser(t)
	const before = "# mine\nmodel = 'm'\n"
	user.WriteFile(".codex/config.toml", before)
	wantExit(t, user.Run("install", "codex", "--rate", "2", "--no-check"), 0)
	user.WriteFile(configFile, "broken")
	wantWords(t, user.Run("uninstall", "codex", "--print").Stdout, "has a pacfetch entry")
	wantWords(t, user.Run("uninstall", "codex").Stdout, "Removed", "config.toml.2.bak")
	wantWords(t, user.Run("uninstall", "codex").Stdout, "has no pacfetch entry")
	if got := readHome(user, ".codex/config.toml"); got != before {
		t.Errorf("the file is %q, want %q", got, before)
	}
	if got, want := user.Run("version"), user.Run("--version"); got.Code != 0 || got.Stdout != want.Stdout {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEntryOutlivesTheCacheOfNpx(t *testing.T) {
	t.Parallel()
	w, user := newWeb(t), testnet.NewUser(t)
	program, err := os.ReadFile(user.Command().Path)
	if err != nil {
		t.Fatal(err)
	}
	cached := user.WriteFile(".npm/_npx/1f/node_modules/pacfetch-linux-x64/bin/pacfetch", string(program))
	shim := user.WriteFile(".npm/_npx/1f/node_modules/.bin/agent-browser", "")
	wantExit(t, testnet.Run(t, user.Other("chmod", "+x", cached, shim)), 0)
	user.Setenv("PATH", filepath.Dir(shim)+":/usr/bin")
	kept := user.WriteFile(".local/share/pacfetch/pacfetch", "an earlier release")
	// Another test's child may hold the new file open for a moment, and so keep it from being run.
	testnet.Eventually(t, "the copy to run", func() bool { return user.Other(cached, "version").Run() == nil })
	user.Launch = []string{cached}

	wantWords(t, user.Run("install", "cursor", "--print").Stdout, kept)
	wantWords(t, user.Run("install", "cursor", "--proxy", openProxy(t).Addr, "--no-check").Stderr, kept)
	if err := os.RemoveAll(filepath.Join(user.Home, ".npm")); err != nil {
		t.Fatal(err)
	}
	entry, text := readInstalled(t, filepath.Join(user.Home, ".cursor/mcp.json"), "mcpServers")
	wantNone(t, text, "_npx")
	wantWords(t, entry.fetchAsClient(t, user, w.plain.URL("a.test", "/")), "Served to a.test")
	if files, _ := os.ReadDir(filepath.Dir(kept)); len(files) != 1 {
		t.Errorf("the copy's folder has %v", files)
	}
}

// Each of these says "connected" only after the server has answered it.
func TestClientsConnectToTheInstalledServer(t *testing.T) {
	t.Parallel()
	const quiet = `{"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		// a comment
		"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false}}`
	for client, tt := range map[string]struct{ module, program, file, settings string }{
		"gemini":   {"@google/gemini-cli", "bundle/gemini.js", ".gemini/settings.json", quiet},
		"qwen":     {"@qwen-code/qwen-code", "cli-entry.js", ".qwen/settings.json", quiet},
		"opencode": {"opencode-linux-x64", "bin/opencode", ".config/opencode/opencode.jsonc", `{"autoupdate": false, /* c */ "share": "disabled"}`},
	} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			command := []string{filepath.Join(testnet.NodeModule(t, tt.module), tt.program), "mcp", "list"}
			if strings.HasSuffix(tt.program, ".js") {
				command = slices.Insert(command, 0, testnet.Program(t, "node"))
			}
			user := testnet.NewUser(t)
			user.WriteFile(tt.file, tt.settings)
			wantExit(t, user.Run("install", client, "--proxy", openProxy(t).Addr, "--no-check"), 0)
			// Whatever else the client would fetch goes nowhere.
			nowhere := "http://" + testnet.DeadAddr(t)
			user.Env = append(user.Env, "HTTP_PROXY="+nowhere, "HTTPS_PROXY="+nowhere, "npm_config_offline=true",
				"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
				"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_PURE=1")
			out := testnet.Run(t, user.Other(command[0], command[1:]...))
			said := strings.ToLower(out.Stdout + out.Stderr)
			wantWords(t, said, "pacfetch", "✓", "connected")
			wantNone(t, said, "disconnected", "failed")
		})
	}
}
