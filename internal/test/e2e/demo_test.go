package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	u.Setenv("PATH", u.Home)
	u.Setenv("PACFETCH_PAC", "absent.pac")
	u.Setenv("PACFETCH_TIMEOUT", "broken")
	u.Setenv("http_proxy", "http://"+testnet.DeadAddr(t))
	u.Setenv("no_proxy", "*")
	got := u.Run("demo")
	wantExit(t, got, 0)
	for _, want := range []string{
		`wiki\.test.* PROXY .* 200\n`,
		`docs\.test.* PROXY .* proxy_unreachable\n.*docs\.test.* PROXY .* 200\n`,
		`/moved +DIRECT +302\n.*news\.test.* SOCKS5 .* 200\n`,
		`games\.test.* PROXY .* proxy_refused\n`,
		`\*\*north pier\*\*`,
	} {
		if !regexp.MustCompile(want).MatchString(got.Stdout) {
			t.Errorf("want a match for %q, got %v", want, got)
		}
	}
	for _, dir := range []string{"tmp", ".cache"} {
		if left, err := os.ReadDir(filepath.Join(u.Home, dir)); len(left) > 0 || err != nil {
			t.Errorf("%s holds %v, %v; want nothing", dir, left, err)
		}
	}
}
