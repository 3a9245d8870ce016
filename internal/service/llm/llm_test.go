package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/service"
	"pacfetch/internal/test/llmtest"
	"pacfetch/internal/test/testnet"
)

func newClient(t *testing.T, cfg Config) *Client {
	t.Helper()
	router, err := route.New(route.Config{Proxy: "http://" + testnet.DeadAddr(t)}) // loopback goes direct
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(router.Close)
	if cfg.Timeout == 0 {
		cfg.Timeout = testnet.Patience
	}
	c, err := New(router, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func say(text string) []Message { return []Message{{Role: User, Content: text}} }

func TestRealOllama(t *testing.T) {
	url := llmtest.StartOllama(t)
	for name, url := range map[string]string{"own": url, "v1": url + "/v1"} {
		t.Run(name, func(t *testing.T) {
			client := func(model string) *Client {
				return newClient(t, Config{URL: url, Model: model, Context: llmtest.ServerContext})
			}
			t.Run("schema", func(t *testing.T) { testSchema(t, client(llmtest.Model)) })
			t.Run("context", func(t *testing.T) { testContext(t, client(llmtest.Model)) })
			t.Run("tools", func(t *testing.T) { testTools(t, client(llmtest.ToolModel), client(llmtest.Model)) })
			t.Run("describe", func(t *testing.T) { testDescribe(t, client(llmtest.ToolModel), client("absent")) })
		})
	}
	t.Run("window", func(t *testing.T) {
		c := newClient(t, Config{URL: url, Model: llmtest.Model})
		if got := c.Window(t.Context()); got != llmtest.TrainedContext {
			t.Errorf("Window = %d, want the trained length, %d", got, llmtest.TrainedContext)
		}
		if _, err := c.Chat(t.Context(), Request{Messages: say(strings.Repeat("x", llmtest.ServerContext+100)), MaxTokens: 1}); err != nil {
			t.Errorf("a prompt longer than the server's default context: %v", err)
		}
	})
	// If this fails, Ollama has changed, and testContext may prove nothing.
	t.Run("left alone it truncates", func(t *testing.T) {
		c := newClient(t, Config{URL: url + "/v1"})
		long := openAIRequest{Model: llmtest.Model, MaxTokens: 1, Messages: []openAIMessage{{wireMessage: wireMessage{Role: User, Content: strings.Repeat("x", 3000)}}}}
		r, err := c.api().(*openAI).complete(t.Context(), long)
		if err != nil || r.Usage.Prompt > llmtest.ServerContext {
			t.Errorf("3000 tokens were counted as %d, with error %v; want a silent cut", r.Usage.Prompt, err)
		}
	})
}

func testSchema(t *testing.T, c *Client) {
	req := Request{
		Messages: say("hello"), MaxTokens: 200,
		Schema: json.RawMessage(`{"type":"object","properties":{"colour":{"enum":["red","blue"]}},"required":["colour"]}`),
	}
	reply, err := c.Chat(t.Context(), req)
	var got struct{ Colour string }
	if err != nil || reply.Unfinished || json.Unmarshal([]byte(reply.Content), &got) != nil || got.Colour != "red" && got.Colour != "blue" {
		t.Errorf("Chat = %+v, %v; want a colour", reply, err)
	}
	req.MaxTokens = 3
	if reply, err = c.Chat(t.Context(), req); err != nil || !reply.Unfinished {
		t.Errorf("with 3 tokens, Chat = %+v, %v; want it unfinished", reply, err)
	}
}

func testContext(t *testing.T, c *Client) {
	long := strings.Repeat("x", llmtest.ServerContext+500)
	for name, messages := range map[string][]Message{
		"one long message":    {{Role: System, Content: "Read."}, {Role: User, Content: long}},
		"a long one, earlier": {{Role: User, Content: long}, {Role: Assistant, Content: "Yes?"}, {Role: User, Content: "Well?"}},
	} {
		if reply, err := c.Chat(t.Context(), Request{Messages: messages, MaxTokens: 2}); !errors.Is(err, ErrTooLong) {
			t.Errorf("%s: Chat = %+v, %v; want ErrTooLong", name, reply, err)
		}
	}
	if _, err := c.Chat(t.Context(), Request{Messages: say(long[:llmtest.ServerContext-100]), MaxTokens: 2}); err != nil {
		t.Errorf("a prompt that fits: %v", err)
	}
	// The prompt fits, but Ollama would drop its start to make room for this answer.
	answer := json.RawMessage(fmt.Sprintf(`{"enum":[%q]}`, strings.Repeat("abcdefghij", 10)))
	reply, err := c.Chat(t.Context(), Request{Messages: say(long[:llmtest.ServerContext-50]), Schema: answer, MaxTokens: 500})
	if !errors.Is(err, ErrTooLong) && (err != nil || !reply.Unfinished) {
		t.Errorf("an answer that outgrows the context: Chat = %+v, %v", reply, err)
	}
}

func testTools(t *testing.T, able, unable *Client) {
	call, broken := Call{ID: "a", Name: "fetch", Arguments: `{"url":"http://a.test/"}`}, Call{ID: "b", Name: "fetch", Arguments: `{"url`}
	req := Request{
		Tools: []Tool{{Name: "fetch", Parameters: json.RawMessage(`{"type":"object","properties":{"url":{"type":"string"}}}`)}},
		Messages: append(say("hello"), Message{Role: Assistant, Calls: []Call{call, broken}},
			Message{Role: ToolRole, Answers: call, Content: "a page"}, Message{Role: ToolRole, Answers: broken, Content: "error"}),
	}
	if _, err := able.Chat(t.Context(), req); err != nil {
		t.Errorf("a conversation with tool calls: %v", err)
	}
	if _, err := unable.Chat(t.Context(), req); !fail.Is(err, fail.Unsupported) {
		t.Errorf("a model without tools: error %v, want unsupported", err)
	}
}

func testDescribe(t *testing.T, present, absent *Client) {
	models, err := present.Models(t.Context())
	if err != nil || !strings.Contains(strings.Join(models, " "), llmtest.ToolModel) {
		t.Errorf("Models = %q, %v, want %s among them", models, err, llmtest.ToolModel)
	}
	if got, err := present.Describe(t.Context(), models); err != nil || got.Name != llmtest.ToolModel || got.NoChat || got.NoTools {
		t.Errorf("Describe = %+v, %v, want a model that can chat and call tools", got, err)
	}
	if _, err := absent.Describe(t.Context(), models); err == nil || !strings.Contains(err.Error(), "ollama pull absent") {
		t.Errorf("Describe: error %v, want advice to pull", err)
	}
	if _, err := absent.Chat(t.Context(), Request{Messages: say("hello")}); err == nil || !strings.Contains(err.Error(), `no model "absent"`) {
		t.Errorf("Chat: error %v, want the model named", err)
	}
}

func TestErrors(t *testing.T) {
	const key = "sk-secret"
	for _, tt := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error":{"message":"bad key sk-secret"}}`, "bad key ***; put a valid key in " + KeyVariable},
		{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens"}`, "raise --llm-context"},
		{400, `{"error":{"message":"the request exceeds the available context size"}}`, "raise --llm-context"},
		{404, `404 page not found`, "often ends in /v1"},
		{500, `{"error":"out of\nmemory\u001b[2J"}`, "500: out of memory[2J;"},
		{200, `<html>`, "did not answer with the JSON expected"},
		{200, `{}`, "did not answer with the JSON expected"},
	} {
		site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, tt.body, tt.status) }))
		for _, path := range []string{"", "/v1"} {
			_, err := newClient(t, Config{URL: site.Addr + path, Model: "m", Key: key + "\r\n"}).Chat(t.Context(), Request{Messages: say("hello")})
			if err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("%d %s at %q: error %v, want %q in it", tt.status, tt.body, path, err, tt.want)
			}
		}
		if got := site.Visits("/v1/chat/completions")[0].Header.Get("Authorization"); got != "Bearer "+key {
			t.Errorf("Authorization = %q", got)
		}
	}
}

func TestTimeout(t *testing.T) {
	c := newClient(t, Config{URL: testnet.NewHanger(t).Addr, Model: "m", Timeout: 50 * time.Millisecond})
	if _, err := c.Chat(t.Context(), Request{Messages: say("hello")}); !fail.Is(err, fail.Timeout) || !strings.Contains(err.Error(), "--llm-timeout") {
		t.Errorf("error %v, want a timeout that names its setting", err)
	}
}

func TestAddresses(t *testing.T) {
	for in, want := range map[string]string{
		"localhost:11434":                         "http://localhost:11434",
		"http://llm.test/api/chat":                "http://llm.test",
		"http://llm.test/ollama/api/":             "http://llm.test/ollama",
		"https://u:p@llm.test/v1/?token=x":        "https://llm.test/v1",
		"http://llm.test/api/v1/chat/completions": "http://llm.test/api/v1",
	} {
		c := newClient(t, Config{URL: in})
		if _, v1 := c.api().(*openAI); c.String() != want || v1 != strings.HasSuffix(want, "/v1") {
			t.Errorf("%s became %v with %T, want %s", in, c, c.api(), want)
		}
	}
}

func TestWindow(t *testing.T) {
	for _, tt := range []struct {
		show         string
		wanted, want int
	}{
		{`{}`, 0, ollamaWindow},
		{`{"model_info":{"qwen3.context_length":40960,"qwen3.rope.scaling.original_context_length":4096}}`, 0, ollamaWindow},
		{`{"model_info":{"qwen3.context_length":40960}}`, 100000, 40960},
		{`{"parameters":"top_k    20\nnum_ctx                        32768"}`, 0, 32768},
		{`{"parameters":"num_ctx 32768"}`, 4096, 4096},
	} {
		var m ollamaModel
		if err := decode(server{}, service.Reply{Status: http.StatusOK, Body: []byte(tt.show)}, &m); err != nil {
			t.Fatal(err)
		}
		if got := m.window(tt.wanted); got != tt.want {
			t.Errorf("window(%d) of %s = %d, want %d", tt.wanted, tt.show, got, tt.want)
		}
	}
}
