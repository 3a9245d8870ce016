package gateway_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"pacfetch/internal/test/testnet"
)

// A wiki is a site behind an oidc's single sign-on, with a session cookie. Its pages greet the account.
type wiki struct {
	*testnet.Site
	provider oidc
	config   oauth2.Config
	accounts sync.Map // by cookie
}

func newWiki(r *rig) *wiki {
	w := new(wiki)
	w.Site = testnet.NewSite(r.t, w)
	w.provider = startOIDC(r, w.URL("wiki.test", "/callback"))
	w.config = oauth2.Config{
		ClientID: "pacfetch", ClientSecret: oidcSecret, RedirectURL: w.URL("wiki.test", "/callback"), Scopes: []string{"openid"},
		Endpoint: oauth2.Endpoint{AuthURL: "http://login.test:" + w.provider.port + "/auth", TokenURL: "http://127.0.0.1:" + w.provider.port + "/token"},
	}
	return w
}

func (w *wiki) ServeHTTP(out http.ResponseWriter, req *http.Request) {
	verifier := strings.Repeat("v", 43)
	if req.URL.Path == "/callback" {
		var user struct{ Sub string }
		token, err := w.config.Exchange(req.Context(), req.FormValue("code"), oauth2.VerifierOption(verifier))
		if err != nil {
			http.Error(out, err.Error(), http.StatusForbidden)
			return
		}
		if resp, err := w.config.Client(req.Context(), token).Get("http://127.0.0.1:" + w.provider.port + "/me"); err == nil {
			defer resp.Body.Close()
			_ = json.NewDecoder(resp.Body).Decode(&user)
		}
		id := rand.Text()
		w.accounts.Store(id, user.Sub)
		http.SetCookie(out, &http.Cookie{Name: "sid", Value: id, HttpOnly: true})
		fmt.Fprintf(out, `<!doctype html><script>localStorage.account = %q; location = "/"</script>`, user.Sub)
		return
	}
	if id, err := req.Cookie("sid"); err == nil {
		if account, ok := w.accounts.Load(id.Value); ok {
			fmt.Fprint(out, testnet.Article(fmt.Sprint("Hello ", account), "")+`<script>document.title += ", stored " + localStorage.account</script>`)
			return
		}
	}
	http.Redirect(out, req, w.config.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("prompt", "login")), http.StatusFound)
}

// A screen is an Xvfb, with xdotool for a person's hands.
type screen struct {
	r       *rig
	xdotool string
}

func newScreen(r *rig) screen {
	x := testnet.Start(r.t, r.Other(testnet.Program(r.t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x768x24"))
	r.t.Cleanup(func() { // so that it removes its socket
		x.Signal(os.Interrupt)
		x.Wait()
	})
	testnet.Eventually(r.t, "Xvfb to start", func() bool { return strings.HasSuffix(x.Stdout.String(), "\n") })
	r.Setenv("DISPLAY", ":"+strings.TrimSpace(x.Stdout.String()))
	return screen{r, testnet.Program(r.t, "xdotool")}
}

func (s screen) do(args ...string) testnet.Output {
	return testnet.Run(s.r.t, s.r.Other(s.xdotool, args...))
}

// shows gives the focus to the window with a title, if there is one.
func (s screen) shows(title string) bool {
	return s.do("search", "--onlyvisible", "--name", title, "windowfocus", "--sync").Code == 0
}

// signIn fills the provider's form and consents. Chromium drops the keys that come before it has drawn
// a page, so nothing is submitted until the page's title shows that it has them all.
func (s screen) signIn(account string) {
	testnet.Eventually(s.r.t, "the provider's form", func() bool { return s.shows("Sign-in") })
	fill := func(field, text string) {
		testnet.Eventually(s.r.t, "the "+field+" to be typed", func() bool {
			if s.shows(`\[` + field + "=" + text + `\]`) {
				return true
			}
			s.do("key", "ctrl+a", "type", text)
			time.Sleep(200 * time.Millisecond) // for the title to follow
			return false
		})
	}
	fill("login", account)
	s.do("key", "Tab")
	fill("password", "any")
	s.do("key", "Return")

	consented := false // an account is asked only once
	testnet.Eventually(s.r.t, "the wiki to greet "+account, func() bool {
		s.do("key", "shift")
		if !consented && s.shows(`\[=\]`) { // a button has the keys
			consented = true
			s.do("key", "Return")
		}
		return s.shows("Hello " + account + ", stored")
	})
}

func TestLoginCommand(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "agent-browser")
	r := newRig(t)
	w := newWiki(r)
	home := w.URL("wiki.test", "/")
	login := []string{"login", home, "--session", "Work", "--agent-browser-bin", filepath.Join(r.Home, "none"), "--chromium-bin", testnet.Program(t, "chromium")}
	contains(t, "with no display", r.Run(login...).String(), "no display", "pacfetch cookies import")

	server := agent{t, r.MCP("--timeout", "60").ClientSession}
	page := args{"url": home, "session": "work"}
	server.call("browser_navigate", page, "title: Sign-in")
	s := newScreen(r)

	cmd := r.Start(login...)
	s.signIn("ada")
	s.do("key", "ctrl+w")
	if code := cmd.Wait(); code != 0 || !strings.Contains(cmd.Stdout.String(), "saved session work") || strings.Contains(cmd.Stderr.String(), "warning") {
		t.Fatalf("after the window was closed, login exited with %d: %s", code, cmd.Stderr.String())
	}
	server.call("fetch", args{"url": home, "session": "work", "engine": "http"}, "Hello ada")
	server.call("browser_navigate", page, "title: Hello ada, stored ada")

	// The wiki's session ends. This time the person presses Enter.
	w.accounts.Clear()
	again := r.Command(login...)
	enter, err := again.StdinPipe()
	check(t, err)
	cmd = testnet.Start(t, again)
	s.signIn("ada")
	fmt.Fprintln(enter)
	if code := cmd.Wait(); code != 0 {
		t.Fatalf("after Enter, login exited with %d: %s", code, cmd.Stderr.String())
	}
	// The open session has the old cookie, and must not save that over the new.
	server.call("browser_session", args{"action": "close", "session": "work"}, "closed")
	if got := r.Fetch(home, "--session", "work", "--engine", "http"); !got.OK || got.Title != "Hello ada" {
		t.Errorf("with the new login: %v", got)
	}
	if left := processesIn(r.Home + "/tmp/pacfetch-"); len(left) > 0 {
		t.Errorf("login left the processes %q", left)
	}
}
