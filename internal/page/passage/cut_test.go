package passage

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/fail"
)

func TestCut(t *testing.T) {
	for _, tt := range []struct {
		content       string
		start, length int
		want          string
		next          int
	}{
		{"", 0, 10, "", 0},
		{"whole", 0, 5, "whole", 0},
		{"first block\n\nsecond block", 0, 20, "first block\n\n", 13},
		{"first block\n\n## Head\n\nsecond block", 0, 25, "first block\n\n", 13},
		{"some intro\n\n```\na\n\nb\nccccccccc\n```", 0, 25, "some intro\n\n", 12},
		{"第一句话。第二句话。", 0, 20, "第一句话。", 15},
		{"中文", 0, 1, "中", 3},
		{"中文", 4, 0, "文", 0},
	} {
		got, next, err := Text{Content: tt.content}.Cut(tt.start, tt.length)
		if got != tt.want || next != tt.next || err != nil {
			t.Errorf("Cut(%q, %d, %d) = %q, %d, %v, want %q, %d", tt.content, tt.start, tt.length, got, next, err, tt.want, tt.next)
		}
	}
	for _, args := range [][2]int{{-1, 5}, {4, 5}, {0, -1}} {
		if _, _, err := (Text{Content: "text"}).Cut(args[0], args[1]); !fail.Is(err, fail.Invalid) {
			t.Errorf("Cut(text, %d, %d) = %v, want an invalid error", args[0], args[1], err)
		}
	}
}

func TestFind(t *testing.T) {
	blocks := []string{
		"# Manual\n\nThe proxy is set once.",
		"## Limits\n\nThe **retry** [budget](https://site.test/zebra) is `max_tries`.",
		"Each budget covers one retry.",
		"代理服务器的超时时间默认为三十秒。",
	}
	content := strings.Join(blocks, "\n\n")
	for _, tt := range []struct {
		query string
		want  []int
	}{
		{"PROXY", []int{0}},
		{"retry  budget", []int{1, 2}},
		{"max_tries", []int{1}},
		{"超时", []int{3}},
		{"代理的超时时间", []int{3}},
		{"proxy set where", []int{0}},
		{"https://site.test/zebra", []int{1}},
		{"zebra", nil},
		{"数据库", nil},
		{" ", nil},
	} {
		got := Text{Content: content}.Find(tt.query, 0)
		if strings.Count(got, "[startIndex=") != len(tt.want) || len(tt.want) == 0 && !strings.HasPrefix(got, "No passage matches") {
			t.Errorf("Find(%q) = %q, want blocks %v", tt.query, got, tt.want)
		}
		for _, i := range tt.want {
			if !strings.Contains(got, blocks[i]) || !strings.Contains(got, fmt.Sprint("[startIndex=", strings.Index(content, blocks[i]))) {
				t.Errorf("Find(%q) = %q, want block %d with its offset", tt.query, got, i)
			}
		}
	}
}

func TestFindWithinBudget(t *testing.T) {
	content := strings.Repeat("A needle and a thread, both.\n\n", 500) + strings.Repeat("字", 5000) + "needle thread" + strings.Repeat("字", 5000)
	for _, length := range []int{300, 2000} {
		got := Text{Content: content}.Find("needle thread", length)
		if len(got) > length || !strings.Contains(got, "字needle thread") || !strings.Contains(got, "more match") {
			t.Errorf("Find within %d = %d bytes, %q; want the exact match and a count of the rest", length, len(got), got)
		}
	}
}

func TestRanking(t *testing.T) {
	manual := Scan("# Manual\n\n## South\n\n### Step 2\n\nA failed upload is retried on port 80.\n\n## North\n\n### Step 2\n\nUse port 81 from C++.\n\n" +
		"Plan C is the default value.\n\nSet connectTimeout first.\n\n## 请假\n\n年假为十五天。\n\n## 权限\n\n新文件的权限由 umask 决定。\n")
	for _, tt := range []struct{ query, want, without string }{
		{"retry", `under "South > Step 2"]`, "No passage"},
		{"north port", "port 81", "No passage"},
		{"年假几天", "十五天", "umask"},
		{"what is umask for?", "新文件", "No passage"},
		{"umask zebra", "No passage has all", "年假"},
		{"C++", "from C++", "Plan C"},
		{"timeout", "connectTimeout", "No passage"},
		{"ｐｏｒｔ　８０", "port 80", "port 81"},
	} {
		if got := manual.Find(tt.query, 0); !strings.Contains(got, tt.want) || strings.Contains(got, tt.without) {
			t.Errorf("Find(%q) = %q, want %q without %q", tt.query, got, tt.want, tt.without)
		}
	}
}

func TestLinksOfMarkdown(t *testing.T) {
	got := Links("- [A [1]](<a.md> \"Title\"): first\n`[b](c)` \\[d](e)\nhttps://f.test/\n")
	want := []Link{{URL: "a.md", Label: "A [1]", Note: ": first\n"}, {URL: "https://f.test/"}}
	if !slices.Equal(got, want) {
		t.Errorf("Links = %+v, want %+v", got, want)
	}
}
