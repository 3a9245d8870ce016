package site

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// With a credential, asking for an address may do something in the user's name. These words
// guess at that. A wrong guess only leaves a page unread, and the report says so.
var (
	// signOuts count anywhere in an address, as in /logout/confirm or /LogoutServlet.
	signOuts = strings.Fields("logout logoff signout signoff endsession sessionend unsubscribe")
	// stems also count at the start of a word, as in /deleteaccount.
	stems = strings.Fields("delete destroy remove revoke deactivate deluser")
	// verbs count in a name or a label of a few words. In a longer one they are a title's.
	verbs = strings.Fields("delete del destroy remove erase purge wipe trash drop clear reset revoke disable " +
		"enable deactivate cancel close reopen approve reject accept decline revert rollback restore " +
		"subscribe follow unfollow watch unwatch " +
		"vote upvote downvote star unstar toggle mark ban unban lock unlock leave disconnect terminate invalidate " +
		"exit quit kill stop restart")
	chineseVerbs = strings.Fields("退出 登出 注销 註銷 删除 刪除 移除 清空 清除 取消 退订 退訂 撤销 撤回 重置 禁用 停用 启用 批准 拒绝 关闭 解绑")
	// commandKeys are the query's keys that say what to do, and readings their values that only read.
	commandKeys = strings.Fields("action act do op cmd command task method")
	readings    = strings.Fields("view show read display get list index detail details history search browse print raw")
	// tokenKeys end the keys of what only a request that changes something needs.
	tokenKeys = strings.Fields("token tok csrf xsrf nonce sesskey sesc crumb formhash")
)

// A name of up to shortCommand words is a command if it has a verb, and one of up to longCommand if it starts with one.
const shortCommand, longCommand = 3, 5

// looksLikeAction reports whether any part of u's path or query reads as a command.
func looksLikeAction(u *url.URL) bool {
	names := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' || r == ';' })
	for pair := range strings.FieldsFuncSeq(u.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		if decoded, err := url.QueryUnescape(pair); err == nil {
			pair = decoded
		}
		key, value, _ := strings.Cut(pair, "=")
		names = append(append(names, key), strings.Split(value, "/")...)
		key = strings.Join(wordsOf(key), "")
		isCommand := slices.Contains(commandKeys, key) && !slices.ContainsFunc(wordsOf(value), isIn(readings))
		if isCommand || slices.ContainsFunc(tokenKeys, func(end string) bool { return strings.HasSuffix(key, end) }) {
			return true
		}
	}
	return signsOut(wordsOf(u.Path)) || slices.ContainsFunc(names, func(name string) bool {
		return readsAsCommand(strings.TrimSuffix(name, path.Ext(name)))
	})
}

func signsOut(words []string) bool {
	for i, word := range words {
		pair := strings.Join(words[i:min(i+2, len(words))], "") // as in sign_out
		if slices.ContainsFunc(signOuts, func(s string) bool {
			return strings.HasPrefix(pair, s) || strings.HasSuffix(word, s)
		}) {
			return true
		}
	}
	return false
}

// readsAsCommand reports whether a link's label, or a name in its address, tells the site to do something.
func readsAsCommand(name string) bool {
	words := slices.DeleteFunc(wordsOf(name), isIn([]string{"me"})) // as in "log me out"
	characters := utf8.RuneCountInString(name)
	isVerb := func(word string) bool {
		return slices.Contains(verbs, word) || slices.ContainsFunc(stems, func(stem string) bool {
			return strings.HasPrefix(word, stem)
		})
	}
	verbAt := slices.IndexFunc(words, isVerb)
	return signsOut(words) ||
		verbAt >= 0 && len(words) <= shortCommand || verbAt == 0 && len(words) <= longCommand ||
		slices.ContainsFunc(chineseVerbs, func(verb string) bool { // a Chinese word is about two characters
			return strings.Contains(name, verb) && characters <= 2*shortCommand ||
				strings.HasPrefix(name, verb) && characters <= 2*longCommand
		})
}

func isIn(list []string) func(string) bool {
	return func(word string) bool { return slices.Contains(list, word) }
}

var latinWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// wordsOf returns name's Latin words in lower case, those of deleteUser too.
func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(latinWord.FindAllString(name, -1), " ")))
}
