package oauth

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"

	"pacfetch/internal/fail"
	"pacfetch/internal/gateway/vault"
)

// A connection is a user's login with one provider, as it is stored.
type connection struct {
	ID string `json:"id"`
	// Issuer is empty until the user has first connected.
	Issuer string `json:"issuer,omitempty"`
	grant
	// Ended says why the grant was dropped.
	Ended string `json:"ended,omitempty"`
}

// An Account is one user's connections. It is safe for concurrent use.
type Account struct {
	broker *Broker
	user   string
	store  vault.Store
	// changed is called when pages fetched so far may no longer be what the user would get.
	changed   func()
	refreshes singleflight.Group

	mu          sync.Mutex
	connections map[string]connection // by provider
	closed      bool
	pending     sync.WaitGroup // refreshes under way
}

// Account loads the named user's connections from store. changed is called
// whenever one is made or lost. A user must have one open Account at most.
func (b *Broker) Account(user string, store vault.Store, changed func()) (*Account, error) {
	a := &Account{broker: b, user: user, store: store, changed: changed, connections: make(map[string]connection)}
	names, err := store.Names()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var c connection
		data, err := store.Load(name)
		if err == nil {
			err = json.Unmarshal(data, &c)
		}
		if err != nil {
			b.log.Error("a stored connection is damaged", "user", user, "provider", name, "error", err)
			c = connection{ID: newID(), Issuer: "unknown", Ended: "its stored record is damaged"}
		}
		a.connections[name] = c
	}
	return a, nil
}

// Close voids the user's links, and waits until any rotated token is stored.
func (a *Account) Close() {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.broker.drop(a, nil)
	a.pending.Wait()
}

func newID() string { return "conn_" + strings.ToLower(rand.Text()[:12]) }

// connection returns the connection to p, which has an ID even before it is made.
func (a *Account) connection(p *provider) connection {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.connectionLocked(p)
}

func (a *Account) connectionLocked(p *provider) connection {
	c, ok := a.connections[p.Name]
	if !ok {
		c.ID = newID()
		a.connections[p.Name] = c
	}
	return c.asOf(p)
}

// asOf returns c without a grant that can no longer be used with p.
func (c connection) asOf(p *provider) connection {
	switch {
	case c.Access != "" && c.Issuer != p.issuer():
		c.grant, c.Ended = grant{}, "the provider's settings have changed"
	case c.expired() && c.Refresh == "":
		c.grant, c.Ended = grant{}, "its token has expired, and the provider gave no refresh token"
	}
	return c
}

// storeLocked replaces the connection to p. If the disk fails, the new one
// still serves until a restart, since the old tokens are spent.
func (a *Account) storeLocked(p *provider, c connection) error {
	a.connections[p.Name] = c
	data, err := json.Marshal(c)
	if err == nil {
		err = a.store.Put(p.Name, data)
	}
	if err != nil {
		a.broker.log.Error("cannot store a connection", "user", a.user, "provider", p.Name, "error", err)
	}
	return err
}

// connect records a grant that the user has just consented to.
func (a *Account) connect(p *provider, g grant) error {
	defer a.changed()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return errors.New("the gateway user's token was revoked meanwhile")
	}
	if a.storeLocked(p, connection{ID: a.connectionLocked(p).ID, Issuer: p.issuer(), grant: g}) != nil {
		return errors.New("the gateway cannot write to its state folder, so the connection will be lost when it restarts")
	}
	return nil
}

// token returns an access token for p, and whether it had to be refreshed.
func (a *Account) token(ctx context.Context, p *provider) (token string, refreshed bool, err error) {
	c := a.connection(p)
	switch {
	case c.Access == "":
		return "", false, a.unconnected(p, c)
	case c.expired():
		token, err = a.replace(ctx, p, c.Access)
		return token, true, err
	}
	return c.Access, false, nil
}

// replace returns the access token that follows stale. All who ask at once
// share one request to the provider, and those who ask later need none.
func (a *Account) replace(ctx context.Context, p *provider, stale string) (string, error) {
	select {
	case result := <-a.refreshes.DoChan(p.Name+" "+stale, func() (any, error) { return nil, a.refresh(p, stale) }):
		c := a.connection(p)
		if c.Access == "" {
			return "", a.unconnected(p, c)
		}
		if result.Err != nil {
			return "", a.reconnect(p, c, result.Err.Error())
		}
		return c.Access, nil
	case <-ctx.Done():
		return "", fail.New(fail.Timeout, "the call ended while %s was refreshing its token", p.Name).WithFix("try again")
	}
}

// refresh asks p for a new grant and stores it, unless stale has been replaced already.
// A grant that p has ended is stored as ended, which is no error.
func (a *Account) refresh(p *provider, stale string) error {
	a.mu.Lock()
	old := a.connectionLocked(p)
	if old.Access != stale || a.closed {
		a.mu.Unlock()
		return nil
	}
	a.pending.Add(1)
	defer a.pending.Done()
	a.mu.Unlock()
	if old.Refresh == "" {
		return errors.New("the site refuses its token, and the provider gave no refresh token")
	}

	next := old
	var err error
	next.grant, err = p.refresh(old.Refresh)
	if errors.Is(err, errGrantEnded) {
		next.Ended = "it was revoked or has expired (" + err.Error() + ")"
		defer a.changed()
	} else if err != nil {
		a.broker.log.Warn("cannot refresh a token", "user", a.user, "provider", p.Name, "error", err)
		return fmt.Errorf("its token could not be refreshed (%w); the connection is kept, and a later call tries again", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.connections[p.Name] == old { // else it was removed or made anew meanwhile
		_ = a.storeLocked(p, next)
	}
	return nil
}

// unconnected returns the error for a connection that has no grant.
func (a *Account) unconnected(p *provider, c connection) error {
	if c.Issuer != "" {
		return a.reconnect(p, c, c.Ended)
	}
	return fail.New(NeedsConnection, "this site needs a login with %s (connection id %s)", p.Name, c.ID).
		WithFix(a.advice(p))
}

func (a *Account) reconnect(p *provider, c connection, why string) error {
	return fail.New(NeedsReconnect, "the login with %s (connection id %s) does not work: %s", p.Name, c.ID, why).
		WithFix(a.advice(p))
}

func (a *Account) advice(p *provider) string {
	return fmt.Sprintf("ask the user to open %s in their own browser within %.0f minutes, then try again",
		a.broker.link(a, p), linkLife.Minutes())
}

// A Status describes a provider and the user's connection to it.
type Status struct {
	Provider string
	Hosts    string
	// ID is empty if the user has never been asked to connect.
	ID    string
	State string
}

// List returns a Status for each provider, and for each connection whose provider is gone.
func (a *Account) List() []Status {
	a.mu.Lock()
	connections := maps.Clone(a.connections)
	a.mu.Unlock()
	var list []Status
	for _, p := range a.broker.providers {
		c := connections[p.Name].asOf(p)
		delete(connections, p.Name)
		s := Status{Provider: p.Name, Hosts: p.hosts(), ID: c.ID, State: "active"}
		if c.Issuer == "" {
			s.State = "not connected"
		} else if c.Access == "" {
			s.State = string(NeedsReconnect) + ", as " + c.Ended
		}
		list = append(list, s)
	}
	for _, name := range slices.Sorted(maps.Keys(connections)) {
		list = append(list, Status{
			Provider: name, ID: connections[name].ID, State: "unused, as the gateway no longer has this provider",
		})
	}
	return list
}

// find returns the provider's name for a connection's ID, or for that name itself.
func (a *Account) find(id string) (string, error) {
	for _, s := range a.List() {
		if id != "" && (id == s.ID || strings.EqualFold(id, s.Provider)) {
			return s.Provider, nil
		}
	}
	return "", fail.New(fail.Invalid, "you have no connection %.40q", id).
		WithFix("give an id or a provider from the list of connections")
}

// Invite returns the words that ask the user to make a connection, or make it
// anew. id is the connection's ID or its provider's name.
func (a *Account) Invite(id string) (string, error) {
	name, err := a.find(id)
	if err != nil {
		return "", err
	}
	p := a.broker.named(name)
	if p == nil {
		return "", fail.New(fail.Invalid, "the gateway no longer has the provider %s", name).WithFix("remove the connection")
	}
	return fmt.Sprintf("to log in with %s (connection id %s), %s", name, a.connection(p).ID, a.advice(p)), nil
}

// Remove deletes a connection, named as for Invite, has the provider revoke
// its grant, and says how that went.
func (a *Account) Remove(id string) (string, error) {
	name, err := a.find(id)
	if err != nil {
		return "", err
	}
	a.mu.Lock()
	c := a.connections[name]
	if err = a.store.Delete(name); err == nil {
		delete(a.connections, name)
	}
	a.mu.Unlock()
	if err != nil {
		return "", fail.New(fail.Engine, "cannot delete the connection: %w", err).
			WithFix("ask the gateway's operator to check its state folder")
	}
	a.changed()
	p := a.broker.named(name)
	if p != nil {
		a.broker.drop(a, p)
	}
	done := "removed the connection to " + name
	switch {
	case c.Access == "":
		return done, nil
	case p == nil || p.RevokeURL == "" || c.Issuer != p.issuer():
		return done + "; the user can also withdraw the gateway's access at the provider", nil
	}
	if err := p.revoke(c.grant); err != nil {
		return fmt.Sprintf("%s, but its token was not revoked (%v); "+
			"the user can withdraw the gateway's access at the provider", done, err), nil
	}
	return done + ", and revoked its token", nil
}
