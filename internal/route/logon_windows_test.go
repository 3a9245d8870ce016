package route

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/danieljoos/wincred"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/route/auth"
	"pacfetch/internal/test/testnet"
	"pacfetch/internal/test/testnet/ntlm"
)

func needWine(t *testing.T) {
	if syscall.NewLazyDLL("ntdll.dll").NewProc("wine_get_version").Find() != nil {
		t.Skip("it changes the user's saved credentials, so it runs only under Wine")
	}
}

// logOn saves a domain password for this machine's address. It stands in for a domain logon: SSPI uses either unasked.
func logOn(t *testing.T) {
	needWine(t)
	saved := wincred.NewDomainPassword("127.0.0.1")
	saved.UserName = `CORP\li`
	saved.SetPassword("s3cret")
	if err := saved.Write(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = saved.Delete() })
}

func TestWindowsLogon(t *testing.T) {
	logOn(t)
	for _, scheme := range []string{"Negotiate", "NTLM"} {
		for password, wantTries := range map[string]int{"s3cret": 3, "changed": 1} {
			var mu sync.Mutex
			tries, challenges := 0, make(map[int][]byte)
			hop := scriptedProxy(t, func(conn int, req *http.Request) string {
				mu.Lock()
				defer mu.Unlock()
				token, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(req.Header.Get("Proxy-Authorization"), scheme+" "))
				switch ntlm.Type(token) {
				case 1:
					challenges[conn] = ntlm.Challenge()
					return answer(407, "", "Proxy-Authenticate: "+scheme+" "+base64.StdEncoding.EncodeToString(challenges[conn]))
				case 3:
					tries++
					if login, err := ntlm.Verify(challenges[conn], token, password); err == nil {
						return answer(200, login.Domain+`\`+login.User, "Connection: close")
					}
				}
				return answer(407, "", "Proxy-Authenticate: "+scheme)
			})
			c := routerFor(t, hop, Config{}).Client(Access{})
			for range 3 {
				got, _, err := send(t, c, "GET", "http://a.test/", nil)
				if password == "s3cret" && got != `CORP\li` || password != "s3cret" && !fail.Is(err, fail.ProxyAuth) {
					t.Errorf("%s, at a proxy that knows the password %q: %q, %v", scheme, password, got, err)
				}
			}
			if mu.Lock(); tries != wantTries {
				t.Errorf("%s, at a proxy that knows the password %q: %d tries, want %d", scheme, password, tries, wantTries)
			}
			mu.Unlock()
		}
	}
}

func TestWindowsLogonAtASite(t *testing.T) {
	logOn(t)
	ca, challenge := testnet.NewCA(t), ntlm.Challenge()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		offer := r.URL.Path[1:]
		token, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), offer+" "))
		if login, err := ntlm.Verify(challenge, token, "s3cret"); err == nil {
			fmt.Fprint(w, login.User)
			return
		}
		if ntlm.Type(token) == 1 {
			offer += " " + base64.StdEncoding.EncodeToString(challenge)
		}
		w.Header().Set("WWW-Authenticate", offer)
		w.WriteHeader(http.StatusUnauthorized)
	})
	c := routerFor(t, "DIRECT", Config{CAFile: ca.File, Sites: Sites{Logins: []config.SiteLogin{{Host: "127.0.0.1"}}}}).Client(Access{Host: "127.0.0.1"})
	// Wine refuses a channel binding at the first step, where Negotiate over TLS needs it for Kerberos.
	for scheme, site := range map[string]*testnet.Site{"Negotiate": testnet.NewSite(t, handler), "NTLM": testnet.NewTLSSite(t, ca, handler)} {
		if got, event, err := send(t, c, "GET", site.URL("127.0.0.1", "/"+scheme), nil); got != "li" {
			t.Errorf("%s: %q, %v, %v", scheme, got, event.Failure, err)
		}
	}
}

func TestWindowsKeychain(t *testing.T) {
	needWine(t)
	proxy := testnet.NewProxy(t, testnet.ProxyOptions{User: "li", Password: "密码"})
	if err := auth.SavePassword(t.Context(), proxy.Addr, auth.Password{User: "li", Secret: "密码"}); err != nil {
		t.Fatal(err)
	}
	get := func() error {
		_, _, err := send(t, routerFor(t, proxy.Hop, Config{Keychain: new(auth.Keychain)}).Client(Access{}), "GET", echo(t).URL("a.test", "/"), nil)
		return err
	}
	if err := errors.Join(get(), auth.ClearPassword(t.Context(), proxy.Addr)); err != nil {
		t.Error(err)
	}
	if err := get(); !fail.Is(err, fail.ProxyAuth) {
		t.Errorf("once the password is cleared: %v", err)
	}
}
