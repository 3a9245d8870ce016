package testnet

import (
	"context"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Client is the Go SDK's client, connected to pacfetch mcp.
type Client struct {
	*mcp.ClientSession
	Server *Process

	t testing.TB
}

// Args are a tool's arguments.
type Args = map[string]any

// MCP starts pacfetch mcp with flags and connects to it.
func (u *User) MCP(flags ...string) *Client {
	u.t.Helper()
	return u.MCPVersion("", flags...)
}

// MCPVersion is like MCP, speaking the given version of the protocol.
func (u *User) MCPVersion(version string, flags ...string) *Client {
	t := u.t
	t.Helper()
	stdin, requests, err := os.Pipe()
	check(t, err)
	defer stdin.Close()
	replies, stdout, err := os.Pipe()
	check(t, err)
	defer stdout.Close()

	cmd := u.Command(append([]string{"mcp"}, flags...)...)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	c := &Client{Server: Start(t, cmd), t: t}
	t.Cleanup(func() {
		// End as a client does, so that the server stops its own children.
		requests.Close()
		if !poll(c.Server.Exited) {
			t.Error("pacfetch mcp did not exit when its stdin was closed")
		}
		replies.Close()
		if c.ClientSession != nil {
			c.Close()
		}
	})

	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "testnet", Version: "1"}, nil)
	c.ClientSession, err = client.Connect(ctx, &mcp.IOTransport{Reader: replies, Writer: requests},
		&mcp.ClientSessionOptions{ProtocolVersion: version})
	check(t, err)
	return c
}

// A Reply is a tool's result.
type Reply struct {
	Text    string // all its text content
	Images  []*mcp.ImageContent
	IsError bool
}

func (r Reply) String() string {
	if r.IsError {
		return "(isError) " + r.Text
	}
	return r.Text
}

// Call calls a tool. An error of the protocol fails the test.
func (c *Client) Call(tool string, args Args) Reply {
	c.t.Helper()
	r, err := c.Try(c.t.Context(), tool, args)
	if err != nil {
		c.t.Fatalf("%s %v: %v", tool, args, err)
	}
	return r
}

// Try is like Call, for other goroutines and for calls that are to be cancelled.
func (c *Client) Try(ctx context.Context, tool string, args Args) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*Patience)
	defer cancel()
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return Reply{}, err
	}
	r := Reply{IsError: result.IsError}
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			r.Text += content.Text
		case *mcp.ImageContent:
			r.Images = append(r.Images, content)
		}
	}
	return r, nil
}

// Tools returns the listed tools by name.
func (c *Client) Tools() map[string]*mcp.Tool {
	c.t.Helper()
	list, err := c.ListTools(c.t.Context(), nil)
	check(c.t, err)
	tools := make(map[string]*mcp.Tool)
	for _, tool := range list.Tools {
		tools[tool.Name] = tool
	}
	return tools
}
