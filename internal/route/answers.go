package route

import (
	"context"
	"net/url"
	"sync"
	"time"

	"pacfetch/pac"
)

const (
	// answerLife bounds an answer's use by a page that is left open, as a
	// script may go by the clock or by DNS.
	answerLife = time.Minute
	maxAnswers = 1024
)

// answers are the routes that one caller has been given. A fetch meets the
// same URL in several layers, and a large script takes milliseconds to ask.
type answers struct {
	mu    sync.Mutex
	byURL map[string]*answered // by the URL as the script sees it
}

type answered struct {
	turn chan struct{} // held by the one caller who reads or fills the rest

	decision Decision
	at       time.Time
	epoch    int64
}

func (a *answers) entry(u *url.URL) *answered {
	key := pac.ScriptURL(u)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byURL[key] == nil {
		if a.byURL == nil || len(a.byURL) >= maxAnswers {
			a.byURL = make(map[string]*answered)
		}
		a.byURL[key] = &answered{turn: make(chan struct{}, 1)}
	}
	return a.byURL[key]
}

func (a *answers) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.byURL = nil
}

// Decide is like [Router.Decide], but asks the script about a URL only once
// for c and its siblings, until c is reset or the script or the network changes.
func (c *Client) Decide(ctx context.Context, u *url.URL) (Decision, error) {
	// The clients of a person's programs and of services live long, and each of their requests stands alone.
	if c.access.Private || c.access.Service {
		return c.router.Decide(ctx, u)
	}
	a := c.answers.entry(u)
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return c.router.Decide(ctx, u) // which explains the end
	}
	if f := c.router.origin.system; f != nil {
		_, _ = f.current(ctx) // a changed setting ends the epoch
	}
	epoch := c.router.epoch.Load()
	if a.epoch == epoch && time.Since(a.at) < answerLife {
		return a.decision, nil
	}
	d, err := c.router.Decide(ctx, u)
	if err == nil {
		a.decision, a.at, a.epoch = d, time.Now(), epoch
	}
	return d, err
}
