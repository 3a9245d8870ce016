package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"pacfetch/internal/fail"
	"pacfetch/internal/toolargs"
	"pacfetch/internal/toolresult"
	"pacfetch/internal/weburl"
)

// The kinds of failure that only a gateway has.
const (
	limited     fail.Kind = "rate_limited"
	unavailable fail.Kind = "unavailable"
)

// Why a user's calls are ended.
var (
	errShutdown = errors.New("the gateway is shutting down; try again shortly")
	errRevoked  = errors.New("your token was revoked; ask the gateway's operator for a new one")
)

// burstSeconds is how many seconds' worth of calls a user may make at once.
const burstSeconds = 10

func newLimiter(perSecond float64) *rate.Limiter {
	if perSecond == 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(perSecond), int(min(max(perSecond*burstSeconds, 1), 1e6)))
}

// supervise ties each of u's calls to its request, and limits and logs it.
func (g *Gateway) supervise(u *user) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(requestOf(ctx).ctx, cancel)()
			defer context.AfterFunc(u.alive, cancel)()
			call, ok := req.(*mcp.CallToolRequest)
			if !ok || call.Params == nil {
				if method == "subscriptions/listen" { // it would never end by itself
					defer context.AfterFunc(g.draining, cancel)()
				}
				return next(ctx, method, req)
			}
			start := time.Now()
			result, err := u.run(ctx, func() (mcp.Result, error) { return next(ctx, method, req) })
			g.opts.Log.InfoContext(ctx, "call", "user", u.Name, "tool", fmt.Sprintf("%.40s", call.Params.Name),
				"host", hostOf(call.Params.Arguments), "outcome", outcome(ctx, result, err), "ms", time.Since(start).Milliseconds())
			return result, err
		}
	}
}

// run makes a call, if u's limits allow it.
func (u *user) run(ctx context.Context, call func() (mcp.Result, error)) (mcp.Result, error) {
	if !u.calls.TryAcquire(1) {
		err := fail.New(limited, "you have %d calls running, which is this gateway's limit (--user-calls)", u.maxCalls)
		return toolresult.Error(err.WithFix("wait for one to end")), nil
	}
	defer u.calls.Release(1)
	if !u.rate.Allow() {
		perSecond := float64(u.rate.Limit())
		wait := time.Duration((1 - u.rate.Tokens()) / perSecond * float64(time.Second))
		wait = max(wait, 0).Truncate(time.Second) + time.Second
		err := fail.New(limited, "you are over this gateway's limit of %g calls a second (--user-rate)", perSecond)
		return toolresult.Error(err.WithFix("try again in " + wait.String())), nil
	}
	result, err := call()
	if r, ok := result.(*mcp.CallToolResult); ok && r != nil {
		for _, content := range r.Content {
			if text, ok := content.(*mcp.TextContent); ok {
				text.Text = u.account.Hide(text.Text)
			}
		}
		result = reserve(ctx, u.unread, r)
	}
	if u.alive.Err() != nil {
		return toolresult.Error(fail.New(unavailable, "%w", context.Cause(u.alive))), nil
	}
	return result, err
}

// hostOf returns the host of a call's first URL. The rest of a URL, and the
// other arguments, may hold secrets.
func hostOf(arguments json.RawMessage) string {
	urls := append(toolargs.Strings(arguments, "url"), toolargs.Strings(arguments, "urls")...)
	if len(urls) == 0 {
		return ""
	}
	u, err := weburl.Parse(urls[0])
	if err != nil {
		return ""
	}
	return u.Host
}

// outcome returns "ok", "cancelled", the kind of a failure, or "error".
func outcome(ctx context.Context, result mcp.Result, err error) string {
	r, _ := result.(*mcp.CallToolResult)
	switch {
	case err == nil && r != nil && !r.IsError:
		return "ok"
	case ctx.Err() != nil:
		return "cancelled"
	case r == nil:
		return "error"
	}
	return cmp.Or(string(toolresult.Kind(r)), "error")
}
