package route

import (
	"context"
	"slices"

	"pacfetch/internal/route/source"
	"pacfetch/internal/route/system"
	"pacfetch/pac"
)

// Setup describes where routes come from.
type Setup struct {
	// Source is FromPAC, FromProxy, FromEnvironment, FromSystem or FromDefault.
	Source Source
	// System is the system's setting, if it is followed or the proxy variables hide it.
	System system.Setting
	// Detected means that the PAC was found by auto-detection.
	Detected bool
	// Away means that the PAC's server cannot be reached, and that it gives way where its proxies cannot either.
	Away bool
	// PAC is set when Source is FromPAC.
	PAC source.Status
	// Fallback is the route of --pac-fallback, if any.
	Fallback []pac.Hop
	// Proxies are the fixed or manual proxies, or those that the PAC is known to name.
	Proxies []pac.Hop
}

// Setup loads the PAC if there is one, and describes the routing in force.
func (r *Router) Setup(ctx context.Context) Setup {
	s := Setup{Source: r.origin.fixed, Fallback: r.fallback, Proxies: hopsOf(r.origin.http, r.origin.https)}
	if s.Source == FromEnvironment {
		s.System, s.Detected = r.hiddenSetting(ctx)
	}
	if s.Source != "" {
		return s
	}
	p, err := r.plan(ctx)
	s.Source, s.System, s.Detected = FromDefault, p.setting, p.detected
	if p.manual != nil {
		s.Source, s.Proxies = FromSystem, hopsOf(slices.Concat(p.manual.HTTP, p.manual.HTTPS)...)
	}
	switch {
	case err != nil:
		s.Source, s.PAC = FromPAC, source.Status{Location: systemPAC, Err: err}
	case p.script != nil:
		s.Source, s.PAC = FromPAC, p.script.Status(ctx)
		s.PAC.Err, s.Away = r.advise(ctx, p.script, s.PAC.Err), r.isAway(ctx, p)
		if s.PAC.Loaded || s.Fallback != nil {
			s.Proxies = p.script.Proxies()
		}
	}
	return s
}

// hiddenSetting returns the system's setting, with a detected address as its PAC.
func (r *Router) hiddenSetting(ctx context.Context) (s system.Setting, detected bool) {
	s, _ = (&system.Reader{Environ: r.cfg.Environ}).Read(ctx) // a setting that is not used cannot be at fault
	if s.Detect && s.PAC == "" {
		ctx, cancel := context.WithTimeout(ctx, system.QuickCheck)
		defer cancel()
		if addresses := system.Detect(ctx, s.Offered); len(addresses) > 0 {
			s.PAC, detected = addresses[0], true
		}
	}
	return s, detected
}

// SystemSetting returns the system's setting if routes come from it. It uses no network.
func (r *Router) SystemSetting(ctx context.Context) (system.Setting, error) {
	if r.origin.system == nil {
		return system.Setting{}, nil
	}
	p, err := r.origin.system.current(ctx)
	return p.setting, err
}
