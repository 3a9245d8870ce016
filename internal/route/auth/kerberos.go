package auth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"pacfetch/internal/child"
)

// Kerberos makes Negotiate tokens from the user's tickets. It is safe for concurrent use.
type Kerberos struct {
	// Environ supplies KRB5CCNAME and KRB5_CONFIG.
	Environ []string

	mu      sync.Mutex
	client  *client.Client // holds the service tickets
	cache   []byte         // what client came from
	expires time.Time      // when the last ticket in it does
}

// Handshake returns a login by a ticket.
func (k *Kerberos) Handshake(server Server) Handshake {
	return func(ctx context.Context, challenge []byte) ([]byte, error) {
		if challenge != nil {
			return nil, errors.New("it rejected the ticket")
		}
		return within(ctx, func() ([]byte, error) {
			token, err := k.token(ctx, server)
			if err != nil && systemTicket != nil {
				return systemTicket(server)
			}
			return token, err
		})
	}
}

func (k *Kerberos) token(ctx context.Context, server Server) (token []byte, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	defer func() {
		if recover() != nil { // the library indexes past the end of a damaged cache
			err = errors.New("the ticket cache is damaged")
		}
	}()
	if err := cmp.Or(ctx.Err(), k.load(ctx)); err != nil {
		return nil, err
	}
	ticket, key, err := k.client.GetServiceTicket("HTTP/" + server.Host)
	if err != nil && time.Now().After(k.expires) {
		return nil, errors.New("your Kerberos ticket has expired")
	}
	if err != nil {
		if name := server.canonicalName(ctx); name != server.Host {
			ticket, key, err = k.client.GetServiceTicket("HTTP/" + name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("no ticket for HTTP/%s: %w", server.Host, err)
	}
	return k.wrap(ticket, key, server)
}

// wrap puts a ticket in a SPNEGO token. The library's own has no channel binding.
func (k *Kerberos) wrap(ticket messages.Ticket, key types.EncryptionKey, server Server) ([]byte, error) {
	proof, err := types.NewAuthenticator(k.client.Credentials.Domain(), k.client.Credentials.CName())
	if err != nil {
		return nil, err
	}
	hash := server.bindingHash()
	checksum := append(binary.LittleEndian.AppendUint32(nil, uint32(len(hash))), hash[:]...)
	checksum = binary.LittleEndian.AppendUint32(checksum, gssapi.ContextFlagInteg|gssapi.ContextFlagConf)
	proof.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: checksum}
	inner, err := spnego.NewKRB5TokenAPREQ(k.client, ticket, key, nil, nil)
	if err != nil {
		return nil, err
	}
	if inner.APReq, err = messages.NewAPReq(ticket, key, proof); err != nil {
		return nil, err
	}
	outer := spnego.SPNEGOToken{Init: true}
	outer.NegTokenInit.MechTypes = append(outer.NegTokenInit.MechTypes, inner.OID)
	if outer.NegTokenInit.MechTokenBytes, err = inner.Marshal(); err != nil {
		return nil, err
	}
	return outer.Marshal()
}

// load reads the ticket cache, and starts afresh if kinit has changed it.
func (k *Kerberos) load(ctx context.Context) error {
	conf := readProfile(child.Getenv(k.Environ, "KRB5_CONFIG"))
	name := cmp.Or(child.Getenv(k.Environ, "KRB5CCNAME"), conf.cacheName(k.Environ))
	data, err := readCache(ctx, name, conf)
	if err != nil {
		return err
	}
	if k.client != nil && bytes.Equal(data, k.cache) {
		return nil
	}
	var cache credentials.CCache
	if err := cache.Unmarshal(data); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	cl, err := client.NewFromCCache(&cache, conf.settings(), client.DisablePAFXFAST(true))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	k.client, k.cache, k.expires = cl, data, time.Time{}
	for _, ticket := range cache.GetEntries() {
		if ticket.EndTime.After(k.expires) {
			k.expires = ticket.EndTime
		}
	}
	return nil
}
