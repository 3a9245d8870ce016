package oauth

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"pacfetch/internal/config"
	"pacfetch/internal/route"
)

const (
	connectPath  = "/connect/"
	callbackPath = "/callback/"
	// linkLife is how long a link lasts, and then how long the person has at the provider.
	linkLife = 10 * time.Minute
)

// A Broker leads people through their providers' consent. It is safe for concurrent use.
type Broker struct {
	providers []*provider
	public    *url.URL
	log       *slog.Logger

	mu    sync.Mutex
	flows map[flowKey]flow // so a user can have only one for each provider
}

type flowKey struct {
	account  *Account
	provider *provider
}

// A flow is a connection in the making.
type flow struct {
	flowKey
	ticket     string // names it in the link
	linkExpiry time.Time

	// These are set once the person has seen whom they are connecting.
	state, verifier string
	cookie          string // proves that the browser at the callback is the one that confirmed
	stateExpiry     time.Time
}

// NewBroker returns a Broker whose pages people reach under public, which has no trailing slash.
func NewBroker(providers []config.Provider, router *route.Router, public *url.URL, log *slog.Logger) *Broker {
	b := &Broker{public: public, log: log, flows: make(map[flowKey]flow)}
	for _, p := range providers {
		added := newProvider(p, router, public.String())
		b.providers = append(b.providers, added)
		log.Info("oauth provider", "name", p.Name, "hosts", added.hosts(), "redirect_uri", added.client.RedirectURL)
	}
	return b
}

// Handle adds the Broker's pages to mux. The caller must refuse requests from other origins.
func (b *Broker) Handle(mux *http.ServeMux) {
	mux.HandleFunc("GET "+b.public.Path+connectPath+"{ticket}", b.confirm)
	mux.HandleFunc("POST "+b.public.Path+connectPath+"{ticket}", b.authorize)
	mux.HandleFunc("GET "+b.public.Path+callbackPath+"{provider}", b.callback)
}

func (b *Broker) named(name string) *provider {
	for _, p := range b.providers {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// covering returns the provider whose tokens are for u, or nil.
func (b *Broker) covering(u *url.URL) *provider {
	for _, p := range b.providers {
		if p.covers(u) {
			return p
		}
	}
	return nil
}

// link returns the address at which a's user connects to p. Asking again gives
// the same one more time, so an agent that retries does not void what it showed.
func (b *Broker) link(a *Account, p *provider) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := flowKey{a, p}
	f := b.flows[key]
	if time.Now().After(f.linkExpiry) {
		f.flowKey, f.ticket = key, rand.Text()
	}
	f.linkExpiry = time.Now().Add(linkLife)
	b.flows[key] = f
	return b.public.String() + connectPath + f.ticket
}

// drop ends a's flow with p, or with every provider if p is nil.
func (b *Broker) drop(a *Account, p *provider) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.flows, func(key flowKey, _ flow) bool { return key.account == a && (p == nil || key.provider == p) })
}

// updateFlow finds a flow that matches, applies change to it, and returns it as it was.
func (b *Broker) updateFlow(matches func(flow) bool, change func(*flow)) (flow, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, f := range b.flows {
		if matches(f) {
			next := f
			change(&next)
			b.flows[key] = next
			return f, true
		}
	}
	return flow{}, false
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func hasTicket(r *http.Request) func(flow) bool {
	return func(f flow) bool { return equal(f.ticket, r.PathValue("ticket")) && time.Now().Before(f.linkExpiry) }
}

// confirm shows whom the link connects. It changes nothing, as chat programs open links to preview them.
func (b *Broker) confirm(w http.ResponseWriter, r *http.Request) {
	f, ok := b.updateFlow(hasTicket(r), func(*flow) {})
	if !ok {
		showDeadLink(w)
		return
	}
	showConfirmation(w, f.account.user, f.provider)
}

// authorize sends the person to the provider.
func (b *Broker) authorize(w http.ResponseWriter, r *http.Request) {
	state, verifier, cookie := rand.Text(), oauth2.GenerateVerifier(), rand.Text()
	f, ok := b.updateFlow(hasTicket(r), func(f *flow) {
		f.state, f.verifier, f.cookie, f.stateExpiry = state, verifier, cookie, time.Now().Add(linkLife)
	})
	if !ok {
		showDeadLink(w)
		return
	}
	http.SetCookie(w, b.cookie(f.provider, cookie, int(linkLife.Seconds())))
	setPageHeaders(w)
	http.Redirect(w, r, f.provider.authorizeURL(state, verifier), http.StatusSeeOther)
}

const cookieName = "pacfetch_connect"

func (b *Broker) cookie(p *provider, value string, maxAge int) *http.Cookie {
	return &http.Cookie{
		Name: cookieName, Value: value, Path: b.public.Path + callbackPath + p.Name, MaxAge: maxAge,
		HttpOnly: true, Secure: b.public.Scheme == "https", SameSite: http.SameSiteLaxMode,
	}
}

// callback receives the person back from the provider.
func (b *Broker) callback(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	f, ok := b.updateFlow(
		func(f flow) bool { return equal(f.state, query.Get("state")) && time.Now().Before(f.stateExpiry) },
		func(f *flow) { f.stateExpiry = time.Time{} })
	if !ok || f.provider.Name != r.PathValue("provider") {
		showFailure(w, http.StatusBadRequest, "This login has expired or was already used.")
		return
	}
	p, user := f.provider, f.account.user
	// Without this check a user could send the provider's consent URL to someone else, and so get their account.
	if cookie, err := r.Cookie(cookieName); err != nil || !equal(cookie.Value, f.cookie) {
		showFailure(w, http.StatusForbidden, "This login was started in another browser, or cookies are blocked.")
		return
	}
	http.SetCookie(w, b.cookie(p, "", -1))
	if query.Get("code") == "" {
		why := cmp.Or(errorCode(query.Get("error")), "it sent no code")
		showFailure(w, http.StatusForbidden, p.Name+" did not grant access: "+why+".")
		return
	}
	g, err := p.exchange(query.Get("code"), f.verifier)
	if err == nil {
		err = f.account.connect(p, g)
	}
	if err != nil {
		b.log.Warn("cannot connect", "user", user, "provider", p.Name, "error", err)
		showFailure(w, http.StatusBadGateway, "The login could not be completed: "+err.Error()+".")
		return
	}
	b.drop(f.account, p)
	b.log.Info("connected", "user", user, "provider", p.Name, "refreshable", g.Refresh != "")
	show(w, http.StatusOK, view{
		Title: "Connected",
		Text:  "The gateway user " + user + " is now connected to " + p.Name + ". You can close this page.",
	})
}
