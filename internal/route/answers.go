package route

import (
	"context"
	"errors"
	"net/url"
	"time"

	"pacfetch/internal/memo"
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
type answers = memo.Cache[question, Decision]

type question struct {
	url   string // as the script sees it
	epoch context.Context
}

// Decide is like [Router.Decide], but asks the script about a URL only once
// for c and its siblings, until c is reset or the script or the network changes.
func (c *Client) Decide(ctx context.Context, u *url.URL) (Decision, error) {
	// The clients of a person's programs and of services live long, and each of their requests stands alone.
	if c.access.Private || c.access.Service {
		return c.router.Decide(ctx, u)
	}
	if f := c.router.origin.system; f != nil {
		_, _ = f.current(ctx) // a changed setting ends the epoch
	}
	q := question{pac.ScriptURL(u), c.router.currentEpoch()}
	d, err := c.answers.Get(ctx, q, func() (Decision, time.Duration, error) {
		d, err := c.router.Decide(ctx, u)
		if d.Failure != nil {
			return d, recheck, err // the script may be back soon
		}
		return d, answerLife, err
	})
	if err != nil && errors.Is(err, ctx.Err()) {
		return c.router.Decide(ctx, u) // which fails too, but says that the PAC took too long
	}
	return d, err
}
