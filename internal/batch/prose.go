package batch

import (
	"regexp"

	"pacfetch/internal/fail"
)

// urlPart is a piece of a URL that stands among words. As in GitHub's Markdown, brackets belong to it only in pairs.
const urlPart = `\([^\s()]*\)|\[[^\s\[\]]*\]|（[^\s（）]*）|[^\s\pZ()\[\]（）<>"\x60“”「」【】《》。`

var (
	// urlInText has two groups: the target of a Markdown link, and a URL that is
	// not inside another address, less the punctuation that follows it.
	urlInText = regexp.MustCompile(`(?i)\[[^\]]*\]\(<?(https?://(?:` + urlPart + `])+)|` +
		`[^\w/=?&#+%](https?://(?:` + urlPart + `])*(?:` + urlPart + `.,:;!?*'’，；、！？]))`)
	// secondURL is a URL after a mark that no URL holds before another.
	secondURL = regexp.MustCompile(`(?i)([\s\pZ，；、。]["'<(]?|,["'])https?://`)
)

// onlyURL returns the URL in a line or a cell, such as "1. URL" or "[title](URL)".
// Text that starts with a URL, or has none, is returned whole.
func onlyURL(text string) (string, error) {
	found := urlInText.FindAllStringSubmatch(text, 2)
	isAmongWords := found != nil && !hasScheme(text)
	if isAmongWords {
		text = found[0][1] + found[0][2]
	}
	if isAmongWords && len(found) > 1 || secondURL.MatchString(text) {
		return "", fail.New(fail.Invalid, "it has more than one URL").
			WithFix("give one a line, or choose a column with --column")
	}
	return text, nil
}
