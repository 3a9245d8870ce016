package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"pacfetch/internal/test/testnet"
	"pacfetch/internal/weburl"
)

func TestAutoReadsWhatTheBrowserDraws(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "chromium")
	w, u := reader(t)
	w.HandleFunc("/once", func(rw http.ResponseWriter, _ *http.Request) {
		http.SetCookie(rw, &http.Cookie{Name: "visit", Value: "first"})
		fmt.Fprint(rw, `<!doctype html><div id=root></div><script>root.innerHTML = "<p>Shown to " + document.cookie</script>`)
	})
	w.Handle("/account", testnet.HTML(testnet.Article("Account",
		`<p id=who>You are a guest.</p><script>if (localStorage.token) who.textContent = "You are Kim."</script>`)))
	w.Handle("/guide/", testnet.HTML(`<!doctype html><div id=app></div><script>app.innerHTML = "<a href=#/>Home</a> <a href=#/keys>Keys</a>" +
		"<main><p>" + (location.hash === "#/keys" ? "Keys are rotated every ninety days." : "Welcome to the guide.") + "</main>"</script>`))

	account, _ := url.Parse(w.secure.URL("a.test", "/account"))
	state := t.TempDir()
	saved := fmt.Sprintf(`{"version":1,"origins":[{"origin":%q,"localStorage":[{"name":"token","value":"1"}]}]}`, weburl.Origin(account))
	if err := os.CopyFS(filepath.Join(state, "logins"), fstest.MapFS{"session-work.json": {Data: []byte(saved)}}); err != nil {
		t.Fatal(err)
	}
	c := u.MCP("--timeout", "60s", "--state-dir", state)

	wantWords(t, c.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", "/once")}).Text, "engine: chromium", "Shown to visit=first")
	if n := len(w.secure.Visits("/once")); n != 1 {
		t.Errorf("the shell was requested %d times, want once", n)
	}
	wantWords(t, c.Call("fetch", testnet.Args{"url": account.String()}).Text, "engine: http", "a guest")
	wantWords(t, c.Call("fetch", testnet.Args{"url": account.String(), "session": "work"}).Text, "engine: chromium", "You are Kim.")
	wantWords(t, u.Run("fetch", account.String(), "--session", "work", "--state-dir", state, "--browsers", "none").Stderr, "may be the guest's page")
	wantWords(t, c.Call("site", testnet.Args{"url": w.secure.URL("a.test", "/guide/"), "find": "keys rotated"}).Text, "/guide/#/keys", "ninety days")
}
