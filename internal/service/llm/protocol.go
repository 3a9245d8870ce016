package llm

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"pacfetch/internal/route"
	"pacfetch/internal/service"
)

// An address does not settle the protocol: https://host/api/paas/v4 is
// OpenAI-compatible, and https://host/v2/ollama may be an Ollama. So the address
// only says which to try first, and the server's answer decides.

// errNoSuchCall is in the chain of an error that the other protocol may avoid.
var errNoSuchCall = errors.New("the server does not know the call")

// openAIPath matches an address whose path has a version, such as /v4 or /v1beta, or /openai.
var openAIPath = regexp.MustCompile(`://.*/(v\d[^/]*|openai)(/|$)`)

// protocols returns those that the server at cfg.URL may speak, the likelier first.
func protocols(router *route.Router, cfg Config) ([]api, error) {
	at := service.Config{
		URL: cfg.URL, URLFlag: "--llm-url", Key: cfg.Key, Timeout: cfg.Timeout, TimeoutFlag: "--llm-timeout",
	}
	ownEnd, ownErr := service.New(router, at, "/chat/completions", "/api/chat", "/api")
	compatibleEnd, err := service.New(router, at, "/chat/completions")
	if err != nil || ownErr != nil {
		return nil, cmp.Or(err, ownErr)
	}
	own, compatible := &ollama{server: server{cfg, ownEnd}}, &openAI{server: server{cfg, compatibleEnd}}
	switch {
	case strings.HasSuffix(own.String(), "/v1"):
		return []api{&openAI{server: own.server}}, nil
	case openAIPath.MatchString(compatible.String()), strings.Contains(cfg.URL, "/chat/completions"):
		return []api{compatible, own}, nil
	}
	return []api{own, compatible}, nil
}

// api returns the protocol that has worked, or else the likelier.
func (c *Client) api() api {
	if a := c.working.Load(); a != nil {
		return *a
	}
	return c.apis[0]
}

// negotiate makes a call in the server's protocol, trying each until one has worked.
func negotiate[T any](c *Client, call func(api) (T, error)) (result T, first error) {
	if a := c.working.Load(); a != nil {
		return call(*a)
	}
	for _, a := range c.apis {
		result, err := call(a)
		if err == nil {
			c.working.Store(&a)
		}
		if !errors.Is(err, errNoSuchCall) {
			return result, err
		}
		first = cmp.Or(first, err)
	}
	return result, first
}

// noSuchCall describes a reply that is not of this protocol.
func (s server) noSuchCall(reply service.Reply) error {
	return unknownCall{s.endpoint.Unexpected(reply).
		WithFix("give an Ollama's address as --llm-url, or an OpenAI-compatible API's base URL, which often ends in /v1")}
}

// An unknownCall is an error that is also errNoSuchCall.
type unknownCall struct{ error }

func (e unknownCall) Unwrap() []error { return []error{e.error, errNoSuchCall} }
