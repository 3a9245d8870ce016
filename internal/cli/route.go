package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/textfile"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

const maxURLLine = 1 << 20

// A routeLine is one line of route --json.
type routeLine struct {
	URL       string        `json:"url"`
	ScriptURL string        `json:"scriptUrl"`
	Raw       string        `json:"raw"`
	Hops      []string      `json:"hops"`
	Source    route.Source  `json:"source"`
	Origin    string        `json:"origin,omitempty"`
	Note      string        `json:"note,omitempty"`
	Error     *fail.Failure `json:"error,omitempty"`
}

func (a *app) routeCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "route URL...",
		Short: "Show the route of each URL without fetching it",
		Long:  "Show the route of each URL without fetching it. With - for a URL, they are read from stdin, one a line.",
		Args:  cobra.MinimumNArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.route(cmd.Context(), args, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object for each URL")
	return cmd
}

func (a *app) route(ctx context.Context, args []string, asJSON bool) error {
	router, err := a.openRouter(oneShot)
	if err != nil {
		return err
	}
	defer router.Close()
	var worst exitCode
	var origin, detour string
	show := func(url string) error {
		line := a.decide(ctx, router, url)
		if line.Error != nil {
			worst = max(worst, codeFor(line.Error.Kind))
		}
		if !asJSON && line.Origin != "" && line.Origin != origin {
			origin = line.Origin
			note("routes come from " + origin)
		}
		if !asJSON && line.Note != "" && line.Note != detour {
			detour = line.Note
			note(detour)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case asJSON:
			return writeJSON(os.Stdout, line)
		case line.Error != nil:
			_ = report(line.Error.Err())
			line.Hops = []string{"ERROR " + string(line.Error.Kind)}
		}
		_, err := fmt.Printf("%s\t%s\n", text.OneLine(line.URL), strings.Join(line.Hops, "; "))
		return err
	}
	for _, arg := range args {
		if arg == "-" {
			err = eachLine(ctx, os.Stdin, show)
		} else {
			err = show(arg)
		}
		if err != nil {
			return err
		}
	}
	if worst != 0 {
		return worst
	}
	return nil
}

func (a *app) decide(ctx context.Context, router *route.Router, url string) routeLine {
	line := routeLine{URL: weburl.Redact(url), Hops: []string{}}
	u, err := weburl.Parse(url)
	if err != nil {
		line.Error = fail.Describe(err)
		return line
	}
	ctx, cancel := context.WithTimeout(ctx, a.settings.Timeout)
	defer cancel()
	d, err := router.Decide(ctx, u)
	line.ScriptURL, line.Raw, line.Hops, line.Source = pac.ScriptURL(u), d.Raw, d.HopNames(), d.Source
	line.Origin, line.Note = d.Origin, text.OneLine(d.Note())
	if err != nil {
		line.Error = fail.Describe(err)
	}
	return line
}

// eachLine calls f with each line of in that is neither blank nor a comment.
func eachLine(ctx context.Context, in io.Reader, f func(string) error) error {
	// A read from a terminal cannot be interrupted, so it is left to a goroutine.
	reader, writer := io.Pipe()
	defer reader.Close()
	defer context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(writer, textfile.NewReader(in))
		writer.CloseWithError(err)
	}()
	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, maxURLLine)
	for lines.Scan() {
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			line = strings.Trim(line, " \t\u00a0\u3000\ufeff\"'")
			if line == "" || strings.HasPrefix(line, "#") {
				continue
			}
			if err := f(line); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fail.New(fail.Invalid, "a line of the input is longer than %d bytes", maxURLLine).
			WithFix("give one URL a line")
	}
	return lines.Err()
}
