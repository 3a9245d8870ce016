package engines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/relay"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// Servo returns the engine that runs servo-fetch, from bin if that is set.
func Servo(cfg Config, bin string) Engine {
	return servo{program{
		Config: cfg, name: "servo-fetch", configured: bin,
		install: "install it with `npm install -g servo-fetch`, or give its path with --servo-bin",
	}}
}

type servo struct{ program }

const (
	// oldestServo is the oldest release known to send the relay's credential.
	oldestServo    = "0.15.1"
	maxServoSettle = 10 * time.Second
	maxScreenshot  = 64 << 20

	servoExitTimeout = 75
)

func (servo) Traits() Traits {
	t := Traits{Name: "servo", Browser: true}
	if !child.CanConfine() {
		t.Leak = "its WebSockets would go past the proxy and the destination policy on this system"
	}
	return t
}

func (s servo) Version(ctx context.Context) (string, error) {
	number, path, err := s.version(ctx)
	if err == nil && slices.Compare(versionParts(number), versionParts(oldestServo)) < 0 {
		err = fail.New(fail.Engine, "%s is version %.20s, and pacfetch needs %s or newer", path, number, oldestServo).
			WithFix(s.install)
	}
	return number + ", " + path, err
}

func versionParts(number string) []int {
	parts := make([]int, 3)
	_, _ = fmt.Sscanf(number, "%d.%d.%d", &parts[0], &parts[1], &parts[2])
	return parts
}

func (s servo) Fetch(ctx context.Context, client *route.Client, req Request) (*Response, error) {
	if err := client.Check(req.URL); err != nil {
		return nil, err
	}
	if !req.Screenshot {
		return s.render(ctx, client, req)
	}
	// A load gives a picture or the page, and only the page tells what the picture shows. The picture
	// comes first, as it is what was asked for, and a site may not give its answer twice.
	png, err := s.load(ctx, client, req, maxScreenshot, "")
	if err != nil {
		return nil, err
	}
	_, pictured := client.Follow(req.URL)
	resp, err := s.render(ctx, client, req)
	if resp == nil {
		return nil, err
	}
	resp.Screenshot = png
	resp.Notes = append(resp.Notes, "servo loaded the page twice: first for the picture, and then for its text and any js")
	if pictured.Status != 0 && pictured.Status != resp.Status {
		resp.Warnings = append(resp.Warnings,
			fmt.Sprintf("the picture is of another answer, which had the status %d", pictured.Status))
	}
	return resp, err
}

// load has servo-fetch load req's page, and returns the value of script there
// or, if that is empty, a picture.
func (s servo) load(
	ctx context.Context, client *route.Client, req Request, maxOutput int64, script string,
) ([]byte, error) {
	headers, err := servoHeaders(req)
	if err != nil {
		return nil, err
	}
	e := evaluation{
		URL: weburl.String(req.URL), Expression: script, Timeout: json.Number(secondsLeft(ctx)),
		SettleMs: min(max(req.Settle, req.Await), maxServoSettle).Milliseconds(), UserAgent: req.UserAgent, Headers: headers,
	}
	in := invocation{
		host:      req.URL.Host,
		relay:     relay.Options{Sniff: true, Origin: weburl.Origin(req.URL), Header: req.Header},
		confined:  true, // its WebSockets ignore the proxy
		maxBytes:  req.MaxBytes,
		maxOutput: maxOutput,
		sandbox:   req.sandbox,
	}
	defer s.Spare.prepare(s.program, client.Router().AllRoots(), in)
	// A spare can neither hand cookies back nor be given files in its sandbox.
	if script != "" && req.Login == nil {
		if output, used, err := s.loadInSpare(ctx, client, req, in, e); used {
			return output, err
		}
	}
	if req.Login != nil {
		dir, args, giveBack, err := lendCookies(req.Login.Jar, req.URL)
		if err != nil {
			return nil, fail.New(fail.Engine, "cannot pass the session's cookies to servo-fetch: %w", err).
				WithFix("check that the temporary folder can be written")
		}
		defer giveBack()
		in.args = args
		if req.sandbox != nil {
			in.sandbox = func(argv, writable []string) []string { return req.sandbox(argv, append(writable, dir)) }
		}
	}
	in.args = append(in.args, e.args(req.FullPage)...)
	out, err := s.run(ctx, client, in)
	if err != nil || out.Code == 0 {
		return out.Stdout, err
	}
	return nil, s.failure(client, req, out.Code == servoExitTimeout, out.Complaint())
}

func (s servo) loadInSpare(
	ctx context.Context, client *route.Client, req Request, in invocation, e evaluation,
) (output []byte, used bool, err error) {
	free, err := s.Slots.Take(ctx)
	if err != nil {
		return nil, false, nil // the usual run explains it
	}
	defer free()
	if b := s.Spare.take(ctx); b != nil {
		output, used, err = b.load(ctx, client, in, e)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = route.Describe(ctx.Err(), in.host, client.Last().Hop)
	case errors.Is(err, child.ErrTooMuchOutput):
		err = tooLarge(in.host, in.maxBytes)
	default:
		err = s.failure(client, req, false, fmt.Sprintf("%.300q", err))
	}
	return output, used, err
}

func (servo) failure(client *route.Client, req Request, timedOut bool, complaint string) error {
	_, event := client.Follow(req.URL)
	switch {
	case event.IsFault():
		return event.Failure
	case timedOut:
		return route.Describe(context.DeadlineExceeded, req.URL.Host, event.Hop)
	}
	return fail.New(fail.Engine, "servo-fetch failed on %s: %s", req.URL.Host, complaint).
		WithFix("run `pacfetch health` to check it, or try another engine")
}

// args returns e as a command line.
func (e evaluation) args(fullPage bool) []string {
	// The relay applies our policy, so servo's own is lifted.
	args := []string{"--quiet", "--allow-private-addresses", "--timeout=" + e.Timeout.String()}
	switch {
	case e.Expression != "":
		args = append(args, "--js="+e.Expression)
	case fullPage:
		args = append(args, "--format=png", "--output=-", "--full-page")
	default:
		args = append(args, "--format=png", "--output=-")
	}
	if e.SettleMs > 0 {
		args = append(args, "--settle="+strconv.FormatInt(e.SettleMs, 10))
	}
	if e.UserAgent != "" {
		args = append(args, "--user-agent="+e.UserAgent)
	}
	for name, value := range e.Headers {
		args = append(args, "--header="+name+": "+value)
	}
	return append(args, "--", e.URL)
}

// servoHeaders returns the headers to give servo-fetch. It takes them as
// arguments, where other users can read them, and it sends them on to other
// origins. Over plain HTTP the relay adds them instead.
func servoHeaders(req Request) (map[string]string, error) {
	header := req.Header
	if req.URL.Scheme == "http" {
		header = Portable(header)
	}
	given, harmless := make(map[string]string), Portable(header)
	for name, values := range header {
		if harmless[name] == nil {
			return nil, fail.New(fail.Unsupported, "servo cannot keep the %s header private over https", name).
				WithFix("use the http, curl or chromium engine")
		}
		given[name] = strings.Join(values, ", ")
	}
	return given, nil
}
