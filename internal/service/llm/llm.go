// Package llm talks to a language model, through Ollama's own API or the
// OpenAI-compatible one. A conversation that does not fit the model's context
// is an error, where Ollama by itself would drop part of it and answer anyway.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/service"
	"pacfetch/internal/text"
)

// KeyVariable is the environment variable that holds the server's API key.
const KeyVariable = "PACFETCH_LLM_API_KEY"

// ErrTooLong is in the chain of an error that a shorter conversation may avoid.
var ErrTooLong = errors.New("the text does not fit the model's context")

// Config holds the settings of a model.
type Config struct {
	// URL is an Ollama's address, or an OpenAI-compatible API's.
	URL   string
	Model string
	Key   string
	// Context is the number of tokens to use. With 0, Window chooses.
	Context int
	// Timeout bounds each reply.
	Timeout time.Duration
}

// The roles of a Message.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	ToolRole  = "tool"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string
	Content string
	// Thinking and Calls are an Assistant's.
	Thinking string
	Calls    []Call
	// Answers is the call that a message in ToolRole holds the result of.
	Answers Call

	// reasoning is the reasoning_content that came with an Assistant's turn, if any did.
	reasoning *string
}

// A Call is the model's request to run a tool.
type Call struct {
	ID, Name string
	// Arguments are as the model wrote them, and so may not be JSON.
	Arguments string

	// extra is the JSON of its extra_content, in which Gemini signs a call.
	extra string
}

// A Tool is something that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A Request asks for the next turn of a conversation.
type Request struct {
	Messages []Message
	Tools    []Tool
	// Schema, if set, constrains the reply, which is then written without sampling or thinking.
	Schema json.RawMessage
	// MaxTokens bounds the reply. With 0 the server does.
	MaxTokens int
}

// A Reply is the model's turn.
type Reply struct {
	Message
	// Unfinished means that the model was stopped before it was done.
	Unfinished bool
}

// An api is one of the two protocols.
type api interface {
	// String returns the server's address, fit to show.
	String() string
	chat(context.Context, Request) (Reply, error)
	window(context.Context) int
	// models lists the server's models.
	models(context.Context) ([]string, error)
	// describe tells of the configured model, given the server's list.
	describe(ctx context.Context, models []string) (Model, error)
}

// A Client talks to one model. It is safe for concurrent use.
type Client struct {
	cfg Config
	// apis are the protocols that the server may speak, the likelier first.
	apis []api
	// working is the one of them that has worked, or nil.
	working atomic.Pointer[api]
}

// A server is what the protocols share.
type server struct {
	cfg      Config
	endpoint *service.Endpoint
}

func (s server) String() string { return s.endpoint.String() }

// New returns a Client. It contacts nothing.
func New(router *route.Router, cfg Config) (*Client, error) {
	cfg.Key = strings.TrimSpace(cfg.Key)
	if !httpguts.ValidHeaderFieldValue(cfg.Key) {
		return nil, fail.New(fail.Invalid, "%s holds a line break or control character", KeyVariable).WithFix("remove it")
	}
	apis, err := protocols(router, cfg)
	if err != nil {
		return nil, err
	}
	return &Client{cfg: cfg, apis: apis}, nil
}

// Chat returns the model's next turn.
func (c *Client) Chat(ctx context.Context, req Request) (Reply, error) {
	reply, err := negotiate(c, func(a api) (Reply, error) { return a.chat(ctx, req) })
	reply.Role = Assistant
	// Some servers leave a model's reasoning in its answer.
	if rest, ok := strings.CutPrefix(strings.TrimSpace(reply.Content), "<think>"); ok {
		reply.Thinking, reply.Content, _ = strings.Cut(rest, "</think>")
	}
	reply.Content = strings.TrimSpace(reply.Content)
	return reply, err
}

// Window returns how many tokens to plan for, prompt and reply together.
func (c *Client) Window(ctx context.Context) int {
	if len(c.apis) > 1 && c.working.Load() == nil {
		_, _ = c.list(ctx) // to learn the protocol; if this fails, the chat will say why
	}
	return c.api().window(ctx)
}

// String returns the server's address, fit to show.
func (c *Client) String() string { return c.api().String() }

// Models returns the names of the server's models. Of a service that keeps no
// list it asks for one token, and returns the configured model if that works.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	names, err := c.list(ctx)
	if !errors.Is(err, errNoSuchCall) || c.cfg.Model == "" {
		return names, err
	}
	if _, err := c.Chat(ctx, Request{Messages: []Message{{Role: User, Content: "Hello"}}, MaxTokens: 1}); err != nil {
		return nil, err
	}
	return []string{c.cfg.Model}, nil
}

func (c *Client) list(ctx context.Context) ([]string, error) {
	return negotiate(c, func(a api) ([]string, error) { return a.models(ctx) })
}

// A Model is what a server tells of a model. What it does not tell is left zero.
type Model struct {
	Name string
	// Window is the number of tokens of context that will be used.
	Window          int
	NoChat, NoTools bool
}

// Describe tells of the configured model without loading it, given the result of Models.
func (c *Client) Describe(ctx context.Context, models []string) (Model, error) {
	if c.cfg.Model == "" {
		return Model{}, fail.New(fail.Invalid, "no model is chosen").WithFix("set --llm-model")
	}
	return c.api().describe(ctx, models)
}

func (s server) tooLong() *fail.Error {
	return fail.New(fail.TooLarge, "%s: %w", s.cfg.Model, ErrTooLong).
		WithFix("raise --llm-context, or use a model with a longer context")
}

// decode fills v from a successful reply, and explains any other.
func decode[T any](s server, reply service.Reply, v *T) error {
	if reply.Status == http.StatusOK && json.Unmarshal(reply.Body, v) == nil {
		return nil
	}
	err := s.endpoint.Unexpected(reply)
	message := strings.ToLower(s.endpoint.Message(reply))
	says := func(phrases ...string) bool { return text.ContainsAny(message, phrases...) }
	switch {
	case reply.Status == http.StatusUnauthorized, reply.Status == http.StatusForbidden && s.cfg.Key != "":
		return err.WithFix("put a valid key in " + KeyVariable)
	case reply.Status == http.StatusForbidden:
		return err.WithFix("set " + KeyVariable + " if it needs a key; " +
			"an Ollama on loopback must be named localhost or 127.0.0.1")
	case reply.Status == http.StatusTooManyRequests:
		return err.WithFix("wait and try again")
	case reply.Status == http.StatusRequestEntityTooLarge,
		says("context length", "context size", "context window", "prompt is too long"):
		return s.tooLong()
	case says("does not support tools"):
		return fail.New(fail.Unsupported, "the model %s cannot call tools", s.cfg.Model).
			WithFix("choose one that can with --llm-model")
	case reply.Status == http.StatusNotFound && says("model") && !says("/models"):
		return s.noSuchModel()
	case reply.Status == http.StatusNotFound, reply.Status == http.StatusMethodNotAllowed, reply.Status == http.StatusOK:
		return s.noSuchCall(reply)
	}
	return err
}

func (s server) noSuchModel() error {
	return fail.New(fail.Engine, "%v has no model %q", s.endpoint, s.cfg.Model).
		WithFix(fmt.Sprintf("correct --llm-model, or for Ollama run `ollama pull %s`", s.cfg.Model))
}

// A wireTool is a Tool as both protocols write it.
type wireTool struct {
	Type     string `json:"type"`
	Function Tool   `json:"function"`
}

func wireTools(tools []Tool) []wireTool {
	var wire []wireTool
	for _, t := range tools {
		wire = append(wire, wireTool{"function", t})
	}
	return wire
}

// A wireCall is a Call as both protocols write it, except that Arguments are an object for Ollama and else a string.
type wireCall struct {
	ID       string `json:"id,omitempty"`
	Type     string `json:"type,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// A wireMessage has the fields of a Message that both protocols write.
type wireMessage struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []wireCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
}

// wire returns m for sending. With quoted, each call's arguments are a string that holds the object.
func (m Message) wire(quoted bool) wireMessage {
	w := wireMessage{Role: m.Role, Content: m.Content, CallID: m.Answers.ID}
	for _, c := range m.Calls {
		call := wireCall{ID: c.ID, Type: "function", Extra: json.RawMessage(c.extra)}
		call.Function.Name, call.Function.Arguments = c.Name, c.object()
		if quoted {
			call.Function.Arguments, _ = json.Marshal(string(c.object())) // a string always encodes
		}
		w.Calls = append(w.Calls, call)
	}
	return w
}

// object returns c's arguments, or an empty object if they are not one:
// servers refuse a conversation that holds their own model's broken call.
func (c Call) object() json.RawMessage {
	if !strings.HasPrefix(c.Arguments, "{") || !json.Valid([]byte(c.Arguments)) {
		return json.RawMessage("{}")
	}
	return json.RawMessage(c.Arguments)
}

// read returns the model's turn in w, whose calls may have their arguments in
// either form. A call with no id gets one, which the number of the turn makes unique.
func (w wireMessage) read(turn int) Message {
	m := Message{Content: w.Content}
	for i, call := range w.Calls {
		var arguments string
		if json.Unmarshal(call.Function.Arguments, &arguments) != nil {
			arguments = string(call.Function.Arguments)
		}
		m.Calls = append(m.Calls, Call{
			ID:        cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", turn, i)),
			Name:      call.Function.Name,
			Arguments: cmp.Or(strings.TrimSpace(arguments), "{}"),
			extra:     string(call.Extra),
		})
	}
	return m
}
