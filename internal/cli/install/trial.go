package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/child"
	"pacfetch/internal/version"
)

const (
	// checkTime bounds each of health's checks, so that an offline install is not kept waiting.
	checkTime = 10 * time.Second
	trialTime = 30 * time.Second
)

// Try starts command as the strictest clients do: with the SDK's transport, in another
// folder, and with env and next to nothing of environ.
// It returns what the health tool says, and a verdict.
func Try(ctx context.Context, command string, env map[string]string, environ []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, command, "mcp", "--timeout", checkTime.String())
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = os.TempDir(), clientEnviron(environ), &stderr
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	report, err := callHealth(ctx, &mcp.CommandTransport{Command: cmd})
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = fmt.Errorf("it did not answer within %v", trialTime)
	case cmd.ProcessState != nil && !cmd.ProcessState.Success():
		out := child.Output{Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
		err = errors.New("it stopped with " + out.Complaint())
	}
	return report, err
}

func callHealth(ctx context.Context, transport mcp.Transport) (report string, err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "pacfetch install", Version: version.String()}, nil)
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return "", err
	}
	starts := fmt.Sprintf("The server starts, with %d tools", len(list.Tools))
	if !slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == "health" }) {
		return starts + ". Its health is unknown, because --tools leaves out core.", nil
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "health"})
	if err != nil {
		return "", err
	}
	for _, content := range result.Content {
		if words, ok := content.(*mcp.TextContent); ok {
			report += words.Text
		}
	}
	if result.IsError {
		starts += ", but is not healthy. If you are offline, run this command again when you are back"
	}
	return report + starts + ".", nil
}

// clientEnviron returns what the MCP SDKs pass on of environ, with the PATH that a program gets from the desktop.
func clientEnviron(environ []string) []string {
	kept, names := []string{"PATH=/usr/bin:/bin:/usr/sbin:/sbin"}, []string{"HOME", "LOGNAME", "USER"}
	if runtime.GOOS == "windows" {
		kept, names = nil, []string{
			"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH",
			"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
		}
	}
	for _, name := range names {
		if value := child.Getenv(environ, name); value != "" {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}
