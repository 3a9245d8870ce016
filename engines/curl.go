package engines

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// Curl returns the engine that runs curl, from bin if that is set.
func Curl(cfg Config, bin string) Engine {
	return curl{program{
		Config: cfg, name: "curl", configured: bin,
		install: "install it with the system's package manager, or give its path with --curl-bin",
	}}
}

type curl struct{ program }

func (curl) Traits() Traits { return Traits{Name: "curl"} }

func (c curl) Version(ctx context.Context) (string, error) {
	number, path, err := c.version(ctx)
	return number + ", " + path, err
}

// Fetch does not use curl's -L, which would carry a caller's headers to any origin.
func (c curl) Fetch(ctx context.Context, client *route.Client, req Request) (*Response, error) {
	transport := curlTransport{curl: c, client: client, maxBytes: req.MaxBytes}
	return exchange{client: client, transport: transport, method: http.MethodGet, Request: req}.run(ctx)
}

type curlTransport struct {
	curl
	client   *route.Client
	maxBytes int64
}

const maxCurlHeader = 1 << 20

func (t curlTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if err := t.client.Check(req.URL); err != nil {
		return nil, err
	}
	in := invocation{
		host: req.URL.Host,
		// -q must come first, to keep ~/.curlrc out. The request goes by stdin, as it may hold secrets.
		args: []string{
			"-q", "--silent", "--show-error", "--globoff", "--include", "--suppress-connect-headers",
			"--proto", "=http,https", "--max-time", secondsLeft(ctx), "--config", "-",
		},
		stdin:     func(rootsFile string) io.Reader { return strings.NewReader(curlConfig(req, rootsFile)) },
		maxBytes:  t.maxBytes,
		maxOutput: t.maxBytes + maxCurlHeader,
	}
	out, err := t.run(ctx, t.client, in)
	if err == nil && out.Code == 60 && runtime.GOOS == "windows" && t.client.Router().AllRoots() != nil {
		// Windows downloads a public root when it is first needed, and only for its own store.
		in.stdin = func(string) io.Reader { return strings.NewReader(curlConfig(req, "")) }
		out, err = t.run(ctx, t.client, in)
	}
	if err != nil {
		return nil, err
	}
	event := t.client.Last()
	resp, err := parseCurlOutput(out.Stdout)
	if event.IsFault() && (event.Status == 0 || out.Code != 0 && err != nil) {
		return nil, event.Failure
	}
	switch {
	case err == nil && wasCut(out) && out.Code != 8: // 8 is for a malformed header
		resp.Body = io.NopCloser(io.MultiReader(resp.Body, brokenEnd{fmt.Errorf("curl said %s", out.Complaint())}))
	case out.Code != 0:
		return nil, t.explain(req, event.Hop, out)
	case err != nil:
		return nil, fail.New(fail.Engine, "cannot read curl's output for %s: %w", req.URL.Host, err).
			WithFix("try the http engine")
	}
	resp.Request = req
	return resp, nil
}

// wasCut reports whether curl's exit code says that the answer was cut short, or was not HTTP.
func wasCut(out child.Output) bool {
	return slices.Contains([]int{1, 8, 16, 18, 52, 55, 56, 92}, out.Code)
}

// A brokenEnd is where a body broke off.
type brokenEnd struct{ error }

func (e brokenEnd) Read([]byte) (int, error) { return 0, e.error }

func curlConfig(req *http.Request, rootsFile string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\t", `\t`, "\n", "", "\r", "").Replace
	var b strings.Builder
	fmt.Fprintf(&b, "url = \"%s\"\n", quote(weburl.String(req.URL)))
	// Windows' own curl would ask about revocation, past the relay, and fail without
	// an answer. Chromium does not ask. That curl also ignores CURL_CA_BUNDLE.
	b.WriteString("ssl-no-revoke\n")
	if rootsFile != "" {
		fmt.Fprintf(&b, "cacert = \"%s\"\n", quote(rootsFile))
	}
	for name, values := range req.Header {
		for _, value := range values {
			field := name + ": " + value
			if value == "" {
				field = name + ";" // with a colon, curl would drop the field
			}
			fmt.Fprintf(&b, "header = \"%s\"\n", quote(field))
		}
	}
	return b.String()
}

// parseCurlOutput reads what --include prints: each header, then the last one's body.
func parseCurlOutput(output []byte) (*http.Response, error) {
	r := textproto.NewReader(bufio.NewReader(bytes.NewReader(output)))
	for {
		line, err := r.ReadLine()
		if err != nil {
			return nil, err
		}
		_, rest, _ := strings.Cut(line, " ")
		code, _, _ := strings.Cut(rest, " ")
		status, err := strconv.Atoi(code)
		if err != nil || !strings.HasPrefix(line, "HTTP/") {
			return nil, fmt.Errorf("%.40q is not a status line", line)
		}
		header, err := r.ReadMIMEHeader()
		if err != nil {
			return nil, err
		}
		if status >= http.StatusOK {
			body := io.NopCloser(r.R)
			return &http.Response{StatusCode: status, Header: http.Header(header), Body: body, ContentLength: -1}, nil
		}
	}
}

// explain turns a failure that the relay did not see into one of our kinds.
func (t curlTransport) explain(req *http.Request, hop string, out child.Output) error {
	host := req.URL.Host
	// curl does not say whose fault a bad answer is, and our own request can.
	if wasCut(out) {
		if err := Probe(req.Context(), t.client, req.URL); fail.Is(err, fail.HTTP) || fail.Is(err, fail.TLS) {
			return err
		}
	}
	if wasCut(out) || out.Code == 35 && handshakeWasCut(out.Complaint()) {
		return route.Describe(fmt.Errorf("curl said %s", out.Complaint()), host, hop)
	}
	switch out.Code {
	case 35, 51, 58, 59, 60, 83, 90, 91: // TLS
		// curl does not name the issuer, and our own handshake can.
		if err := ProbeTLS(req.Context(), t.client, req.URL); fail.Is(err, fail.TLS) || fail.Is(err, fail.Connect) {
			return err
		}
		return fail.New(fail.TLS, "curl's TLS to %s via %s failed: %s", host, hop, out.Complaint()).
			WithFix("if this network inspects TLS, pass its root certificate with --ca-file")
	case 28:
		return route.Describe(context.DeadlineExceeded, host, hop)
	}
	return fail.New(fail.Engine, "curl failed on %s: %s", host, out.Complaint()).WithFix("try the http engine")
}

// handshakeWasCut reports whether curl's complaint about a TLS handshake is
// that the connection ended, in the words of OpenSSL, GnuTLS or Schannel.
func handshakeWasCut(complaint string) bool {
	return text.ContainsAny(complaint,
		"SSL_ERROR_SYSCALL", "unexpected eof", "reset by peer", "non-properly terminated", "failed to receive handshake")
}
