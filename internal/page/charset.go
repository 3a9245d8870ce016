package page

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// decode returns the body as valid UTF-8, which may share its memory. Labels
// are often wrong, so the bytes have the last word.
func decode(in Input, k kind) []byte {
	body := in.Body
	var enc encoding.Encoding
	if !in.Rendered {
		enc = wideEncoding(body, in.ContentType)
	}
	if enc == nil {
		body = bytes.TrimPrefix(body, []byte("\ufeff"))
		valid := utf8.Valid(body)
		switch {
		case valid && !in.Rendered && bytes.Contains(body, []byte("\x1b$B")) &&
			slices.Contains(declared(in, k), japanese.ISO2022JP):
			enc = japanese.ISO2022JP
		case valid:
			return body
		case in.Rendered || mostlyUTF8(body):
			enc = unicode.UTF8
		default:
			enc = legacyEncoding(sample(body), declared(in, k))
		}
	}
	text, _ := enc.NewDecoder().Bytes(body) // decoders replace what they cannot read
	return text
}

// wideEncoding returns the kind of UTF-16 that body is in, or nil.
func wideEncoding(body []byte, contentType string) encoding.Encoding {
	switch {
	case len(body) < 2:
		return nil
	case body[0] == 0xff && body[1] == 0xfe, body[0] == 0xfe && body[1] == 0xff:
	case bytes.IndexByte(body[:min(len(body), 256)], 0) < 0, !strings.Contains(strings.ToLower(contentType), "utf-16"):
		return nil
	case body[0] == 0, strings.Contains(strings.ToLower(contentType), "utf-16be"):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
}

// mostlyUTF8 reports whether body is UTF-8 with a few faults, such as an excerpt
// cut inside a character. In other encodings faults far outnumber characters.
func mostlyUTF8(body []byte) bool {
	good, bad := 0, 0
	for len(body) > 0 && utf8.FullRune(body) {
		r, size := utf8.DecodeRune(body)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		body = body[size:]
	}
	return good > 2*bad
}

// declared returns the legacy encodings named by the header and by the document.
func declared(in Input, k kind) []encoding.Encoding {
	labels := []string{labelAfter(strings.ToLower(in.ContentType), "charset")}
	if k == kindHTML || k == kindXML {
		head := string(bytes.ToLower(in.Body[:min(len(in.Body), 16<<10)]))
		for tag := range strings.SplitSeq(head, "<") {
			if strings.HasPrefix(tag, "meta") {
				labels = append(labels, labelAfter(tag, "charset"))
			} else if strings.HasPrefix(tag, "?xml") {
				labels = append(labels, labelAfter(tag, "encoding"))
			}
		}
	}
	var encodings []encoding.Encoding
	for _, label := range labels {
		enc, err := htmlindex.Get(label)
		if err != nil || enc == encoding.Replacement || strings.HasPrefix(label, "utf") || strings.HasPrefix(label, "unicode") {
			continue
		}
		if enc == simplifiedchinese.GBK {
			enc = simplifiedchinese.GB18030 // a superset, as in browsers
		}
		if !slices.Contains(encodings, enc) {
			encodings = append(encodings, enc)
		}
	}
	return encodings
}

// labelAfter returns the value given to key in s.
func labelAfter(s, key string) string {
	_, s, _ = strings.Cut(s, key)
	s = strings.TrimLeft(s, "=\"' \t")
	if i := strings.IndexAny(s, "\"'; ,/>?"); i >= 0 {
		return s[:i]
	}
	return s
}

// sample returns the first few thousand bytes of the words in body that are not
// ASCII. No legacy encoding uses the separators inside a character.
func sample(body []byte) []byte {
	const size = 4096
	var s []byte
	for len(body) > 0 && len(s) < size {
		n := bytes.IndexAny(body, " \n<>")
		if n < 0 {
			n = len(body)
		}
		if word := body[:n]; slices.ContainsFunc(word, func(c byte) bool { return c >= utf8.RuneSelf }) {
			s = append(append(s, word[:min(n, size)]...), ' ')
		}
		body = body[min(n+1, len(body)):]
	}
	return s
}

// legacyEncoding returns the encoding in which sample makes most sense,
// preferring the declared ones.
func legacyEncoding(sample []byte, declared []encoding.Encoding) encoding.Encoding {
	eastAsian := []encoding.Encoding{simplifiedchinese.GB18030, traditionalchinese.Big5, japanese.ShiftJIS, japanese.EUCJP, korean.EUCKR}
	var (
		best      encoding.Encoding
		bestScore = 0.12
	)
	for _, enc := range eastAsian {
		score := plausibility(enc, sample)
		if slices.Contains(declared, enc) {
			score += 0.25
		}
		if score > bestScore {
			best, bestScore = enc, score
		}
	}
	// Servers say Latin-1 by default, but nobody names another alphabet by accident.
	for _, enc := range declared {
		if enc != charmap.Windows1252 && !slices.Contains(eastAsian, enc) && !slices.Contains(declared, best) {
			return enc
		}
	}
	if best != nil {
		return best
	}
	return singleByteEncoding(sample, declared)
}

func singleByteEncoding(sample []byte, declared []encoding.Encoding) encoding.Encoding {
	high := 0
	for _, c := range sample {
		if c >= utf8.RuneSelf {
			high++
		}
	}
	if high < 16 || high < len(sample)/2 { // accents among ASCII letters
		return charmap.Windows1252
	}
	if r, err := chardet.NewTextDetector().DetectBest(sample); err == nil {
		if enc, err := htmlindex.Get(r.Charset); err == nil && enc != encoding.Replacement && !strings.HasPrefix(r.Charset, "UTF") {
			return enc
		}
	}
	return append(declared, charmap.Windows1252)[0]
}

// plausibility returns the share of everyday characters in sample when read as
// enc, less a penalty for faults. The right encoding scores about 0.4 and a
// wrong one about 0.
func plausibility(enc encoding.Encoding, sample []byte) float64 {
	text, _ := enc.NewDecoder().Bytes(sample)
	score, total := 0, 2 // so that one lucky character proves little
	for _, r := range string(text) {
		switch {
		case r < utf8.RuneSelf:
			continue
		case r == utf8.RuneError:
			score -= 2
		case strings.ContainsRune(everyday, r):
			score++
		case 'ぁ' <= r && r <= 'ヶ' && (enc == japanese.ShiftJIS || enc == japanese.EUCJP):
			score++
		}
		total++
	}
	return float64(score) / float64(total)
}

// everyday holds frequent characters of simplified and traditional Chinese,
// Japanese and Korean.
const everyday = "，。、：「」" +
	"的一是不了在人有我他中大上到和地也子你道出而要就下得可以年生自那后能着事其里所去行家十用天如然作方成者多日都三小二同法起好看主理公本" +
	"文字新首面定分前正心内高世界最名加工市全月部信网站登手代目表力水意体使用程序品司京海北山东西南服器提示容系统欢迎您请测试页码简" +
	"这个们来为国说时会对过发么经现当没动还进样开实关点业将间问题电机产务设数据资讯闻学长书与于无" +
	"這個們來為國說時會對過發麼經現當沒動還進樣開實關點業將間問題電機產務設數據資訊聞學長書與於無網頁體臺台灣歡請測試繁碼後內" +
	"語東気見社員円様駅検索" +
	"이다는의에을를하가고한지로서기사은도리자시대수어인있니습국정해나아것들요안녕세"
