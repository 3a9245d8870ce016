package health

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/pac"
)

// maxProxies bounds how many of the proxies that a PAC names are contacted.
const maxProxies = 32

// checkRouting checks where routes come from and the proxies named there. With
// sample, it also follows the route of a public site.
func checkRouting(ctx context.Context, router *route.Router, sample bool) []Check {
	setup := router.Setup(ctx)
	probes := []Probe{func(ctx context.Context) []Check { return checkProxies(ctx, router, setup) }}
	noRoutes := setup.Source == route.FromPAC && !setup.PAC.Loaded && setup.Fallback == nil &&
		setup.Proxies == nil && !setup.Away
	if sample && setup.Source != route.FromDefault && !noRoutes {
		probes = append(probes, func(ctx context.Context) []Check { return checkInternet(ctx, router, setup) })
	}
	return slices.Concat([]Check{checkSource(setup)}, checkRoots(router), runAll(ctx, probes))
}

// checkInternet checks the route for https, and the one for http where it differs.
func checkInternet(ctx context.Context, router *route.Router, setup route.Setup) []Check {
	var checks []Check
	var previous route.Decision
	for _, sample := range []struct{ name, scheme string }{{"internet", "https"}, {"internet over http", "http"}} {
		u := &url.URL{Scheme: sample.scheme, Host: route.SampleHost, Path: "/"}
		d, err := router.Decide(ctx, u)
		switch {
		case err != nil:
			return append(checks, Failed(sample.name, err))
		case d.Failure != nil && setup.PAC.Loaded:
			check := Failed(sample.name, fail.From(d.Failure, fail.PAC).WithFix("correct the script"))
			check.Detail += "; meanwhile --pac-fallback routes " + d.String()
			return append(checks, check)
		case !slices.Equal(d.Hops, previous.Hops):
			check := checkRoute(ctx, router, sample.name, u, d)
			check.Detail = fmt.Sprintf("%v has the route %v; %s", u, d, check.Detail)
			checks = append(checks, check)
		}
		previous = d
	}
	return checks
}

// checkRoute tries hops in order, as a request would, as far as that goes without contacting a site.
func checkRoute(ctx context.Context, router *route.Router, name string, u *url.URL, d route.Decision) Check {
	hops := d.Hops
	if hops[0].Kind == pac.Direct {
		return Passed(name, "give health a URL to test it")
	}
	var check Check
	var found []string
	allDown := true
	for _, hop := range hops[:min(len(hops), maxProxies)] {
		if hop.Kind == pac.Direct {
			// On a network that needs the proxies, DIRECT after them is expected to fail.
			found = append(found, "DIRECT can be tested only with a URL")
			continue
		}
		inconclusive, err := router.TryProxy(ctx, hop, d.Detected)
		allDown = fail.Is(err, fail.ProxyUnreachable)
		if err != nil {
			check = Failed(name, err)
			found = append(found, check.Detail)
			if allDown {
				continue
			}
			break
		}
		check.OK, check.Note = true, len(found) > 0
		if inconclusive != nil {
			check.Note, check.Fix = true, "it may allow only some sites; give health a URL to test one"
			found = append(found, "asked for a sample name, "+fail.From(inconclusive, fail.Connect).Cause)
		} else {
			found = append(found, hop.String()+" accepts requests")
		}
		break
	}
	if allDown {
		if next, ok := router.WhileAway(ctx, d, u); ok {
			check = checkRoute(ctx, router, name, u, next)
			check.Note, found = check.OK, []string{next.Note() + "; " + check.Detail}
		}
	}
	check.Name, check.Detail = name, strings.Join(found, "; then ")
	return check
}

func checkProxies(ctx context.Context, router *route.Router, setup route.Setup) []Check {
	hops := setup.Proxies[:min(len(setup.Proxies), maxProxies)]
	if !setup.PAC.Loaded {
		fallback := slices.DeleteFunc(slices.Clone(setup.Fallback), func(h pac.Hop) bool { return h.Kind == pac.Direct })
		hops = slices.Concat(hops, fallback)
	}
	var probes []Probe
	for _, hop := range hops {
		probes = append(probes, func(ctx context.Context) []Check {
			start := time.Now()
			if doubt, err := router.CheckProxy(ctx, hop, setup.Detected); err != nil {
				return []Check{Failed("proxy "+hop.Addr, err)}
			} else if doubt != nil {
				return []Check{Failed("proxy "+hop.Addr, doubt).asNote()}
			}
			return []Check{Passed("proxy "+hop.Addr, fmt.Sprintf("%v answers in %s", hop, milliseconds(ms(time.Since(start)))))}
		})
	}
	proxies := runAll(ctx, probes)
	// A PAC names spares, and proxies for other offices. One that is needed shows in the check of a route.
	if setup.Away || setup.Source == route.FromPAC && slices.ContainsFunc(proxies, func(c Check) bool { return c.OK }) {
		for i, check := range proxies {
			if !check.OK {
				proxies[i] = check.asNote()
			}
		}
	}
	return proxies
}
