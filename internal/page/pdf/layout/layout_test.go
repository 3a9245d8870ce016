package layout

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pacfetch/internal/page/dom"
)

// draw reads a sketch of a page, in which a character is 5 points wide, an
// ideograph 10, and a line 12 high. Runs of "=" and "!" are rules. It returns the
// phrases, which two spaces part, in the order across and then down.
func draw(sketch string) (phrases [][]Word, rules []Box) {
	for y, line := range strings.Split(strings.Trim(sketch, "\n"), "\n") {
		top, x, spaces := 12*float64(y), 0.0, 2
		for _, r := range line {
			box := Box{x, top, x + 5, top + 11}
			if r > 0x2e80 {
				box.Right += 5
			}
			x = box.Right
			switch {
			case r == ' ':
				spaces++
				continue
			case r == '=':
				rules = append(rules, Box{box.Left - 2, top + 6, box.Right + 2, top + 6})
			case r == '!':
				rules = append(rules, Box{box.centre(), top - 6, box.centre(), top + 18})
			case spaces > 1:
				phrases = append(phrases, []Word{{Box: box, Text: string(r), Space: "\n"}})
			case spaces == 1:
				phrases[len(phrases)-1] = append(phrases[len(phrases)-1], Word{Box: box, Text: string(r), Space: " "})
			default:
				phrase := phrases[len(phrases)-1]
				w := &phrase[len(phrase)-1]
				if w.Text += string(r); dom.IsIdeograph(r) || !unicode.IsLetter(r) {
					w.Right = box.Right
				} else { // letters differ in width
					w.Right = box.Right - float64(r%4)/2
				}
			}
			if spaces = 0; r == '=' || r == '!' {
				spaces = 2
			}
		}
	}
	return phrases, rules
}

var pages = []struct{ name, sketch, want string }{
	{"two columns between a title and a footer", `
          A title that runs across both of the columns

The first column tells of boats    The second is about the winter
that come in with the morning      when the crews stay in a shed
tide and of the market along       and mend their nets by the old
the quay where buyers walk.        stove until the wind drops.

Harbour notes                                          Page 7
`, `A title that runs across both of the columns
The first column tells of boats
that come in with the morning
tide and of the market along
the quay where buyers walk.
The second is about the winter
when the crews stay in a shed
and mend their nets by the old
stove until the wind drops.
Harbour notes Page 7`},
	{"three Chinese columns", `
清晨的港口十分忙碌渔船    到了中午冰块渐渐融化价    冬天风浪很大渔船常常几
随着潮水陆续靠岸商贩们    格也跟着下降小饭馆的厨    个星期不能出海船员们就
沿着码头摆开摊位买家总    师这时才来把别人挑剩下    在仓库里修补渔网炉火整
要看一遍。                的买走。                  夜不熄。
`, `清晨的港口十分忙碌渔船
随着潮水陆续靠岸商贩们
沿着码头摆开摊位买家总
要看一遍。
到了中午冰块渐渐融化价
格也跟着下降小饭馆的厨
师这时才来把别人挑剩下
的买走。
冬天风浪很大渔船常常几
个星期不能出海船员们就
在仓库里修补渔网炉火整
夜不熄。`},
	{"a table without a grid", `
These are the boats that came in on the first day.

Boat      Crew     Catch    Remark
Heron        4     1,250    Sold
Petrel      12              Laid up for
                            repairs
Tern         3       980    Sold | paid

No more came in until the end of the week after it.
`, `These are the boats that came in on the first day.

| Boat | Crew | Catch | Remark |
| --- | --- | --- | --- |
| Heron | 4 | 1,250 | Sold |
| Petrel | 12 |  | Laid up for repairs |
| Tern | 3 | 980 | Sold \| paid |

No more came in until the end of the week after it.`},
	{"a grid with merged and wrapped cells", `
===========================
! Region ! Sales          !
!        ==================
!        ! 2024 ! 2025    !
===========================
! East   ! 120  ! Not yet !
!        !      ! known   !
!        ==================
!        ! 80   ! 尚未    !
!        !      ! 公布    !
===========================
`, `| Region | Sales 2024 | Sales 2025 |
| --- | --- | --- |
| East | 120 | Not yet known |
| East | 80 | 尚未公布 |`},
	{"a grid with open sides and no rules between its rows", `
================
 Boat   ! Crew
================
 Heron  ! 4
 Tern   ! 3
================
`, "| Boat | Crew |\n| --- | --- |\n| Heron | 4 |\n| Tern | 3 |"},
	{"a grid with columns that no rule divides", `
=========================
 Boat   ! 2024     2025
=========================
 Heron  ! 109      93
=========================
 Tern   !          40
=========================
 Petrel ! 36       7
=========================
`, "| Boat | 2024 | 2025 |\n| --- | --- | --- |\n| Heron | 109 | 93 |\n| Tern |  | 40 |\n| Petrel | 36 | 7 |"},
	{"a grid whose columns are ruled only in its header", `
=======================
! Boat  ! Crew ! Nets !
=======================
! Heron   4      12   !
=======================
! Tern           9    !
=======================
`, "| Boat | Crew | Nets |\n| --- | --- | --- |\n| Heron | 4 | 12 |\n| Tern |  | 9 |"},
	{"a grid with groups of rows", `
================
 Boat    ! Crew
================
 North   !
  Heron  ! 4
 South   !
  Tern   ! 3
================
`, "| Boat | Crew |\n| --- | --- |\n| North |  |\n| Heron | 4 |\n| South |  |\n| Tern | 3 |"},
	{"dots that lead to figures, and a footnote that happens to fit", `
Boat            A     B     C     D
Heron .....     1     2     3     4
Tern ......     5     -     7     8
Petrel ....     9    10    11    12

a  b  c  d  e  f
`, "| Boat | A | B | C | D |\n| --- | --- | --- | --- | --- |\n| Heron ..... | 1 | 2 | 3 | 4 |\n| Tern ...... | 5 | - | 7 | 8 |\n" +
		"| Petrel .... | 9 | 10 | 11 | 12 |\n\na b c d e f"},
	{"a subheading across columns", `
Boat      2024    2025
Heron      109      93
          Thousands of tons
Tern        36      40
`, "| Boat | 2024 | 2025 |\n| --- | --- | --- |\n| Heron | 109 | 93 |\n|  | Thousands of tons |  |\n| Tern | 36 | 40 |"},
	{"cells that are centred beside wrapped text", `
Option    Meaning

          How long to wait for a
Timeout   page before giving up on
          the site altogether

Proxy     Where to connect when no
server    PAC file says otherwise

Retries   How often
`, `| Option | Meaning |
| --- | --- |
| Timeout | How long to wait for a page before giving up on the site altogether |
| Proxy server | Where to connect when no PAC file says otherwise |
| Retries | How often |`},
	{"names spread to one width", "姓  名    部门\n张  三    研发部\n李小四    市场部", "| 姓 名 | 部门 |\n| --- | --- |\n| 张 三 | 研发部 |\n| 李小四 | 市场部 |"},
	{"a list", "1.   Book a room\n2.   Travel\n3.   Claim the cost", "1. Book a room\n2. Travel\n3. Claim the cost"},
	{"contents", "Boats  . . . . .   1\nNets   . . . . .   4\nWind   . . . . .   9", "Boats . . . . . 1\nNets . . . . . 4\nWind . . . . . 9"},
	{"code", "int     first;\nlong    second;\nchar    third;", "int first;\nlong second;\nchar third;"},
	{"numbered formulas", "a + b     (1)\nc + d     (2)\ne + f     (3)", "a + b (1)\nc + d (2)\ne + f (3)"},
}

func TestTextInAnyDrawingOrder(t *testing.T) {
	for _, tt := range pages {
		phrases, rules := draw(tt.sketch)
		check := func(order string) {
			if got := (Page{Words: slices.Concat(phrases...), Rules: slices.Clone(rules)}).Text().Content; got != tt.want {
				t.Errorf("%s, drawn %s:\n%s\nwant\n%s", tt.name, order, got, tt.want)
			}
		}
		check("across")
		slices.Reverse(phrases)
		check("backwards")
		slices.Reverse(phrases)
		slices.SortStableFunc(phrases, func(a, b []Word) int { return int(a[0].Left/100) - int(b[0].Left/100) })
		check("down")
	}
}

func TestWordsAsDrawn(t *testing.T) {
	word := func(text, space string, left, top float64) Word {
		return Word{Box: Box{left, top, left + 30, top + 11}, Text: text, Space: space}
	}
	broken, stamp := word("har", " ", 33, 0), word("DRAFT", "\n", 10, 5)
	broken.Broken, stamp.Angle = true, 45
	for _, tt := range []struct {
		words []Word
		want  string
	}{
		{nil, ""},
		{[]Word{word("The", "", 0, 0), broken, word("bour", "", 0, 12)}, "The harbour"},
		{[]Word{word("One", "", 0, 0), stamp, word("two", "\n", 0, 12)}, "One\ntwo\nDRAFT"},
		{[]Word{word("שלום", "", 100, 0), word("עולם", " ", 0, 0)}, "שלום עולם"},
		{[]Word{word("春", "", 50, 0), word("眠", "", 50, 12), word("处", "\n", 0, 0), word("闻", "", 0, 12)}, "春眠\n处闻"},
	} {
		if got := (Page{Words: tt.words}).Text().Content; got != tt.want {
			t.Errorf("Text of %v = %q, want %q", tt.words, got, tt.want)
		}
	}
}

func TestNoWordIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var page Page
		at := func(step, n int) float64 { return float64(step * random.IntN(n)) }
		for i := range random.IntN(60) {
			x, y := at(40, 6), at(6, 20)
			page.Words = append(page.Words, Word{Box: Box{x, y, x + at(15, 3) + at(100, 2), y + at(5, 4)}, Text: "w" + string(rune(0x4e00+i)), Space: " "})
		}
		for range random.IntN(8) {
			x, y := at(40, 7)-4, at(24, 6)
			page.Rules = append(page.Rules, Box{-4, y, 236, y}, Box{x, at(24, 2), x, 120})
		}
		got := page.Text().Content
		for _, w := range page.Words {
			if !strings.Contains(got, w.Text) {
				t.Fatalf("%s is missing from\n%s\nof %+v", w.Text, got, page)
			}
		}
	}
}
