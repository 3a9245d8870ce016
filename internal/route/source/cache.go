package source

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"pacfetch/internal/textfile"
	"pacfetch/pac"
)

// A cache file is a line of JSON, a cacheHeader, followed by the script. Being
// one file that is replaced whole, it needs no lock between processes.
const cacheVersion = 1

type cacheHeader struct {
	Version int `json:"version"`
	document
	SHA256 string `json:"sha256"` // of the script
}

// cachePath returns the cache file's path, or "" if there is to be none. The URL
// may hold a secret, so only its hash is stored.
func (s *Source) cachePath() string {
	if s.opts.CacheDir == "" || s.origin.url == "" {
		return ""
	}
	return filepath.Join(s.opts.CacheDir, "pac", checksum([]byte(s.origin.url))[:32]+".cache")
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func readCache(path string) (document, error) {
	data, err := textfile.ReadRaw(path, 2*pac.MaxSize)
	if err != nil {
		return document{}, err
	}
	line, body, _ := bytes.Cut(data, []byte("\n"))
	var header cacheHeader
	switch err := json.Unmarshal(line, &header); {
	case err == nil && header.Version != cacheVersion:
		return document{}, fmt.Errorf("%s has the unknown format %d", path, header.Version)
	case err != nil || header.SHA256 != checksum(body):
		return document{}, fmt.Errorf("%s is damaged", path)
	}
	header.body = body
	return header.document, nil
}

func writeCache(path string, doc document) error {
	line, err := json.Marshal(cacheHeader{cacheVersion, doc, checksum(doc.body)})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return textfile.Write(path, append(append(line, '\n'), doc.body...), 0o600)
}
