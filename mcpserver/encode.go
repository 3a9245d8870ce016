package mcpserver

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK's types marshal themselves in layers, and encoding/json scans each
// layer's output again: four times in all, which is half of what a long page
// costs. The two functions here write the same JSON in one pass.

type plainResult struct {
	mcp.ResultBase
	Content [1]plainText `json:"content"`
	IsError bool         `json:"isError,omitempty"`
}

type plainText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// lastPlainVersion is the last version of the protocol whose results the SDK adds nothing to.
const lastPlainVersion = "2025-11-25"

// plainResults replaces a tool's result that is one text with a plainResult.
func plainResults(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		call, _ := req.(*mcp.CallToolRequest)
		r, _ := result.(*mcp.CallToolResult)
		if err != nil || call == nil || r == nil || len(r.Content) != 1 || len(r.Meta) > 0 {
			return result, err
		}
		only, isText := r.Content[0].(*mcp.TextContent)
		if client := call.Session.InitializeParams(); !isText || client == nil || client.ProtocolVersion > lastPlainVersion {
			return result, nil
		}
		return &plainResult{Content: [1]plainText{{"text", only.Text}}, IsError: r.IsError}, nil
	}
}

// encode is jsonrpc.EncodeMessage, without another look at a result that is already JSON.
func encode(msg jsonrpc.Message) ([]byte, error) {
	reply, ok := msg.(*jsonrpc.Response)
	if !ok || reply.Error != nil || len(reply.Result) == 0 {
		return jsonrpc.EncodeMessage(msg)
	}
	id, err := json.Marshal(reply.ID.Raw())
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), reply.Result, []byte("}")), err
}
