package e2e

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestServerExitsWhileStdoutIsBlocked(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"end of input", "SIGTERM"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			replies, stdout, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer replies.Close()
			cmd := testnet.NewUser(t).Command("mcp")
			cmd.Stdout = stdout
			stdin, _ := cmd.StdinPipe()
			server := testnet.Start(t, cmd)
			stdout.Close()
			fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`)
			for id := range 100 { // several times what a pipe holds
				fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`+"\n", id+1)
			}
			if _, err := replies.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			if how == "SIGTERM" {
				server.Signal(syscall.SIGTERM)
			} else {
				stdin.Close()
			}
			testnet.Eventually(t, "the server to exit", server.Exited)
		})
	}
}
