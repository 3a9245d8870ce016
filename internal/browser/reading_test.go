//go:build linux

package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser"
	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/cookie"
	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
	"pacfetch/internal/weburl"
)

func liveSite(t *testing.T) *testnet.Site {
	mux := http.NewServeMux()
	article := func(path, more string) { mux.Handle(path, testnet.HTML(testnet.Article("Shop", more))) }
	mux.HandleFunc("/live", func(w http.ResponseWriter, req *http.Request) { http.ServeFile(w, req, "testdata/live.html") })
	mux.Handle("/live.css", testnet.Content("text/css", `.gone { display: none } .ghost { visibility: hidden } .forced { display: block }
		.was { text-decoration: line-through } .fare::before { content: "$" } .fare::after { content: " each\e900" }
		main { counter-reset: n } .clause::before { counter-increment: n; content: counter(n) "."; margin-right: 1em }
		.listing { white-space: pre }`))
	mux.Handle("/sub/near", testnet.HTML(`<title>Inner</title><p>Near frame. <a href="map">Map</a>`))
	mux.Handle("/sub/tracker", testnet.HTML(`<p>Tracker.`))
	mux.Handle("/sub/far", testnet.HTML(`<p>Far frame.<div style="height: 300px"></div><input aria-label="Card" oninput="n.textContent = 'Card is ' + value">`+
		`<button onclick="n.textContent = 'Paid'">Pay</button><p id=n>`))
	article("/late", `<p id=n>0 in stock</p><script>fetch("/id").then(() => fetch("/stock")).then((r) => r.text()).then((t) => n.textContent = t)</script>`)
	mux.HandleFunc("/id", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, "a body that the page never reads")
	})
	mux.HandleFunc("/stock", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(700 * time.Millisecond)
		fmt.Fprint(w, "14 in stock")
	})
	account, _ := json.Marshal(testnet.Article("Account of NAME", ""))
	mux.Handle("/account", testnet.HTML(`<div id=root></div><script>root.innerHTML = `+string(account)+`.replaceAll("NAME", localStorage.token)</script>`))
	article("/polls", `<script>fetch("/poll")</script>`)
	mux.HandleFunc("/poll", func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	article("/streams", `<p id=n></p><script>new EventSource("/events").onmessage = (e) => n.textContent = e.data</script>`)
	mux.HandleFunc("/events", func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: First event\n\n")
		_ = http.NewResponseController(w).Flush()
		<-req.Context().Done()
	})
	const rows = `Array.from({length: 12}, (_, i) => "<div style='height: 30px'>Row " + (i + first) + "</div>").join("")`
	const box, room = `<div id=box style="height: 300px; overflow: auto">`, `<div style="height: 12000px"><div id=list></div></div>`
	const draw = `(box.onscroll = () => { const first = Math.floor(box.scrollTop / 30); list.innerHTML = ` + rows + `;
		list.style.translate = "0 " + first * 30 + "px" })()</script>`
	article("/window", box+room+`</div><script>`+draw)
	article("/framed", `<div style="height: 3000px"></div><iframe src=/window></iframe>`)
	article("/shadowed", box+`<template shadowrootmode=open>`+room+`</template></div><script>const list = box.shadowRoot.getElementById("list");`+draw)
	article("/sidebar", `<div id=list style="height: 12000px"></div><script>const first = 0; list.innerHTML = `+rows+`</script>`)
	return testnet.NewSite(t, mux)
}

func TestReadsWhatAPersonSees(t *testing.T) {
	t.Parallel()
	r, site := newRig(t, chromium.Name), liveSite(t)
	c, live := r.serve(), site.URL("app.test", "/live")
	reply := c.ok(t, "fetch", args{"url": live}, "No boats on **Sundays** in winter.\n\nThe south pier is shut.\n\nDeclared in the markup.",
		"Forced into sight", "~~9~~ $7 each\n", "Dogs ride free", "Folded away", "Near frame", site.URL("app.test", "/sub/map"), "Far frame",
		"a frame could not be read: /sub/lazy")
	for _, unseen := range []string{"Unslotted", "Withdrawn", "Unseen", "Tracker", "Inner", "frame could not be read: /sub/near"} {
		if strings.Contains(reply.Text, unseen) {
			t.Errorf("the page has %q: %v", unseen, reply)
		}
	}

	u, _ := weburl.Parse(live)
	resp, err := r.manager(t, browser.Options{}).Engines()[0].Fetch(t.Context(), r.router.Client(route.Access{}), engines.Request{URL: u, MaxBytes: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	markup, _, _ := strings.Cut(string(resp.Body), "<script")
	for _, want := range []string{
		`<p class="gone" hidden="">Withdrawn`, "white-space:pre\">a\n  b", " 2. Cycles", `value="Typed port"`, `checked="" id="seat"`,
		`<option>Lower`, `<option selected="">Upper`, "line 80 of the memo",
	} {
		if !strings.Contains(markup, want) {
			t.Errorf("no %q in %s", want, markup)
		}
	}
	if strings.Contains(markup, "hunter2") {
		t.Errorf("a password is in %s", markup)
	}

	c.ok(t, "browser_navigate", args{"url": live})
	c.ok(t, "browser_snapshot", args{"find": "line 40"}, "line 40 of", "[part 8 of 1")
	c.ok(t, "browser_fill", args{"target": "Card", "text": "42"})
	c.ok(t, "browser_snapshot", nil, "The south pier is shut", "Near frame", "Card is 42", `textbox "Port"`, ": Typed port")
	c.ok(t, "browser_click", args{"target": "Pay"})
	c.ok(t, "browser_snapshot", args{"format": "markdown"}, "Paid")

	for _, tt := range []struct{ path, text, warning string }{
		{"/late", "14 in stock", ""},
		{"/polls", "Shop", "/poll is still open"},
		{"/streams", "First event", "/events is still open"},
		{"/window", "Row 0", "more rows exist"},
		{"/framed", "Row 0", "more rows exist"},
		{"/shadowed", "Row 0", "more rows exist"},
		{"/sidebar", "Row 11", ""},
	} {
		reply := c.ok(t, "fetch", args{"url": site.URL("app.test", tt.path), "selector": "body"}, tt.text, tt.warning)
		if tt.warning == "" && strings.Contains(reply.Text, "warning") {
			t.Errorf("%s raised a false alarm: %v", tt.path, reply)
		}
	}
	c.ok(t, "browser_navigate", args{"url": site.URL("app.test", "/window")})
	c.ok(t, "browser_snapshot", nil, "more rows exist")
	c.ok(t, "browser_snapshot", nil, `"Row 0"`) // the list was put back
	c.ok(t, "browser_navigate", args{"url": site.URL("app.test", "/framed")})
	c.ok(t, "browser_snapshot", nil, "more rows exist")
	c.ok(t, "browser_evaluate", args{"js": `"scrolled by " + scrollY`}, "scrolled by 0")
}

// These two see only what a script can.
func TestReadsWhatAScriptSees(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	r, site := newRig(t, camofox.Name), liveSite(t)
	for engine, says := range map[string]string{"servo": "a frame, which servo does not read", camofox.Name: "camofox"} {
		got := r.Fetch(site.URL("app.test", "/live"), append(r.flags, "--engine", engine)...)
		for _, want := range []string{"No boats on **Sundays** in winter.", "~~9~~", "Folded away", says} {
			if !strings.Contains(got.Output.Stdout, want) || strings.Contains(got.Content, " offer") {
				t.Errorf("want %q and nothing hidden: %v", want, got)
			}
		}
	}
	origin := site.URL("app.test", "")
	r.WriteFile(".config/pacfetch/state/logins/session-work.json",
		`{"version":1,"origins":[{"origin":"`+origin+`","localStorage":[{"name":"token","value":"ada"}]}]}`)
	if got := r.Fetch(origin+"/account", "--session", "work", "--engine", "servo"); !strings.Contains(got.Output.Stdout, "local storage") {
		t.Errorf("servo does not say what it lacks: %v", got)
	}
	if got := r.Fetch(origin+"/account", "--session", "work", "--browsers", "servo,chromium"); got.Title != "Account of ada" {
		t.Errorf("with a login in local storage: %v", got)
	}
}

func TestShellIsNotRequestedAgain(t *testing.T) {
	t.Parallel()
	r, mux := newRig(t, chromium.Name), http.NewServeMux()
	mux.HandleFunc("/app", func(w http.ResponseWriter, req *http.Request) {
		w.Header().Add("Set-Cookie", "a=1; HttpOnly")
		w.Header().Add("Set-Cookie", "b=2")
		testnet.HTML(`<div id=root></div><script>fetch("/data").then((r) => r.text()).then((t) => root.innerHTML = t)</script>`).ServeHTTP(w, req)
	})
	mux.HandleFunc("/data", func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprint(w, testnet.Article(fmt.Sprint(len(req.Cookies()), " cookies"), ""))
	})
	site, m := testnet.NewSite(t, mux), r.manager(t, browser.Options{})
	u, _ := weburl.Parse(site.URL("app.test", "/app"))
	client := r.router.Client(route.Access{})
	req := engines.Request{URL: u, MaxBytes: 1 << 20, Jar: new(cookie.Jar)}
	req.Jar.SetCookies(u, cookie.Parse(http.Header{"Set-Cookie": {"redirect=3"}}))
	var err error
	if req.Shell, err = engines.HTTP().Fetch(t.Context(), client, req); err != nil {
		t.Fatal(err)
	}
	resp, err := m.Engines()[0].Fetch(t.Context(), client, req)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(resp.Body), "3 cookies") || resp.Status != 200 || resp.Route != r.pages.Hop || len(site.Visits("/app")) != 1 {
		t.Errorf("after %d requests for the shell, got %d via %s: %s", len(site.Visits("/app")), resp.Status, resp.Route, resp.Body)
	}
}

func TestPolicyAgainstDrivingIsNamed(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	for name, value := range map[string]string{"RemoteDebuggingAllowed": "false", "DeveloperToolsAvailability": "2"} {
		r := newRig(t, chromium.Name)
		r.manage(t, fmt.Sprintf(`{%q: %s}`, name, value))
		if got := r.Fetch(r.url("/article"), r.flags...); got.Error.Kind != "engine" || !strings.Contains(got.Error.Message, name) {
			t.Errorf("fetch under %s: %v", name, got)
		}
		if out := r.Run(append([]string{"health", "--browsers", "none"}, r.flags...)...); out.Code != 1 || !strings.Contains(out.Stdout, name) {
			t.Errorf("health under %s: %v", name, out)
		}
		if got := r.Fetch(r.url("/shell"), append(r.flags, "--engine", "auto", "--browsers", "chromium,servo")...); got.Engine != "servo" {
			t.Errorf("auto under %s: %v", name, got)
		}
	}
}

// Like a snap, this Chromium has a temporary folder of its own. Its root certificate is only in the system's store.
func TestSnapWithSystemRoot(t *testing.T) {
	t.Parallel()
	r := newRig(t, chromium.Name)
	wrapper := r.WriteFile("chromium-browser", fmt.Sprintf("#!/bin/sh\n# as /snap/bin/chromium\nTMPDIR=$HOME/tmp exec %q --dev-bind / / --tmpfs \"$HOME/tmp\" %q \"$@\"\n",
		testnet.Program(t, "bwrap"), testnet.Program(t, "chromium")))
	if err := os.Chmod(wrapper, 0o755); err != nil {
		t.Fatal(err)
	}
	r.Setenv("SSL_CERT_FILE", r.ca.File)
	profiles := func() int {
		found, _ := filepath.Glob(filepath.Join(r.Home, "snap/chromium/common/*"))
		return len(found)
	}
	c := r.serve("--chromium-bin", wrapper)
	if c.ok(t, "browser_navigate", args{"url": r.secure.URL("app.test", "/article")}, "An article"); profiles() != 1 {
		t.Errorf("the snap's folder has %d profiles", profiles())
	}
	if c.ok(t, "browser_session", args{"action": "forget"}); profiles() != 0 {
		t.Error("the profile outlived its session")
	}
}
