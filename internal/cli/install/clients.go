// Package install adds pacfetch to the configuration of MCP clients, and
// leaves the rest of each file as it was.
package install

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"pacfetch/internal/fail"
)

// A Client is a program that starts MCP servers.
type Client struct {
	Name string

	// servers is the key that holds the entries.
	servers string
	toml    bool
	// extra is a key and a value that the client wants in an entry, or empty.
	extra [2]string
	// user is its file for all projects, and project its file in one. Either may be missing.
	user    func(Machine) string
	project string
}

// A Machine is the computer whose files are meant.
type Machine struct {
	GOOS   string
	Home   string
	Getenv func(string) string
}

func clients() []Client {
	stdio := [2]string{"type", "stdio"}
	direct := [2]string{"exposure", "direct"} // without it, Pi offers the tools only through scripts
	return []Client{
		{Name: "pi", servers: "mcpServers", extra: direct, project: ".pi/mcp.json", user: func(m Machine) string {
			return filepath.Join(piFolder(m), "mcp.json")
		}},
		{Name: "claude-code", servers: "mcpServers", extra: stdio, project: ".mcp.json", user: func(m Machine) string {
			return filepath.Join(cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), m.Home), ".claude.json")
		}},
		{Name: "claude-desktop", servers: "mcpServers", user: func(m Machine) string {
			return filepath.Join(desktopFolder(m), "Claude", "claude_desktop_config.json")
		}},
		{Name: "cursor", servers: "mcpServers", project: ".cursor/mcp.json", user: func(m Machine) string {
			return filepath.Join(m.Home, ".cursor", "mcp.json")
		}},
		{Name: "vscode", servers: "servers", extra: stdio, project: ".vscode/mcp.json"},
		{Name: "codex", servers: "mcp_servers", toml: true, user: func(m Machine) string {
			return filepath.Join(cmp.Or(m.Getenv("CODEX_HOME"), filepath.Join(m.Home, ".codex")), "config.toml")
		}},
	}
}

// piFolder follows Pi, which expands a leading ~ itself and takes a relative path from the working folder.
func piFolder(m Machine) string {
	dir := cmp.Or(m.Getenv("PI_CODING_AGENT_DIR"), "~/.pi/agent")
	if first, rest, _ := strings.Cut(filepath.ToSlash(dir), "/"); first == "~" {
		return filepath.Join(m.Home, rest)
	}
	dir, _ = filepath.Abs(dir) // File refuses the empty result
	return dir
}

func desktopFolder(m Machine) string {
	switch m.GOOS {
	case "darwin":
		return filepath.Join(m.Home, "Library", "Application Support")
	case "windows":
		// The Store's build reads its own copy of the roaming folder.
		local := cmp.Or(m.Getenv("LOCALAPPDATA"), filepath.Join(m.Home, "AppData", "Local"))
		store := filepath.Join(local, "Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming")
		if _, err := os.Stat(filepath.Join(store, "Claude")); err == nil {
			return store
		}
		return cmp.Or(m.Getenv("APPDATA"), filepath.Join(m.Home, "AppData", "Roaming"))
	}
	return cmp.Or(m.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.Home, ".config"))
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
			return c, nil
		}
	}
	return Client{}, fail.New(fail.Invalid, "there is no client %.40q", name).
		WithFix("use one of " + strings.Join(Names(), ", ") +
			"; for another, copy what `pacfetch install cursor --print` shows")
}

// InProject reports whether c keeps its configuration only in projects.
func (c Client) InProject() bool { return c.user == nil }

// File returns the path of c's configuration: the user's, or that of the project in the working folder.
func (c Client) File(m Machine, project bool) (string, error) {
	switch {
	case project && c.project == "":
		return "", fail.New(fail.Invalid, "pacfetch knows of no project file for %s", c.Name).
			WithFix("leave out --project, or name one with --file")
	case project || c.InProject():
		return filepath.Abs(filepath.FromSlash(c.project))
	}
	path := c.user(m)
	if !filepath.IsAbs(path) {
		return "", fail.New(fail.Invalid, "there is no home folder to look in").WithFix("name the client's file with --file")
	}
	return path, nil
}
