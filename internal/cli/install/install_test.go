package install

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and so can change it
	m.Run()
}

func entry() Entry {
	return Entry{Command: `C:\bin\pacfetch`, Env: map[string]string{"PACFETCH_PAC": "wpad"}, Stale: []string{"PACFETCH_PAC", "HTTP_PROXY"}}
}

// installInto installs into a file that holds before, and returns what it then holds.
func installInto(t *testing.T, name, before string) (after string, r Report, err error) {
	t.Helper()
	c, _ := Find(name)
	path := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(path, []byte(before), 0o640))
	if r, err = c.Install(path, entry()); err == nil {
		if again, err := c.Install(path, entry()); err != nil || again.Changed || again.Backup != "" {
			t.Errorf("installing again gave %+v, %v", again, err)
		}
	}
	return contents(t, path), r, err
}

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
			windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
			cases := map[string]string{tt.before: tt.want}
			if strings.Contains(tt.before, "\n") {
				cases[windows(tt.before)] = windows(tt.want)
			}
			for before, want := range cases {
				got, report, err := installInto(t, tt.client, before)
				if err != nil || got != want {
					t.Fatalf("got %v and\n%q\nwant\n%q", err, got, want)
				}
				if before != "" && contents(t, report.Backup) != before {
					t.Errorf("the backup holds %q", contents(t, report.Backup))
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
	c, _ := Find("pi")
	first, err := c.Install(link, entry())
	must(t, err)
	second, err := c.Install(link, Entry{Command: "/moved"})
	must(t, err)
	if contents(t, first.Backup) != "{}" || !strings.Contains(contents(t, target), "/moved") {
		t.Errorf("the first backup holds %q, and the link's target %q", contents(t, first.Backup), contents(t, target))
	}
	for _, path := range []string{target, first.Backup, second.Backup} {
		if info, _ := os.Stat(path); info.Mode() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestTheUsersOwnValuesStay(t *testing.T) {
	e := Entry{Env: map[string]string{"HTTP_PROXY": "http://p.test:80"}, Defaults: map[string]string{"PATH": "/bin"}}
	if set, _ := e.changes(map[string]string{"HTTP_PROXY": "http://u:pw@p.test:80", "PATH": "/opt"}); len(set) > 0 {
		t.Errorf("would set %v", set)
	}
}

func TestAnyValueSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom(clients()).Draw(t, "client")
		e := Entry{Command: rapid.String().Draw(t, "command"), Env: map[string]string{"A": rapid.String().Draw(t, "value")}}
		text, err := c.Snippet(e)
		if again, _, errAgain := c.edit(text, e); err != nil || errAgain != nil || string(again) != string(text) {
			t.Fatalf("%q, %v became %q, %v", text, err, again, errAgain)
		}
	})
}

func TestDesktopFolder(t *testing.T) {
	home := t.TempDir()
	want := func(goos, folder string) {
		t.Helper()
		if got := desktopFolder(Machine{goos, home, func(string) string { return "" }}); got != filepath.Join(home, folder) {
			t.Errorf("on %s got %s, want ~/%s", goos, got, folder)
		}
	}
	want("linux", ".config")
	want("darwin", "Library/Application Support")
	want("windows", "AppData/Roaming")
	const store = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"
	must(t, os.MkdirAll(filepath.Join(home, store, "Claude"), 0o755))
	want("windows", store)
}

func TestReportHasTheVariablesAfterTheEdit(t *testing.T) {
	e := Entry{Command: "pacfetch", Env: map[string]string{"NEW": "b"}, Stale: []string{"STALE"}}
	want := map[string]string{"KEPT": "a", "NEW": "b", "NUMBER": ""}
	for name, text := range map[string]string{
		"cursor": `{"mcpServers":{"pacfetch":{"env":{"KEPT":"a","STALE":"x","NUMBER":1}}}}`,
		"codex":  "[mcp_servers.pacfetch]\n[mcp_servers.pacfetch.env]\nKEPT = 'a'\nSTALE = 'x'\nNUMBER = 1\n",
	} {
		c, _ := Find(name)
		if _, r, err := c.edit([]byte(text), e); err != nil || !maps.Equal(r.Env, want) {
			t.Errorf("%s: the variables are %v, with error %v; want %v", name, r.Env, err, want)
		}
	}
}
