package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/gateway/oauth"
	"pacfetch/internal/toolargs"
	"pacfetch/internal/toolresult"
)

type connectionsArgs struct {
	Action string `json:"action,omitempty"`
	ID     string `json:"id,omitempty"`
}

func addConnectionsTool(server *mcp.Server, account *oauth.Account) {
	schema := &jsonschema.Schema{
		Type: "object",
		Properties: map[string]*jsonschema.Schema{
			"action": {Type: "string", Enum: []any{"list", "connect", "remove"}, Description: "Default list"},
			"id":     {Type: "string", Description: "A connection id or a provider's name"},
		},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	tool := &mcp.Tool{
		Name: "connections",
		Description: "List or remove the user's OAuth logins, which fetch uses for the hosts listed, " +
			"or get a link for the user to connect one.",
		InputSchema: schema,
	}
	handle := func(_ context.Context, _ *mcp.CallToolRequest, args connectionsArgs) *mcp.CallToolResult {
		var text string
		var err error
		switch id := strings.TrimSpace(args.ID); args.Action {
		case "connect":
			text, err = account.Invite(id)
		case "remove":
			text, err = account.Remove(id)
		default:
			text = listConnections(account.List())
		}
		if err != nil {
			return toolresult.Error(err)
		}
		return toolresult.Text(text)
	}
	server.AddTool(tool, toolargs.Handler(schema, handle))
}

func listConnections(list []oauth.Status) string {
	lines := make([]string, len(list))
	for i, s := range list {
		lines[i] = fmt.Sprintf("%s: %s", s.Provider, s.State)
		if s.ID != "" {
			lines[i] += "; id " + s.ID
		}
		if s.Hosts != "" {
			lines[i] += "; for " + s.Hosts
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "no connections")
}
