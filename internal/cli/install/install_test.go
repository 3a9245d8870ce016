package install

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"pacfetch/internal/config"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and so can change it
	m.Run()
}

// installAt gives the entry in the file at path a command and a PAC, and takes HTTP_PROXY from it.
func installAt(name, path, command string) (changed bool, backup string, err error) {
	c, _ := Find(name)
	f, err := c.Open(path)
	if err != nil {
		return false, "", err
	}
	env := f.Env()
	env["PACFETCH_PAC"] = "wpad"
	delete(env, "HTTP_PROXY")
	f.SetEntry(command, env)
	backup, err = f.Save()
	return f.Changed, backup, err
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(path, []byte(content), 0o640))
	return path
}

// installInto installs into a file that holds before, and returns what it then holds.
func installInto(t *testing.T, name, before string) (after, backup string, err error) {
	t.Helper()
	path := tempFile(t, before)
	if _, backup, err = installAt(name, path, `C:\bin\pacfetch`); err == nil {
		if changed, backup, err := installAt(name, path, `C:\bin\pacfetch`); err != nil || changed || backup != "" {
			t.Errorf("installing again gave %v, %q, %v", changed, backup, err)
		}
	}
	return contents(t, path), backup, err
}

func asOnWindows(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEdits(t *testing.T) {
	const (
		command   = `"C:\\bin\\pacfetch"`
		jsonEntry = "\"pacfetch\": {\n\t\t\t\"command\": " + command + ",\n\t\t\t\"args\": [\"mcp\"],\n\t\t\t\"env\": {\n\t\t\t\t\"PACFETCH_PAC\": \"wpad\"\n\t\t\t}\n\t\t}"
		tomlHead  = "[mcp_servers.pacfetch]\ncommand = " + command + "\nargs = [\"mcp\"]\n"
		tomlEntry = tomlHead + "\n[mcp_servers.pacfetch.env]\nPACFETCH_PAC = \"wpad\"\n"
	)
	for _, tt := range []struct{ name, client, before, want string }{
		{"beside another server", "cursor",
			"// mine\n{\n\t\"n\": 12345678901234567890.0, /* c */\n\t\"mcpServers\": {\n\t\t\"x\": {\"url\": \"http://x/\\u00e9\"} // é\n\t}\n} // end",
			"// mine\n{\n\t\"n\": 12345678901234567890.0, /* c */\n\t\"mcpServers\": {\n\t\t\"x\": {\"url\": \"http://x/\\u00e9\"}, // é\n\t\t" + jsonEntry + "\n\t}\n} // end"},
		{"a last comma, and a project's servers", "cursor",
			"{\n\t\"projects\": {\"mcpServers\": {}},\n}\n",
			"{\n\t\"projects\": {\"mcpServers\": {}},\n\t\"mcpServers\": {\n\t\t" + jsonEntry + "\n\t}\n}\n"},
		{"null", "cursor", "{\n\t\"mcpServers\": null\n}", "{\n\t\"mcpServers\": {\n\t\t" + jsonEntry + "\n\t}\n}"},
		{"an old entry", "cursor",
			`{"mcpServers":{"pacfetch":{"timeout":9,"command":"old"/*c*/,"args":[ "mcp" ],"env":{"PACFETCH_PAC":"x","KEY":"k", /*d*/"HTTP_PROXY":"p"}}}}`,
			`{"mcpServers":{"pacfetch":{"timeout":9,"command":` + command + `/*c*/,"args":[ "mcp" ],"env":{"PACFETCH_PAC":"wpad","KEY":"k" /*d*/}}}}`},
		{"empty TOML", "codex", "", tomlEntry},
		{"TOML with a header in a string", "codex",
			"# mine\nnote = '''\n[mcp_servers.pacfetch]\n'''\n[mcp_servers.x]\ncommand = 'x' # c",
			"# mine\nnote = '''\n[mcp_servers.pacfetch]\n'''\n[mcp_servers.x]\ncommand = 'x' # c\n\n" + tomlEntry},
		{"an old TOML entry", "codex",
			"[mcp_servers.\"pacfetch\"] # a\ncommand='old' # b\nargs = [\n 'x',\n]\n[mcp_servers.pacfetch.env]\n  HTTP_PROXY = 'p'\nKEY = 'k' # c\n\n# d\n[tui]\n",
			"[mcp_servers.\"pacfetch\"] # a\ncommand = " + command + " # b\nargs = [\"mcp\"]\n[mcp_servers.pacfetch.env]\nKEY = 'k' # c\nPACFETCH_PAC = \"wpad\"\n\n# d\n[tui]\n"},
		{"an inline env", "codex", tomlHead + "env = { KEY = 'k', HTTP_PROXY = 'p' } # c\n", tomlHead + "env = { \"KEY\" = \"k\", \"PACFETCH_PAC\" = \"wpad\" } # c\n"},
		{"a dotted env", "codex", tomlHead + "env.KEY = 'k'\n", tomlHead + "env.KEY = 'k'\nenv.PACFETCH_PAC = \"wpad\"\n"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			cases := map[string]string{tt.before: tt.want}
			if strings.Contains(tt.before, "\n") {
				cases[asOnWindows(tt.before)] = asOnWindows(tt.want)
			}
			for before, want := range cases {
				got, backup, err := installInto(t, tt.client, before)
				if err != nil || got != want {
					t.Fatalf("got %v and\n%q\nwant\n%q", err, got, want)
				}
				if before != "" && contents(t, backup) != before {
					t.Errorf("the backup holds %q", contents(t, backup))
				}
			}
		})
	}
}

func TestFilesWithoutAValue(t *testing.T) {
	for _, before := range []string{"", " \n", "// none yet"} {
		got, _, err := installInto(t, "vscode", before)
		if err != nil || !strings.HasPrefix(got, strings.TrimSpace(before)) || !strings.Contains(got, `"servers"`) || !strings.Contains(got, `"type": "stdio"`) {
			t.Errorf("%q gave %q, %v", before, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, tt := range []struct{ client, before, want string }{
		{"cursor", "{\n\"key\": secret}", "line 2"},
		{"cursor", `{"mcpServers": {`, "not valid JSON"},
		{"cursor", `{"mcpServers": `, "not valid JSON"},
		{"cursor", `[]`, "not a JSON object"},
		{"cursor", `{"mcpServers": []}`, `"mcpServers" is not an object`},
		{"cursor", `{"mcpServers": {"pacfetch": {"url": "https://gateway.test/mcp"}}}`, "remote server"},
		{"gemini", `{"mcpServers": {"pacfetch": {"httpUrl": "https://gateway.test/mcp"}}}`, "remote server"},
		{"codex", "a = 1\r\nb = 2\r\nkey = secret", "line 3"},
		{"codex", "a = 1\nkey = secret", "line 2"},
		{"codex", "mcp_servers = { x = { command = 'x' } }", "not written as tables"},
		{"codex", "mcp_servers = 1", "not written as tables"},
		{"codex", "[[mcp_servers]]\nname = 'x'", "not written as tables"},
	} {
		got, _, err := installInto(t, tt.client, tt.before)
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "secret") || got != tt.before {
			t.Errorf("%q: got %v and %q, want an error with %q and no change", tt.before, err, got, tt.want)
		}
	}
}

func TestLinksModesAndBackupsAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	must(t, os.WriteFile(target, []byte("{}"), 0o600))
	must(t, os.Symlink("target", link))
	_, first, err := installAt("pi", link, "/first")
	must(t, err)
	_, second, err := installAt("pi", link, "/moved")
	must(t, err)
	if contents(t, first) != "{}" || !strings.Contains(contents(t, target), "/moved") {
		t.Errorf("the first backup holds %q, and the link's target %q", contents(t, first), contents(t, target))
	}
	for _, path := range []string{target, first, second} {
		if info, _ := os.Stat(path); info.Mode() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestAnyValueSurvives(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	rapid.Check(t, func(t *rapid.T) {
		c, _ := Find(rapid.SampledFrom(Names()).Draw(t, "client"))
		command, env := rapid.String().Draw(t, "command"), map[string]string{"A": rapid.StringN(1, -1, -1).Draw(t, "value")}
		f, _ := c.Open("")
		f.SetEntry(command, env)
		if err := cmp.Or(f.err, os.WriteFile(path, f.Text(), 0o600)); err != nil {
			t.Fatal(err)
		}
		again, err := c.Open(path)
		if err != nil || !maps.Equal(again.Env(), env) {
			t.Fatalf("%q is read wrongly: %v", f.Text(), err)
		}
		if again.SetEntry(command, env); again.Changed {
			t.Fatalf("%q became %q", f.Text(), again.Text())
		}
	})
}

func TestPlaces(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	want := func(name, goos, file string) {
		t.Helper()
		c, _ := Find(name)
		got, err := c.Locate(goos, false)
		if got != filepath.Join(home, file) {
			t.Errorf("%s on %s: got %s, %v; want ~/%s", name, goos, got, err, file)
		}
	}
	write := func(file, content string) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, file)), 0o755))
		must(t, os.WriteFile(filepath.Join(home, file), []byte(content), 0o600))
	}
	const desktop = "/Claude/claude_desktop_config.json"
	want("claude-desktop", "linux", ".config"+desktop)
	want("claude-desktop", "darwin", "Library/Application Support"+desktop)
	want("claude-desktop", "windows", "AppData/Roaming"+desktop)
	const store = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"
	write(store+"/Claude/other", "")
	want("claude-desktop", "windows", store+desktop)
	want("zed", "darwin", ".config/zed/settings.json")
	want("zed", "windows", "AppData/Roaming/Zed/settings.json")

	const opencode = ".config/opencode/opencode.json"
	want("opencode", "windows", opencode)
	write(opencode+"c", "{}")
	want("opencode", "linux", opencode+"c")
	write(opencode, "{}")
	want("opencode", "linux", opencode)
	write(opencode+"c", `{"mcp": {"pacfetch": {}}}`)
	want("opencode", "linux", opencode+"c")

	t.Setenv("GEMINI_CLI_HOME", filepath.Join(home, "a$b"))
	t.Setenv("QWEN_HOME", "~/q")
	want("gemini", "linux", "a$b/.gemini/settings.json")
	want("qwen", "linux", "q/settings.json")
}

func TestVariablesAfterTheEdit(t *testing.T) {
	want := map[string]string{"KEPT": "a", "NEW": "b", "NUMBER": "1"}
	for name, text := range map[string]string{
		"cursor": `{"mcpServers":{"pacfetch":{"env":{"KEPT":"a","STALE":"x","NUMBER":1}}}}`,
		"codex":  "[mcp_servers.pacfetch]\n[mcp_servers.pacfetch.env]\nKEPT = 'a'\nSTALE = 'x'\nNUMBER = 1\n",
	} {
		c, _ := Find(name)
		f, err := c.Open(tempFile(t, text))
		must(t, err)
		removed := f.SetEntry("pacfetch", want)
		if !maps.Equal(f.Env(), want) || !slices.Equal(removed, []string{"STALE"}) || strings.Contains(string(f.Text()), `"1"`) {
			t.Errorf("%s: %q were removed, and the file is %s", name, removed, f.Text())
		}
	}
}

func TestRemoveEntry(t *testing.T) {
	for _, tt := range []struct{ client, before, want string }{
		{"zed", "// a\n{\n\t\"context_servers\": {\n\t\t\"x\": {}, // b\n\t\t\"pacfetch\": {}\n\t},\n}\n",
			"// a\n{\n\t\"context_servers\": {\n\t\t\"x\": {} // b\n\t},\n}\n"},
		{"cursor", "{\"mcpServers\": {\n\t// a\n\t\"pacfetch\": {},\n\t// b\n\t\"x\": {}\n}}", "{\"mcpServers\": {\n\t// a\n\t// b\n\t\"x\": {}\n}}"},
		{"cursor", "{\"mcpServers\": {// a\n\"pacfetch\": {}, \"pacfetch\": {}}}", "{\"mcpServers\": {// a\n }}"},
		{"cursor", "// nothing\n", "// nothing\n"},
		{"cursor", `{"projects": {"mcpServers": {"pacfetch": {}}}}`, `{"projects": {"mcpServers": {"pacfetch": {}}}}`},
		{"codex", "a = 1\n\n[mcp_servers.pacfetch]\ncommand = 'x'\nn = nan\n\n[mcp_servers.pacfetch.env]\nA = 'b'\n", "a = 1\n"},
		{"codex", "[ mcp_servers.'pacfetch' ] # a\nargs = [\n'mcp',\n]\n# b\n[mcp_servers.pacfetch2]\nx = 1\n[mcp_servers.pacfetch.tools.fetch]\ny = 2",
			"# a\n# b\n[mcp_servers.pacfetch2]\nx = 1\n"},
		{"codex", "[mcp_servers]\nx.command = 'x'\npacfetch = { command = 'y' }\n", "[mcp_servers]\nx.command = 'x'\n"},
	} {
		for before, want := range map[string]string{tt.before: tt.want, asOnWindows(tt.before): asOnWindows(tt.want)} {
			c, _ := Find(tt.client)
			f, err := c.Open(tempFile(t, before))
			must(t, err)
			f.RemoveEntry()
			backup, err := f.Save()
			if got := contents(t, f.Path); err != nil || got != want || (backup != "") != (before != want) {
				t.Errorf("%q became\n%q, with %v and the backup %q; want\n%q", before, got, err, backup, want)
			}
		}
	}
}

func TestSaveSettings(t *testing.T) {
	settings := map[string]config.Chosen{"ca-file": {Value: `C:\根.pem`}, "deny-host": {Value: "a,b", IsList: true}, "pac": {}}
	const ca, deny = `"C:\\根.pem"`, `deny-host = ["a","b"]`
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return s
		}
	}
	for _, tt := range []struct{ before, want string }{
		{"# 我的\n[[proxy-auth]]\npac = 'x'\n", "ca-file = " + ca + "\n" + deny + "\n# 我的\n[[proxy-auth]]\npac = 'x'\n"},
		{"# a\nCA_FILE='old' # 我的\npac = 'x'\ntimeout = 4\n\n# b\n[[oauth]]\n", "# a\nCA_FILE = " + ca + " # 我的\ntimeout = 4\n" + deny + "\n\n# b\n[[oauth]]\n"},
		{"\u3000deny-host = [\n  'a', # c\n  'b',\n]\u00a0\nrate = 1", "\u3000deny-host = [\n  'a', # c\n  'b',\n]\u00a0\nrate = 1\nca-file = " + ca},
	} {
		for name, form := range map[string]func(string) string{
			"plain": strings.Clone, "Windows": asOnWindows, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
			"CR":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
			"GBK":    func(s string) string { return strings.ReplaceAll(s, "我的", "\xce\xd2\xb5\xc4") },
			"padded": func(s string) string { return s + "\x1a\x00" },
		} {
			path := tempFile(t, form(tt.before))
			backup, err := SaveSettings(path, settings)
			if got := contents(t, path); err != nil || got != form(tt.want) || contents(t, backup) != form(tt.before) {
				t.Errorf("%s: got %v and\n%q\nwant\n%q", name, err, got, form(tt.want))
			}
		}
	}
}

func TestLasts(t *testing.T) {
	const program = "/node_modules/pacfetch-linux-x64/bin/pacfetch"
	for path, want := range map[string]bool{
		"/home/a/go/bin/pacfetch":                              true,
		"/usr/local/lib/node_modules/pacfetch" + program:       true,
		"C:/Users/a/AppData/Roaming/npm" + program:             true,
		"/home/a/.npm/_npx/1f" + program:                       false,
		"/home/a/.cache/pnpm/dlx/1f/2e" + program:              false,
		"/home/a/pnpm/global/5/.pnpm/pacfetch@1.0.0" + program: false,
		"/tmp/xfs-1f/dlx-42/.yarn/unplugged/p" + program:       false,
		"/tmp/bunx-1000-pacfetch@latest" + program:             false,
		"/home/a/project" + program:                            false,
		"/tmp/go-build123/b001/exe/pacfetch":                   false,
		"/home/a/.cache/go-build/1f/1f2e-d/pacfetch":           false,
	} {
		if got := Lasts(filepath.FromSlash(path)); got != want {
			t.Errorf("Lasts(%q) = %v", path, got)
		}
	}
}
