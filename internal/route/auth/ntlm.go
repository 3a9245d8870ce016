package auth

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"

	"github.com/Azure/go-ntlmssp"
)

// Where the fields of an NTLM challenge are ([MS-NLMP] 2.2.1.2).
const targetNameAt, targetInfoAt, challengeSize = 12, 40, 48

func (p Password) ntlm(server Server, challenge []byte) ([]byte, error) {
	if challenge == nil {
		return ntlmssp.NewNegotiateMessage("", "")
	}
	return ntlmssp.NewAuthenticateMessage(bind(mend(challenge), server), p.User, p.Secret, nil)
}

// mend empties the optional fields of a challenge that point outside it. Old
// servers and Squid's own helpers send such, and curl accepts them.
func mend(challenge []byte) []byte {
	challenge = slices.Concat(challenge, make([]byte, max(0, challengeSize-len(challenge))))
	for _, at := range []int{targetNameAt, targetInfoAt} {
		field := challenge[at : at+8]
		length, offset := binary.LittleEndian.Uint16(field), binary.LittleEndian.Uint32(field[4:])
		if uint64(offset)+uint64(length) > uint64(len(challenge)) {
			clear(field)
		}
	}
	return challenge
}

// bind adds the server's name and channel binding to a mended challenge's
// target information, which the library copies into the answer and signs.
func bind(challenge []byte, server Server) []byte {
	const end, targetName, channelBindings = 0, 9, 10
	if server.Cert == nil {
		return challenge
	}
	le := binary.LittleEndian
	theirs := challenge[le.Uint32(challenge[targetInfoAt+4:]):][:le.Uint16(challenge[targetInfoAt:])]
	var info []byte
	add := func(id uint16, value []byte) {
		info = append(le.AppendUint16(le.AppendUint16(info, id), uint16(len(value))), value...)
	}
	for len(theirs) >= 4 && le.Uint16(theirs) != end {
		id, size := le.Uint16(theirs), min(4+int(le.Uint16(theirs[2:])), len(theirs))
		if id != targetName && id != channelBindings { // only the client may say these
			add(id, theirs[4:size])
		}
		theirs = theirs[size:]
	}
	name, _ := binary.Append(nil, le, utf16.Encode([]rune("HTTP/"+server.Host)))
	hash := server.bindingHash()
	add(targetName, name)
	add(channelBindings, hash[:])
	add(end, nil)
	le.PutUint16(challenge[targetInfoAt:], uint16(len(info)))
	le.PutUint32(challenge[targetInfoAt+4:], uint32(len(challenge)))
	return append(challenge, info...)
}
