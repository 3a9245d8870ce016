package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// The redirect to the provider is inside TLS, so only the window follows it.
func TestLoginSaysThatThePolicyStoppedIt(t *testing.T) {
	t.Parallel()
	w, chromium := newWeb(t), testnet.Program(t, "chromium")
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop})
	x := testnet.Start(t, u.Other(testnet.Program(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp"))
	t.Cleanup(func() { // so that it removes its socket
		x.Signal(os.Interrupt)
		x.Wait()
	})
	testnet.Eventually(t, "Xvfb to start", func() bool { return strings.HasSuffix(x.Stdout.String(), "\n") })
	u.Setenv("DISPLAY", ":"+strings.TrimSpace(x.Stdout.String()))

	provider := w.secure.URL("sso.test", "/")
	w.Handle("/plain", http.RedirectHandler(provider, http.StatusFound))
	w.Handle("/cookie", setting("state=1", http.RedirectHandler(provider, http.StatusFound)))
	for _, path := range []string{"/plain", "/cookie"} {
		out := u.RunInput("\n", "login", w.secure.URL("a.test", path), "--deny-host", "sso.test", "--chromium-bin", chromium)
		wantExit(t, out, 1)
		wantWords(t, out.Stderr, "policy: ", "sso.test is blocked by --deny-host")
		wantNone(t, out.Stdout, "saved")
	}
}
