package fetch

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/login"
)

func TestLongPageStartsAtItsFragment(t *testing.T) {
	f, site := rig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, strings.NewReplacer("<h2>Section 20", "<h2 id=a>Section 20", "<h2>Section 30", "<h2 id=b>Section 30").Replace(longArticle(40)))
	})
	url := site.URL("a.test", "/")
	for _, tt := range []struct {
		req  Request
		want string
	}{
		{Request{URL: url + "#a", MaxLength: 1000}, "## Section 20"},
		{Request{URL: url + "#b", MaxLength: 1000}, "## Section 30"},
		{Request{URL: url + "#b", MaxLength: 1000, FromTop: true}, "# Long"},
		{Request{URL: url + "#b"}, "# Long"},
		{Request{URL: url + "#none", MaxLength: 1000}, "# Long"},
	} {
		r := mustFetch(t, f, tt.req)
		if isNoted := strings.Contains(fmt.Sprint(r.Notes), "gives the top"); !strings.HasPrefix(r.Content, tt.want) || isNoted != (tt.want != "# Long") {
			t.Errorf("%+v starts with %.20q, with the notes %q; want %q", tt.req, r.Content, r.Notes, tt.want)
		}
	}
}

func TestShellIsReadByItsMarkdownTwin(t *testing.T) {
	f, site := rig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/a.md":
			fmt.Fprint(w, "# Tides\n\nHigh at six.\n")
		case "/b.md":
			http.NotFound(w, r)
		default:
			fmt.Fprintf(w, `<!doctype html><link rel=alternate type=text/markdown href="%s.md"><div id=root></div><script src=/app.js></script>`, r.URL.Path)
		}
	})
	r := mustFetch(t, f, Request{URL: site.URL("a.test", "/a"), MaxLength: 10})
	if !strings.HasPrefix(r.Content, "# Tides") || !strings.Contains(fmt.Sprint(r.Notes), "Markdown that the page declares") {
		t.Errorf("got %q with the notes %q", r.Content, r.Notes)
	}
	for _, req := range []Request{{URL: site.URL("a.test", "/b")}, {URL: site.URL("a.test", "/a"), Selector: "h1"}} {
		if r := f.Fetch(t.Context(), req); r.OK || r.Error.Kind != "unrendered" || !strings.Contains(r.Error.Err().Error(), "needs a browser") {
			t.Errorf("%+v = %q, %+v; want unrendered", req, r.Content, r.Error)
		}
	}
}

func TestFetchManyFinds(t *testing.T) {
	f, site := rig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s<footer>The keeper of %s is Kim.</footer>", longArticle(40), r.URL.Path)
	})
	results, err := f.FetchMany(t.Context(), []string{site.URL("a.test", "/a"), site.URL("a.test", "/b"), "no url"}, Request{Find: "keeper", MaxLength: 900})
	if err != nil {
		t.Fatal(err)
	}
	Share(results, "keeper", 900)
	for i, want := range []string{"[outside the main content]\nThe keeper of /a is Kim.", "[outside the main content]\nThe keeper of /b is Kim.", ""} {
		if r := results[i]; r.Content != want || r.NextIndex != 0 {
			t.Errorf("result %d = %q, next %d; want %q", i, r.Content, r.NextIndex, want)
		}
	}
}

// savedLogins are Logins with no browser.
type savedLogins struct{ *login.Saved }

func (s savedLogins) Login(_ context.Context, name string) (*login.Login, error) { return s.Load(name) }
func (s savedLogins) SavedFor(host string) []string                              { return s.For(host) }
func (savedLogins) Renew(context.Context, string, login.Login) error             { return nil }

func TestRefusalNamesTheSavedSession(t *testing.T) {
	f, site := rig(t, Options{}, http.NotFound)
	saved := &login.Saved{Store: login.InStateDir(t.TempDir())}
	if _, _, err := saved.Import(t.Context(), "work", "a.test\tFALSE\t/\tFALSE\t0\tid\t1\n"); err != nil {
		t.Fatal(err)
	}
	f = f.WithLogins(savedLogins{saved})
	for _, tt := range []struct{ host, session, want string }{
		{"a.test", "", "try again with session work"},
		{"a.test", "work", `session "work" may have expired`},
		{"b.test", "", "; check the URL"},
	} {
		r := f.Fetch(t.Context(), Request{URL: site.URL(tt.host, "/"), Session: tt.session})
		if got := r.Error.Err().Error(); !strings.Contains(got, tt.want) || tt.host == "b.test" && strings.Contains(got, "session") {
			t.Errorf("%s with session %q: %s; want %q", tt.host, tt.session, got, tt.want)
		}
	}
}
