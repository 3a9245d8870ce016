package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
)

const (
	wholePage = "the whole page"
	refused   = "" // as a case's want

	okLine    = "HTTP/1.1 200 OK\r\n"
	plainType = "Content-Type: text/plain\r\n"
	okHead    = okLine + plainType
	sizedBody = "Content-Length: 14\r\n\r\n" + wholePage
	inChunks  = "\r\n4\r\nthe \r\na\r\nwhole page\r\n0\r\n\r\n"
	chunked   = "Transfer-Encoding: chunked\r\n"
)

// A wireCase is a response, and the text that it must give. In both, HOST
// stands for the site's. A path with no case answers "asked<TARGET> sent<COOKIES>".
type wireCase struct{ name, response, want string }

func sloppyCases() []wireCase {
	var zipped bytes.Buffer
	zw := gzip.NewWriter(&zipped)
	fmt.Fprint(zw, wholePage)
	zw.Close()
	endless := zipped.String()[:zipped.Len()-8]
	return []wireCase{
		{"no colon", okHead + "oops\r\n" + sizedBody, wholePage},
		{"bad names", okHead + "Grüße: 1\r\nA b: 1\r\n: 1\r\n(a): 1\r\n" + sizedBody, wholePage},
		{"control bytes", okHead + "A: \x01b\x7f\r\n" + sizedBody, wholePage},
		{"bare LF", strings.ReplaceAll(okHead+sizedBody, "\r", ""), wholePage},
		{"bare CR", okHead + "A: b\rContent-Length: 14\r\n\r\n" + wholePage + "SURPLUS", wholePage},
		{"folded line", okHead + "Content-Length:\r\n\t14\r\n\r\n" + wholePage + "SURPLUS", wholePage},
		{"indented first line", okLine + " A: b\r\n" + plainType + sizedBody, wholePage},
		{"space before the colon", okHead + "Transfer-Encoding : chunked\r\n" + inChunks, wholePage},
		{"chunked twice", okHead + chunked + chunked + inChunks, wholePage},
		{"chunked in a list", okHead + "Transfer-Encoding: identity, Chunked\r\n" + inChunks, wholePage},
		{"unknown coding", okHead + "Transfer-Encoding: utf-8\r\n" + sizedBody, wholePage},
		{"chunked with lengths", okHead + "Content-Length: 1\r\nContent-Length: x\r\n" + chunked + inChunks, wholePage},
		{"chunked in HTTP/1.0", "HTTP/1.0 200 OK\r\n" + plainType + chunked + "\r\n" + wholePage, wholePage},
		{"sloppy chunks", okHead + chunked + "Trailer: Content-Length\r\n\r\n4 ;a=b\nthe \n00A \r\nwhole page\n0\noops\n\n", wholePage},
		{"one length twice", okHead + "Content-Length: 14, 14\r\n" + sizedBody, wholePage},
		{"length in words", okHead + "Content-Length: many\r\n\r\n" + wholePage, wholePage},
		{"negative length", okHead + "Content-Length: -1\r\n\r\n" + wholePage, wholePage},
		{"signed length", okHead + "Content-Length: +3\r\n\r\n" + wholePage, wholePage},
		{"empty length", okHead + "Content-Length:\r\n\r\n" + wholePage, wholePage},
		{"two types", okLine + "Content-Type: image/png\r\n" + plainType + sizedBody, wholePage},
		{"lower-case version", "http/1.1 200 ok\r\n" + plainType + sizedBody, wholePage},
		{"no version", "HTTP 200 OK\r\n" + plainType + sizedBody, wholePage},
		{"version 2", "HTTP/2 200\r\n" + plainType + sizedBody, wholePage},
		{"no status", "HTTP/1.1 OK\r\n" + plainType + sizedBody, wholePage},
		{"status run into its reason", "HTTP/1.1   200OK\r\n" + plainType + sizedBody, wholePage},
		{"status with a fraction", "HTTP/1.1 404.3 Not Found\r\n" + plainType + sizedBody, refused},
		{"blank lines first", "\r\n\r\n" + okHead + sizedBody, wholePage},
		{"BOM first", "\ufeff" + okHead + sizedBody, wholePage},
		{"interim responses", "HTTP/1.1 100 Continue\r\noops\r\n\r\nHTTP/1.1 103 Hints\n\n" + okHead + "oops\r\n" + sizedBody, wholePage},
		{"gzip with no end", fmt.Sprintf("%sContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", okHead, len(endless), endless), wholePage},

		{"two lengths", okHead + "Content-Length: 3\r\n" + sizedBody, refused},
		{"two lengths in a list", okHead + "Content-Length: 14, 3\r\n\r\n" + wholePage, refused},
		{"two locations", "HTTP/1.1 302 Found\r\nLocation: /a\r\nLocation: /b\r\n" + sizedBody, refused},
		{"two dispositions", okHead + "Content-Disposition: inline\r\nContent-Disposition: inline; filename=a\r\n" + sizedBody, refused},
		{"NUL", okHead + "A: \x00\r\n" + sizedBody, refused},
		{"much junk first", "Warning\r\n" + okHead + sizedBody, refused},
	}
}

func urlCases() []wireCase {
	to := func(location, target string) wireCase {
		return wireCase{"to " + location, "HTTP/1.1 302 Found\r\nLocation: " + location + "\r\nContent-Length: 0\r\n\r\n", "asked<" + target + ">"}
	}
	link := func(charset, href, want string) wireCase {
		return wireCase{"link " + want, okLine + "Content-Type: text/html; charset=" + charset + "\r\n\r\n<p>See <a href=\"" + href + "\">this</a>.</p>", "HOST" + want}
	}
	return []wireCase{
		to("/files/a%2Fb c.txt", "/files/a%2Fb%20c.txt"),
		to("/wiki/输入%2F输出", "/wiki/%E8%BE%93%E5%85%A5%2F%E8%BE%93%E5%87%BA"),
		to("/gbk/\xd6\xd0?q=\xce\xc4", "/gbk/%D6%D0?q=%CE%C4"),
		to("/docs/\tintro", "/docs/intro"),
		to("/docs/\x01intro", "/docs/%01intro"),
		to("///HOST/a", "/a"),
		to(`\docs\intro`, "/docs/intro"),
		to("/50%off?50%", "/50%off?50%"),
		to("/a/%2e%2E/b/./c", "/b/c"),
		to("/a^b|c[d]{e}`?a^b|c[d]{e}`'", "/a%5Eb%7Cc[d]%7Be%7D%60?a^b|c[d]{e}`%27"),
		{"redirect with no blank line", "HTTP/1.1 302 Found\r\nLocation: /next\r\n", "asked</next>"},
		{"no head", wholePage, wholePage},
		link("utf-8", "/files/a%2Fb c.txt", "/files/a%2Fb%20c.txt"),
		link("utf-8", "/sale/50%off%20now", "/sale/50%off%20now"),
		link("gbk", "/s?q=\xd6\xd0\xce\xc4", "/s?q=%D6%D0%CE%C4"),
	}
}

func cookieCases() (cases []wireCase) {
	for _, tt := range [][2]string{
		{`p={"a":1}`, `p={"a":1}`},
		{"p=a,b", "p=a,b"},
		{"p=a b", "p=a b"},
		{"p[x]=1", "p[x]=1"},
		{"p=北京", "p=北京"},
		{`p="a;b"`, `p="a`},
		{" p = 1 ;; Path = /", "p=1"},
		{"nameless", "nameless"},
		{"p=1\x012", ""},
		{"p=1; Secure", ""},
		{"p=1; Domain=test", ""},
		{"p=1; Domain=.HOST", "p=1"},
		{"p=1; Path=/elsewhere", ""},
		{"p=1; Expires=Thu, 01-Jan-70 00:00:01 GMT", ""},
		{"p=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "p=1"},
		{"p=1; SameSite=None", ""},
		{"__Host-p=1; Path=/", ""},
	} {
		response := "HTTP/1.1 302 Found\r\nSet-Cookie: " + tt[0] + "\r\nLocation: /next\r\nContent-Length: 0\r\n\r\n"
		cases = append(cases, wireCase{"cookie " + tt[0], response, "sent<" + tt[1] + ">"})
	}
	return cases
}
