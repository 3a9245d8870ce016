package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// tidy drops the noise inside root that no markup announced.
func (t *tree) tidy(root int) {
	whole := t.boxes[root].measure
	// On a page that is mostly links, such as an index, the links are the content.
	isProse := whole.prose*2 > whole.size
	for i := range t.within(root) {
		b := &t.boxes[i]
		if i == root || b.verbatim || t.holds(i, t.headline) || b.size*2 > whole.size {
			continue
		}
		b.dropped = t.isControl(i) || isProse && t.isLinkFarm(b) && !t.isSection(i)
	}
	t.sum()
	if t.thread {
		t.trimPosts(root)
	}
	t.dropBeforeHeadline(root)
	t.dropPromotions(root)
	t.sum()
	t.dropRepeats(root)
	t.dropSecondLinks(root)
	t.sum()
	t.dropTrailingTeasers(root)
	t.dropBareHeadings(root)
	t.sum()
}

// isControl reports whether i is something to operate, not to read.
func (t *tree) isControl(i int) bool {
	b := &t.boxes[i]
	switch b.node.DataAtom {
	case atom.Button:
		// A long one, or one that is a heading, is the question of an accordion.
		return b.size < 25 && (dom.HeadingLevel(b.node.Parent) == 0 || t.boxes[b.parent].own.size > 0)
	case atom.Form:
		return b.prose < 200 && b.size < 400 && (dom.First(b.node, atom.Label) != nil || dom.First(b.node, atom.Button) != nil) &&
			!hasPrice(dom.Text(b.node))
	case atom.Div, atom.Section, atom.Li:
		if b.size > 40 && b.size < 400 && b.end-i < 30 && isConsent(b.node) {
			return true
		}
	}
	if c := b.node.FirstChild; c != nil && c == b.node.LastChild && c.Type == html.TextNode && t.boxes[b.parent].own.size == 0 && !inText(b.node) {
		if text := strings.TrimSpace(c.Data); strings.HasPrefix(text, "{{") && strings.HasSuffix(text, "}}") {
			return true // a slot that a script never filled
		}
	}
	if b.size == 0 || b.size > 24 || b.own.size == 0 || t.boxes[b.parent].own.size > 0 || inText(b.node) {
		return false
	}
	return isCommand(strings.ToLower(strings.Trim(dom.Text(b.node), " .…:|»›>→")))
}

// isConsent reports whether n opens like a notice about cookies, and has a way
// to answer it.
func isConsent(root *html.Node) bool {
	for n := root; n != nil; n = dom.Next(n, root) {
		if text := strings.TrimSpace(n.Data); n.Type == html.TextNode && text != "" {
			return dom.ContainsAny(text[:min(len(text), 40)], "site uses cookies", "We use cookies", "使用 Cookie", "使用Cookie") &&
				(dom.First(root, atom.Button) != nil || dom.First(root, atom.A) != nil)
		}
	}
	return false
}

// inText reports whether n is, or is directly in, a heading or a table's cell.
func inText(n *html.Node) bool {
	return dom.HeadingLevel(n) > 0 || dom.HeadingLevel(n.Parent) > 0 || n.DataAtom == atom.Td || n.DataAtom == atom.Th || n.DataAtom == atom.Dt
}

func isCommand(text string) bool {
	switch text {
	case "reply", "quote", "share", "like", "report", "follow", "copy", "copy link", "print", "top", "back to top", "permalink",
		"log in", "login", "sign in", "sign up", "register", "subscribe", "advertisement", "skip to content", "skip to main content",
		"add to cart", "quick view", "add to wishlist", "compare", "show more", "load more", "add a comment", "click to expand",
		"edit this page", "select all", "code: select all", "more options", "sorted by", "ask question", "see all", "view all", "see more", "improve this answer", "improve this question",
		"expand description", "jump to content", "jump to navigation", "jump to search", "打印本页", "关闭窗口",
		"展开全部", "收起", "回复", "引用", "举报", "收藏", "分享", "点赞", "支持", "反对", "登录", "注册", "关注", "只看该作者", "只看楼主", "使用道具", "发消息", "返回顶部", "返回列表", "广告":
		return true
	}
	return false
}

// isLinkFarm reports whether b is a box of links with hardly any text of its own.
// Plain lists are left alone: authors write those.
func (t *tree) isLinkFarm(b *box) bool {
	switch b.node.DataAtom {
	case atom.Div, atom.Section:
		return b.prose == 0 && b.size > 0 && b.links*10 > b.size*7 && dom.Attr(b.node, "class") != "" && countLinks(b.node) >= 3 &&
			!dom.ContainsAny(dom.Attr(b.node, "class"), "toctree", "ref", "list", "section")
	}
	return false
}

// isSection reports whether i stands under a heading among an author's
// paragraphs. Its links were then chosen for this page.
func (t *tree) isSection(i int) bool {
	n := previous(t.boxes[i].node)
	if n == nil {
		return false
	}
	heading := n
	if c := n.FirstChild; n.DataAtom == atom.Div && c != nil { // a wrapper for its anchor
		heading = c
	}
	if dom.HeadingLevel(heading) < 2 || isPromotion(strings.ToLower(dom.Text(heading))) {
		return false
	}
	for range 10 {
		if n = previous(n); n == nil || n.DataAtom == atom.P {
			break
		}
	}
	return n != nil && n.DataAtom == atom.P
}

// previous returns the element before n, or nil.
func previous(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

func countLinks(root *html.Node) int {
	count := 0
	for n := range dom.Elements(root) {
		if n.DataAtom == atom.A {
			count++
		}
	}
	return count
}

// dropBeforeHeadline drops what precedes the headline, unless there is prose in it.
func (t *tree) dropBeforeHeadline(root int) {
	if !t.holds(root, t.headline) {
		return
	}
	var before []int
	size := 0
	for i := t.headline; i > root; i = t.boxes[i].parent {
		for sibling := range t.children(t.boxes[i].parent) {
			if b := &t.boxes[sibling]; sibling < i && b.prose == 0 && b.role&roleData == 0 {
				before, size = append(before, sibling), size+b.size
			}
		}
	}
	if size*2 > t.boxes[root].size {
		return
	}
	for _, i := range before {
		t.boxes[i].dropped = true
	}
}

// dropPromotions drops the sections whose headings offer other pages.
func (t *tree) dropPromotions(root int) {
	whole := t.boxes[root].worth
	for i := range t.within(root) {
		b := &t.boxes[i]
		if i <= max(root, t.headline) || b.verbatim || b.size == 0 || b.size > 50 || b.links > 0 || !dom.IsBlock(b.node) ||
			b.node.DataAtom == atom.Li || !isPromotion(strings.ToLower(dom.Text(b.node))) {
			continue
		}
		// The section runs to the next heading of its kind.
		section, m := []int{i}, b.measure
		for j := b.end; j < t.boxes[b.parent].end && len(section) < 100; j = t.boxes[j].end {
			s := &t.boxes[j]
			if level := dom.HeadingLevel(s.node); level > 0 && level <= dom.HeadingLevel(b.node) {
				break
			}
			if !s.dropped {
				section, m.worth, m.links, m.size = append(section, j), m.worth+s.worth, m.links+s.links, m.size+s.size
			}
		}
		if m.worth < whole/3 && (m.links*6 > m.size || m.size < 100) {
			for _, j := range section {
				t.boxes[j].dropped = true
			}
		}
	}
}

func isPromotion(heading string) bool {
	for _, prefix := range [...]string{
		"related articles", "related posts", "related products", "related stories", "related content", "related topics", "related questions", "related searches",
		"similar threads", "similar products", "similar topics", "you may also", "you might also", "more from", "more like this",
		"recommended for you", "recent posts", "latest posts", "popular posts", "most popular", "most read", "read next", "keep reading",
		"recently viewed", "customers also", "people also", "frequently bought", "create an account or sign in", "sign in to comment", "share this", "leave a reply", "leave a comment",
		"subscribe to our", "sign up for our", "was this page helpful", "was this helpful", "was this article helpful", "on this page",
		"相关推荐", "相关文章", "相关阅读", "相关新闻", "相关帖子", "推荐阅读", "热门推荐", "热门文章", "猜你喜欢", "为你推荐", "延伸阅读", "上一篇", "下一篇", "分享到",
	} {
		if strings.HasPrefix(heading, prefix) {
			return true
		}
	}
	return false
}
