//go:build !windows

package auth

// Logon is nil, since only Windows logs in as the person who is signed in to it.
var Logon func(scheme string, server Server) (next Handshake, end func())
