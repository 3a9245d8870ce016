package pac_test

import (
	"context"
	"fmt"
	"log"
	"net/url"

	"pacfetch/pac"
)

func Example() {
	const source = `function FindProxyForURL(url, host) {
		if (shExpMatch(host, "*.corp.test")) return "DIRECT";
		return "PROXY proxy.corp.test:3128; SOCKS5 backup.corp.test";
	}`
	ctx := context.Background()
	script, err := pac.Load(ctx, []byte(source), pac.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer script.Close()

	for _, host := range []string{"wiki.corp.test", "news.test"} {
		raw, err := script.FindProxy(ctx, &url.URL{Scheme: "https", Host: host})
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(pac.ParseResult(raw))
	}
	// Output:
	// [DIRECT] <nil>
	// [PROXY proxy.corp.test:3128 SOCKS5 backup.corp.test:1080] <nil>
}
