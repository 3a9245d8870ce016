package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"

	"pacfetch/internal/test/llmtest"
	"pacfetch/internal/test/testnet"
)

type installedEntry struct {
	Command string
	Args    []string
	Env     map[string]string
}

func readInstalled(t *testing.T, path, key string) (entry installedEntry, text string) {
	t.Helper()
	data, _ := os.ReadFile(path)
	var file map[string]map[string]installedEntry
	unmarshal := json.Unmarshal
	if filepath.Ext(path) == ".toml" {
		unmarshal = toml.Unmarshal
	}
	if err := unmarshal(data, &file); err != nil {
		t.Fatalf("%s: %v in %q", path, err, data)
	}
	return file[key]["pacfetch"], string(data)
}

// fetchAsClient starts e as a client does, elsewhere and with only its variables.
func (e installedEntry) fetchAsClient(t *testing.T, user *testnet.User, url string) string {
	t.Helper()
	cmd := exec.Command(e.Command, e.Args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"TESTNET_DNS=" + user.DNS.Addr}
	for name, value := range e.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "fetch", Arguments: testnet.Args{"url": url}})
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(result.Content)
	return string(text)
}

func TestInstalledEntryWorksByItself(t *testing.T) {
	t.Parallel()
	site, proxy := testnet.NewSite(t, testnet.HTML(testnet.Article("Tides", ""))), testnet.NewProxy(t, testnet.ProxyOptions{})
	for _, tt := range []struct{ client, file, key string }{
		{"pi", ".pi/agent/mcp.json", "mcpServers"},
		{"claude-code", ".claude.json", "mcpServers"},
		{"claude-desktop", ".config/Claude/claude_desktop_config.json", "mcpServers"},
		{"cursor", ".cursor/mcp.json", "mcpServers"},
		{"vscode", ".vscode/mcp.json", "servers"},
		{"codex", ".codex/config.toml", "mcp_servers"},
		{"gemini", ".gemini/settings.json", "mcpServers"},
		{"qwen", ".qwen/settings.json", "mcpServers"},
		{"copilot", ".copilot/mcp-config.json", "mcpServers"},
		{"zed", ".config/zed/settings.json", "context_servers"},
		{"cline", ".cline/data/settings/cline_mcp_settings.json", "mcpServers"},
	} {
		user := testnet.NewUser(t)
		user.WriteFile("my proxy.pac", testnet.Routes{"*": proxy.Hop}.PAC())
		path := filepath.Join(user.Home, tt.file)
		printed := user.Run("install", tt.client, "--pac", "my proxy.pac", "--print")
		if _, err := os.Stat(path); err == nil {
			t.Errorf("--print wrote %s", path)
		}
		named := filepath.Join(user.Home, "named"+filepath.Ext(path))
		user.Run("install", tt.client, "--pac", "my proxy.pac", "--no-check", "--file", named)
		entry, text := readInstalled(t, named, tt.key)
		if got := entry.fetchAsClient(t, user, site.URL("wiki.test", "/")); !strings.Contains(got, "Tides") || text != printed.Stdout {
			t.Errorf("--file wrote %s\n--print printed %s\nand the entry fetched %s", text, printed.Stdout, got)
		}
		if saved := readHome(user, configFile); saved != "" {
			t.Errorf("--print or --file saved %q", saved)
		}

		out := user.Run("install", tt.client, "--pac", "my proxy.pac", "--no-check")
		entry, text = readInstalled(t, path, tt.key)
		if got := entry.fetchAsClient(t, user, site.URL("wiki.test", "/")); !strings.Contains(got, "Tides") || strings.Contains(text, "proxy.pac") || out.Code != 0 {
			t.Errorf("%v\nwrote %s\nand fetched %s", out, text, got)
		}
		wantWords(t, user.Run("uninstall", tt.client).Stdout, "Removed")
		wantNone(t, readHome(user, tt.file), "pacfetch")
	}
}

func TestInstallWritesNoPassword(t *testing.T) {
	t.Parallel()
	site := testnet.NewSite(t, testnet.HTML(testnet.Article("Tides", "")))
	proxy := testnet.NewProxy(t, testnet.ProxyOptions{User: "me", Password: "s3/cret"})
	for _, variable := range []string{"http_proxy", "ALL_PROXY", "PACFETCH_PROXY"} {
		user := testnet.NewUser(t)
		user.Setenv(variable, "http://me:s3/cret@"+proxy.Addr)
		user.Setenv("PACFETCH_PROXY_AUTH", "me:s3/cret")
		user.WriteFile(".config/pacfetch/config.toml", "[[proxy-auth]]\nproxy = '"+proxy.Addr+"'\nuser = 'me'\npassword = 's3/cret'\n")
		out := user.Run("install", "cursor", "--no-check")
		entry, text := readInstalled(t, filepath.Join(user.Home, ".cursor/mcp.json"), "mcpServers")
		if strings.Contains(text+out.Stdout+out.Stderr, "cret") || strings.Count(readHome(user, configFile), "cret") != 1 || !strings.Contains(out.Stderr, "[[proxy-auth]]") {
			t.Errorf("%s: want no password, and advice: %v\n%s", variable, out, text)
		}
		if got := entry.fetchAsClient(t, user, site.URL("wiki.test", "/")); !strings.Contains(got, "Tides") {
			t.Errorf("%s: %s fetched %s", variable, text, got)
		}
	}
}

// newInstaller returns a user whose install fails at once to keep the PDF reader, and so spends no time on it.
func newInstaller(t *testing.T) *testnet.User {
	user := testnet.NewUser(t)
	user.Setenv("PACFETCH_CACHE_DIR", user.WriteFile("not a folder", ""))
	return user
}

func TestInstallTriesTheEntry(t *testing.T) {
	t.Parallel()
	proxy := testnet.NewProxy(t, testnet.ProxyOptions{})
	const added = `{"mcpServers":{"pacfetch":{"env":{"PACFETCH_MAX_BYTES":"lots", "PACFETCH_RATE":"${RATE}"}}}}`
	for name, tt := range map[string]struct {
		args, want []string
		file       string
	}{
		"online":             {args: []string{"codex", "--proxy", proxy.Addr}, want: []string{proxy.Addr, "\nhealthy\n", "PDFs will be slower"}},
		"offline":            {args: []string{"cursor", "--pac", "http://" + testnet.DeadAddr(t) + "/a.pac"}, want: []string{"FAIL", "is not healthy"}},
		"the user's mistake": {args: []string{"cursor"}, file: ".cursor/mcp.json", want: []string{"does not work yet", "lots", "write them: PACFETCH_RATE."}},
		"a project's file":   {args: []string{"claude-code", "--project"}, file: ".mcp.json", want: []string{"PACFETCH_MAX_BYTES, PACFETCH_RATE", "server starts"}},
	} {
		user := newInstaller(t)
		if tt.file != "" {
			user.WriteFile(tt.file, added)
		}
		out := user.Run(append([]string{"install"}, tt.args...)...)
		for _, want := range tt.want {
			if out.Code != 0 || !strings.Contains(out.Stdout, want) {
				t.Errorf("%s: want exit 0 and %q: %v", name, want, out)
			}
		}
	}
}

func TestInstallNoticesWhatOnlyTheShellHas(t *testing.T) {
	t.Parallel()
	proxy, user := testnet.NewProxy(t, testnet.ProxyOptions{User: "me", Password: "secret"}), newInstaller(t)
	user.Setenv("PROXY_PASSWORD", "secret")
	user.WriteFile(".config/pacfetch/config.toml", "[[proxy-auth]]\nproxy = '"+proxy.Addr+"'\nuser = 'me'\npassword-env = 'PROXY_PASSWORD'\n")
	if out := user.Run("install", "cursor", "--proxy", proxy.Addr); out.Code != 0 || !strings.Contains(out.Stdout, "password-env") {
		t.Errorf("want the missing variable noticed: %v", out)
	}
}

func TestInstallCarriesRootsAndTickets(t *testing.T) {
	t.Parallel()
	user := testnet.NewUser(t)
	root, _ := testnet.NewCA(t).PEM(t, "wiki.test")
	bundle, ticket := user.WriteFile("root.pem", root), user.WriteFile("ticket", "")
	for cache, wantCache := range map[string]string{"KEYRING:persistent:1000": "KEYRING:persistent:1000", "FILE:ticket": "FILE:" + ticket} {
		want := map[string]string{"KRB5CCNAME": wantCache, "XDG_CACHE_HOME": filepath.Join(user.Home, "elsewhere")}
		for _, name := range []string{"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
			user.Setenv(name, "root.pem")
			want[name] = bundle
		}
		user.Setenv("KRB5CCNAME", cache)
		user.Setenv("XDG_CACHE_HOME", want["XDG_CACHE_HOME"])
		out := user.Run("install", "cursor", "--no-check")
		entry, _ := readInstalled(t, filepath.Join(user.Home, ".cursor/mcp.json"), "mcpServers")
		if delete(entry.Env, "PATH"); !maps.Equal(entry.Env, want) {
			t.Errorf("the entry has %v, want %v: %v", entry.Env, want, out)
		}
	}
}

// This is the one test of a whole install, which compiles the PDF reader.
func TestInstallCarriesWSLsScript(t *testing.T) {
	t.Parallel()
	site, user := testnet.NewSite(t, testnet.HTML(testnet.Article("Tides", ""))), testnet.NewUser(t)
	named, flat := testnet.NewProxy(t, testnet.ProxyOptions{}), testnet.NewProxy(t, testnet.ProxyOptions{})
	script := testnet.NewSite(t, testnet.Content("text/plain", testnet.Routes{"*": named.Hop}.PAC()))
	user.Setenv("http_proxy", "http://"+flat.Addr)
	for _, tt := range []struct{ script, want string }{
		{script.URL("127.0.0.1", "/a.pac"), named.Hop}, {"http://gone.test/a.pac", flat.Hop}, {"", flat.Hop},
	} {
		user.Setenv("WSL_PAC_URL", tt.script)
		wantExit(t, user.Run("install", "cursor", "--no-check"), 0)
		entry, text := readInstalled(t, filepath.Join(user.Home, ".cursor/mcp.json"), "mcpServers")
		if entry.Env["WSL_PAC_URL"] != tt.script {
			t.Errorf("want WSL_PAC_URL=%q in %s", tt.script, text)
		}
		wantWords(t, entry.fetchAsClient(t, user, site.URL("a.test", "/")), "route: "+tt.want)
	}
}

func TestPiDrivesTheInstalledServer(t *testing.T) {
	t.Parallel()
	node, pi := testnet.Program(t, "node"), testnet.NodeModule(t, "@earendil-works/pi-coding-agent")
	site := testnet.NewSite(t, testnet.HTML(testnet.Article("Tides", "<p>High water is at noon.</p>")))
	model := llmtest.NewScripted(t, llmtest.InOrder(
		llmtest.Turn{Calls: []string{fmt.Sprintf(`mcp__pacfetch__fetch {"url":%q}`, site.URL("wiki.test", "/"))}},
		llmtest.Turn{Content: "I have read it."}))
	user := testnet.NewUser(t)
	user.Plain = true
	user.Setenv("PI_CODING_AGENT_DIR", "~/my pi")
	user.Setenv("PI_OFFLINE", "1")
	user.WriteFile("my pi/models.json", fmt.Sprintf(
		`{"providers":{"scripted":{"baseUrl":"%s/v1","api":"openai-completions","apiKey":"none","models":[{"id":"m"}]}}}`, model.URL))

	installed := user.Run("install", "pi", "--proxy", testnet.NewProxy(t, testnet.ProxyOptions{}).Addr)
	if compiled, _ := filepath.Glob(filepath.Join(user.Home, ".cache/pacfetch/pdfium/*/*")); installed.Code != 0 || len(compiled) == 0 {
		t.Errorf("want the PDF reader compiled: %v", installed)
	}
	out := testnet.Run(t, user.Other(node, filepath.Join(pi, "dist/bundle/cli.js"), "--provider", "scripted", "--model", "m", "--print", "When is high water?"))
	chats := model.Chats()
	if len(chats) != 2 || !strings.Contains(out.Stdout, "I have read it.") {
		t.Fatalf("Pi made %d requests, want 2: %v", len(chats), out)
	}
	if tools := chats[0].ToolNames(); !slices.Contains(tools, "mcp__pacfetch__fetch") || !strings.Contains(chats[1].Last(), "High water is at noon.") {
		t.Errorf("Pi offered the model %q, and gave it %q", tools, chats[1].Last())
	}
}
