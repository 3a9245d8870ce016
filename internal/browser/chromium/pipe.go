package chromium

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"sync"
)

// A pipe carries DevTools messages to and from the Chromium that inherited its
// other ends. Unlike a debugging port, no other process can open it.
type pipe struct {
	in, out *os.File
	scanner *bufio.Scanner
	writing sync.Mutex
}

// maxMessage has room for a page's text, escaped twice, and for a picture.
const maxMessage = 256 << 20

// newPipe also returns the ends that Chromium reads and writes, which the caller must close.
func newPipe() (p *pipe, commands, answers *os.File, err error) {
	p = new(pipe)
	var err1, err2 error
	commands, p.out, err1 = os.Pipe()
	p.in, answers, err2 = os.Pipe()
	if err := errors.Join(err1, err2); err != nil {
		p.close()
		return nil, nil, nil, errors.Join(err, commands.Close(), answers.Close())
	}
	p.scanner = bufio.NewScanner(p.in)
	p.scanner.Buffer(make([]byte, 64<<10), maxMessage)
	searched := 0 // so that a long message is not searched anew for each part of it
	p.scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		i := bytes.IndexByte(data[searched:], 0)
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		i, searched = i+searched, 0
		return i + 1, data[:i], nil
	})
	return p, commands, answers, nil
}

// read returns the next message, which is valid until the next call, or nil at the end.
func (p *pipe) read() []byte {
	if !p.scanner.Scan() {
		return nil
	}
	return p.scanner.Bytes()
}

func (p *pipe) write(data []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := p.out.Write(append(data, 0))
	return err
}

func (p *pipe) close() {
	_ = p.out.Close()
	_ = p.in.Close()
}
