package gateway

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"pacfetch/engines"
	"pacfetch/internal/browser"
	"pacfetch/internal/gateway/oauth"
	"pacfetch/internal/gateway/roster"
	"pacfetch/internal/health"
	"pacfetch/mcpserver"
)

// The kinds of value that the vault keeps for a user.
const (
	connectionsKind = "connections"
	loginsKind      = "logins"
)

// A user is all that the gateway holds for one token. Users are kept apart by
// construction: each has an MCP server of their own, whose tools hold only
// that user's things, so there is no ID by which to ask for another's.
type user struct {
	roster.User
	server  *mcp.Server
	account *oauth.Account
	browser *browser.Manager

	rate *rate.Limiter
	// calls counts the running tool calls, up to maxCalls, and open the HTTP requests of any kind.
	calls, open *semaphore.Weighted
	maxCalls    int64
	unread      *semaphore.Weighted // the bytes of replies that are on their way

	// alive ends, with the reason as its cause, when the user is retired.
	alive    context.Context
	end      context.CancelCauseFunc
	requests sync.WaitGroup
	forget   func()        // empties the page cache
	gone     chan struct{} // closed when all is freed

	mu      sync.Mutex
	cancels map[callID]context.CancelFunc
}

func (g *Gateway) newUser(entry roster.User) (u *user, err error) {
	maxCalls := int64(g.opts.UserCalls)
	u = &user{
		User: entry, rate: newLimiter(g.opts.UserRate), maxCalls: maxCalls,
		calls: semaphore.NewWeighted(maxCalls), open: semaphore.NewWeighted(maxCalls + spareRequests),
		unread: semaphore.NewWeighted(maxUnreadBytes), gone: make(chan struct{}),
		cancels: make(map[callID]context.CancelFunc),
	}
	u.account, err = g.broker.Account(u.Name, g.vault.Store(u.ID, connectionsKind), func() { u.forget() })
	if err != nil {
		return nil, err
	}
	tools := g.opts.Tools
	tools.Log = g.opts.Log.With("user", u.Name)
	var own []engines.Engine
	u.browser, own = g.browsers.forUser(entry, g.vault.Store(u.ID, loginsKind), tools.Fetcher.Options().Engines)
	tools.Browser = u.browser
	tools.Fetcher = tools.Fetcher.ForUser(int(g.opts.UserCache), u.account.Engines(own)).WithLogins(u.browser)
	tools.Probes = append(slices.Clip(tools.Probes), g.probe(u))
	u.forget = tools.Fetcher.Forget
	if u.server, err = mcpserver.New(tools); err != nil {
		return nil, err
	}
	if len(u.account.List()) > 0 {
		addConnectionsTool(u.server, u.account)
	}
	u.server.AddReceivingMiddleware(g.supervise(u))
	u.alive, u.end = context.WithCancelCause(context.Background())
	return u, nil
}

// close frees what a retired user holds, once their requests have ended.
func (u *user) close() {
	u.requests.Wait()
	u.account.Close()
	u.browser.Close()
	u.forget()
}

// probe tells u what the gateway gives them.
func (g *Gateway) probe(u *user) health.Probe {
	return func(context.Context) []health.Check {
		pace := "any rate"
		if g.opts.UserRate > 0 {
			pace = fmt.Sprintf("%g a second", g.opts.UserRate)
		}
		limits := fmt.Sprintf("you are %s; limits: %d calls at once, %s, %d browser sessions, %d browsers among all users",
			u.Name, g.opts.UserCalls, pace, g.opts.Browser.MaxSessions, g.opts.MaxBrowsers)
		return append([]health.Check{health.Passed("gateway", limits)}, g.browsers.report...)
	}
}
