// Package toolargs reads a tool's arguments as models and their frameworks
// really send them. A value that has one meaning under the tool's schema is
// taken to mean that. Anything else is an error of kind invalid that says what to send.
package toolargs

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fail"
	"pacfetch/internal/toolresult"
)

// A Call is one use of a tool, and the context of its work.
type Call struct {
	context.Context
	// Request holds the arguments as they fit the schema, with each object's members in the order they were sent.
	Request *mcp.CallToolRequest
}

// Add lists a tool whose arguments are Args's fields, less those in omit, and sets its InputSchema. enums are
// the values of the arguments that have a fixed set. handle gets arguments that fit the schema.
//
// The results have no structuredContent, which in several clients displaces the text and images.
func Add[Args any](
	server *mcp.Server, tool *mcp.Tool, enums map[string][]string,
	handle func(Call, Args) *mcp.CallToolResult, omit ...string,
) {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(err) // Args is fixed at compile time
	}
	for _, name := range omit {
		delete(schema.Properties, name) // PropertyOrder may go on naming it
	}
	for name, property := range schema.Properties {
		// Some models' APIs refuse a list of types, such as ["null","array"].
		if len(property.Types) > 0 {
			property.Type, property.Types = property.Types[len(property.Types)-1], nil
		}
		for _, value := range enums[name] {
			property.Enum = append(property.Enum, value)
		}
	}
	tool.InputSchema = schema
	server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		mended, err := mend(schema, req.Params.Arguments)
		if err != nil {
			return toolresult.Error(err), nil
		}
		var args Args
		if err := json.Unmarshal(mended, &args); err != nil {
			return toolresult.Error(fail.New(fail.Invalid, "an argument holds a number that is out of range").
				WithFix("give a smaller one")), nil
		}
		req.Params.Arguments = mended
		return handle(Call{ctx, req}, args), nil
	})
}

// Strings returns the argument called name as a list, or nil if it cannot be
// read as one. It does not judge the other arguments.
func Strings(arguments json.RawMessage, name string) (list []string) {
	sent, _ := members(arguments)
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		if fold(key) != fold(name) {
			continue
		}
		value, err := convert(name, &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}}, sent[key])
		if err == nil && json.Unmarshal(value, &list) == nil {
			break
		}
	}
	return list
}

// mend returns arguments under the names and in the types that schema gives them.
func mend(schema *jsonschema.Schema, arguments json.RawMessage) (json.RawMessage, error) {
	sent, err := members(arguments)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(schema.Properties))
	mended := make(map[string]json.RawMessage)
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		i := slices.IndexFunc(names, func(name string) bool { return fold(name) == fold(key) })
		if i < 0 {
			return nil, unknown(key, names)
		}
		name := names[i]
		if string(sent[key]) == `""` && !slices.Contains(schema.Required, name) {
			continue
		}
		value, err := convert(name, schema.Properties[name], sent[key])
		switch earlier := mended[name]; {
		case err != nil:
			return nil, err
		case value == nil:
		case earlier != nil && !bytes.Equal(earlier, value):
			return nil, fail.New(fail.Invalid, "%s is given twice, in two spellings", name).WithFix("give it once")
		default:
			mended[name] = value
		}
	}
	for _, name := range schema.Required {
		if mended[name] == nil {
			return nil, fail.New(fail.Invalid, "the argument %s is missing", name).
				WithFix("give it as " + expected(schema.Properties[name]))
		}
	}
	return json.Marshal(mended)
}

func members(arguments json.RawMessage) (sent map[string]json.RawMessage, err error) {
	if inner := unwrap(arguments); inner != "" && json.Unmarshal([]byte(inner), &sent) != nil {
		return nil, fail.New(fail.Invalid, "the arguments are not a JSON object").WithFix(`send them as {"name": value}`)
	}
	return sent, nil
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold makes max_length, max-length and MaxLength one name.
func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

func unknown(key string, names []string) error {
	err := fail.New(fail.Invalid, "there is no argument %.40q", key)
	if len(names) == 0 {
		return err.WithFix("this tool takes none")
	}
	folded := fold(key[:min(len(key), 40)])
	nearest := slices.MaxFunc(names, func(a, b string) int {
		return likeness(folded, fold(a)) - likeness(folded, fold(b))
	})
	return err.WithFix("the nearest is " + nearest + ", of " + strings.Join(names, ", "))
}

// likeness is the percentage of the letters of a and b that they share, in the same order.
func likeness(a, b string) int {
	shared := make([]int, len(b)+1) // by the length of b's prefix
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			above := shared[j+1]
			shared[j+1] = max(above, shared[j])
			if a[i] == b[j] {
				shared[j+1] = diagonal + 1
			}
			diagonal = above
		}
	}
	return 200 * shared[len(b)] / (len(a) + len(b))
}
