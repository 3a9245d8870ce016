package source

import (
	"fmt"
	"testing"
)

func TestNamedProxies(t *testing.T) {
	const script = `
// return "PROXY old.test:1";
/* 'SOCKS5 older.test:2' */
var home = "http://home.test/", main = "PROXY a.test:3128; socks5 [::1]:1080";
if (/^https?:\/\//.test(url)) return 'PROXY a.test:3128; HTTPS b.test:443; DIRECT';
return "PROXY " + computed + ":8080";`
	const want = "[PROXY a.test:3128 SOCKS5 [::1]:1080 HTTPS b.test:443]"
	if got := fmt.Sprint(namedProxies([]byte(script))); got != want {
		t.Errorf("namedProxies = %s, want %s", got, want)
	}
}
