package bench

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

var soakTime = flag.Duration("soak", 10*time.Minute, "how long BenchmarkSoak runs")

// A chore is one kind of call, with what its result must hold.
type chore struct {
	name, path string
	weight     int
	args       testnet.Args
	want       string
}

var chores = []chore{
	{"page", "/page", 200, testnet.Args{}, "Page ID"},
	{"article", "/article", 40, testnet.Args{"find": lastWords}, lastWords},
	{"redirect", "/far", 10, testnet.Args{"maxLength": 500}, "Page ID"},
	{"sign-in", "/wall", 10, testnet.Args{}, "error: login"},
	{"shell", "/shell", 4, testnet.Args{}, "Rendered ID"},
	{"selector", "/nested", 4, testnet.Args{"selector": ".nope" + strings.Repeat(" div", 12) + " p"}, "error: invalid"},
	{"bodies", "/bodies", 2, testnet.Args{}, "Page ID"},
	{"PDF", "/pdf", 2, testnet.Args{}, "Page 1"},
	{"image", "/image", 1, testnet.Args{}, "4000 by 3000"},
	{"table", "/table", 1, testnet.Args{}, "North pier"},
	{"silence", "/hang", 2, testnet.Args{"timeout": 1}, "error: timeout"},
}

func soakSite(b *testing.B) *site {
	mux := http.NewServeMux()
	named := func(format string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			testnet.HTML(strings.ReplaceAll(format, "ID", r.FormValue("id"))).ServeHTTP(w, r)
		}
	}
	var bodies strings.Builder
	for i := range 50000 {
		fmt.Fprintf(&bodies, "<body a%d>", i)
	}
	mux.Handle("/page", named(testnet.Article("Page ID", "")))
	mux.Handle("/article", sized(page(100<<10)))
	mux.HandleFunc("/far", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/page?id="+r.FormValue("id")+"#"+strings.Repeat("x", 30<<10), http.StatusFound)
	})
	mux.Handle("/wall", http.RedirectHandler("/login", http.StatusFound))
	mux.Handle("/login", testnet.HTML(`<form><input type=password></form>`))
	mux.Handle("/shell", named(`<div id=root></div><script>root.innerHTML = "<p>Rend" + "ered ID</p>"</script>`))
	mux.Handle("/nested", testnet.HTML(strings.Repeat("<div>", 60)+"<p>Deep"))
	mux.Handle("/bodies", named(bodies.String()+"<p>Page ID"))
	mux.Handle("/pdf", document(b, samplePDF))
	mux.Handle("/image", testnet.Content("image/png", photo(b)))
	mux.Handle("/table", sized(hugeTable()))
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return newSite(b, mux)
}

// BenchmarkSoak mixes every kind of call with cancellations and a proxy that
// keeps dying, checks each result, and then checks that nothing is left over.
func BenchmarkSoak(b *testing.B) {
	testnet.Program(b, "servo-fetch")
	s, u := soakSite(b), testnet.NewUser(b)
	steady := testnet.StartSquid(b, testnet.SquidOptions{Hosts: []string{siteName}})
	dying := fmt.Sprint("127.0.0.1:", testnet.FreePort(b))
	u.UsePAC(testnet.Routes{"*": "PROXY " + dying + "; " + steady.Hop}.LargePAC(7000, "DIRECT"))
	var calls, cancelled atomic.Int64
	do := func(ctx context.Context, c *testnet.Client, job chore) {
		id := fmt.Sprint(calls.Add(1), ".")
		args := testnet.Args{"url": "http://" + net.JoinHostPort(siteName, s.port) + job.path + "?id=" + id}
		for name, value := range job.args {
			args[name] = value
		}
		got, err := c.Try(ctx, "fetch", args)
		switch want := strings.ReplaceAll(job.want, "ID", id); {
		case err != nil && ctx.Err() != nil:
			cancelled.Add(1)
		case err != nil || !strings.Contains(got.Text, want) || got.IsError != strings.HasPrefix(want, "error"):
			b.Errorf("%s: want %q, got %.400v, %v", job.name, want, got, err)
		}
	}
	// Both servers do each chore once, so that what is loaded on first use is in both.
	start := func() *testnet.Client {
		c := u.MCP("--timeout", "60s", "--browser-idle", "5s")
		for _, job := range chores {
			do(b.Context(), c, job)
		}
		return c
	}
	control, soaked := start(), start()

	ctx, stop := context.WithTimeout(b.Context(), *soakTime)
	defer stop()
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			var deck []chore
			for _, job := range chores {
				for range job.weight {
					deck = append(deck, job)
				}
			}
			for random := rand.New(rand.NewPCG(uint64(worker), 0)); ctx.Err() == nil; {
				patience := time.Hour
				if random.IntN(10) == 0 {
					patience = time.Duration(random.IntN(50)) * time.Millisecond
				}
				call, cancel := context.WithTimeout(b.Context(), patience)
				do(call, soaked, deck[random.IntN(len(deck))])
				cancel()
			}
		})
	}
	for ctx.Err() == nil {
		proxy := u.Start("proxy", "--listen", dying, "--pac", "", "--proxy", steady.Addr)
		time.Sleep(7 * time.Second)
		proxy.Kill()
		time.Sleep(3 * time.Second)
	}
	wg.Wait()

	time.Sleep(75 * time.Second) // idle connections are kept for a minute
	fmt.Printf("\n%d calls in %v, %d of them cancelled; peak memory %.0f MB\n\n| | Memory | Descriptors | Children | Goroutines |\n|---|--:|--:|--:|--:|\n",
		calls.Load(), *soakTime, cancelled.Load(), megabytes(b, soaked.Server.PID(), "VmHWM"))
	before, after := leftOver(b, "After one call of each kind", control.Server), leftOver(b, "After the soak", soaked.Server)
	// The page cache may hold 32 MB, or one page that is larger.
	if after.memory > before.memory+64 || after.descriptors > before.descriptors || after.children > 0 || after.goroutines > before.goroutines {
		b.Errorf("the soak left %+v, want %+v", after, before)
	}
}

type holdings struct {
	memory                            float64
	descriptors, children, goroutines int
}

// leftOver prints and returns what a server holds, and ends it.
func leftOver(b *testing.B, name string, server *testnet.Process) holdings {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", server.PID()))
	check(b, err)
	h := holdings{megabytes(b, server.PID(), "VmRSS"), len(descriptors), len(server.Children()), len(server.Goroutines())}
	fmt.Printf("| %s | %.0f MB | %d | %d | %d |\n", name, h.memory, h.descriptors, h.children, h.goroutines)
	return h
}
