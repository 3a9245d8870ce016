package llm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

const (
	openAIHello = `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`
	ollamaHello = `{"message":{"content":"hi"},"done":true}`
)

// serveJSON starts a server that answers the given paths, and any other as others does.
func serveJSON(t *testing.T, others http.Handler, replies map[string]string) *testnet.Site {
	mux := http.NewServeMux()
	mux.Handle("/", others)
	for path, body := range replies {
		mux.Handle(path, testnet.Content("application/json", body))
	}
	return testnet.NewSite(t, mux)
}

func TestTheServerDecidesTheProtocol(t *testing.T) {
	for _, others := range []http.Handler{
		http.NotFoundHandler(), testnet.HTML("<title>Console</title>"),
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprintf(`{"error":{"message":"Invalid URL (%s)"}}`, r.URL.Path), http.StatusNotFound)
		}),
	} {
		for _, prefix := range []string{"", "/api", "/api/paas/v4", "/v1beta/openai", "/ai", "/v2/ollama"} {
			own := strings.TrimSuffix(prefix, "/api") + "/api"
			for name, tt := range map[string]struct {
				replies map[string]string
				window  int
			}{
				"compatible":       {map[string]string{prefix + "/chat/completions": openAIHello, prefix + "/models": `{"data":[{"id":"models/m"}]}`}, openAIWindow},
				"without any list": {map[string]string{prefix + "/chat/completions": openAIHello}, openAIWindow},
				"Ollama":           {map[string]string{own + "/chat": ollamaHello, own + "/show": `{}`, own + "/tags": `{"models":[]}`}, ollamaWindow},
			} {
				cfg := Config{URL: serveJSON(t, others, tt.replies).Addr + prefix, Model: "m"}
				if reply, err := newClient(t, cfg).Chat(t.Context(), Request{Messages: say("hello")}); err != nil || reply.Content != "hi" {
					t.Errorf("%s at %q: Chat = %+v, %v", name, prefix, reply, err)
				}
				if got := newClient(t, cfg).Window(t.Context()); len(tt.replies) > 1 && got != tt.window {
					t.Errorf("%s at %q: Window = %d, want %d", name, prefix, got, tt.window)
				}
				c := newClient(t, cfg)
				models, err := c.Models(t.Context())
				if err == nil {
					_, err = c.Describe(t.Context(), models)
				}
				if err != nil {
					t.Errorf("%s at %q: Models = %q, and error %v", name, prefix, models, err)
				}
			}
		}
	}
}

// fussy starts a service that answers a request with the complaint that judge returns, or else with reply.
func fussy(t *testing.T, reply string, judge func(request string) (complaint string)) (*Client, *testnet.Site) {
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		if complaint := judge(string(request)); complaint != "" {
			http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, complaint), http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, reply)
	}))
	return newClient(t, Config{URL: site.Addr + "/v4", Model: "m"}), site
}

func TestRefusedFieldsAreLeftOut(t *testing.T) {
	req := Request{Messages: say("hello"), Schema: json.RawMessage(`{}`), MaxTokens: 7}
	for _, tt := range []struct {
		refuses []string
		needs   string
	}{
		{[]string{"temperature"}, `"max_tokens":7`},
		{[]string{"max_tokens"}, `"max_completion_tokens":7,"temperature":0`},
		{[]string{"max_tokens", "temperature"}, `"max_completion_tokens":7`},
		{[]string{"max_tokens", "max_completion_tokens"}, `"temperature":0`},
	} {
		c, site := fussy(t, openAIHello, func(request string) string {
			for _, field := range tt.refuses {
				if strings.Contains(request, field) {
					return fmt.Sprintf("Unsupported parameter: '%s'. For a limit, see 'max_completion_tokens'.", field)
				}
			}
			if !strings.Contains(request, tt.needs) {
				t.Errorf("with %q refused, %s lacks %s", tt.refuses, request, tt.needs)
			}
			return ""
		})
		for range 2 {
			if _, err := c.Chat(t.Context(), req); err != nil {
				t.Errorf("with %q refused: %v", tt.refuses, err)
			}
		}
		if got, want := len(site.Visits("/")), len(tt.refuses)+2; got != want {
			t.Errorf("with %q refused, two chats took %d requests, want %d", tt.refuses, got, want)
		}
	}
	for complaint, want := range map[string]int{"no temperature will do": 2, "max_tokens is past the context length": 1} {
		c, site := fussy(t, "", func(string) string { return complaint })
		if _, err := c.Chat(t.Context(), req); err == nil || len(site.Visits("/")) != want {
			t.Errorf("%s: error %v after %d requests, want one after %d", complaint, err, len(site.Visits("/")), want)
		}
	}
}

func TestReasoningGoesBack(t *testing.T) {
	const signed = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	for _, tt := range []struct {
		sent  string
		takes bool
	}{
		{`"reasoning_content":"hmm"`, true}, {`"reasoning_content":""`, true}, {`"reasoning_content":"hmm"`, false}, {`"refusal":null`, false},
	} {
		reply := `{"choices":[{"message":{` + tt.sent + `,"tool_calls":[{"id":"a","function":{"name":"fetch"},` + signed + `}]}}]}`
		c, _ := fussy(t, reply, func(request string) string {
			switch {
			case !strings.Contains(request, `"assistant"`):
			case tt.takes && !strings.Contains(request, tt.sent), !tt.takes && strings.Contains(request, "reasoning_content"):
				return "reasoning_content is not as it must be"
			case !strings.Contains(request, signed):
				return "the call lacks its signature"
			}
			return ""
		})
		first, err := c.Chat(t.Context(), Request{Messages: say("hello")})
		if err == nil {
			_, err = c.Chat(t.Context(), Request{Messages: append(say("hello"), first.Message, Message{Role: ToolRole, Answers: first.Calls[0]})})
		}
		if err != nil {
			t.Errorf("%+v: %v", tt, err)
		}
	}
}
