package chromium

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/coder/websocket"
)

// What stands in for Chromium here answers each command with the session that it came in.
func TestEndpointAdmitsOneClientWithTheSecret(t *testing.T) {
	p, commands, answers, err := newPipe()
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer commands.Close()
		defer answers.Close()
		for r := bufio.NewReader(commands); ; {
			data, err := r.ReadBytes(0)
			var msg message
			if err != nil || json.Unmarshal(data[:len(data)-1], &msg) != nil {
				return
			}
			fmt.Fprintf(answers, `{"id":%d,"sessionId":%q,"result":{"sessionId":"guest","in":%[2]q}}`+"\x00", msg.ID, msg.SessionID)
		}
	}()
	d, ctx := newDevtools(p), t.Context()
	defer d.close()
	e, err := (&Browser{devtools: d}).Lend(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	dial := func(authorization string) (*websocket.Conn, error) {
		conn, _, err := websocket.Dial(ctx, e.URL, &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {authorization}}})
		return conn, err
	}
	for _, wrong := range []string{"", "Bearer ", e.Authorization + "x"} {
		if _, err := dial(wrong); err == nil {
			t.Fatalf("it admitted %q", wrong)
		}
	}
	conn, err := dial(e.Authorization)
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.Write(ctx, websocket.MessageText, []byte(`{"id":1,"method":"Browser.getVersion"}`))
	if _, got, err := conn.Read(ctx); string(got) != `{"id":1,"result":{"sessionId":"guest","in":"guest"}}` {
		t.Errorf("the answer is %s, %v", got, err)
	}
	if _, err := dial(e.Authorization); err == nil {
		t.Error("it admitted a second client")
	}
	_ = conn.CloseNow()
	<-d.alive.Done()
}
