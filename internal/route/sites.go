package route

// Sites are the intranet's hosts that may be shown who the user is.
type Sites struct{}
