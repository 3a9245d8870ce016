package pdf

import (
	"embed"
	"io/fs"
	"os"
	"path"
	"regexp"
	"runtime"
	"strings"
)

// standIn has a square for every Chinese, Japanese and Korean character. PDFium leaves out
// of the text a character that is drawn alone and has no outline. TestStandIn makes the file.
//
//go:embed standin.ttf
var standIn embed.FS

// A fontFolder is all that PDFium sees of the disk. It has its files where PDFium looks for fonts.
type fontFolder struct{ fs.FS }

func (f fontFolder) Open(name string) (fs.File, error) {
	// To list a folder, its parent must open too.
	return f.FS.Open(path.Join(".", strings.TrimPrefix(strings.TrimPrefix(name, "usr/share"), "/fonts")))
}

// fonts returns the system's fonts for pictures, if they cover East Asian scripts.
// Text is always read with the stand-in, so that it is the same on every machine.
func (j job) fonts() fontFolder {
	switch {
	case !j.Pictures:
		return fontFolder{standIn}
	case runtime.GOOS == "windows":
		return fontFolder{os.DirFS(os.Getenv("SystemRoot") + `\Fonts`)}
	case runtime.GOOS == "darwin":
		return fontFolder{os.DirFS("/System/Library/Fonts")}
	}
	system, fonts := os.DirFS("/usr/share/fonts"), fs.FS(standIn)
	eastAsian := regexp.MustCompile(`(?i)cjk|wqy|source-?han|fallback|arphic|ipa|nanum|simsun|msyh`)
	_ = fs.WalkDir(system, ".", func(name string, _ fs.DirEntry, _ error) error { // which returns no error
		if eastAsian.MatchString(name) {
			fonts = system
		}
		return nil
	})
	return fontFolder{fonts}
}
