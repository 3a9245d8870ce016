// Package ntlm is the server's half of NTLM version 2, for tests. It shares no code with the client that it checks.
package ntlm

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/crypto/md4" //nolint:staticcheck // NTLM is defined by it
)

var le = binary.LittleEndian

// Type returns 1 for a client's hello, 3 for its answer, and 0 for what is not NTLM.
func Type(message []byte) int {
	if len(message) < 12 || !bytes.HasPrefix(message, []byte("NTLMSSP\x00")) {
		return 0
	}
	return int(message[8])
}

// Challenge returns a new challenge from the domain CORP.
func Challenge() []byte {
	const flags = 0xa0898205 // Unicode, NTLM, extended security, a domain's name and its information
	const headerSize = 48
	domain := wide("CORP")
	info := slices.Concat([]byte{2, 0, byte(len(domain)), 0}, domain, make([]byte, 4))
	field := func(size, offset int) []byte { return []byte{byte(size), 0, byte(size), 0, byte(offset), 0, 0, 0} }
	return slices.Concat([]byte("NTLMSSP\x00\x02\x00\x00\x00"), field(len(domain), headerSize), le.AppendUint32(nil, flags),
		[]byte(rand.Text()[:8]), make([]byte, 8), field(len(info), headerSize+len(domain)), domain, info)
}

// A Login is what a correct answer says.
type Login struct {
	Domain, User string
	Binding      []byte // the hash of the channel binding, or nil
}

// Verify checks that answer proves password, in reply to challenge.
func Verify(challenge, answer []byte, password string) (Login, error) {
	const proofSize, pairsAt, channelBindings = 16, 44, 10
	if Type(challenge) != 2 || Type(answer) != 3 || len(answer) < 64 {
		return Login{}, errors.New("the message is out of turn")
	}
	field := func(at int) []byte {
		rest := answer[min(int(le.Uint32(answer[at+4:])), len(answer)):]
		return rest[:min(int(le.Uint16(answer[at:])), len(rest))]
	}
	response, login := field(20), Login{Domain: narrow(field(28)), User: narrow(field(36))}
	if len(response) < pairsAt {
		return Login{}, errors.New("the answer is not in version 2")
	}
	hash := md4.New()
	hash.Write(wide(password))
	key := sign(hash.Sum(nil), wide(strings.ToUpper(login.User)+login.Domain))
	if !hmac.Equal(response[:proofSize], sign(key, slices.Concat(challenge[24:32], response[proofSize:]))) {
		return Login{}, errors.New("the password is wrong")
	}
	for pairs := response[pairsAt:]; len(pairs) >= 4 && le.Uint16(pairs) != 0; {
		size := min(4+int(le.Uint16(pairs[2:])), len(pairs))
		if le.Uint16(pairs) == channelBindings {
			login.Binding = pairs[4:size]
		}
		pairs = pairs[size:]
	}
	return login, nil
}

func sign(key, data []byte) []byte {
	mac := hmac.New(md5.New, key)
	mac.Write(data)
	return mac.Sum(nil)
}

func wide(s string) []byte {
	data, _ := binary.Append(nil, le, utf16.Encode([]rune(s))) // fails only for a type without a size
	return data
}

func narrow(data []byte) string {
	units := make([]uint16, len(data)/2)
	_, _ = binary.Decode(data, le, units) // data is long enough
	return string(utf16.Decode(units))
}
