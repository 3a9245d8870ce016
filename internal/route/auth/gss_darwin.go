package auth

import "sync"

// systemTicket makes a token from tickets that only the system can read.
var systemTicket = func(server Server) ([]byte, error) {
	g, err := framework()
	if err != nil {
		return nil, err
	}
	return g.token(server)
}

var framework = sync.OnceValues(func() (*gss, error) { return openGSS("/System/Library/Frameworks/GSS.framework/GSS") })
