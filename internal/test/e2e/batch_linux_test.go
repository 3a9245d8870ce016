package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"pacfetch/internal/test/testnet"
)

func batchResults(t *testing.T, out testnet.Output) (results []testnet.Fetched) {
	t.Helper()
	for line := range strings.Lines(out.Stdout) {
		r := testnet.Fetched{Output: out}
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%v in %v", err, out)
		}
		results = append(results, r)
	}
	return results
}

func TestBatchRoutesEachURL(t *testing.T) {
	t.Parallel()
	var flaky atomic.Int64
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" {
			w.WriteHeader(http.StatusNotFound)
		} else if r.URL.Path == "/flaky" && flaky.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, testnet.Article("Tides", ""))
	}))
	proxy, socks, user := testnet.NewProxy(t, testnet.ProxyOptions{}), testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{}), testnet.NewUser(t)
	user.UsePAC(testnet.Routes{"a.test": proxy.Hop, "b.test": socks.Hop}.PAC())
	list := fmt.Sprintf("Name;URL\r\na;%s\r\nb;%s\r\nc;nonsense\r\nd;%s\r\n", site.URL("a.test", "/flaky"), site.URL("b.test", "/gone"), site.URL("127.0.0.1", "/"))

	out := user.RunInput(list, "batch", "-", "--junit", "report.xml")
	var got []string
	for _, r := range batchResults(t, out) {
		got = append(got, r.Route+r.Error.Kind)
	}
	if want := []string{proxy.Hop, socks.Hop + "http", "invalid", "DIRECT"}; fmt.Sprint(got) != fmt.Sprint(want) || out.Code != 1 {
		t.Errorf("got %q, want %q and exit 1: %v", got, want, out)
	}
	report, _ := os.ReadFile(filepath.Join(user.Home, "report.xml"))
	if !strings.Contains(out.Stderr, "2 ok, 2 failed, 1 retried") || !strings.Contains(string(report), `tests="4" failures="2"`) {
		t.Errorf("the summary or report is wrong: %v\n%s", out, report)
	}
}

func TestBatchWaitsOutsideTheTimeout(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.Header().Set("Retry-After", "6")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	out := testnet.NewUser(t).RunInput(site.URL("127.0.0.1", "/"), "batch", "-", "--format", "raw", "--timeout", "4")
	if out.Code != 0 {
		t.Errorf("want the page after a Retry-After that is longer than the timeout: %v", out)
	}
}

func TestBatchRefusesBadUsage(t *testing.T) {
	t.Parallel()
	user := testnet.NewUser(t)
	user.WriteFile("list", "# no URLs\n")
	for _, args := range []string{"missing", ".", "list --shard 0/2", "list --concurrency 0", "list --format pdf", "list --junit list", "list --out list"} {
		if out := user.Run(strings.Fields("batch " + args)...); out.Code != 2 || out.Stdout != "" || !strings.Contains(out.Stderr, "; ") {
			t.Errorf("want exit 2, a cause and a fix: %v", out)
		}
	}
}

func TestBatchAnswersAPipeAsItIsWritten(t *testing.T) {
	t.Parallel()
	site, user := testnet.NewSite(t, testnet.HTML(testnet.Article("Tides", ""))), testnet.NewUser(t)
	cmd := user.Command("batch", "-")
	stdin, _ := cmd.StdinPipe()
	p := testnet.Start(t, cmd)
	_, _ = io.WriteString(stdin, site.URL("127.0.0.1", "/")+"\n")
	testnet.Eventually(t, "a result", func() bool { return strings.Contains(p.Stdout.String(), "Tides") })
	if p.Signal(os.Interrupt); p.Wait() != 130 {
		t.Errorf("Ctrl-C gave exit %d, want 130", p.Wait())
	}
}

func TestBatchResumes(t *testing.T) {
	for _, stop := range []string{"interrupt", "kill", "full disk"} {
		t.Run(stop, func(t *testing.T) {
			t.Parallel()
			var resumed atomic.Bool
			site, user := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, "the start of ", r.URL.Path)
				if r.URL.Path == "/5" && stop == "full disk" {
					fmt.Fprint(w, strings.Repeat(".", 100<<10))
				} else if r.URL.Path == "/5" && !resumed.Load() {
					_ = http.NewResponseController(w).Flush()
					<-r.Context().Done()
				}
				fmt.Fprint(w, " and the end")
			})), testnet.NewUser(t)
			var list strings.Builder
			for i := range 8 {
				fmt.Fprintln(&list, site.URL("127.0.0.1", fmt.Sprint("/", i)))
			}
			args := []string{"batch", user.WriteFile("list", list.String()), "--out", "pages", "--concurrency", "1"}

			if stop == "full disk" { // a limit on the size of files stands in for one
				out := testnet.Run(t, user.Other("/bin/sh", append([]string{"-c", `ulimit -f 32; exec "$@"`, "-", testnet.Binary(t)}, args...)...))
				if out.Code != 1 || !strings.Contains(out.Stderr, "run the same command again") {
					t.Errorf("want exit 1 and advice: %v", out)
				}
			} else {
				p := user.Start(args...)
				testnet.Eventually(t, "the sixth page to begin", func() bool { return len(site.Visits("/5")) > 0 })
				if second := user.Run(args...); second.Code != 2 || !strings.Contains(second.Stderr, "another batch") {
					t.Errorf("want a second batch on the folder refused: %v", second)
				}
				p.Signal(map[string]os.Signal{"interrupt": os.Interrupt, "kill": syscall.SIGKILL}[stop])
				p.Wait()
			}

			resumed.Store(true)
			if out := user.Run(args...); out.Code != 0 || len(batchResults(t, out)) != 8 || len(site.Visits("/")) != 9 {
				t.Errorf("want 8 results for 9 requests in all, got %d requests and %v", len(site.Visits("/")), out)
			}
			pages, _ := filepath.Glob(filepath.Join(user.Home, "pages", "*.md*"))
			for _, path := range pages {
				if text, _ := os.ReadFile(path); !strings.Contains(string(text), "the end") || len(pages) != 8 {
					t.Errorf("%s, one of %d pages, holds %.100q", path, len(pages), text)
				}
			}
			if len(pages) == 0 {
				t.Error("no page was saved")
			}
		})
	}
}

func TestBatchSavesNoFalseSuccess(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/good", testnet.HTML(testnet.Article("Tides", "")))
	mux.Handle("/doubtful", testnet.HTML("<title>Page not found</title><h1>Page not found</h1>"))
	mux.Handle("/wiki", http.RedirectHandler("/login?next=/wiki", http.StatusFound))
	mux.Handle("/login", testnet.HTML(`<title>Sign in</title><form method=post><input name=user><input type=password name=p><button>Sign in</button></form>`))
	mux.Handle("/shell", testnet.HTML(`<title>App</title><div id=root></div><script src=/app.js></script>`))
	mux.HandleFunc("/filtered", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Squid-Error", "403 Access Denied")
		http.Redirect(w, r, "/good", http.StatusFound)
	})
	mux.HandleFunc("/half", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Range", "bytes 0-3/100")
		w.WriteHeader(http.StatusPartialContent)
		fmt.Fprint(w, "half")
	})
	site, proxy, user := testnet.NewSite(t, mux), testnet.NewProxy(t, testnet.ProxyOptions{}), testnet.NewUser(t)
	user.UsePAC(testnet.Routes{"a.test": proxy.Hop}.PAC())
	run := func(paths string, flags ...string) testnet.Output {
		var list strings.Builder
		for path := range strings.FieldsSeq(paths) {
			fmt.Fprintln(&list, site.URL("a.test", "/"+path))
		}
		return user.RunInput(list.String(), append([]string{"batch", "-", "--out", "pages", "--engine", "http"}, flags...)...)
	}
	for range 2 {
		out := run("good doubtful wiki filtered shell half")
		var got []string
		for _, r := range batchResults(t, out) {
			got = append(got, r.Error.Kind)
		}
		pages, _ := filepath.Glob(filepath.Join(user.Home, "pages", "*.md"))
		if strings.Join(got, ",") != ",,login,blocked,unrendered,incomplete" || len(pages) != 2 || !strings.Contains(out.Stderr, "1 with warnings") {
			t.Errorf("got kinds %q and pages %q: %v", got, pages, out)
		}
	}
	for flags, want := range map[string]int{"": 0, "--strict": 1} {
		if out := run("good doubtful", strings.Fields(flags)...); out.Code != want || !strings.Contains(out.Stderr, "2 already saved") {
			t.Errorf("want exit %d for the saved pages: %v", want, out)
		}
	}
	if out := run("good", "--charset", "gbk"); out.Code != 0 || strings.Contains(out.Stderr, "already saved") {
		t.Errorf("want the page afresh for another charset: %v", out)
	}
}

func TestBatchResumesOnlyWhatWasAskedAlike(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	url := w.plain.URL("a.test", "/page")
	signed := func(login string) string { return strings.Replace(url, "//", "//"+login+"@", 1) }
	runs := [][]string{
		{url}, {url, "-H", "X-Pin: s3cret"}, {url, "-H", "X-Pin: other"}, {signed("li:s3cret")}, {signed("li:other")},
		{url, "--links=false"}, {url, "--user-agent", "Tester"},
	}
	for _, skipped := range []bool{false, true} {
		for _, run := range runs {
			out := u.RunInput(run[0], append([]string{"batch", "-", "--out", "pages"}, run[1:]...)...)
			if out.Code != 0 || strings.Contains(out.Stdout, `"skipped":true`) != skipped {
				t.Errorf("%q: want skipped to be %t: %v", run, skipped, out)
			}
		}
	}
	manifest, _ := os.ReadFile(filepath.Join(u.Home, "pages", "manifest.jsonl"))
	wantWords(t, string(manifest), url)
	wantNone(t, string(manifest), "s3cret")
}
