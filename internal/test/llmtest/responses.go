package llmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// respond serves OpenAI's Responses API, which is all that Codex speaks. The
// chat that script gets has only the results of tools. A call's name is written "namespace.tool".
func (s *Scripted) respond(t testing.TB, script func(Chat) Turn) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var sent struct {
			Input []struct {
				Type   string
				Output json.RawMessage
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
			t.Errorf("the model was sent bad JSON: %v", err)
			return
		}
		var c Chat
		for _, item := range sent.Input {
			var m Message
			if item.Type == "function_call_output" && json.Unmarshal(fmt.Appendf(nil, `{"role":"tool","content":%s}`, item.Output), &m) == nil {
				c.Messages = append(c.Messages, m)
			}
		}
		s.record(c)

		w.Header().Set("Content-Type", "text/event-stream")
		event := func(kind, members string) {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", kind, members)
		}
		event("response.created", `"response":{"id":"r"}`)
		turn := script(c)
		for i, call := range turn.Calls {
			name, arguments, _ := strings.Cut(call, " ")
			namespace, name, _ := strings.Cut(name, ".")
			event("response.output_item.done", fmt.Sprintf(
				`"item":{"type":"function_call","call_id":"call_%d_%d","namespace":%q,"name":%q,"arguments":%s}`,
				len(c.Messages), i, namespace, name, quote(arguments)))
		}
		if turn.Content != "" {
			event("response.output_item.done", fmt.Sprintf(
				`"item":{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}`, quote(turn.Content)))
		}
		event("response.completed", `"response":{"id":"r"}`)
	}
}
