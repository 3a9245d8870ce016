package extract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/route"
	"pacfetch/internal/service/llm"
	"pacfetch/internal/test/llmtest"
	"pacfetch/internal/test/testnet"
	"pacfetch/internal/verdict"
)

// run fills in schema from a plain-text page.
func run(t *testing.T, model llm.Config, schema, text string) verdict.Result {
	t.Helper()
	router, err := route.New(route.Config{Proxy: "http://" + testnet.DeadAddr(t)}) // loopback goes direct
	if err != nil {
		t.Fatal(err)
	}
	defer router.Close()
	model.Model, model.Timeout = llmtest.Model, testnet.Patience
	client, err := llm.New(router, model)
	if err != nil {
		t.Fatal(err)
	}
	site := testnet.NewSite(t, testnet.Content("text/plain; charset=utf-8", text))
	fetcher := fetch.New(router, fetch.Options{Engines: []engines.Engine{engines.HTTP()}, Timeout: testnet.Patience, MaxBytes: 10 << 20, PerHost: 1})
	return Job{Page: fetch.Request{URL: site.URL("127.0.0.1", "/"), Typed: true}, Schema: mustSchema(t, schema), Model: client}.Run(t.Context(), fetcher)
}

// catalogue returns a page of n numbered items, with a code in the middle.
func catalogue(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "Item %d. 这是一种很好的茶。\n\n", i)
		if i == n/2 {
			b.WriteString("The code is osprey.\n\n")
		}
	}
	return b.String()
}

const catalogueSchema = `{"properties":{"shop":{"properties":{"code":{"type":"string"},"owner":{"type":"string"}}},
	"items":{"type":"array","minItems":500,"items":{"properties":{"id":{"type":"integer"}}}}}}`

func findAll(pattern, text string) (found []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

// readCatalogue answers from the text that it is shown, as a good model would.
func readCatalogue(c llmtest.Chat) llmtest.Turn {
	shop, items := "null", findAll(`Item (\d+)\.`, c.Last())
	if code := findAll(`code is (\w+)\.`, c.Last()); code != nil {
		shop = fmt.Sprintf(`{"code":%q}`, code[0])
	}
	for i, id := range items {
		items[i] = `{"id":` + id + "}"
	}
	return llmtest.Turn{Content: fmt.Sprintf(`{"shop":%s,"items":[%s]}`, shop, strings.Join(items, ","))}
}

func TestLongPage(t *testing.T) {
	var items []string
	for i := range 1000 {
		items = append(items, fmt.Sprintf(`{"id":%d}`, i))
	}
	want := `{"shop":{"code":"osprey","owner":null},"items":[` + strings.Join(items, ",") + "]}"
	for name, script := range map[string]func(llmtest.Chat) llmtest.Turn{
		"parts fit": readCatalogue,
		"the context is smaller than guessed": func(c llmtest.Chat) llmtest.Turn {
			turn := readCatalogue(c)
			turn.TooLong = c.Size() > 2500
			return turn
		},
		"answers are cut off": func(c llmtest.Chat) llmtest.Turn {
			turn := readCatalogue(c)
			turn.Unfinished = len(turn.Content) > 1000
			return turn
		},
	} {
		for _, path := range []string{"", "/v1"} {
			model := llmtest.NewScripted(t, script)
			if got := run(t, llm.Config{URL: model.URL + path}, catalogueSchema, catalogue(1000)); got.Content != want {
				t.Errorf("%s, at %q: got %.200s, error %+v", name, path, got.Content, got.Error)
			}
			if chats := model.Chats(); len(chats) < 3 || slices.ContainsFunc(chats, func(c llmtest.Chat) bool { return c.Tools != nil }) {
				t.Errorf("%s, at %q: want several chats with no tools, got %d", name, path, len(chats))
			}
		}
	}
}

func TestMergedAnswerIsValidated(t *testing.T) {
	got := run(t, llm.Config{URL: llmtest.NewScripted(t, readCatalogue).URL, Context: 2048}, catalogueSchema, catalogue(400))
	if got.OK || !strings.Contains(got.Error.Message, "minItems") {
		t.Errorf("400 items where 500 are required: got %.100s, error %+v", got.Content, got.Error)
	}
}

func TestRetry(t *testing.T) {
	const schema = `{"properties":{"price":{"type":"number"}}}`
	wrong, right := llmtest.Turn{Content: `{"price":"3"}`}, llmtest.Turn{Content: `<think>3?</think>{"price":3}`}
	model := llmtest.NewScripted(t, llmtest.InOrder(wrong, right))
	if got := run(t, llm.Config{URL: model.URL}, schema, "Tea costs 3."); got.Content != `{"price":3}` {
		t.Fatalf("got %+v", got)
	}
	if second := model.Chats()[1]; !strings.Contains(second.Last(), "/properties/price") || !strings.Contains(second.Messages[1].Content, "Tea costs 3.") {
		t.Errorf("the retry lacks the error or the page: %+v", second.Messages)
	}
	model = llmtest.NewScripted(t, llmtest.InOrder(wrong, wrong, right))
	if got := run(t, llm.Config{URL: model.URL}, schema, "Tea costs 3."); got.OK || got.Content != "" || len(model.Chats()) != 2 {
		t.Errorf("after %d wrong answers got %+v, want a failure after 2", len(model.Chats()), got)
	}
}

func TestFailures(t *testing.T) {
	for _, tt := range []struct {
		turn llmtest.Turn
		text string
		kind fail.Kind
	}{
		{llmtest.Turn{TooLong: true}, catalogue(1000), fail.TooLarge},
		{llmtest.Turn{Content: `"a"`, Unfinished: true}, catalogue(1000), fail.Engine},
		{llmtest.Turn{Content: `"a"`}, strings.Repeat("a\n", maxPageBytes), fail.TooLarge},
	} {
		model := llmtest.NewScripted(t, llmtest.InOrder(tt.turn))
		if got := run(t, llm.Config{URL: model.URL}, `{"type":"string"}`, tt.text); got.OK || got.Error.Kind != tt.kind || len(model.Chats()) > 10 {
			t.Errorf("%+v: error %+v after %d chats, want %s soon", tt.turn, got.Error, len(model.Chats()), tt.kind)
		}
	}
}

func TestRealOllama(t *testing.T) {
	ollama := llmtest.StartOllama(t)
	for name, path := range map[string]string{"own": "", "v1": "/v1"} {
		t.Run(name+"/schemas", func(t *testing.T) { testRealSchemas(t, ollama+path) })
		t.Run(name+"/long page", func(t *testing.T) { testRealLongPage(t, ollama, path) })
	}
}

// The generated model knows nothing, so it can finish only where the grammar leaves it no choice.
func testRealSchemas(t *testing.T, url string) {
	for _, schema := range []string{
		`{"properties":{"颜色":{"type":"string","enum":["红","蓝"]},"a \"b\"":{"const":1},"in":{"properties":{"ok":{"type":"boolean"}}}}}`,
		`{"type":"array","maxItems":2,"items":{"$ref":"#/definitions/row"},"definitions":{"row":{"properties":{"ok":{"type":"boolean"}}}}}`,
		`{"properties":{"s":{"type":"string","maxLength":3,"pattern":"\\d*","format":"email"},"t":{"items":[{"type":"boolean"},{"enum":[1]}]}}}`,
		`{"properties":{"v":{"oneOf":[{"type":"boolean"},{"properties":{"ok":{"type":"boolean"}}}]},"next":{"$ref":"#"}}}`,
		`{"type":"boolean"}`,
		`{"properties":{"价格":{"enum":[1]},"产地":{"enum":["a\\b\n"]},"root":{"type":"boolean"},"space":{"type":"boolean"}}}`,
		`{"properties":{"":{"properties":{"":{"type":"boolean"}}},"a\\":{"enum":[{"x":[1]}]}}}`,
		`{"properties":{"a":{"type":"array","maxItems":0,"items":{"type":"string"}},"b":{"type":"string","maxLength":0}}}`,
	} {
		got := run(t, llm.Config{URL: url, Context: 4096}, schema, "Tea.")
		if t.Log(got.Content); !got.OK || !json.Valid([]byte(got.Content)) {
			t.Errorf("%s: got %s, error %+v", schema, got.Content, got.Error)
		}
	}
	// Here it may ramble, but Ollama must accept the grammar.
	const loose = `{"properties":{"a":true,"b":{},"c":{"type":"array"},"d":{"additionalProperties":{"type":"number"}},"e":{"type":"object"},"f":false}}`
	if got := run(t, llm.Config{URL: url, Context: 4096}, loose, "Tea."); !got.OK && got.Error.Kind == fail.HTTP {
		t.Errorf("%s: error %+v", loose, got.Error)
	}
}

// The model has a token for each byte, so the first parts are too long for it.
func testRealLongPage(t *testing.T, ollama, path string) {
	var mu sync.Mutex
	var read string // the prompts that Ollama's count shows to have been taken whole
	target, _ := url.Parse(ollama)
	spy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.Transport = &http.Transport{DisableKeepAlives: true}
		proxy.ServeHTTP(answer, r)
		var chat llmtest.Chat
		count := findAll(`"prompt_(?:eval_count|tokens)":(\d+)`, answer.Body.String())
		if tokens := 0; json.Unmarshal(body, &chat) == nil && count != nil && json.Unmarshal([]byte(count[0]), &tokens) == nil && tokens >= chat.Size() {
			mu.Lock()
			read += chat.Last()
			mu.Unlock()
		}
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	defer spy.Close()
	const items = 150
	got := run(t, llm.Config{URL: spy.URL + path, Context: llmtest.ServerContext}, `{"properties":{"ok":{"type":"boolean"}}}`, catalogue(items))
	if !got.OK {
		t.Fatalf("error %+v", got.Error)
	}
	mu.Lock()
	defer mu.Unlock()
	for i := range items {
		if !strings.Contains(read, fmt.Sprintf("Item %d.", i)) {
			t.Fatalf("item %d never reached the model in a whole prompt", i)
		}
	}
}
