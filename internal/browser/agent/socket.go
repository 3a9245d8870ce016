package agent

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/coder/websocket"
)

// A socket carries DevTools messages to Chromium's debugging port.
type socket struct{ conn *websocket.Conn }

// maxMessage has room for a request with a large body.
const maxMessage = 64 << 20

func dial(ctx context.Context, address string) (socket, error) {
	if u, err := url.Parse(address); err != nil || u.Hostname() != "127.0.0.1" {
		return socket{}, fmt.Errorf("its DevTools address %.80q is not on loopback", address)
	}
	// The default client would obey proxy variables, and follow a redirect.
	client := &http.Client{
		Transport:     &http.Transport{},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	conn, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		return socket{}, err
	}
	conn.SetReadLimit(maxMessage)
	return socket{conn}, nil
}

func (s socket) read(ctx context.Context) ([]byte, error) {
	_, data, err := s.conn.Read(ctx)
	return data, err
}

func (s socket) write(ctx context.Context, data []byte) error {
	return s.conn.Write(ctx, websocket.MessageText, data)
}

func (s socket) close() { _ = s.conn.CloseNow() }
