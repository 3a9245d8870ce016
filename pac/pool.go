package pac

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	maxVMs = 64
	// A call gives up its turn after waiting this long for a name, or after
	// running this long.
	dnsPatience = 10 * time.Millisecond
	runPatience = 250 * time.Millisecond
	// Spare VMs are freed after this long without need.
	spareLifetime = 3 * time.Second
	// QuickJS has this long past its deadline to stop and name the line.
	grace = 400 * time.Millisecond
)

// A pool runs calls on as few VMs as it can. Calls take turns on one VM, as in
// Chromium, so that each sees the globals that the last one left. A call that is
// held up gives its turn to the next, and only then does the pool grow.
//
// Chromium instead abandons a call that must wait for a name, and later runs it
// again from the top. That repeats its effects, and can leave the globals half set.
type pool struct {
	prog     *program
	world    *world
	patience time.Duration
	turn     chan struct{} // holds a token while it is some call's turn
	busy     chan struct{} // holds a token for each VM in use

	mu     sync.Mutex
	idle   []*vm // oldest first, so that the first VM's state is the one that lasts
	inUse  int
	made   int
	shrink *time.Timer // nil unless pending
	closed bool
}

func newPool(prog *program, opts Options) *pool {
	return &pool{
		prog:     prog,
		world:    newWorld(opts),
		patience: runPatience,
		turn:     make(chan struct{}, 1),
		busy:     make(chan struct{}, maxVMs),
	}
}

// run calls f with a started VM. If ctx ends first, f still finishes, which
// leaves the script's state whole.
func (p *pool) run(ctx context.Context, f func(*vm) (string, error)) (string, error) {
	v, err := p.acquire(ctx)
	if err != nil {
		return "", err
	}
	yield := sync.OnceFunc(func() { <-p.turn })
	impatient := time.AfterFunc(p.patience, yield)
	v.yield = yield
	return await(ctx, p.world.Timeout+grace, func() (string, error) {
		returned := false
		defer func() {
			impatient.Stop()
			p.release(v, returned && v.sound)
			yield()
		}()
		a, err := v.run(f)
		returned = true
		return a, err
	})
}

func (p *pool) acquire(ctx context.Context) (*vm, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case p.busy <- struct{}{}:
	case <-ctx.Done():
		<-p.turn
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		<-p.busy
		<-p.turn
		return nil, ErrClosed
	}
	p.inUse++
	if len(p.idle) == 0 {
		p.made++
		return &vm{id: p.made, prog: p.prog, world: p.world}, nil
	}
	v := p.idle[0]
	p.idle = slices.Delete(p.idle, 0, 1)
	return v, nil
}

func (p *pool) release(v *vm, reusable bool) {
	p.mu.Lock()
	p.inUse--
	keep := reusable && !p.closed
	if keep {
		v.idleSince = time.Now()
		i, _ := slices.BinarySearchFunc(p.idle, v, func(a, b *vm) int { return a.id - b.id })
		p.idle = slices.Insert(p.idle, i, v)
		p.scheduleShrink()
	}
	if p.closed && p.inUse == 0 {
		p.world.cancel()
	}
	p.mu.Unlock()
	<-p.busy
	if !keep {
		v.close()
	}
}

// scheduleShrink arranges to free the spare VMs. The caller holds p.mu.
func (p *pool) scheduleShrink() {
	if len(p.idle) < 2 || p.shrink != nil {
		return
	}
	p.shrink = time.AfterFunc(spareLifetime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for i := len(p.idle) - 1; i > 0; i-- {
			if time.Since(p.idle[i].idleSince) >= spareLifetime/2 {
				p.idle[i].close()
				p.idle = slices.Delete(p.idle, i, i+1)
			}
		}
		p.shrink = nil
		p.scheduleShrink()
	})
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.shrink != nil {
		p.shrink.Stop()
	}
	for _, v := range p.idle {
		v.close()
	}
	p.idle = nil
	// Ending a running call's lookup would change its answer.
	if p.inUse == 0 {
		p.world.cancel()
	}
}
