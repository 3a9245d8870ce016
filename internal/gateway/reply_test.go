package gateway

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

func TestReplyDeadlineRunsOnlyWhileWriting(t *testing.T) {
	const timeout = 300 * time.Millisecond
	for _, h2 := range []bool{false, true} {
		ended := make(chan error, 1)
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			reply := replyWriter{w, timeout}
			reply.Flush()
			time.Sleep(2 * timeout) // a call at work
			_, err := reply.Write([]byte("!"))
			for reply.Flush(); err == nil; {
				_, err = reply.Write(make([]byte, 1<<20))
			}
			ended <- err
		}))
		server.EnableHTTP2 = h2
		server.StartTLS()
		defer server.Close()
		resp, err := server.Client().Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if n, err := resp.Body.Read(make([]byte, 1)); n != 1 {
			t.Errorf("%s: the reply to a slow call was lost: %v", resp.Proto, err)
		}
		select {
		case err := <-ended:
			if !h2 && !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("%s: writing ended with %v", resp.Proto, err)
			}
		case <-time.After(time.Minute):
			t.Errorf("%s: a reply that is not read is still held", resp.Proto)
		}
	}
}
