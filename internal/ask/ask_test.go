package ask

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/service/llm"
	"pacfetch/internal/test/llmtest"
	"pacfetch/internal/test/testnet"
)

type readArgs struct {
	Size int `json:"size,omitempty"`
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	add := func(name string, run func(context.Context, readArgs) (string, error)) {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, _ *mcp.CallToolRequest, args readArgs) (*mcp.CallToolResult, any, error) {
			text, err := run(ctx, args)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	add("read", func(_ context.Context, args readArgs) (string, error) {
		return "page " + strings.Repeat("茶", args.Size), nil
	})
	add("break", func(context.Context, readArgs) (string, error) { return "", errors.New("it broke") })
	add("hang", func(ctx context.Context, _ readArgs) (string, error) { <-ctx.Done(); return "", ctx.Err() })
	return server
}

func newAgent(t *testing.T, cfg llm.Config) Agent {
	t.Helper()
	router, err := route.New(route.Config{Proxy: "http://" + testnet.DeadAddr(t)}) // loopback goes direct
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(router.Close)
	cfg.Model, cfg.Timeout = llmtest.ToolModel, testnet.Patience
	model, err := llm.New(router, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return Agent{Model: model, Server: newServer(), Limits: Limits{Steps: 6, Failures: 3, Time: testnet.Patience}, Show: func(string) {}}
}

func calls(calls ...string) llmtest.Turn { return llmtest.Turn{Calls: calls} }

func TestTurns(t *testing.T) {
	read, broken, done, empty := calls("read {}"), calls("break {}"), llmtest.Turn{Content: " Done.\x1b\n"}, llmtest.Turn{Content: "<think>Hm.</think>"}
	for _, tt := range []struct {
		name  string
		turns []llmtest.Turn
		chats int
		// told is in the last message that the model was sent, and stop in the error.
		told, stop string
	}{
		{"no tools", []llmtest.Turn{done}, 1, "Why?", ""},
		{"a result", []llmtest.Turn{read, done}, 2, "page", ""},
		{"a tool's error", []llmtest.Turn{broken, done}, 2, "it broke", ""},
		{"no such tool", []llmtest.Turn{calls("write {}"), done}, 2, "use one of break, hang, read", ""},
		{"a wrong argument", []llmtest.Turn{calls(`read {"size":"big"}`), done}, 2, "size", ""},
		{"arguments that are no object", []llmtest.Turn{calls("read [1]"), done}, 2, "not a JSON object", ""},
		{"too many calls", []llmtest.Turn{calls(slices.Repeat(read.Calls, 9)...), done}, 2, "at most 8", ""},
		{"an empty turn", []llmtest.Turn{empty, done}, 2, nudge, ""},
		{"two empty turns", []llmtest.Turn{empty}, 2, nudge, "two empty turns"},
		{"endless calls", []llmtest.Turn{read}, 6, "page", "limit of 6 steps"},
		{"endless failures", []llmtest.Turn{broken}, 3, "it broke", "3 consecutive tool failures"},
		{"failures apart", []llmtest.Turn{broken, broken, read, broken, broken, done}, 6, "it broke", ""},
		{"failures in one turn", []llmtest.Turn{calls("break {}", "break {}", "break {}"), done}, 2, "it broke", ""},
		{"an unfinished answer", []llmtest.Turn{{Content: "It is", Unfinished: true}}, 1, "Why?", "did not finish"},
		{"no room at all", []llmtest.Turn{{TooLong: true}}, 1, "Why?", "--llm-context"},
	} {
		for _, path := range []string{"", "/v1"} {
			model := llmtest.NewScripted(t, llmtest.InOrder(tt.turns...))
			answer, err := newAgent(t, llm.Config{URL: model.URL + path}).Ask(t.Context(), "Why?")
			if tt.stop == "" && (err != nil || answer != "Done.") || tt.stop != "" && (err == nil || !strings.Contains(err.Error(), tt.stop)) {
				t.Errorf("%s at %q: Ask = %q, %v; want the stop %q", tt.name, path, answer, err, tt.stop)
			}
			if chats := model.Chats(); len(chats) != tt.chats || !strings.Contains(chats[len(chats)-1].Last(), tt.told) {
				t.Errorf("%s at %q: want %d chats ending in %q, got %+v", tt.name, path, tt.chats, tt.told, chats)
			}
		}
	}
}

func TestResultsNameTheirCalls(t *testing.T) {
	model := llmtest.NewScripted(t, llmtest.InOrder(calls(`read {"size":1}`, `read {"size`), llmtest.Turn{Content: "Done."}))
	if _, err := newAgent(t, llm.Config{URL: model.URL + "/v1"}).Ask(t.Context(), "Why?"); err != nil {
		t.Fatal(err)
	}
	messages := model.Chats()[1].Messages
	made, results := messages[2].Calls, messages[3:]
	if made[0].ID == made[1].ID || results[0].CallID != made[0].ID || results[1].CallID != made[1].ID || string(made[0].Function.Arguments) != `"{\"size\":1}"` {
		t.Errorf("calls %+v, results %+v", made, results)
	}
}

func TestTimeLimit(t *testing.T) {
	for name, url := range map[string]string{
		"in a tool":    llmtest.NewScripted(t, llmtest.InOrder(calls("hang {}"))).URL,
		"in the model": testnet.NewHanger(t).Addr,
	} {
		agent := newAgent(t, llm.Config{URL: url})
		agent.Limits.Time = 200 * time.Millisecond
		if _, err := agent.Ask(t.Context(), "Why?"); !fail.Is(err, fail.Timeout) || !strings.Contains(err.Error(), "--max-time") {
			t.Errorf("%s: error %v, want the time limit", name, err)
		}
	}
}

func TestFullContext(t *testing.T) {
	next := llmtest.InOrder(calls(`read {"size":2000}`), calls(`read {"size":2000}`), llmtest.Turn{Content: "Done."})
	model := llmtest.NewScripted(t, func(c llmtest.Chat) llmtest.Turn {
		if c.Size() > 10000 {
			return llmtest.Turn{TooLong: true}
		}
		return next(c)
	})
	if _, err := newAgent(t, llm.Config{URL: model.URL}).Ask(t.Context(), "Why?"); err != nil {
		t.Fatal(err)
	}
	chats := model.Chats()
	last := chats[len(chats)-1]
	if last.Messages[1].Content != "Why?" || !strings.HasSuffix(last.Messages[3].Content, "茶"+cutNotice) || len(last.Last()) != len("page ")+6000 {
		t.Errorf("want the question and the newer page whole, and the older cut; got %+v", last.Messages)
	}
}

func TestSources(t *testing.T) {
	var s Sources
	for _, url := range []string{"https://a.test/", "https://a.test/", "about:blank"} {
		s.Add(url)
	}
	if got := s.URLs(); !slices.Equal(got, []string{"https://a.test/"}) {
		t.Errorf("URLs = %q", got)
	}
}
