package engines

import (
	"io"
	"net/http"
	"net/url"
	"testing"
)

func TestCurlConfigKeepsTextAsText(t *testing.T) {
	req := &http.Request{
		URL:    &url.URL{Scheme: "http", Host: "a.test", Path: "/", RawQuery: `q=\`},
		Header: http.Header{"X-A": {"\"\noutput = /tmp/x", ""}},
	}
	const want = `url = "http://a.test/?q=\\"` + "\nssl-no-revoke\n" + `cacert = "C:\\temp\\roots.pem"` + "\n" +
		`header = "X-A: \"output = /tmp/x"` + "\n" + `header = "X-A;"` + "\n"
	if got := curlConfig(req, `C:\temp\roots.pem`); got != want {
		t.Errorf("curlConfig = %q, want %q", got, want)
	}
}

func TestParseCurlOutput(t *testing.T) {
	resp, err := parseCurlOutput([]byte("HTTP/2 103 \r\nlink: </a>\r\n\r\nHTTP/2 404 \r\ncontent-type: text/plain\r\n\r\nHTTP/1.1 200 in the body"))
	if err != nil {
		t.Fatal(err)
	}
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != 404 || resp.Header.Get("Content-Type") != "text/plain" || string(body) != "HTTP/1.1 200 in the body" {
		t.Errorf("got %d, %v, %q", resp.StatusCode, resp.Header, body)
	}
}
