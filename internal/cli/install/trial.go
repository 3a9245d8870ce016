package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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
	// exitTime is how long the server has to end by itself.
	exitTime = 3 * time.Second
)

// A Trial is what a server said when it was started as a client starts it.
type Trial struct {
	Tools int
	// Health is the text of the health tool, or empty if the entry's settings leave that tool out.
	Health  string
	Healthy bool
}

// TrialEnv returns the variables to try an entry with, given those that its
// file now has, and the names of those that it leaves out. It leaves out what
// only the client can fill in. If the file is shared, as a project's is, it also
// leaves out all that e did not put there, since a variable can name a program to run.
func (e Entry) TrialEnv(written map[string]string, shared bool) (env map[string]string, leftOut []string) {
	env = make(map[string]string)
	for _, name := range sortedNames(written) {
		value := written[name]
		ours := value != "" && (value == e.Env[name] || value == e.Defaults[name])
		clientFillsIn := strings.Contains(value, "${") || strings.HasPrefix(value, "!")
		if ours || !shared && !clientFillsIn {
			env[name] = value
			continue
		}
		leftOut = append(leftOut, name)
		if own := cmp.Or(e.Env[name], e.Defaults[name]); own != "" {
			env[name] = own
		}
	}
	return env, leftOut
}

// Try starts command as the strictest clients do: in another folder, with env
// and next to nothing of environ. It then calls the health tool.
func Try(ctx context.Context, command string, env map[string]string, environ []string) (Trial, error) {
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	variables := clientEnviron(environ)
	for name, value := range env {
		variables = append(variables, name+"="+value)
	}
	cmd := child.Command(ctx, append(variables, "PACFETCH_TIMEOUT="+checkTime.String()), command, "mcp")
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = os.TempDir(), &stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return Trial{}, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return Trial{}, err
	}
	wait, err := child.Start(cmd)
	if err != nil {
		return Trial{}, err
	}
	trial, err := callHealth(ctx, &mcp.IOTransport{Reader: replies, Writer: requests})
	late := ctx.Err() != nil
	requests.Close()
	defer time.AfterFunc(exitTime, cancel).Stop()
	crashed := wait() != nil
	switch {
	case err != nil && late:
		return trial, fmt.Errorf("it did not answer within %v", trialTime)
	case err != nil && crashed:
		out := child.Output{Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
		return trial, errors.New("it stopped with " + out.Complaint())
	}
	return trial, err
}

func callHealth(ctx context.Context, transport mcp.Transport) (t Trial, err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "pacfetch install", Version: version.String()}, nil)
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return t, err
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return t, err
	}
	t.Tools = len(list.Tools)
	if !slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == "health" }) {
		return t, nil
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "health"})
	if err != nil {
		return t, err
	}
	for _, content := range result.Content {
		if words, ok := content.(*mcp.TextContent); ok {
			t.Health += words.Text
		}
	}
	t.Healthy = !result.IsError
	return t, nil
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
