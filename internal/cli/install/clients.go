// Package install edits the configuration of MCP clients, and pacfetch's own,
// and leaves the rest of each file as it was.
package install

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
)

// A Client is a program that starts MCP servers.
type Client struct {
	Name string

	// servers is the key that holds the entries, and env the key of an entry's variables, if they are not the usual.
	servers, env string
	// oneList means that the command and its arguments are one list.
	oneList bool
	// extra is what else the client wants in an entry.
	extra table
	// user is its file for all projects, as in expand, and project its file in one. Either may be missing.
	user, project string
	// darwin and windows take the place of user on those systems.
	darwin, windows string
	// store takes the place of windows if its folder exists.
	store string
}

func clients() []Client {
	stdio := table{"type": "stdio"}
	return []Client{
		{
			Name: "pi", user: "${PI_CODING_AGENT_DIR:-~/.pi/agent}/mcp.json", project: ".pi/mcp.json",
			extra: table{"exposure": "direct"}, // without it, Pi offers the tools only through scripts
		},
		{Name: "claude-code", user: "${CLAUDE_CONFIG_DIR:-~}/.claude.json", project: ".mcp.json", extra: stdio},
		{
			Name:    "claude-desktop",
			user:    "${XDG_CONFIG_HOME:-~/.config}/Claude/claude_desktop_config.json",
			darwin:  "~/Library/Application Support/Claude/claude_desktop_config.json",
			windows: "${APPDATA:-~/AppData/Roaming}/Claude/claude_desktop_config.json",
			store: "${LOCALAPPDATA:-~/AppData/Local}/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming" +
				"/Claude/claude_desktop_config.json",
		},
		{Name: "cursor", user: "~/.cursor/mcp.json", project: ".cursor/mcp.json"},
		{Name: "vscode", project: ".vscode/mcp.json", servers: "servers", extra: stdio},
		{Name: "codex", user: "${CODEX_HOME:-~/.codex}/config.toml", servers: "mcp_servers"},
		{Name: "gemini", user: "${GEMINI_CLI_HOME:-~}/.gemini/settings.json", project: ".gemini/settings.json"},
		{Name: "qwen", user: "${QWEN_HOME:-~/.qwen}/settings.json", project: ".qwen/settings.json"},
		{
			Name: "opencode", user: "${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json", project: "opencode.json",
			servers: "mcp", env: "environment", oneList: true, extra: table{"type": "local", "enabled": true},
		},
		{
			Name: "copilot", user: "${COPILOT_HOME:-~/.copilot}/mcp-config.json",
			extra: table{"type": "stdio", "tools": []string{"*"}},
		},
		{
			Name: "zed", user: "${XDG_CONFIG_HOME:-~/.config}/zed/settings.json", servers: "context_servers",
			darwin: "~/.config/zed/settings.json", windows: "${APPDATA:-~/AppData/Roaming}/Zed/settings.json",
		},
		{Name: "cline", user: "~/.cline/data/settings/cline_mcp_settings.json"},
	}
}

// Names returns the names of the clients.
func Names() (names []string) {
	for _, c := range clients() {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the client of the given name.
func Find(name string) (Client, error) {
	for _, c := range clients() {
		if strings.EqualFold(c.Name, strings.TrimSpace(name)) {
			c.servers, c.env = cmp.Or(c.servers, "mcpServers"), cmp.Or(c.env, "env")
			return c, nil
		}
	}
	return Client{}, fail.New(fail.Invalid, "there is no client %.40q", name).
		WithFix("use one of " + strings.Join(Names(), ", ") +
			"; for another, copy what `pacfetch install cursor --print` shows")
}

// InProject reports whether c keeps its configuration only in projects.
func (c Client) InProject() bool { return c.user == "" }

// Locate returns the path of c's configuration on a system:
// the user's, or that of the project in the working folder.
func (c Client) Locate(goos string, project bool) (string, error) {
	pattern := c.user
	switch {
	case project && c.project == "":
		return "", fail.New(fail.Invalid, "pacfetch knows of no project file for %s", c.Name).
			WithFix("leave out --project, or name one with --file")
	case project || c.InProject():
		pattern = c.project
	case goos == "darwin":
		pattern = cmp.Or(c.darwin, pattern)
	case goos == "windows":
		pattern = cmp.Or(c.windows, pattern)
		if store, _ := expand(c.store); c.store != "" && exists(filepath.Dir(store)) {
			return store, nil
		}
	}
	path, err := expand(pattern)
	if c.Name == "opencode" {
		// It reads both files, so the one that has the entry is the one to edit.
		text, _, _ := read(path + "c")
		if text != nil && !exists(path) || strings.Contains(string(text), literal(entryName)) {
			path += "c"
		}
	}
	return path, err
}

// expand returns the absolute path that pattern stands for. As in a shell, ${NAME:-other} is a variable or
// else the other text, and a leading ~ is the home folder. Pi expands a ~ in its variable too.
func expand(pattern string) (string, error) {
	path, err := config.ExpandHome(os.Expand(pattern, func(variable string) string {
		name, other, _ := strings.Cut(variable, ":-")
		return cmp.Or(os.Getenv(name), other)
	}))
	if err != nil {
		return "", fail.New(fail.Invalid, "there is no home folder to look in").
			WithFix("set HOME, or name the client's file with --file")
	}
	return filepath.Abs(path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
