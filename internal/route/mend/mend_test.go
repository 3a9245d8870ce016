package mend

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and so can change it
	m.Run()
}

type scriptedConn struct {
	net.Conn
	r io.Reader
}

func (c scriptedConn) Read(p []byte) (int, error) { return c.r.Read(p) }

// mend returns what net/http makes of a mended response: "STATUS FIELD-A BODY".
func mend(t rapid.TB, url string, response io.Reader) (string, error) {
	req, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	m := NewConn(scriptedConn{r: response})
	m.Expect(req)
	resp, err := http.ReadResponse(bufio.NewReader(m), req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s %s", resp.StatusCode, resp.Header.Get("A"), body), err
}

// The e2e package holds Chromium's answers to more of these.
func TestMending(t *testing.T) {
	const ok, chunked = "HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	for _, tt := range []struct{ url, response, want string }{
		{"http://a.test", "\r\nhttp/1.1 404.3\noops\nA : 1\n\t2\x01\xd6\n\nhi", "404 1 2 \xd6 hi"},
		{"http://a.test", "HTTP/1.1 100\n\n" + ok + "Content-Length: 2, 2\r\n\r\nhi there", "200  hi"},
		{"http://a.test", chunked + "1 ;x\nh\n1\r\ni\r\n0\r\n", "200  hi"},
		{"http://a.test", chunked + "1\r\nhi\r\n0\r\n\r\n", ""},
		{"http://a.test", chunked + "2\r\nhi\r\n", ""},
		{"http://a.test", ok + "Content-Length: 3\r\n\r\nhi", ""},
		{"http://a.test", "<p>No head", "200  <p>No head"},
		{"http://a.test:2525", "220 mail.test", ""},
		{"http://a.test", "HTTP/1.1 302\r\nLocation: /\r\n", "302  "},
		{"https://a.test", "HTTP/1.1 302\r\nLocation: /\r\n", ""},
		{"http://a.test", "HTTP/1.1 302\r\nLocation: /ha", ""},
		{"http://a.test", ok + "A: 1\r\n", ""},
	} {
		for _, r := range []io.Reader{strings.NewReader(tt.response), iotest.OneByteReader(strings.NewReader(tt.response))} {
			if got, err := mend(t, tt.url, r); (err != nil) != (tt.want == "") || err == nil && got != tt.want {
				t.Errorf("%q from %s = %q, %v, want %q", tt.response, tt.url, got, err, tt.want)
			}
		}
	}
}

func TestGoReadsEveryHeadThatIsNotRefused(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"\r\nA", "\nContent-Length:", "\r\nTransfer-Encoding:", "\r\nTrailer:", "Content-Length", "chunked", "/1.1", "/", "200",
		" ", "\t", ":", ",", "\r ", "7", "-", "\x01", "\x7f", "\xff", "é",
	})
	rapid.Check(t, func(t *rapid.T) {
		raw := "HTTP" + strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "") + "\r\n\r\n"
		_, err := mend(t, "http://a.test", strings.NewReader(raw+"0\r\n\r\n"))
		if _, refused := errors.AsType[HeadError](err); err != nil && !refused && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("%q: %v", raw, err)
		}
	})
}
