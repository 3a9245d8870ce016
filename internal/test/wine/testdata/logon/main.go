// Logon stores a domain password in Windows' credential manager, where Wine's
// SSPI finds it when a program asks for the current user's identity.
//
//	logon TARGET DOMAIN\USER PASSWORD
package main

import (
	"log"
	"os"
	"syscall"
	"unicode/utf16"
	"unsafe"
)

// A credential is a CREDENTIALW.
type credential struct {
	flags, kind         uint32
	target, comment     *uint16
	written             syscall.Filetime
	secretSize          uint32
	secret              *uint16
	persist, attributes uint32
	_                   uintptr
	alias, user         *uint16
}

func wide(s string) *uint16 { return &utf16.Encode([]rune(s + "\x00"))[0] }

func main() {
	const domainPassword, onThisMachine = 2, 2
	c := credential{
		kind: domainPassword, persist: onThisMachine, target: wide(os.Args[1]), user: wide(os.Args[2]),
		secret: wide(os.Args[3]), secretSize: uint32(2 * len(utf16.Encode([]rune(os.Args[3])))),
	}
	if ok, _, err := syscall.NewLazyDLL("advapi32.dll").NewProc("CredWriteW").Call(uintptr(unsafe.Pointer(&c)), 0); ok == 0 {
		log.Fatal(err)
	}
}
