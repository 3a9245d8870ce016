package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/route"
	"pacfetch/internal/verdict"
)

// An example is one fetch of the demo.
type example struct {
	caption, url string
	refused      bool // the fetch is meant to fail
}

func (n *network) examples() []example {
	return []example{
		{caption: "A host that only the HTTP proxy can reach", url: n.url("wiki.test", "/")},
		{caption: "Failover: the first proxy is dead", url: n.url("docs.test", "/")},
		{caption: "A redirect gets its own route", url: n.url("127.0.0.1", "/moved")},
		{caption: "A refusal is reported, and not evaded through the next hop", url: n.url("games.test", "/"), refused: true},
	}
}

// Run starts the network, fetches through it, and writes the routes taken to w.
// It uses none of the user's settings, and leaves nothing behind.
func Run(ctx context.Context, w io.Writer) error {
	n := new(network)
	defer n.close()
	if err := n.start(); err != nil {
		return fmt.Errorf("starting the demo's network on loopback: %w", err)
	}
	cacheDir, err := os.MkdirTemp("", "pacfetch-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(cacheDir)

	pacURL := n.url("127.0.0.1", "/proxy.pac")
	router, err := route.New(route.Config{PAC: pacURL, PACMaxAge: time.Hour, CacheDir: cacheDir})
	if err != nil {
		return err
	}
	defer router.Close()
	fetcher := fetch.New(router, fetch.Options{
		Engines: []engines.Engine{engines.HTTP()}, Timeout: 30 * time.Second, MaxBytes: 1 << 20, PerHost: 1,
	})

	fmt.Fprintf(w, "A site, an HTTP proxy and a SOCKS5 proxy are running on loopback.\nTheir PAC is at %s:\n\n%s",
		pacURL, indent(n.pac()))
	var page string
	for i, s := range n.examples() {
		result := fetcher.Fetch(ctx, fetch.Request{URL: s.url, Typed: true})
		fmt.Fprintf(w, "\n%d. %s\n", i+1, s.caption)
		if err := showTrace(w, result); err != nil {
			return err
		}
		switch {
		case result.OK:
			page = result.Content
		case s.refused && result.Error.Kind == fail.ProxyRefused:
			fmt.Fprint(w, indent(result.Error.Message))
		default:
			return result.Error.Err()
		}
	}
	_, err = fmt.Fprintf(w, "\nThe page, as an agent gets it:\n\n%s\n"+
		"On your own network: pacfetch health --pac PAC_URL https://example.com\n", indent(page))
	return err
}

// showTrace writes a line for each attempt that a fetch made.
func showTrace(w io.Writer, result verdict.Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, step := range result.Trace {
		outcome := fmt.Sprint(step.Status)
		if step.Error != nil {
			outcome = string(step.Error.Kind)
		}
		fmt.Fprintf(table, "   %s\t%s\t%s\n", step.URL, step.Route, outcome)
	}
	return table.Flush()
}

func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		fmt.Fprintln(&b, strings.TrimRight("   "+line, " \n"))
	}
	return b.String()
}
