// Package llmtest provides models for tests: a generated one in a real Ollama,
// which proves the wire format, and a scripted one, which gives chosen answers.
package llmtest

import (
	"fmt"
	"testing"

	"pacfetch/internal/test/testnet"
)

// The models of StartOllama. They differ only in their templates.
const (
	Model     = "noise"
	ToolModel = "noise-tools" // Ollama lets it be given tools
)

// ServerContext is the context that StartOllama's server uses unless it is asked for another.
const ServerContext = 2048

// StartOllama starts Ollama with the generated models, and returns its URL.
func StartOllama(t testing.TB) string {
	t.Helper()
	program := testnet.Program(t, "ollama")
	addr := fmt.Sprintf("127.0.0.1:%d", testnet.FreePort(t))
	u := testnet.NewUser(t)
	u.Setenv("OLLAMA_HOST", addr)
	u.Setenv("OLLAMA_NO_CLOUD", "1")
	u.Setenv("OLLAMA_CONTEXT_LENGTH", fmt.Sprint(ServerContext))
	u.Setenv("HTTPS_PROXY", "http://"+testnet.DeadAddr(t)) // so that it cannot call home
	testnet.Start(t, u.Other(program, "serve")).WaitListening(addr)

	u.WriteFile("noise.gguf", string(GGUF()))
	const messages = `{{range .Messages}}{{.Role}}:{{.Content}}` +
		`{{range .ToolCalls}}<call>{"name":"{{.Function.Name}}","arguments":{{.Function.Arguments}}}</call>{{end}};{{end}}`
	for name, template := range map[string]string{Model: messages, ToolModel: `{{range .Tools}}{{.Function.Name}},{{end}}` + messages} {
		// More threads only wait for each other, and unbounded noise would fill the context.
		file := u.WriteFile("Modelfile", "FROM ./noise.gguf\nPARAMETER num_thread 1\nPARAMETER num_predict 20\nTEMPLATE \"\"\""+template+"\"\"\"\n")
		if out := testnet.Run(t, u.Other(program, "create", name, "-f", file)); out.Code != 0 {
			t.Fatal(out)
		}
	}
	return "http://" + addr
}
