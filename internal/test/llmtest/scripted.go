package llmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"pacfetch/internal/test/testnet"
)

// A Chat is a request that a Scripted model received, in either protocol.
type Chat struct {
	Messages []Message
	Tools    []struct{ Function struct{ Name string } }
	Format   json.RawMessage
	Stream   bool
}

// A Message is a turn of a Chat.
type Message struct {
	Role, Content string
	CallID        string `json:"tool_call_id"`
	Calls         []struct {
		ID       string
		Function struct{ Arguments json.RawMessage }
	} `json:"tool_calls"`
}

// UnmarshalJSON also reads content that is a list of parts, as some clients send it.
func (m *Message) UnmarshalJSON(data []byte) error {
	type plain Message
	wire := struct {
		*plain
		Content json.RawMessage
	}{plain: (*plain)(m)}
	if err := json.Unmarshal(data, &wire); err != nil || wire.Content == nil || json.Unmarshal(wire.Content, &m.Content) == nil {
		return err
	}
	var parts []struct{ Text string }
	err := json.Unmarshal(wire.Content, &parts)
	for _, part := range parts {
		m.Content += part.Text
	}
	return err
}

// Last returns the content of the latest message.
func (c Chat) Last() string { return c.Messages[len(c.Messages)-1].Content }

// Size returns the bytes of content in all the messages.
func (c Chat) Size() (n int) {
	for _, m := range c.Messages {
		n += len(m.Content)
	}
	return n
}

// ToolNames returns the names of the tools on offer.
func (c Chat) ToolNames() (names []string) {
	for _, t := range c.Tools {
		names = append(names, t.Function.Name)
	}
	return names
}

// A Turn is what a Scripted model says.
type Turn struct {
	Content string
	// Calls are each a tool's name, a space and its arguments.
	Calls      []string
	Unfinished bool
	// TooLong refuses the chat as Ollama does one that exceeds the context.
	TooLong bool
}

// A Scripted is a stand-in for a server and its model. It speaks Ollama's API
// at URL, and the OpenAI-compatible one under /v1.
type Scripted struct {
	*testnet.Site
	URL string

	mu    sync.Mutex
	chats []Chat
}

// NewScripted starts a model that answers as script says, and is TrainedContext long.
func NewScripted(t testing.TB, script func(Chat) Turn) *Scripted {
	s := new(Scripted)
	chat := func(w http.ResponseWriter, r *http.Request) {
		var c Chat
		if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
			t.Errorf("the model was sent bad JSON: %v", err)
			return
		}
		s.record(c)
		script(c).write(w, strings.HasPrefix(r.URL.Path, "/v1"), c.Stream)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/chat", chat)
	mux.HandleFunc("POST /v1/chat/completions", chat)
	mux.Handle("POST /v1/responses", s.respond(t, script))
	mux.Handle("POST /api/show", testnet.Content("application/json", fmt.Sprintf(`{"model_info":{"llama.context_length":%d}}`, TrainedContext)))
	s.Site = testnet.NewSite(t, mux)
	s.URL = "http://" + s.Addr
	return s
}

func (s *Scripted) record(c Chat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chats = append(s.chats, c)
}

// InOrder returns a script that takes turns in order, and then repeats the last.
func InOrder(turns ...Turn) func(Chat) Turn {
	var mu sync.Mutex
	return func(Chat) Turn {
		mu.Lock()
		defer mu.Unlock()
		turn := turns[0]
		if len(turns) > 1 {
			turns = turns[1:]
		}
		return turn
	}
}

// Chats returns the requests so far.
func (s *Scripted) Chats() []Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.chats)
}

func (t Turn) write(w http.ResponseWriter, openAI, stream bool) {
	if t.TooLong {
		http.Error(w, `{"error":"the input length exceeds the context length"}`, http.StatusBadRequest)
		return
	}
	var calls []string
	for i, call := range t.Calls {
		name, arguments, _ := strings.Cut(call, " ")
		if openAI {
			arguments = quote(arguments)
		}
		head := ""
		if stream {
			head = fmt.Sprintf(`"index":%d,"id":"call_%[1]d",`, i)
		}
		calls = append(calls, fmt.Sprintf(`{%s"function":{"name":%s,"arguments":%s}}`, head, quote(name), arguments))
	}
	message := fmt.Sprintf(`{"role":"assistant","content":%s,"tool_calls":[%s]}`, quote(t.Content), strings.Join(calls, ","))
	reason := "stop"
	if t.Unfinished {
		reason = "length"
	}
	switch {
	case openAI && stream:
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: "+`{"choices":[{"delta":%s,"finish_reason":%q}]}`+"\n\ndata: [DONE]\n\n", message, reason)
	case openAI:
		fmt.Fprintf(w, `{"choices":[{"message":%s,"finish_reason":%q}]}`, message, reason)
	default:
		fmt.Fprintf(w, `{"message":%s,"done":true,"done_reason":%q}`, message, reason)
	}
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
