package oauth

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/gateway/vault"
)

// newAccount returns an Account whose provider cannot be reached, and which has stored record if that is not nil.
func newAccount(t *testing.T, record []byte) (*Account, *provider) {
	v, err := vault.Open(t.TempDir(), vault.Key{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { v.Close() })
	store := v.Store("id", "connections")
	if record != nil {
		if err := store.Put("corp", record); err != nil {
			t.Fatal(err)
		}
	}
	corp := config.Provider{Name: "corp", ClientID: "pacfetch", AuthURL: "https://login.test/auth", TokenURL: "https://login.test/token"}
	b := NewBroker([]config.Provider{corp}, nil, &url.URL{Scheme: "https", Host: "gateway.test", Path: "/a"}, slog.New(slog.DiscardHandler))
	a, err := b.Account("<alice>", store, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return a, b.providers[0]
}

func TestLinksAndStatesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, p := newAccount(t, nil)
		mux := http.NewServeMux()
		a.broker.Handle(mux)
		open := func(method, address string, want int) *httptest.ResponseRecorder {
			t.Helper()
			w := httptest.NewRecorder()
			if mux.ServeHTTP(w, httptest.NewRequest(method, address, nil)); w.Code != want {
				t.Fatalf("%s %s = %d, want %d", method, address, w.Code, want)
			}
			return w
		}
		link := a.broker.link(a, p)
		time.Sleep(linkLife - time.Second)
		if page := open("GET", link, 200).Body.String(); strings.Contains(page, "<alice>") {
			t.Errorf("the name is not escaped:\n%s", page)
		}
		resp := open("POST", link, 303).Result()
		to, _ := resp.Location()
		query, cookie := to.Query(), resp.Cookies()[0]
		if query.Get("code_challenge_method") != "S256" || query.Get("redirect_uri") != "https://gateway.test/a/callback/corp" || !cookie.Secure || !cookie.HttpOnly {
			t.Errorf("the person is sent to %v with the cookie %v", to, cookie)
		}
		time.Sleep(linkLife + time.Second)
		open("GET", link, 404)
		open("POST", link, 404)
		open("GET", query.Get("redirect_uri")+"?code=c&state="+query.Get("state"), 400)
		if a.broker.link(a, p) == link {
			t.Error("an expired link came back to life")
		}
	})
}

func TestStoredConnections(t *testing.T) {
	record, err := os.ReadFile("testdata/connection-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	a, p := newAccount(t, record)
	if token, _, err := a.token(t.Context(), p); token != "the-access-token" || a.connection(p).Refresh != "the-refresh-token" {
		t.Errorf("the version 1 record gave %q, %v", token, err)
	}
	for record, want := range map[string]string{
		"{": "damaged",
		`{"id":"c","issuer":"pacfetch https://login.test/token","access":"a","renewAt":"2001-01-01T00:00:00Z"}`: "no refresh token",
	} {
		a, p := newAccount(t, []byte(record))
		if _, _, err := a.token(t.Context(), p); !fail.Is(err, NeedsReconnect) || !strings.Contains(err.Error(), want) {
			t.Errorf("the record %s gave %v, want needs_reconnect and %q", record, err, want)
		}
	}
}

func TestEchoedTokensAreHidden(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+/"
	for range 300 {
		letters := make([]byte, 32+random.IntN(200))
		for i := range letters {
			letters[i] = alphabet[random.IntN(len(alphabet))]
		}
		token := string(letters)
		var s secrets
		s.add(token)
		quoted, _ := json.Marshal(token)
		wide, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(token)
		for _, echo := range []string{
			token, url.QueryEscape(token), url.PathEscape(token), wide,
			strings.ReplaceAll(string(quoted), "/", `\/`), strings.ReplaceAll(html.EscapeString(token), "+", "&#43;"),
			base64.StdEncoding.EncodeToString(letters), base64.StdEncoding.EncodeToString([]byte("Bearer " + token)),
			base64.RawURLEncoding.EncodeToString([]byte("t=" + token)),
		} {
			got, found := s.hide([]byte("[" + echo + "]"))
			if !found || got[0] != '[' || got[len(got)-1] != ']' {
				t.Fatalf("hiding %q in %q gave %q", token, echo, got)
			}
		}
		if got, found := s.hide([]byte("an ordinary page")); found {
			t.Fatalf("hiding %q changed a page to %q", token, got)
		}
		err := s.hideInError(fmt.Errorf("wrapped: %w", fail.New(fail.Connect, "malformed response %q", token)))
		if strings.Contains(err.Error(), token) || !fail.Is(err, fail.Connect) {
			t.Fatalf("an error became %v", err)
		}
	}
}
