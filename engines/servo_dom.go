package engines

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// MarkupScript is an expression for the live page as HTML, for the browsers that give no more than a script can see.
//
//go:embed markup.js
var MarkupScript string

// domScript reports the page, by MarkupScript in its third blank, after evaluating the expression in its
// second. The first says whether that needs eval, which is tried on its own
// beforehand, so that a refusal of it proves that nothing has run.
const domScript = `(() => {
	const report = {};
	try {
		if (%t) { report.noEval = true; (0, eval)("0"); report.noEval = false; }
		const value = (%s
		);
		if (value && typeof value.then === "function") report.promise = true;
		else if (value !== undefined)
			report.value = typeof value === "string" ? value : JSON.stringify(value) ?? String(value);
	} catch (e) { report.thrown = String(e); }
	report.url = location.href;
	report.title = document.title;
	report.opaque = self.origin === "null";
	report.type = document.contentType;
	report.html = (%s);
	report.framed = [...document.querySelectorAll("iframe,frame")].some((e) => e.clientWidth > 1 && e.clientHeight > 1);
	if (report.opaque && document.body) report.text = document.body.textContent.slice(0, 500);
	return report;
})()`

// A domReport is domScript's result.
type domReport struct {
	URL, Title, Type, HTML, Text, Thrown string
	Opaque, Promise, NoEval, Framed      bool
	Value                                *string
}

// isErrorPage reports whether this is the page that servo shows, with exit
// status 0, when it could not load ours. A site's own page of the same title has an origin.
func (r domReport) isErrorPage() bool {
	return r.Opaque && (r.Title == "Error loading page" || r.Title == "Certificate error")
}

// errUnexplained means that servo could not load a page that the built-in engine can.
var errUnexplained = errors.New("servo could not load")

// render returns the page's DOM, or the true reason why there is none.
func (s servo) render(ctx context.Context, client *route.Client, req Request) (*Response, error) {
	resp, err := s.renderOnce(ctx, client, req)
	// A proxy may have died under its tunnel, and then a new one takes the next hop.
	if errors.Is(err, errUnexplained) && req.JS == "" {
		return s.renderOnce(ctx, client, req)
	}
	return resp, err
}

func (s servo) renderOnce(ctx context.Context, client *route.Client, req Request) (*Response, error) {
	report, err := s.runScript(ctx, client, req)
	if _, event := client.Follow(req.URL); fail.Is(err, fail.Timeout) && event.Failure == nil && event.Hop != "" {
		err = fail.New(fail.Timeout, "%s was reached via %s, but servo timed out on its page", req.URL.Host, event.Hop).
			WithFix("the site may be slow, a script may be in an endless loop, or a part of the page may never arrive; " +
				"try the http engine, which runs no scripts")
	}
	if err != nil {
		return nil, err
	}
	u, err := weburl.Resolve(req.URL, report.URL)
	if err != nil || report.isErrorPage() {
		return nil, s.whyNoPage(ctx, client, req.URL, report)
	}
	event, _ := client.Outcome(u)
	if _, first := client.Follow(req.URL); first.Failure != nil && first.Failure.Kind == fail.Blocked {
		event = first // servo has followed the proxy to its notice
	}
	if event.Failure != nil && !leavesPage(event) {
		return nil, event.Failure
	}
	resp := &Response{
		URL: u, Status: event.Status, Route: event.Hop, Header: http.Header{"Content-Type": {report.Type}},
		Body: []byte(report.HTML), Rendered: true, Value: report.Value,
	}
	if event.Failure != nil {
		return resp, event.Failure
	}
	if err := report.check(req); err != nil {
		return nil, err
	}
	resp.AsGuest = isGuestAt(req.Login, req.URL, u)
	if resp.AsGuest {
		resp.Warnings = append(resp.Warnings, "servo was led to "+u.Host+", and cannot take the session's cookies there, "+
			"so this is the guest's page; fetch that address itself, or use another engine")
	}
	if req.Login.HasStorageAt(u) {
		resp.AsGuest = true
		resp.Warnings = append(resp.Warnings, "servo cannot take the session's local storage, "+
			"so this may be the guest's page; use the chromium engine")
	}
	if report.Framed {
		resp.Warnings = append(resp.Warnings, "the page shows a frame, which servo does not read; use the chromium engine")
	}
	return resp, nil
}

// runScript loads the page and runs req.JS in it. eval gives the value of any
// script; where the page's CSP forbids eval, a single expression still works.
func (s servo) runScript(ctx context.Context, client *route.Client, req Request) (domReport, error) {
	if req.JS == "" {
		return s.evaluate(ctx, client, req, false, "undefined")
	}
	literal, _ := json.Marshal(req.JS) // a string always encodes
	report, err := s.evaluate(ctx, client, req, true, "(0, eval)("+string(literal)+")")
	if err != nil || !report.NoEval {
		return report, err
	}
	report, err = s.evaluate(ctx, client, req, false, strings.TrimRight(req.JS, "; \t\r\n"))
	if fail.Is(err, fail.Engine) {
		err = fail.New(fail.Unsupported, "%s forbids eval, so servo can run only one valid expression there", req.URL.Host).
			WithFix("write the js as (() => { ...; return value })()")
	}
	return report, err
}

func (s servo) evaluate(
	ctx context.Context, client *route.Client, req Request, needsEval bool, expression string,
) (report domReport, err error) {
	// Escaping can double a page's size.
	script := fmt.Sprintf(domScript, needsEval, expression, MarkupScript)
	output, err := s.load(ctx, client, req, 2*req.MaxBytes+1<<20, script)
	if err != nil {
		return report, err
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return report, fail.New(fail.Engine, "cannot read servo-fetch's output for %s: %w", req.URL.Host, err).
			WithFix("run `pacfetch health` to check its version")
	}
	return report, nil
}

func (r domReport) check(req Request) error {
	switch {
	case r.Thrown != "":
		return fail.New(fail.Invalid, "the js failed on %s: %.300q", req.URL.Host, r.Thrown).WithFix("correct the script")
	case r.Promise:
		return fail.New(fail.Unsupported, "the js ran once and gave a promise, which servo cannot wait for").
			WithFix("return a plain value, with settle to wait first, or use the chromium engine")
	case int64(len(r.HTML)) > req.MaxBytes:
		return tooLarge(req.URL.Host, req.MaxBytes)
	case req.Screenshot && !isShown(r.Type), !req.Screenshot && req.JS == "" && !isHTML(r.Type):
		return fail.New(fail.Unsupported, "%.50s from %s %w", r.Type, req.URL.Host, ErrNotPage)
	}
	return nil
}

// whyNoPage finds the cause behind servo's error page, which names none that can be trusted.
func (s servo) whyNoPage(ctx context.Context, client *route.Client, u *url.URL, report domReport) error {
	u, event := client.Follow(u)
	if event.Failure != nil {
		return event.Failure
	}
	// A redirect inside TLS shows only as a tunnel to its target.
	if last := client.Last(); last.Tunnel && last.Failure != nil && report.Title != "Certificate error" {
		return last.Failure
	}
	if len(client.Events()) == 0 && !strings.Contains(report.Text, "bad port") {
		return fail.New(fail.Engine, "servo-fetch made no request for %s: %.200q", u.Host, strings.TrimSpace(report.Text)).
			WithFix("it must be version " + oldestServo + " or newer; run `pacfetch health`")
	}
	probe := Probe
	if report.Title == "Certificate error" {
		probe = ProbeTLS
	}
	if err := probe(ctx, client, u); err != nil {
		return AdviseOnTLS(err, "servo", runtime.GOOS == "linux")
	}
	if report.Title == "Certificate error" {
		return fail.New(fail.TLS, "servo does not trust the certificate of %s via %s", u.Host, event.Hop).
			WithFix("use the http engine, which does, or chromium")
	}
	return fail.New(fail.Engine, "%w %s: %.200q", errUnexplained, u.Host, strings.TrimSpace(report.Text)).
		WithFix("try the http engine")
}

// isShown reports whether servo draws a body of this type, and not an apology for it.
func isShown(mediaType string) bool {
	return isHTML(mediaType) || strings.HasPrefix(mediaType, "image/") || strings.HasPrefix(mediaType, "text/") ||
		strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}
