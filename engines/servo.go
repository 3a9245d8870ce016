package engines

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/route/relay"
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

func (servo) Traits() Traits { return Traits{Name: "servo", Browser: true, Hasty: true} }

func (s servo) Version(ctx context.Context) (string, error) {
	number, path, err := s.version(ctx)
	if err == nil && slices.Compare(versionParts(number), versionParts(oldestServo)) < 0 {
		err = fail.New(fail.Engine, "%s is version %.20s, and pacfetch needs %s or newer", path, number, oldestServo).WithFix(s.install)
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
	// One run gives a picture or the page, not both, and only the page tells what the picture shows.
	resp, failure := s.render(ctx, client, req)
	if resp == nil {
		return nil, failure
	}
	png, err := s.load(ctx, client, req, maxScreenshot, screenshotArgs(req)...)
	if err != nil {
		return nil, err
	}
	if req.JS != "" {
		resp.Notes = append(resp.Notes, "servo took the screenshot in a separate load, without the script")
	}
	resp.Screenshot = png
	return resp, failure
}

func screenshotArgs(req Request) []string {
	args := []string{"--format=png", "--output=-"}
	if req.FullPage {
		args = append(args, "--full-page")
	}
	return args
}

// load runs servo-fetch on req's page and returns what it prints.
func (s servo) load(ctx context.Context, client *route.Client, req Request, maxOutput int64, args ...string) ([]byte, error) {
	headers, err := servoHeaderArgs(req)
	if err != nil {
		return nil, err
	}
	// The relay applies our policy, so servo's own is lifted.
	args = slices.Concat(args, headers, []string{"--quiet", "--allow-private-addresses", "--timeout=" + secondsLeft(ctx)})
	if settle := min(max(req.Settle, req.Await), maxServoSettle); settle > 0 {
		args = append(args, "--settle="+strconv.FormatInt(settle.Milliseconds(), 10))
	}
	if req.UserAgent != "" {
		args = append(args, "--user-agent="+req.UserAgent)
	}
	out, err := s.run(ctx, client, invocation{
		host:      req.URL.Host,
		args:      append(args, "--", weburl.String(req.URL)),
		relay:     relay.Options{Sniff: true, Origin: weburl.Origin(req.URL), Header: req.Header},
		confined:  true, // its WebSockets ignore the proxy
		maxBytes:  req.MaxBytes,
		maxOutput: maxOutput,
		sandbox:   req.sandbox,
	})
	if err != nil || out.Code == 0 {
		return out.Stdout, err
	}
	_, event := client.Follow(req.URL)
	switch {
	case event.Failure != nil:
		return nil, event.Failure
	case out.Code == servoExitTimeout:
		return nil, route.Describe(context.DeadlineExceeded, req.URL.Host, event.Hop)
	}
	return nil, fail.New(fail.Engine, "servo-fetch failed on %s: %s", req.URL.Host, out.Complaint()).
		WithFix("run `pacfetch health` to check it, or try another engine")
}

// servoHeaderArgs returns the arguments for req's headers. servo-fetch takes
// them only there, where other users can read them, and it sends them on to
// other origins. Over plain HTTP the relay adds them instead.
func servoHeaderArgs(req Request) ([]string, error) {
	header := req.Header
	if req.URL.Scheme == "http" {
		header = Portable(header)
	}
	var args []string
	for name, values := range header {
		if looksSecret(name) {
			return nil, fail.New(fail.Unsupported, "servo cannot keep the %s header private over https", name).
				WithFix("use the http, curl or agent-browser engine")
		}
		for _, value := range values {
			args = append(args, "--header="+name+": "+value)
		}
	}
	return args, nil
}
