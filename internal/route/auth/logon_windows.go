package auth

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"sync"
	"syscall"

	"github.com/alexbrainman/sspi" // its ntlm and negotiate packages panic at start-up where their provider is missing
)

// Logon returns a Negotiate or NTLM login as the person who is signed in to
// Windows, and the function that ends it.
var Logon = func(scheme string, server Server) (next Handshake, end func()) {
	l := &logon{scheme: scheme, server: server}
	next = func(ctx context.Context, challenge []byte) ([]byte, error) {
		return within(ctx, func() ([]byte, error) { return l.step(ctx, challenge) })
	}
	return next, func() { go l.release() } // a step may still be waiting for a domain controller
}

type logon struct {
	scheme string
	server Server

	mu      sync.Mutex
	ended   bool
	target  *uint16
	context *sspi.Context
}

func (l *logon) step(ctx context.Context, challenge []byte) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return nil, context.Canceled
	}
	if l.context == nil {
		if err := l.begin(ctx); err != nil {
			return nil, err
		}
	}
	var inputs []sspi.SecBuffer
	add := func(kind uint32, data []byte) {
		inputs = append(inputs, sspi.SecBuffer{BufferType: kind, BufferSize: uint32(len(data)), Buffer: &data[0]})
	}
	if len(challenge) > 0 {
		add(sspi.SECBUFFER_TOKEN, challenge)
	}
	// NTLM needs the binding only in its answer to a challenge.
	if data := l.server.binding(); data != nil && (len(challenge) > 0 || l.scheme == Negotiate) {
		const headerSize = 32 // of SEC_CHANNEL_BINDINGS, which ends with the data's length and offset
		header := binary.LittleEndian.AppendUint32(make([]byte, headerSize-8), uint32(len(data)))
		add(sspi.SECBUFFER_CHANNEL_BINDINGS, append(binary.LittleEndian.AppendUint32(header, headerSize), data...))
	}
	var in *sspi.SecBufferDesc
	if len(inputs) > 0 {
		in = sspi.NewSecBufferDesc(inputs)
	}
	const maxToken = 64 << 10
	token, out := make([]byte, maxToken), make([]sspi.SecBuffer, 1)
	out[0].Set(sspi.SECBUFFER_TOKEN, token)
	status := l.context.Update(l.target, sspi.NewSecBufferDesc(out), in)
	if status == sspi.SEC_I_COMPLETE_NEEDED || status == sspi.SEC_I_COMPLETE_AND_CONTINUE {
		status = sspi.CompleteAuthToken(l.context.Handle, sspi.NewSecBufferDesc(out))
	}
	if status != sspi.SEC_E_OK && status != sspi.SEC_I_CONTINUE_NEEDED {
		return nil, fmt.Errorf("your Windows logon gave no %s token (error %#x)", l.scheme, uint32(status))
	}
	return bytes.Clone(token[:out[0].BufferSize]), nil
}

func (l *logon) begin(ctx context.Context) (err error) {
	host := l.server.Host
	if l.scheme == Negotiate {
		host = l.server.canonicalName(ctx)
	}
	if l.target, err = syscall.UTF16PtrFromString("HTTP/" + host); err != nil {
		return err
	}
	cred, err := sspi.AcquireCredentials("", l.scheme, sspi.SECPKG_CRED_OUTBOUND, nil)
	if err != nil {
		return fmt.Errorf("your Windows logon cannot be used for %s (%w)", l.scheme, err)
	}
	l.context = sspi.NewClientContext(cred, sspi.ISC_REQ_CONNECTION) // without delegation
	return nil
}

func (l *logon) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	if l.context != nil {
		_ = l.context.Release()
		_ = l.context.Cred.Release()
	}
}
