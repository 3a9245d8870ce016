//go:build !darwin

package auth

// systemTicket makes a token from tickets that only the system can read. It is nil where there are none.
var systemTicket func(Server) ([]byte, error)
