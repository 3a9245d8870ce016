package engines

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"pacfetch/internal/child"
	"pacfetch/internal/relay"
	"pacfetch/internal/route"
	"pacfetch/proxyenv"
)

// A Spare keeps one servo-fetch started, since starting is most of what a page
// costs. It starts one only after servo has been used. Each serves one load and
// is then killed, so no two share cookies, storage or a trace.
type Spare struct {
	// Idle is how long an unused one is kept.
	Idle time.Duration

	mu      sync.Mutex
	waiting *standby
	closed  bool
	running sync.WaitGroup
}

// A standby is a servo-fetch in its JSON-RPC mode, whose proxy does not yet answer.
type standby struct {
	ready  chan struct{} // closed once it can load a page, or has failed
	failed bool
	kill   context.CancelFunc
	expiry *time.Timer

	port   net.Listener // holds the relay's address
	user   *url.Userinfo
	stdin  io.Writer
	stdout io.Reader
}

// warmUpURL is on a port that browsers refuse, so loading it starts the engine and connects to nothing.
const warmUpURL = "http://pacfetch.invalid:1/"

// prepare starts a standby, unless there is one. s may be nil.
func (s *Spare) prepare(p program, roots []byte, in invocation) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.waiting != nil {
		return
	}
	ctx, kill := context.WithCancel(context.Background())
	b := &standby{ready: make(chan struct{}), kill: kill, expiry: time.AfterFunc(s.Idle, kill)}
	s.waiting = b
	s.running.Go(func() {
		defer kill()
		b.live(ctx, p, roots, in)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.waiting == b {
			s.waiting = nil
		}
	})
}

// take returns the standby once it is ready, or nil. s may be nil.
func (s *Spare) take(ctx context.Context) *standby {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	b := s.waiting
	s.waiting = nil
	s.mu.Unlock()
	if b == nil {
		return nil
	}
	select {
	case <-b.ready:
		if !b.failed && b.expiry.Stop() {
			return b
		}
	case <-ctx.Done():
	}
	b.kill()
	return nil
}

// Close stops the standby, and waits for those that are in use. s may be nil.
func (s *Spare) Close() {
	if s == nil {
		return
	}
	s.mu.Lock()
	s.closed = true
	if s.waiting != nil {
		s.waiting.kill()
	}
	s.mu.Unlock()
	s.running.Wait()
}

// live runs the program until it ends or ctx does.
func (b *standby) live(ctx context.Context, p program, roots []byte, in invocation) {
	b.failed = true
	announce := sync.OnceFunc(func() { close(b.ready) })
	defer announce()
	path, err := p.path()
	if err != nil {
		return
	}
	env, cleanUp, err := child.TrustEnv(roots)
	if err != nil {
		return
	}
	defer cleanUp()
	if b.port, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return
	}
	defer b.port.Close()
	b.user = url.UserPassword("pacfetch", rand.Text())
	proxy := &url.URL{Scheme: "http", User: b.user, Host: b.port.Addr().String()}
	argv := in.confine([]string{path, "--quiet", "--allow-private-addresses", "rpc"}, env)
	cmd := child.Command(ctx, append(proxyenv.Child(p.Environ, proxy), env...), argv[0], argv[1:]...)
	if b.stdin, err = cmd.StdinPipe(); err != nil {
		return
	}
	if b.stdout, err = cmd.StdoutPipe(); err != nil {
		return
	}
	wait, err := child.StartConfined(cmd, netip.MustParseAddrPort(proxy.Host).Port())
	if err != nil {
		return
	}
	// After one load, the next still takes twice as long about half of the time.
	for range 2 {
		if err == nil {
			_, err = b.call(evaluation{URL: warmUpURL, Expression: "0"}, 64<<10)
		}
	}
	b.failed = err != nil
	if b.failed {
		b.kill()
	}
	announce()
	_ = wait() // it ends by being killed
}

// An evaluation asks for the value of an expression on a page.
type evaluation struct {
	URL        string            `json:"url"`
	Expression string            `json:"expression"`
	Timeout    json.Number       `json:"timeout,omitempty"`
	SettleMs   int64             `json:"settleMs,omitempty"`
	UserAgent  string            `json:"userAgent,omitempty"`
	Headers    map[string]string `json:"headers,omitempty"`
}

func (b *standby) call(e evaluation, limit int64) (string, error) {
	params, _ := json.Marshal(e) // it holds strings and numbers
	if _, err := io.WriteString(b.stdin,
		`{"jsonrpc":"2.0","id":1,"method":"evaluate","params":`+string(params)+"}\n"); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(io.LimitReader(b.stdout, limit)).ReadBytes('\n')
	if int64(len(line)) == limit {
		return "", child.ErrTooMuchOutput
	}
	if err != nil {
		return "", errors.New("it ended before it answered")
	}
	var reply struct {
		Result struct{ Result string }
		Error  *struct{ Message string }
	}
	if err := json.Unmarshal(line, &reply); err != nil {
		return "", err
	}
	if reply.Error != nil {
		return "", errors.New(reply.Error.Message)
	}
	return reply.Result.Result, nil
}

// load has b make its one load through client, and kills it. used is false if it could not begin.
func (b *standby) load(
	ctx context.Context, client *route.Client, in invocation, e evaluation,
) (output []byte, used bool, err error) {
	defer b.kill()
	defer context.AfterFunc(ctx, b.kill)()
	in.relay.Listen, in.relay.User = b.port.Addr().String(), b.user
	if b.port.Close() != nil {
		return nil, false, nil // it has died
	}
	proxy, err := relay.Start(client, in.relay)
	if err != nil {
		return nil, false, nil
	}
	defer proxy.Close()
	value, err := b.call(e, 2*in.maxOutput) // the value is escaped once more
	return []byte(value), true, err
}
