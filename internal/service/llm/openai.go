package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"pacfetch/internal/service"
)

const (
	// openAIWindow is the least that servers commonly have. This API can neither set nor tell it.
	openAIWindow = 4096
	// ollamaFingerprint marks the replies of Ollama's version of this API.
	ollamaFingerprint = "fp_ollama"
)

// openAI speaks the OpenAI-compatible API.
type openAI struct {
	server
	// refused has the bit of each of the refusals that the service has made.
	refused atomic.Uint32
}

type openAIRequest struct {
	Model               string          `json:"model"`
	Messages            []openAIMessage `json:"messages"`
	Tools               []wireTool      `json:"tools,omitempty"`
	Format              *openAIFormat   `json:"response_format,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
}

// refusals are the fields that some services refuse. A set of them has the bit of each one's index.
var refusals = []string{"temperature", "max_tokens", "max_completion_tokens", "reasoning_content"}

// without returns r as it is sent to a service that has made the given set of refusals.
func (r openAIRequest) without(refused uint32) openAIRequest {
	for i, field := range refusals {
		if refused&(1<<i) == 0 {
			continue
		}
		switch field {
		case "temperature":
			r.Temperature = nil
		case "max_tokens":
			r.MaxTokens, r.MaxCompletionTokens = 0, r.MaxTokens
		case "max_completion_tokens":
			r.MaxCompletionTokens = 0
		case "reasoning_content":
			r.Messages = slices.Clone(r.Messages)
			for i := range r.Messages {
				r.Messages[i].Reasoning = nil
			}
		}
	}
	return r
}

type openAIFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Name   string          `json:"name"`
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

type openAIMessage struct {
	wireMessage
	// Reasoning goes back only to a service that sent it. Some require that, even if it is empty.
	Reasoning *string `json:"reasoning_content,omitempty"`
}

type openAIReply struct {
	Fingerprint string `json:"system_fingerprint"`
	Choices     []struct {
		Message      openAIMessage
		FinishReason string `json:"finish_reason"`
	}
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	}
}

func (o *openAI) chat(ctx context.Context, req Request) (Reply, error) {
	wire := openAIRequest{Model: o.cfg.Model, Tools: wireTools(req.Tools), MaxTokens: req.MaxTokens}
	if req.Schema != nil {
		wire.Format, wire.Temperature = &openAIFormat{Type: "json_schema"}, new(0.0)
		wire.Format.JSONSchema.Name, wire.Format.JSONSchema.Schema = "answer", req.Schema
	}
	for _, m := range req.Messages {
		wire.Messages = append(wire.Messages, openAIMessage{m.wire(true), m.reasoning})
	}
	r, err := o.complete(ctx, wire)
	if err != nil {
		return Reply{}, err
	}
	choice, isOllama := r.Choices[0], r.Fingerprint == ollamaFingerprint
	// When Ollama stops a model that repeats itself, it gives no reason and counts no tokens.
	aborted := isOllama && choice.FinishReason == ""
	if isOllama && r.Usage.Prompt > 0 {
		if err := o.checkNotTruncated(ctx, wire, r.Usage.Prompt, r.Usage.Completion); err != nil {
			return Reply{}, err
		}
	}
	m := choice.Message.read(len(req.Messages))
	m.reasoning = choice.Message.Reasoning
	return Reply{Message: m, Unfinished: aborted || choice.FinishReason == "length"}, nil
}

// complete sends wire, and sends it again without any field that the service refuses by name.
func (o *openAI) complete(ctx context.Context, wire openAIRequest) (r openAIReply, err error) {
	refused := o.refused.Load()
	for {
		raw, err := service.Post(ctx, o.endpoint, "/chat/completions", wire.without(refused))
		if err != nil {
			return r, err
		}
		err = decode(o.server, raw, &r)
		isRefusal := raw.Status == http.StatusBadRequest || raw.Status == http.StatusUnprocessableEntity
		switch {
		case err == nil && len(r.Choices) == 0:
			return r, o.noSuchCall(raw)
		case err == nil:
			o.refused.Or(refused)
			return r, nil
		case !isRefusal, errors.Is(err, ErrTooLong):
			return r, err
		}
		bit := wire.refusal(refused, raw.Body)
		if bit == 0 {
			return r, err
		}
		refused |= bit
	}
}

// refusal returns the bit of the first field that complaint names and that r was sent with, or 0.
func (r openAIRequest) refusal(refused uint32, complaint []byte) uint32 {
	for i, field := range refusals {
		wasSent := !reflect.DeepEqual(r.without(refused), r.without(refused|1<<i))
		if wasSent && bytes.Contains(bytes.ToLower(complaint), []byte(field)) {
			return 1 << i
		}
	}
	return 0
}

// checkNotTruncated finds out whether Ollama, which through this API cannot be told
// not to, dropped any of a conversation to make it fit. What it drops first is
// the first user message. So that is padded with more tokens than the reply had:
// unless the server's count rises by as many, prompt and reply did not both fit.
func (o *openAI) checkNotTruncated(ctx context.Context, wire openAIRequest, promptTokens, replyTokens int) error {
	first := slices.IndexFunc(wire.Messages, func(m openAIMessage) bool { return m.Role == User })
	if first < 0 {
		return nil
	}
	wire.Messages, wire.Format, wire.MaxTokens = slices.Clone(wire.Messages), nil, 1
	wire.Messages[first].Content += strings.Repeat(" a", replyTokens+4)
	padded, err := o.complete(ctx, wire)
	if err == nil && padded.Usage.Prompt <= promptTokens+replyTokens {
		return o.tooLong().WithFix("take /v1 off --llm-url, so that pacfetch can ask Ollama for a longer one")
	}
	return err
}

func (o *openAI) window(context.Context) int { return cmp.Or(o.cfg.Context, openAIWindow) }

func (o *openAI) models(ctx context.Context) ([]string, error) {
	raw, err := o.endpoint.Get(ctx, "/models", nil)
	if err != nil {
		return nil, err
	}
	var list struct{ Data []struct{ ID string } }
	err = decode(o.server, raw, &list)
	var names []string
	for _, m := range list.Data {
		names = append(names, m.ID)
	}
	return names, err
}

func (o *openAI) describe(_ context.Context, models []string) (Model, error) {
	listed := []string{o.cfg.Model, o.cfg.Model + ":latest", "models/" + o.cfg.Model} // as Ollama and Gemini list it
	if !slices.ContainsFunc(models, func(name string) bool { return slices.Contains(listed, name) }) {
		return Model{}, o.noSuchModel()
	}
	return Model{Name: o.cfg.Model}, nil
}
