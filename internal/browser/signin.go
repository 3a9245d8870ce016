package browser

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// A SignIn asks for a window in which a person signs in.
type SignIn struct {
	Session, URL string
	// Opened is called once the page is on the screen. The sign-in ends when the window closes, or the channel does.
	Opened func() <-chan struct{}
}

// SignedIn is the outcome of a SignIn.
type SignedIn struct {
	Session          string
	Cookies, Origins int // in the saved login
	// Changed means that the window's login differs from the one that it began with. Otherwise nothing was saved.
	Changed bool
	// Refusal is why the destination policy last stopped one of the window's requests, or nil.
	Refusal *fail.Error
}

// SignIn shows a browser that starts from a session's saved login, and saves what the person adds to it.
// If ctx ends first, nothing is saved.
func (m *Manager) SignIn(ctx context.Context, in SignIn) (done SignedIn, err error) {
	if done.Session, err = login.SessionName(in.Session); err != nil {
		return done, err
	}
	u, err := weburl.Parse(in.URL)
	if err != nil {
		return done, err
	}
	client := m.opts.Router.Client(route.Access{Host: u.Hostname()})
	client.StartAt(u)
	if err := client.Check(u); err != nil {
		return done, err
	}
	saved, err := m.saved.Load(done.Session)
	if err != nil {
		return done, err
	}
	w, closeWindow, err := m.openWindow(ctx, client, saved, client.Identifies(u))
	if err != nil {
		return done, err
	}
	defer closeWindow()
	before, err := w.Export(ctx)
	if err == nil {
		err = m.openIn(ctx, w, client, u)
	}
	if err != nil {
		return done, err
	}
	after, err := awaitSignIn(ctx, w, before, in.Opened())
	for _, e := range client.Events() {
		if e.Failure != nil && e.Failure.Kind == fail.Policy {
			done.Refusal = e.Failure
		}
	}
	changes := after.Since(before)
	done.Cookies, done.Origins = len(after.Cookies), len(after.Origins)
	done.Changed = !changes.IsEmpty()
	if err != nil || !done.Changed {
		return done, err
	}
	_, err = m.saved.Update(ctx, done.Session, func(current *login.Login) *login.Login {
		return cmp.Or(current, before).With(changes).Live()
	})
	return done, err
}

// openWindow opens a blank window, behind a relay over client. asUser is as in driver.WindowOpener.
func (m *Manager) openWindow(
	ctx context.Context, client *route.Client, saved *login.Login, asUser bool,
) (w driver.Window, closeWindow func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	b, err := m.newInstance(m.opts.Window, client)
	if err != nil {
		return nil, nil, err
	}
	if w, err = m.opts.Window.OpenWindow(ctx, m.host, b.dir, b.gate, asUser); err != nil {
		b.stop()
		return nil, nil, err
	}
	closeWindow = func() {
		w.Close()
		b.stop()
	}
	if err := w.Begin(ctx, saved); err != nil {
		closeWindow()
		return nil, nil, fail.New(fail.Engine, "cannot open a window: %w", err).
			WithFix("try again, or name another browser with --chromium-bin")
	}
	return w, closeWindow, nil
}

// openIn loads u, and fails if it has no route. Anything else is on the screen for the person to deal with.
func (m *Manager) openIn(ctx context.Context, w driver.Window, client *route.Client, u *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, m.opts.Timeout)
	defer cancel()
	err := w.Open(ctx, u)
	if _, event := client.Follow(u); event.Failure != nil && event.Status == 0 {
		return event.Failure
	}
	if err == nil && len(client.Events()) == 0 {
		return errPastRelay("the browser", u)
	}
	return nil
}

// awaitSignIn returns w's login once the person is done. It reads it all along, since they may quit the program.
func awaitSignIn(ctx context.Context, w driver.Window, last *login.Login, done <-chan struct{}) (*login.Login, error) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for over := false; !over; {
		select {
		case <-ticker.C:
			over = !w.IsOpen()
		case <-done:
			over = true
		case <-ctx.Done():
		}
		switch now, err := w.Export(ctx); {
		case ctx.Err() != nil:
			return last, ctx.Err()
		case errors.Is(err, driver.ErrLost):
			return last, nil
		case err != nil:
			return last, err
		default:
			last = now
		}
	}
	return last, nil
}
