package gateway

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/gateway/oauth"
	"pacfetch/internal/toolargs"
	"pacfetch/internal/toolresult"
)

type connectionsArgs struct {
	Action string `json:"action,omitempty" jsonschema:"Default list"`
	ID     string `json:"id,omitempty"     jsonschema:"A connection id or a provider's name"`
}

func addConnectionsTool(server *mcp.Server, account *oauth.Account) {
	tool := &mcp.Tool{
		Name: "connections",
		Description: "List or remove the user's OAuth logins, which fetch uses for the hosts listed, " +
			"or get a link for the user to connect one.",
	}
	handle := func(_ toolargs.Call, args connectionsArgs) *mcp.CallToolResult {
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
	toolargs.Add(server, tool, map[string][]string{"action": {"list", "connect", "remove"}}, handle)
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
