package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"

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
	} {
		user := testnet.NewUser(t)
		user.WriteFile("my proxy.pac", testnet.Routes{"*": proxy.Hop}.PAC())
		path := filepath.Join(user.Home, tt.file)
		printed := user.Run("install", tt.client, "--pac", "my proxy.pac", "--print")
		if _, err := os.Stat(path); err == nil {
			t.Errorf("--print wrote %s", path)
		}
		out := user.Run("install", tt.client, "--pac", "my proxy.pac")
		entry, text := readInstalled(t, path, tt.key)
		if got := entry.fetchAsClient(t, user, site.URL("wiki.test", "/")); !strings.Contains(got, "Tides") || text != printed.Stdout || out.Code != 0 {
			t.Errorf("%v\nwrote %s\nprinted %s\nand fetched %s", out, text, printed.Stdout, got)
		}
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
		out := user.Run("install", "cursor")
		entry, text := readInstalled(t, filepath.Join(user.Home, ".cursor/mcp.json"), "mcpServers")
		if strings.Contains(text+out.Stdout+out.Stderr, "cret") || !strings.Contains(out.Stderr, "[[proxy-auth]]") {
			t.Errorf("%s: want no password, and advice: %v\n%s", variable, out, text)
		}
		if got := entry.fetchAsClient(t, user, site.URL("wiki.test", "/")); !strings.Contains(got, "Tides") {
			t.Errorf("%s: %s fetched %s", variable, text, got)
		}
	}
}
