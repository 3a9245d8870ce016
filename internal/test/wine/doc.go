// Package wine tests the Windows binary on Linux, under Wine.
//
// Wine runs the real binary, and has a registry, WinHTTP and SSPI of its own.
// It has no domain, so a stored credential stands in for the user's logon.
// Wine 8 cannot open Go's UDP sockets, so only the proxies resolve names here.
package wine
