package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
)

// A fake engine gives its answers in turn, and then repeats the last.
type fake struct {
	traits  engines.Traits
	answers []string
	log     *[]string
}

func (f *fake) Traits() engines.Traits                  { return f.traits }
func (f *fake) Version(context.Context) (string, error) { return "", nil }

func (f *fake) Installed() error {
	if len(f.answers) == 0 {
		return fail.New(fail.Engine, "%s is not installed", f.traits.Name).WithFix("install it")
	}
	return nil
}

func (f *fake) Fetch(_ context.Context, _ *route.Client, req engines.Request) (*engines.Response, error) {
	answer := f.answers[0]
	if len(f.answers) > 1 {
		f.answers = f.answers[1:]
	}
	*f.log = append(*f.log, f.traits.Name+strings.Repeat("+", int(req.Await/(5*time.Second))))
	resp := &engines.Response{URL: req.URL, Status: 200, Header: http.Header{"Content-Type": {"text/html"}}, Rendered: f.traits.Browser}
	const script = `<script src=a.js></script>`
	switch answer {
	case "page":
		resp.Body = []byte(testnet.Article("By "+f.traits.Name, ""))
	case "guest":
		resp.Body, resp.AsGuest = []byte(testnet.Article("Guest", "")), true
	case "shell":
		resp.Body = []byte(`<div id=root></div>` + script)
	case "partial":
		resp.Body = []byte(`<p>Three orders, by ` + f.traits.Name + `</p><p>Loading…</p>` + script)
	case "challenge":
		resp.Body = []byte(`<p>One moment.</p><script>window._cf_chl_opt = {}</script>`)
	case "wall":
		resp.URL = &url.URL{Scheme: "http", Host: "sso.test", Path: "/auth", RawQuery: "client_id=a"}
		resp.Body = []byte(`<div id=root></div>` + script)
	case "missing":
		resp.Status, resp.Body = 404, []byte(testnet.Article("Gone", ""))
	case "file":
		if f.traits.Browser {
			return nil, fail.New(fail.Unsupported, "this %w", engines.ErrNotPage)
		}
		resp.Header.Set("Content-Type", "text/plain")
		resp.Body = []byte("A file.")
	case "protocol":
		return nil, fail.New(fail.TLS, "%w", route.ErrProtocol)
	default:
		return nil, fail.New(fail.Kind(answer), "%s met a fault", f.traits.Name)
	}
	return resp, nil
}

func TestChoiceOfEngine(t *testing.T) {
	lineup := []engines.Traits{
		{Name: "http"}, {Name: "curl"},
		{Name: "light", Browser: true},
		{Name: "full", Browser: true, Snapshot: true, Supervised: true},
		{Name: "stealth", Browser: true, Snapshot: true, Stealth: true},
	}
	const pdf = "http://a.test/a.pdf"
	for _, tt := range []struct {
		req Request
		// answers are each engine's, in the order of lineup. One with "-" is not installed.
		answers string
		// ran are the loads in order, with a + for a long wait. want is the engine that answers, or the kind of failure.
		ran, want string
		says      string
	}{
		{Request{}, "page page page page page", "http", "http", ""},
		{Request{}, "missing page page page page", "http", "error http", ""},
		{Request{}, "policy page page page page", "http", "error policy", ""},
		{Request{}, "connect page page page page", "http", "error connect", ""},
		{Request{}, "wall page page page page", "http", "error login", ""},

		{Request{}, "shell page page page page", "http light", "light", "light ran because http got an empty script shell"},
		{Request{}, "shell - shell,page page -", "http light light+", "light", ""},
		{Request{}, "shell - engine page -", "http light full", "full", ""},
		{Request{}, "shell - file page -", "http light full", "full", ""},
		{Request{}, "shell - guest page -", "http light full", "full", ""},
		{Request{}, "shell - guest - -", "http light", "light", ""},
		{Request{}, "shell - policy page -", "http light", "error unrendered", "light failed: light met a fault"},
		{Request{}, "shell - shell shell -", "http light light+ full full+", "error unrendered", "light got no further; full got no further"},
		{Request{}, "shell - partial shell -", "http light light+ full full+", "light", "light rendered this much of it"},
		{Request{}, "shell - missing page -", "http light", "error http", ""},
		{Request{}, "shell page - - -", "http", "error unrendered", "light is not installed"},
		{Request{Format: "raw"}, "shell page page page page", "http", "http", ""},
		{Request{}, "challenge page page page page", "http stealth", "stealth", "got a bot challenge"},
		{Request{}, "challenge - challenge - challenge", "http stealth stealth+ light light+", "error blocked", "try again later"},

		{Request{}, "protocol page page page page", "http curl", "curl", "curl ran because http failed"},
		{Request{}, "protocol tls page page page", "http curl light", "light", "light ran because http failed"},
		{Request{}, "protocol shell page page page", "http curl light", "light", "empty script shell"},
		{Request{}, "protocol - shell page page", "http light", "error unrendered", "try a longer settle"},
		{Request{}, "protocol policy page page page", "http curl", "error policy", ""},
		{Request{}, "protocol tls tls - -", "http curl light", "error tls", "curl and light did no better"},
		{Request{}, "protocol - - - -", "http", "error tls", ""},
		{Request{Format: "raw"}, "protocol tls page page page", "http curl", "error tls", "curl did no better"},

		{Request{JS: "1"}, "page page page page page", "light", "light", "light ran because js needs a browser"},
		{Request{JS: "1"}, "page page - - page", "stealth", "stealth", ""},
		{Request{JS: "model"}, "page page - page page", "full", "full", ""},
		{Request{Settle: 1}, "page page engine unsupported page", "light full stealth", "stealth", ""},
		{Request{Settle: 1}, "page page engine unsupported -", "light full", "error engine", "light met a fault"},
		{Request{Settle: 1}, "page page - timeout page", "full", "error timeout", ""},
		{Request{Settle: 1}, "page page - shell page", "full", "error unrendered", "try a longer settle"},
		{Request{Settle: 1}, "page page - - -", "", "error engine", "settle needs a browser, and light is not installed"},
		{Request{Format: "snapshot"}, "page page page - -", "", "error engine", "full is not installed"},
		{Request{Settle: 1}, "file - - file file", "full http", "http", "http ran in place of full"},
		{Request{JS: "1"}, "file - - file file", "full", "error unsupported", "fetch it without js"},
		{Request{Screenshot: true}, "file - - file file", "full http", "error unsupported", "fetch it without screenshot"},
		{Request{Screenshot: true, URL: pdf}, "page - - page page", "http full", "full", ""},
		{Request{Screenshot: true, URL: pdf}, "missing - page page -", "http", "error http", ""},
		{Request{Screenshot: true, Section: "2"}, "page - page page -", "http", "error unsupported", "only of a PDF"},

		{Request{Engine: "curl"}, "page shell page page page", "curl", "error unrendered", "use engine auto"},
		{Request{Engine: "http"}, "protocol page page page page", "http", "error tls", ""},
		{Request{Engine: "light"}, "page page shell page page", "light", "error unrendered", "try a longer settle"},
		{Request{Engine: "light"}, "page page engine page page", "light", "error engine", ""},
		{Request{Engine: "light"}, "page page - page page", "", "error engine", "not installed"},
		{Request{Engine: "light"}, "file page file page page", "light http", "http", "not an HTML page"},
	} {
		var ran []string
		f, _ := rig(t, Options{}, http.NotFound)
		f.opts.Engines = nil
		for i, answers := range strings.Fields(tt.answers) {
			f.opts.Engines = append(f.opts.Engines, &fake{lineup[i], strings.FieldsFunc(answers, func(r rune) bool { return r == ',' || r == '-' }), &ran})
		}
		tt.req.URL = cmp.Or(tt.req.URL, "http://a.test/")
		r := f.do(t.Context(), tt.req, use{readOnly: tt.req.JS == "model"})
		got, said := r.Engine, fmt.Sprint(r.Notes, r.Warnings)
		if !r.OK {
			got, said = "error "+string(r.Error.Kind), r.Error.Message
		}
		if strings.Join(ran, " ") != tt.ran || got != tt.want || !strings.Contains(said, tt.says) {
			t.Errorf("%q for %+v:\nran %q and gave %s: %s\nwant %q and %s: %s", tt.answers, tt.req, ran, got, said, tt.ran, tt.want, tt.says)
		}
	}
}
