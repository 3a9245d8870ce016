package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"pacfetch/internal/service"
)

// ollamaWindow holds the tools and a few pages. Ollama's own default is often 4,096, which does not.
const ollamaWindow = 16384

// ollama speaks Ollama's own API.
type ollama struct {
	server
	// known is the window, once the server has described the model. It stays
	// the same from call to call, since a change makes Ollama load the model again.
	known atomic.Int64
}

type ollamaRequest struct {
	Model    string          `json:"model"`
	Messages []ollamaMessage `json:"messages"`
	Tools    []wireTool      `json:"tools,omitempty"`
	Format   json.RawMessage `json:"format,omitempty"`
	Think    *bool           `json:"think,omitempty"`
	// These three are always false. Truncate would drop what does not fit
	// before the reply, and Shift during it.
	Stream   bool `json:"stream"`
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
	Options  struct {
		NumCtx      int      `json:"num_ctx"`
		NumPredict  int      `json:"num_predict,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"options"`
}

type ollamaMessage struct {
	wireMessage
	Thinking string `json:"thinking,omitempty"`
	ToolName string `json:"tool_name,omitempty"`
}

type ollamaReply struct {
	Message *ollamaMessage
	// Done is false, under status 200, when Ollama stops a model that repeats itself.
	Done         *bool
	DoneReason   string `json:"done_reason"`
	PromptTokens int    `json:"prompt_eval_count"`
}

func (o *ollama) chat(ctx context.Context, req Request) (Reply, error) {
	wire := ollamaRequest{Model: o.cfg.Model, Tools: wireTools(req.Tools), Format: req.Schema}
	wire.Options.NumCtx, wire.Options.NumPredict = o.window(ctx), req.MaxTokens
	if req.Schema != nil {
		wire.Think, wire.Options.Temperature = new(false), new(0.0)
	}
	for _, m := range req.Messages {
		wire.Messages = append(wire.Messages, ollamaMessage{m.wire(false), m.Thinking, m.Answers.Name})
	}
	raw, err := service.Post(ctx, o.endpoint, "/api/chat", wire)
	if err != nil {
		return Reply{}, err
	}
	var r ollamaReply
	switch err := decode(o.server, raw, &r); {
	case err != nil:
		return Reply{}, err
	case r.Message == nil:
		return Reply{}, o.noSuchCall(raw)
	case r.PromptTokens >= wire.Options.NumCtx: // a server too old to know Truncate
		return Reply{}, o.tooLong()
	}
	m := r.Message.read(len(req.Messages))
	m.Thinking = r.Message.Thinking
	return Reply{Message: m, Unfinished: r.DoneReason == "length" || r.Done != nil && !*r.Done}, nil
}

// An ollamaModel is the reply of /api/show.
type ollamaModel struct {
	Capabilities []string
	Parameters   string                     // the Modelfile's, one a line
	Info         map[string]json.RawMessage `json:"model_info"`
}

func (o *ollama) show(ctx context.Context) (m ollamaModel, err error) {
	raw, err := service.Post(ctx, o.endpoint, "/api/show", map[string]string{"model": o.cfg.Model})
	if err == nil {
		err = decode(o.server, raw, &m)
	}
	return m, err
}

// window returns wanted, or else the Modelfile's choice or ours, within what the model was trained for.
func (m ollamaModel) window(wanted int) int {
	for line := range strings.Lines(m.Parameters) {
		if value, ok := strings.CutPrefix(line, "num_ctx "); ok && wanted == 0 {
			wanted, _ = strconv.Atoi(strings.TrimSpace(value))
		}
	}
	wanted = cmp.Or(max(wanted, 0), ollamaWindow)
	for key, value := range m.Info {
		_, name, _ := strings.Cut(key, ".") // after the architecture
		if trained, _ := strconv.Atoi(string(value)); name == "context_length" && trained > 0 {
			wanted = min(wanted, trained)
		}
	}
	return wanted
}

func (o *ollama) window(ctx context.Context) int {
	if n := o.known.Load(); n > 0 {
		return int(n)
	}
	// If this fails, so will the chat, which says why.
	m, err := o.show(ctx)
	n := m.window(o.cfg.Context)
	if err == nil {
		o.known.Store(int64(n))
	}
	return n
}

func (o *ollama) models(ctx context.Context) ([]string, error) {
	raw, err := o.endpoint.Get(ctx, "/api/tags", nil)
	if err != nil {
		return nil, err
	}
	var list struct{ Models []struct{ Name string } }
	err = decode(o.server, raw, &list)
	if err == nil && list.Models == nil {
		err = o.noSuchCall(raw)
	}
	var names []string
	for _, m := range list.Models {
		names = append(names, m.Name)
	}
	return names, err
}

func (o *ollama) describe(ctx context.Context, _ []string) (Model, error) {
	m, err := o.show(ctx)
	if err != nil {
		return Model{}, err
	}
	// An old server lists no capabilities.
	lacks := func(name string) bool { return len(m.Capabilities) > 0 && !slices.Contains(m.Capabilities, name) }
	return Model{
		Name: o.cfg.Model, Window: m.window(o.cfg.Context), NoChat: lacks("completion"), NoTools: lacks("tools"),
	}, nil
}
