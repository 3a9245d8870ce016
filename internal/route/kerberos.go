package route

import (
	"sync"

	"pacfetch/internal/route/auth"
)

// kerberos holds what the user has besides configured passwords.
type kerberos struct {
	environ []string

	mu       sync.Mutex
	tickets  *auth.Kerberos
	keychain *auth.Keychain
}
