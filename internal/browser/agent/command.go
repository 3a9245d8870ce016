package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/text"
)

// A command is one of agent-browser's. Commands go by standard input, since it
// takes a global flag from anywhere in its arguments, typed text included.
type command []string

// A result has the fields that are read from any command's result.
type result struct {
	Snapshot string
	Tabs     []tab
}

type tab struct {
	TargetID string
	Active   bool
}

var errDialog = errors.New("a dialog is blocking the page")

// run runs commands up to the first that fails.
// It dismisses a dialog that is in their way, and goes on.
func (a *agent) run(ctx context.Context, commands ...command) ([]result, error) {
	const maxDialogs = 5
	var results []result
	for range maxDialogs {
		more, err := a.batch(ctx, commands[len(results):]...)
		results = append(results, more...)
		if !errors.Is(err, errDialog) {
			return results, err
		}
		// The command was refused before it began, so it is safe to repeat.
		_, _ = a.batch(ctx, command{"dialog", "dismiss"}) // the browser notes it, and may have closed it already
	}
	return nil, fmt.Errorf("%w (the page keeps opening dialogs)", driver.ErrLost)
}

func (a *agent) batch(ctx context.Context, commands ...command) ([]result, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	// A command would start a new daemon, and that would open its ports again.
	if a.Alive().Err() != nil {
		return nil, driver.ErrLost
	}
	defer context.AfterFunc(a.Alive(), stop)()
	input, _ := json.Marshal(commands) // strings always encode
	cmd := a.runner.Command(running, a.path, "--json", "batch", "--bail", "--omit-command")
	cmd.Stdin = bytes.NewReader(input)
	start := time.Now()
	// A page's text is escaped twice on its way here.
	out, err := child.Run(cmd, 4*a.host.MaxBytes+1<<20)
	a.host.Log.DebugContext(ctx, "agent-browser",
		"command", commands[len(commands)-1][0], "exit", out.Code, "elapsed", time.Since(start))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case running.Err() != nil:
		return nil, driver.ErrLost
	case errors.Is(err, child.ErrTooMuchOutput):
		return nil, driver.TooLarge(a.host.MaxBytes)
	case err != nil:
		return nil, fail.New(fail.Engine, "cannot run %s: %w", a.path, err).WithFix(installAgent)
	}
	return parseRows(out.Stdout, len(commands))
}

// parseRows returns the results of a batch of n commands, and the error of the first that failed.
func parseRows(output []byte, n int) ([]result, error) {
	var rows []struct {
		Success bool
		Error   string
		Result  result
	}
	if json.Unmarshal(output, &rows) != nil {
		return nil, driver.ErrLost
	}
	var results []result
	for _, row := range rows {
		if !row.Success {
			return results, describe(row.Error)
		}
		results = append(results, row.Result)
	}
	if len(results) != n {
		return nil, driver.ErrLost
	}
	return results, nil
}

// describe turns agent-browser's complaint into one of package driver's errors, if it means one.
func describe(complaint string) error {
	switch {
	case strings.Contains(complaint, "dialog is blocking the page"):
		return errDialog
	case strings.HasPrefix(complaint, "Element not found"), strings.HasPrefix(complaint, "Unknown ref"):
		return driver.ErrReplaced
	case strings.Contains(complaint, "is covered by"):
		_, by, _ := strings.Cut(complaint, "is covered ")
		return fmt.Errorf("%w %s", driver.ErrCovered, driver.FirstLine(by))
	case text.ContainsAny(strings.ToLower(complaint),
		"crashed", "wedged", "failed to connect", "connection closed", "channel closed"):
		return driver.ErrLost
	}
	return errors.New(driver.FirstLine(complaint))
}
