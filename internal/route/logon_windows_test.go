package route

import (
	"encoding/base64"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/danieljoos/wincred"

	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet/ntlm"
)

// A password that Windows keeps for the proxy's name stands in for a domain logon: SSPI uses either unasked.
func TestWindowsLogon(t *testing.T) {
	if syscall.NewLazyDLL("ntdll.dll").NewProc("wine_get_version").Find() != nil {
		t.Skip("it changes the user's saved credentials, so it runs only under Wine")
	}
	saved := wincred.NewDomainPassword("127.0.0.1")
	saved.UserName = `CORP\li`
	saved.SetPassword("s3cret")
	if err := saved.Write(); err != nil {
		t.Fatal(err)
	}
	defer saved.Delete()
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
