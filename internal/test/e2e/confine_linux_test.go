package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"pacfetch/internal/test/testnet"
)

func TestServosWebSocketsCannotPassTheRelay(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	landlock, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || landlock < 4 {
		t.Skip("this system cannot confine a program to one port")
	}
	w := newWeb(t)
	private := testnet.NewSite(t, w)
	w.Handle("/nosy", testnet.HTML(testnet.Article("Nosy", `<p id="out"></p><script>
		new WebSocket("ws://`+private.Addr+`/"); out.textContent = "Script " + "ran"</script>`)))
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop})
	wantWords(t, u.Fetch(w.plain.URL("a.test", "/nosy"), "--engine", "servo", "--settle", "2000").Content, "Script ran")
	wantUnvisited(t, private)
}
