package route

import (
	"context"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/source"
	"pacfetch/internal/route/system"
)

const (
	// settingLife is how long a reading of the system's setting is used. The
	// next request reads it again, so an idle process does nothing.
	settingLife = 2 * time.Second
	// detectedWait is how long requests wait for a detected address to give a script.
	detectedWait = 3 * time.Second
	// A detection that found nothing is repeated after detectionLife, without holding requests up.
	detectionLife  = 2 * time.Minute
	detectionLimit = 30 * time.Second
)

// A follower keeps up with the system's proxy setting.
type follower struct {
	router *Router
	read   func(context.Context) (system.Setting, error)
	detect func(ctx context.Context, offered string) []string
	ctx    context.Context // ends at close
	stop   context.CancelFunc
	wg     sync.WaitGroup

	mu        sync.Mutex
	reading   chan struct{} // closed when the reading under way ends; nil if there is none
	readAt    time.Time
	known     bool // a reading has succeeded
	held      plan // without what was detected
	err       error
	detection *detection // nil until one is needed
}

// A detection is one search of the network for a PAC.
type detection struct {
	started time.Time
	cancel  context.CancelFunc
	waited  chan struct{}  // closed once requests are to go on without it
	script  *source.Source // nil until one has loaded; guarded by the follower's mu
}

func newFollower(r *Router) *follower {
	f := &follower{router: r, read: (&system.Reader{Environ: r.cfg.Environ}).Read, detect: system.Detect}
	f.ctx, f.stop = context.WithCancel(context.Background())
	return f
}

// current returns the plan of the setting itself, reading it again if that is due.
func (f *follower) current(ctx context.Context) (plan, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reading == nil && time.Since(f.readAt) >= settingLife && f.ctx.Err() == nil {
		f.reading = make(chan struct{})
		f.wg.Go(f.refresh)
	}
	if f.reading != nil && !f.await(ctx, f.reading) {
		return plan{}, lateSettingError()
	}
	return f.held, f.err
}

// plan is like current, but a PAC that auto-detection finds replaces the setting's own PAC and proxies.
func (f *follower) plan(ctx context.Context) (plan, error) {
	if p, err := f.current(ctx); err != nil {
		return p, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.held.setting.Detect && f.ctx.Err() == nil {
		if d := f.detection; d == nil || d.script == nil && time.Since(d.started) > detectionLife {
			f.startDetection()
		}
		d := f.detection
		if !f.await(ctx, d.waited) {
			return plan{}, lateSettingError()
		}
		if d != f.detection {
			continue // the network or the setting changed meanwhile
		}
		if d.script != nil {
			return plan{setting: f.held.setting, script: d.script, detected: true}, nil
		}
		break
	}
	return f.held, f.err
}

// await reports whether done was closed before ctx ended. It lets go of f.mu meanwhile.
func (f *follower) await(ctx context.Context, done <-chan struct{}) bool {
	f.mu.Unlock()
	defer f.mu.Lock()
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

func lateSettingError() error {
	return fail.New(fail.PAC, "time ran out before the system's proxy setting gave a route").WithFix("raise the timeout")
}

func (f *follower) refresh() {
	setting, err := f.read(f.ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err != nil && f.known:
		f.router.cfg.Log.Info("keeping the system's last proxy setting", "error", err)
	case err != nil:
		f.err = fail.New(fail.PAC, "cannot read the system's proxy setting: %w", err).
			WithFix("give the PAC's URL with --pac, or a proxy with --proxy")
	case !f.known || setting != f.held.setting:
		f.adopt(setting)
	}
	close(f.reading)
	f.reading, f.readAt = nil, time.Now()
}

// adopt puts setting in force. The caller holds f.mu.
func (f *follower) adopt(setting system.Setting) {
	r, old := f.router, f.held
	f.held, f.err = plan{setting: setting}, nil
	if setting.PAC == old.setting.PAC {
		f.held.script = old.script
	} else {
		f.retire(old.script)
		if setting.PAC != "" {
			f.held.script = r.openScript(setting.PAC, r.cfg.CacheDir)
		}
	}
	if !setting.Detect || setting.Offered != old.setting.Offered {
		f.dropDetection()
	}
	var err error
	f.held.manual, err = setting.Manual()
	switch {
	case err != nil && setting.PAC == "":
		f.err = fail.New(fail.PAC, "%s are unusable: %w", setting.Name(), err).
			WithFix("correct it there, or give a proxy with --proxy")
	case !setting.IsSet() && r.cfg.PAC == systemPAC:
		f.err = fail.New(fail.PAC, "the system's proxy settings name no PAC and no proxy").
			WithFix("give the PAC's URL with --pac")
	}
	if f.known {
		r.cfg.Log.Info("the system's proxy setting changed")
		r.routesChanged()
	}
	f.known = true
}

// startDetection replaces f.detection. The caller holds f.mu.
func (f *follower) startDetection() {
	ctx, cancel := context.WithTimeout(f.ctx, detectionLimit)
	d := &detection{started: time.Now(), cancel: cancel, waited: make(chan struct{})}
	release := sync.OnceFunc(func() { close(d.waited) })
	if f.detection != nil {
		release()
	}
	f.detection = d
	offered := f.held.setting.Offered
	f.wg.Go(func() {
		defer cancel()
		defer release()
		patience := time.AfterFunc(system.QuickCheck, release)
		defer patience.Stop()
		addresses := f.detect(ctx, offered)
		patience.Reset(detectedWait)
		for _, address := range addresses {
			// The same address means another script on another network, so none is cached.
			script := f.router.openScript(address, "")
			status := script.Status(ctx)
			if status.Loaded && f.found(d, script) {
				return
			}
			f.router.cfg.Log.Info("auto-detection found an address with no usable PAC", "error", status.Err)
			script.Close()
		}
	})
}

// found puts script in force, unless d is outdated.
func (f *follower) found(d *detection, script *source.Source) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.detection != d {
		return false
	}
	d.script = script
	f.router.routesChanged()
	return true
}

// dropDetection forgets what was detected. The caller holds f.mu.
func (f *follower) dropDetection() {
	if d := f.detection; d != nil {
		d.cancel()
		f.retire(d.script)
		f.detection = nil
	}
}

func (f *follower) retire(script *source.Source) {
	if script != nil {
		f.wg.Go(script.Close)
	}
}

func (f *follower) reload() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readAt = time.Time{}
	f.dropDetection()
	if f.held.script != nil {
		f.held.script.Reload()
	}
}

func (f *follower) close() {
	f.mu.Lock()
	f.stop()
	f.dropDetection()
	f.mu.Unlock()
	f.wg.Wait()
	if f.held.script != nil {
		f.held.script.Close()
	}
}
