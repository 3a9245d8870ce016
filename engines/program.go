package engines

import (
	"context"
	"errors"
	"io"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/relay"
	"pacfetch/internal/route"
	"pacfetch/proxyenv"
)

// A program is an engine's executable, which runs once for each request.
type program struct {
	Config
	name       string // of the executable
	configured string // its path, if the user gave one
	install    string // how to get it
}

func (p program) Installed() error {
	_, err := p.path()
	return err
}

func (p program) path() (string, error) {
	path, err := child.Find(p.configured, p.name)
	if err != nil {
		return "", fail.New(fail.Engine, "%s %w", p.name, err).WithFix(p.install)
	}
	return path, nil
}

// version returns the second word that the program prints for --version, and its path.
func (p program) version(ctx context.Context) (number, path string, err error) {
	if path, err = p.path(); err != nil {
		return "", "", err
	}
	out, err := child.Run(child.Command(ctx, proxyenv.Child(p.Environ, nil), path, "--version"), 64<<10)
	if err != nil {
		return "", "", fail.New(fail.Engine, "%s does not run: %w", path, err).WithFix(p.install)
	}
	words := strings.Fields(string(out.Stdout))
	if out.Code != 0 || len(words) < 2 {
		return "", "", fail.New(fail.Engine, "%s does not run: %s", path, out.Complaint()).WithFix(p.install)
	}
	return words[1], path, nil
}

// An invocation is one run of a program.
type invocation struct {
	host      string // for messages
	args      []string
	stdin     func(rootsFile string) io.Reader // may be nil; rootsFile is empty without extra roots
	relay     relay.Options
	confined  bool  // keep it from connecting past the relay
	maxBytes  int64 // the limit that the user knows
	maxOutput int64 // that, with room for the program's framing

	sandbox func(argv, writable []string) []string // may be nil
}

// run runs the program behind a relay of its own. When it returns, client's
// trace holds the outcome of every connection.
func (p program) run(ctx context.Context, client *route.Client, in invocation) (child.Output, error) {
	path, err := p.path()
	if err != nil {
		return child.Output{}, err
	}
	free, err := p.Slots.Take(ctx)
	if err != nil {
		return child.Output{}, fail.New(fail.Timeout, "timed out waiting for a turn to run %s for %s", p.name, in.host).
			WithFix("make fewer calls at once, or raise --max-children")
	}
	defer free()
	env, cleanUp, err := child.TrustEnv(client.Router().AllRoots())
	if err != nil {
		return child.Output{}, fail.New(fail.Engine, "cannot pass --ca-file to %s: %w", p.name, err)
	}
	defer cleanUp()
	proxy, err := relay.Start(client, in.relay)
	if err != nil {
		return child.Output{}, err
	}
	argv := in.confine(append([]string{path}, in.args...), env)
	cmd := child.Command(ctx, append(proxyenv.Child(p.Environ, proxy.URL()), env...), argv[0], argv[1:]...)
	if in.stdin != nil {
		cmd.Stdin = in.stdin(child.Getenv(env, "CURL_CA_BUNDLE"))
	}
	var onlyPort uint16
	if in.confined {
		onlyPort = netip.MustParseAddrPort(proxy.URL().Host).Port()
	}
	out, err := child.RunConfined(cmd, in.maxOutput, onlyPort)
	proxy.Close()
	switch {
	case ctx.Err() != nil:
		return out, route.Describe(ctx.Err(), in.host, client.Last().Hop)
	case errors.Is(err, child.ErrTooMuchOutput):
		return out, tooLarge(in.host, in.maxBytes)
	case err != nil:
		return out, fail.New(fail.Engine, "cannot run %s: %w", path, err).WithFix(p.install)
	}
	return out, nil
}

// secondsLeft returns a timeout for the program itself, a little past ctx's.
// It matters only if pacfetch is killed.
func secondsLeft(ctx context.Context) string {
	left := time.Hour
	if deadline, ok := ctx.Deadline(); ok {
		left = max(time.Until(deadline), 0)
	}
	return strconv.Itoa(int(math.Ceil(left.Seconds())) + 1)
}
