package health

import (
	"fmt"
	"time"

	"pacfetch/internal/route"
)

const sourceCheck = "pac"

func checkSource(setup route.Setup) Check {
	none := "none"
	if setup.System.Detect {
		none = "none found by auto-detection, which is on in " + setup.System.Name()
	}
	switch setup.Source {
	case route.FromProxy:
		return Passed(sourceCheck, "none; routes come from --proxy")
	case route.FromEnvironment:
		return checkVariables(setup)
	case route.FromSystem:
		return Passed(sourceCheck, none+"; routes come from the manual proxy in "+setup.System.Name())
	case route.FromDefault:
		return Passed(sourceCheck, none+", and no proxy is set; every connection is DIRECT")
	}
	return checkScript(setup)
}

func checkVariables(setup route.Setup) Check {
	check := Passed(sourceCheck, "none; routes come from the proxy environment variables")
	if setup.System.PAC == "" {
		return check
	}
	check.Detail += fmt.Sprintf(", which hide the PAC at %s%s", setup.System.ShownPAC(), namedBy(setup))
	check.Fix = "to take the browser's routes, pass --pac system or unset http_proxy, https_proxy and all_proxy"
	return check.asNote()
}

func checkScript(setup route.Setup) Check {
	status := setup.PAC
	if !status.Loaded {
		check := Failed(sourceCheck, status.Err)
		if setup.System.PAC != "" {
			check.Detail += "; its address is from " + setup.System.Name()
		}
		switch {
		case setup.Fallback != nil:
			check.Detail += "; meanwhile --pac-fallback routes " + route.Decision{Hops: setup.Fallback}.String()
		case setup.Proxies != nil:
			check.Detail += "; meanwhile routes come from the manual proxy there"
			return check.asNote()
		case setup.Away:
			check.Detail += "; away from its network, connections are DIRECT, as in a browser"
			return check.asNote()
		}
		return check
	}
	detail := fmt.Sprintf("%s%s, %d bytes, age %v",
		status.Location, namedBy(setup), status.Size, time.Since(status.Fetched).Round(time.Second))
	if !status.Stale {
		return Passed(sourceCheck, detail)
	}
	check := Passed(sourceCheck, detail+"; stale: its refresh is overdue")
	if status.Err != nil {
		check = Failed(sourceCheck, status.Err)
		check.Detail = detail + "; stale: the last good script is in use, as " + check.Detail
	}
	return check.asNote()
}

// namedBy returns the words to put after a PAC's address to say that the system gave it, or "".
func namedBy(setup route.Setup) string {
	switch {
	case setup.Detected:
		return ", found by auto-detection, which is on in " + setup.System.Name()
	case setup.System.PAC != "":
		return ", from " + setup.System.Name()
	}
	return ""
}

// source says what decided a route.
func source(d route.Decision) string {
	switch {
	case d.Origin == "":
		return string(d.Source)
	case d.Source == route.FromSystem:
		return d.Origin
	}
	return fmt.Sprintf("%s, in %s", d.Source, d.Origin)
}

// checkRoots reports on the files of roots that other programs' variables name.
func checkRoots(router *route.Router) (checks []Check) {
	for _, f := range router.RootFiles() {
		check := Passed("roots "+f.Variable, fmt.Sprintf("%s is trusted; certificates: %d", f.Path, f.Certificates))
		if f.Err != nil {
			check.Note, check.Detail = true, fmt.Sprintf("%s is ignored: %v", f.Path, f.Err)
			check.Fix = "point the variable at a PEM or DER file of root certificates, or unset it"
		}
		checks = append(checks, check)
	}
	return checks
}
