// Package health diagnoses the PAC, the proxies, the engines and given URLs.
package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// A Report is the outcome of every check. Its JSON form is part of pacfetch's interface.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// A Check is one finding.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Note marks a check that passed but deserves a look, such as a missing optional engine.
	Note   bool    `json:"note,omitempty"`
	Detail string  `json:"detail"`
	Fix    string  `json:"fix,omitempty"`
	Stages []Stage `json:"stages,omitempty"`
}

// A Stage is one timed step of a URL's fetch.
type Stage struct {
	Name      string  `json:"name"`
	OK        bool    `json:"ok"`
	ElapsedMs float64 `json:"elapsedMs"`
}

// Passed returns a check that found nothing wrong.
func Passed(name, detail string) Check { return Check{Name: name, OK: true, Detail: detail} }

// Failed returns the check that err failed.
func Failed(name string, err error) Check {
	e := fail.From(err, fail.Engine)
	return Check{Name: name, Detail: e.Cause, Fix: cmp.Or(e.Fix, "run again with --log-level debug for more")}
}

func (c Check) asNote() Check {
	c.OK, c.Note = true, true
	return c
}

// A Probe checks something beyond the pipeline, such as an optional service.
type Probe func(context.Context) []Check

// A Checker runs the checks.
type Checker struct {
	Fetcher *fetch.Fetcher
	Probes  []Probe
}

// Run checks everything at once. With no urls it contacts only the PAC's host,
// the proxies and the Probes' services. typed is as in fetch.Request.
func (c Checker) Run(ctx context.Context, urls []string, typed bool) Report {
	opts := c.Fetcher.Options()
	bounded := func(p Probe) Probe {
		return func(ctx context.Context) []Check {
			ctx, cancel := context.WithTimeout(ctx, opts.Timeout)
			defer cancel()
			return p(ctx)
		}
	}
	probes := []Probe{bounded(func(ctx context.Context) []Check {
		return checkRouting(ctx, c.Fetcher.Router(), len(urls) == 0)
	})}
	for _, e := range opts.Engines {
		probes = append(probes, bounded(func(ctx context.Context) []Check {
			return []Check{checkEngine(ctx, e, opts.Engine)}
		}))
	}
	for _, p := range c.Probes {
		probes = append(probes, bounded(p))
	}
	for _, u := range urls {
		probes = append(probes, func(ctx context.Context) []Check { return c.url(ctx, fetch.Request{URL: u, Typed: typed}) })
	}
	report := Report{Checks: runAll(ctx, probes)}
	for i := range report.Checks {
		check := &report.Checks[i]
		check.Name, check.Detail, check.Fix = text.OneLine(check.Name), text.OneLine(check.Detail), text.OneLine(check.Fix)
	}
	report.OK = !slices.ContainsFunc(report.Checks, func(c Check) bool { return !c.OK })
	return report
}

// runAll runs probes concurrently and returns their checks in order.
func runAll(ctx context.Context, probes []Probe) []Check {
	found := make([][]Check, len(probes))
	var wg sync.WaitGroup
	for i, p := range probes {
		wg.Go(func() { found[i] = p(ctx) })
	}
	wg.Wait()
	return slices.Concat(found...)
}

func checkEngine(ctx context.Context, e engines.Engine, chosen string) Check {
	name := e.Traits().Name
	version, err := e.Version(ctx)
	if err == nil {
		return Passed("engine "+name, version)
	}
	check := Failed("engine "+name, err)
	if name != chosen {
		return check.asNote()
	}
	return check
}

// url fetches req with the built-in engine, whose stages can be timed, and
// then with the engine that the settings name.
func (c Checker) url(ctx context.Context, req fetch.Request) []Check {
	name := weburl.Redact(req.URL)
	req.Format, req.Fresh, req.Engine = "raw", true, c.Fetcher.EngineNames()[1]
	timed, stopwatch := route.WithStopwatch(ctx)
	result := c.Fetcher.Fetch(timed, req)
	check := checkResult(name, result)
	for _, s := range stopwatch.Stop(!result.OK) {
		check.Stages = append(check.Stages, Stage{Name: s.Name, OK: !s.Failed, ElapsedMs: ms(s.Elapsed)})
	}
	if u, err := weburl.Parse(req.URL); err == nil && (result.OK || result.Error.Kind != fail.PAC) {
		d, routed := stopwatch.Route(u)
		if !routed {
			d, err = c.Fetcher.Router().Decide(ctx, u)
		}
		if err == nil {
			check.Detail = fmt.Sprintf("route %v (from %s); %s", d, source(d), check.Detail)
		}
	}
	checks := []Check{check}
	if chosen := c.Fetcher.Options().Engine; chosen != fetch.Auto && chosen != req.Engine {
		req.Engine = chosen
		checks = append(checks, checkResult(name+" with "+chosen, c.Fetcher.Fetch(ctx, req)))
	}
	return checks
}

func checkResult(name string, result verdict.Result) Check {
	if !result.OK {
		check := Failed(name, result.Error.Err())
		check.Detail = string(result.Error.Kind) + ": " + check.Detail
		return check
	}
	status := "loaded"
	if result.Status != 0 {
		status = fmt.Sprintf("status %d", result.Status)
	}
	check := Passed(name, fmt.Sprintf("%s via %s, %d bytes in %d ms",
		status, result.Route, len(result.Body), result.ElapsedMs))
	for _, step := range result.Trace {
		if step.Error != nil && step.Error.Kind == fail.ProxyUnreachable {
			check.Note, check.Fix = true, step.Error.Err().Fix
			check.Detail += "; first " + step.Error.Err().Cause
		}
	}
	for _, note := range result.Notes {
		check.Detail += "; " + note
	}
	for _, warning := range result.Warnings {
		check.Note = true
		check.Detail += "; warning: " + warning
	}
	return check
}

func ms(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
