package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/test/llmtest"
	"pacfetch/internal/test/testnet"
)

const codexConfig = `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
`

// Codex cancels a tool that is not read-only, and cuts the middle out of a long result.
func TestCodexReadsAWholePageUnattended(t *testing.T) {
	t.Parallel()
	node, codex := testnet.Program(t, "node"), testnet.NodeModule(t, "@openai/codex")
	const paragraphs = 600
	var body strings.Builder
	for i := range paragraphs {
		fmt.Fprintf(&body, `<p>Ferry %d says "高潮在中午", and "waits".</p>`, i)
	}
	w := newWeb(t)
	w.Handle("/long", testnet.HTML(testnet.Article("Tides", body.String())))
	squid, page := w.squid(t, testnet.SquidOptions{}), w.secure.URL("squid.test", "/long")
	many, _ := json.Marshal(slices.Repeat([]string{page}, 20))

	more := regexp.MustCompile(`startIndex=(\d+)`)
	model := llmtest.NewScripted(t, func(c llmtest.Chat) llmtest.Turn {
		start := "0"
		switch {
		case len(c.Messages) == 0:
			return llmtest.Turn{Calls: []string{fmt.Sprintf(`mcp__pacfetch.fetch_many {"urls":%s}`, many)}}
		case len(c.Messages) == 1:
		case more.MatchString(c.Last()):
			start = more.FindStringSubmatch(c.Last())[1]
		default:
			return llmtest.Turn{Content: "I have read it."}
		}
		return llmtest.Turn{Calls: []string{fmt.Sprintf(`mcp__pacfetch.fetch {"url":%q,"startIndex":%s}`, page, start)}}
	})

	user := w.user(t, testnet.Routes{"*": squid.Hop})
	user.WriteFile(".codex/config.toml", fmt.Sprintf(codexConfig, model.URL))
	wantExit(t, user.Run("install", "codex", "--no-check"), 0)
	// Whatever else Codex would fetch goes nowhere.
	user.Setenv("ALL_PROXY", "http://"+testnet.DeadAddr(t))
	user.Setenv("NO_PROXY", "127.0.0.1")
	out := testnet.Run(t, user.Other(node, filepath.Join(codex, "bin/codex.js"), "exec", "--skip-git-repo-check", "When is high water?"))
	chats := model.Chats()
	if len(chats) < 4 || !strings.Contains(out.Stdout, "I have read it.") {
		t.Fatalf("Codex made %d requests, want at least 4: %v", len(chats), out)
	}

	results := chats[len(chats)-1].Messages
	if n := strings.Count(results[0].Content, "Ferry 0 "); n != 20 {
		t.Errorf("the model got the start of %d pages, want 20:\n%s", n, results[0].Content)
	}
	read := fmt.Sprint(results[1:])
	wantWords(t, read, "route: "+squid.Hop)
	for i := range paragraphs {
		if n := strings.Count(read, fmt.Sprintf("Ferry %d ", i)); n != 1 {
			t.Fatalf("the model got paragraph %d %d times:\n%s", i, n, read)
		}
	}
}
