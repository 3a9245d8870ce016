package engines

import (
	"context"
	"strings"

	"pacfetch/internal/route"
)

// Confined returns e with its browser started through sandbox, which turns a
// command into one that can write only to the given paths. It changes nothing
// for an engine that starts no browser for each page.
func Confined(e Engine, sandbox func(argv, writable []string) []string) Engine {
	return confined{e, sandbox}
}

type confined struct {
	Engine
	sandbox func(argv, writable []string) []string
}

func (c confined) Fetch(ctx context.Context, client *route.Client, req Request) (*Response, error) {
	req.sandbox = c.sandbox
	return c.Engine.Fetch(ctx, client, req)
}

// confine returns the command that runs argv in the sandbox, if there is one,
// with the run's file of roots, which trustEnv names, in sight.
func (in invocation) confine(argv, trustEnv []string) []string {
	if in.sandbox == nil {
		return argv
	}
	var files []string
	if len(trustEnv) > 0 {
		_, file, _ := strings.Cut(trustEnv[0], "=")
		files = append(files, file)
	}
	return in.sandbox(argv, files)
}
