package mcpserver

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/toolresult"
)

// addEcho lists a tool that answers with the arguments that it got.
func addEcho[Args any](server *mcp.Server, t tool) {
	addTool(server, t, func(_ call, args Args) *mcp.CallToolResult {
		text, _ := json.Marshal(args)
		return toolresult.Text(string(text))
	})
}

func TestArgumentsAsModelsSendThem(t *testing.T) {
	type formArgs struct {
		Text  string `json:"text"`
		Links *bool  `json:"links,omitempty"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "t"}, nil)
	addEcho[fetchArgs](server, tool{name: "fetch", enums: map[string][]string{"format": {"markdown", "text"}}})
	addEcho[fetchManyArgs](server, tool{name: "many"})
	addEcho[formArgs](server, tool{name: "form"})
	addTool(server, tool{name: "extract"}, func(ctx call, _ extractArgs) *mcp.CallToolResult {
		return toolresult.Text(string(ctx.Request.Params.Arguments))
	})
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "t"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	const invalid = "error: invalid: "
	for _, tt := range []struct{ tool, sent, want string }{
		{"fetch", `{"url":"u","selector":null,"maxLength":null}`, `{"url":"u"}`},
		{"fetch", `{"url":"u","format":"","timeout":"","headers":"","fresh":" ","settle":"null"}`, `{"url":"u"}`},
		{"fetch", `{"url":"u","maxLength":"5000"}`, `{"url":"u","maxLength":5000}`},
		{"fetch", `{"url":"u","maxLength":5000.0,"timeout":" 1.5 "}`, `{"url":"u","maxLength":5000,"timeout":1.5}`},
		{"fetch", `{"url":"u","fresh":"true"}`, `{"url":"u","fresh":true}`},
		{"fetch", `{"url":"u","fresh":"False","format":"Text"}`, `{"url":"u","format":"text"}`},
		{"fetch", `{"url":"u","headers":"{\"Accept\":\"text/html\"}"}`, `{"url":"u","headers":{"Accept":"text/html"}}`},
		{"fetch", `{"url":"u","headers":{"DNT":1,"Cookie":null}}`, `{"url":"u","headers":{"DNT":"1"}}`},
		{"fetch", `{"URL":"u","max_length":5,"maxLength":"5","start-index":null}`, `{"url":"u","maxLength":5}`},
		{"fetch", `{"url":"u","find":404}`, `{"url":"u","find":"404"}`},
		{"fetch", `{"url":"u","find":"null"}`, `{"url":"u","find":"null"}`},
		{"fetch", `"{\"url\":\"u\"}"`, `{"url":"u"}`},
		{"many", `{"urls":"[\"a\", \"b\"]"}`, `{"urls":["a","b"]}`},
		{"many", `{"urls":"http://a.test/a,b c?to=http://b.test/"}`, `{"urls":["http://a.test/a,b c?to=http://b.test/"]}`},
		{"form", `{"text":""}`, `{"text":""}`},
		{"form", `{"text":" a ","links":null}`, `{"text":" a "}`},
		{"form", `{"text":true,"links":"false"}`, `{"text":"true","links":false}`},
		{"form", `{"text":1.10,"links":true}`, `{"text":"1.10","links":true}`},
		{"extract", `{"url":"u","schema":{"z":1,"a":null}}`, `{"schema":{"z":1,"a":null},"url":"u"}`},
		{"extract", `{"url":"u","schema":"{\"z\": 1, \"a\": 2}"}`, `{"schema":{"z":1,"a":2},"url":"u"}`},

		{"fetch", `null`, invalid + "the argument url is missing"},
		{"fetch", `["u"]`, invalid + "the arguments are not a JSON object"},
		{"form", `{"text":null}`, invalid + "the argument text is missing"},
		{"many", `{"urls":""}`, invalid + "the argument urls is missing"},
		{"fetch", `{"url":"u","maxLenght":1}`, invalid + `there is no argument "maxLenght"; the nearest is maxLength,`},
		{"fetch", `{"url":"u","timeout_ms":1}`, invalid + `there is no argument "timeout_ms"; the nearest is timeout,`},
		{"fetch", `{"uri":"u"}`, invalid + `there is no argument "uri"; the nearest is url,`},
		{"many", `{"url":"u"}`, invalid + `there is no argument "url"; the nearest is urls,`},
		{"fetch", `{"url":"u","max_length":1,"maxLength":2}`, invalid + "maxLength is given twice"},
		{"fetch", `{"url":"u","format":"pdf"}`, invalid + `format cannot be "pdf"; give one of markdown, text`},
		{"fetch", `{"url":"u","maxLength":1.5}`, invalid + "maxLength is of the wrong type; give a whole number"},
		{"fetch", `{"url":"u","maxLength":1e30}`, invalid + "maxLength is out of range"},
		{"fetch", `{"url":"u","timeout":"NaN"}`, invalid + "timeout is of the wrong type; give a number"},
		{"fetch", `{"url":"u","fresh":"perhaps"}`, invalid + "fresh is of the wrong type; give true or false"},
		{"fetch", `{"url":["u"]}`, invalid + "url is of the wrong type; give a string"},
		{"fetch", `{"url":"u","headers":"Accept: a"}`, invalid + "headers is of the wrong type; give a JSON object"},
		{"fetch", `{"url":"u","headers":{"Accept":["a"]}}`, invalid + "headers.Accept is of the wrong type"},
		{"many", `{"urls":["a",null]}`, invalid + "item 2 of urls is of the wrong type"},
		{"many", `{"urls":"['a']"}`, invalid + "urls is of the wrong type; give a JSON list"},
		{"many", `{"urls":"http://a.test/, http://b.test/"}`, invalid + "urls is of the wrong type; give a JSON list"},
	} {
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tt.tool, Arguments: json.RawMessage(tt.sent)})
		if err != nil {
			t.Errorf("%s %s: %v", tt.tool, tt.sent, err)
			continue
		}
		if got := result.Content[0].(*mcp.TextContent).Text; !strings.HasPrefix(got, tt.want) || result.IsError != strings.HasPrefix(tt.want, invalid) {
			t.Errorf("%s %s = %s, isError %t; want %s", tt.tool, tt.sent, got, result.IsError, tt.want)
		}
	}
}
