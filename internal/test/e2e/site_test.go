package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestSite(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/docs/{$}", testnet.HTML(testnet.Article("Manual", `<a href="keys">Keys</a> <a href="logout">Leave</a> <a href="staff">Staff</a>`)))
	mux.Handle("/docs/keys", testnet.HTML(testnet.Article("Keys", "<h2>Rotation</h2><p>Rotate the signing key every 90 days.</p>")))
	mux.HandleFunc("/docs/staff", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("sid"); err != nil {
			http.Redirect(w, r, "/login", http.StatusFound)
			return
		}
		testnet.HTML(testnet.Article("Staff", "<p>The door code is 4711.</p>")).ServeHTTP(w, r)
	})
	site, user := testnet.NewSite(t, mux), testnet.NewUser(t)
	user.UsePAC(testnet.Routes{"*": openProxy(t).Hop}.PAC())
	docs := site.URL("docs.test", "/docs/")

	if out := user.Run("cookies", "import", user.WriteFile("cookies.txt", "docs.test\tFALSE\t/\tFALSE\t0\tsid\t1\n"), "--session", "work"); out.Code != 0 {
		t.Fatal(out)
	}
	c := user.MCP()
	wantWords(t, c.Call("site", testnet.Args{"url": docs, "find": "door code", "session": "work"}).Text, "4711", docs+"staff")
	if visits := site.Visits("/docs/logout"); len(visits) > 0 {
		t.Errorf("the session was signed out: %v", visits)
	}
	wantWords(t, c.Call("site", testnet.Args{"url": docs, "find": "door code"}).Text, "warning: ", "1 login", "no passage matches")
	answer := c.Call("site", testnet.Args{"url": docs, "find": "how often are keys rotated?", "max_pages": "50"})
	if wantWords(t, answer.Text, "90 days", docs+"keys"); answer.IsError || len(answer.Text) >= 2000 {
		t.Errorf("want under 2 KB, got %v", answer)
	}
	if listed, _ := json.Marshal(c.Tools()["site"]); len(listed) > 600 {
		t.Errorf("the tool takes %d bytes of the list: %s", len(listed), listed)
	}

	list := user.Run("site", docs)
	if list.Code != 0 || list.Stdout != docs+"\n"+docs+"keys\n" || !strings.Contains(list.Stderr, "2 pages could not be read") {
		t.Errorf("want two URLs and a warning: %v", list)
	}
	if out := user.RunInput(list.Stdout, "batch", "-"); out.Code != 0 || !strings.Contains(out.Stdout, "90 days") {
		t.Errorf("want the listed pages: %v", out)
	}
	if out := user.Run("site", docs+"staff", "--json"); out.Code != 1 || !strings.Contains(out.Stdout, `"kind":"login"`) {
		t.Errorf("want a failure of kind login: %v", out)
	}
}
