//go:build darwin || (linux && gssapi)

package auth

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A gss is a GSS-API library (RFC 2744). Only macOS uses one, since loading it
// would make the Linux binary dynamic. The gssapi tag runs this file's test on Linux, against MIT's.
type gss struct {
	importName  func(minor *uint32, text *gssBuffer, kind *gssOID, name *uintptr) uint32
	initContext func(minor *uint32, cred uintptr, context *uintptr, name uintptr, mech *gssOID,
		flags, seconds uintptr, bindings *gssBindings, in *gssBuffer,
		usedMech uintptr, out *gssBuffer, gotFlags, gotSeconds uintptr) uint32
	releaseName   func(minor *uint32, name *uintptr) uint32
	releaseBuffer func(minor *uint32, buffer *gssBuffer) uint32
	deleteContext func(minor *uint32, context *uintptr, out *gssBuffer) uint32
}

type gssBuffer struct {
	size uintptr
	data *byte
}

func bufferOf(data []byte) gssBuffer { return gssBuffer{uintptr(len(data)), unsafe.SliceData(data)} }

// A gssOID is a 32-bit length and then a pointer, and gssBindings are two
// 32-bit types with an empty address each and then a buffer. Apple's headers
// pack them on Intel, so they are laid out as bytes.
type (
	gssOID      [16]byte
	gssBindings [64]byte
)

// gssGap is the padding after a 32-bit field.
func gssGap() int {
	if runtime.GOOS == "darwin" && runtime.GOARCH == "amd64" {
		return 0
	}
	return 4
}

func openGSS(path string) (*gss, error) {
	lib, err := purego.Dlopen(path, purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	g := new(gss)
	purego.RegisterLibFunc(&g.importName, lib, "gss_import_name")
	purego.RegisterLibFunc(&g.initContext, lib, "gss_init_sec_context")
	purego.RegisterLibFunc(&g.releaseName, lib, "gss_release_name")
	purego.RegisterLibFunc(&g.releaseBuffer, lib, "gss_release_buffer")
	purego.RegisterLibFunc(&g.deleteContext, lib, "gss_delete_sec_context")
	return g, nil
}

// token returns the first token of a SPNEGO login, which with Kerberos is the only one.
func (g *gss) token(server Server) ([]byte, error) {
	const hostService, spnego, failed = "\x2a\x86\x48\x86\xf7\x12\x01\x02\x01\x04", "\x2b\x06\x01\x05\x05\x02", 0xffff0000
	var pins runtime.Pinner
	defer pins.Unpin()
	point := func(field, data []byte) {
		pins.Pin(&data[0])
		binary.NativeEndian.PutUint64(field, uint64(uintptr(unsafe.Pointer(&data[0]))))
	}
	oid := func(der string) *gssOID {
		o := &gssOID{byte(len(der))}
		point(o[4+gssGap():], []byte(der))
		return o
	}
	var bindings *gssBindings
	if data := server.binding(); data != nil {
		bindings = new(gssBindings)
		buffer := bindings[2*(4+gssGap()+16):]
		buffer[0] = byte(len(data))
		point(buffer[8:], data)
	}
	var minor uint32
	var name, context uintptr
	var out gssBuffer
	text := bufferOf([]byte("HTTP@" + server.Host))
	major := g.importName(&minor, &text, oid(hostService), &name)
	if major&failed == 0 {
		defer g.releaseName(new(uint32), &name)
		defer g.deleteContext(new(uint32), &context, nil)
		defer g.releaseBuffer(new(uint32), &out)
		major = g.initContext(&minor, 0, &context, name, oid(spnego), 0, 0, bindings, new(gssBuffer), 0, &out, 0, 0)
	}
	if major&failed != 0 || out.size == 0 {
		return nil, fmt.Errorf("the system has no ticket for HTTP/%s (GSS status %#x, %d)", server.Host, major, int32(minor))
	}
	return bytes.Clone(unsafe.Slice(out.data, out.size)), nil
}
