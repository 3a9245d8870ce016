package ask

import (
	"strings"

	"pacfetch/internal/service/llm"
)

const (
	// minResultBytes is what is always left of a tool's result: enough to say which page it was.
	minResultBytes = 300
	cutNotice      = "\n[Cut to fit your context. For more, call the tool again with find or a small maxLength.]"
)

// shorten frees about a third of the room that tool results take, from the
// oldest on, and tells the model so. It reports false if there is none to free.
func shorten(messages []llm.Message) bool {
	spare := func(m llm.Message) int {
		if m.Role != llm.ToolRole {
			return 0
		}
		return max(len(m.Content)-len(cutNotice)-minResultBytes, 0)
	}
	total := 0
	for _, m := range messages {
		total += spare(m)
	}
	wanted := max(total/3, 1000)
	for i, m := range messages {
		if n := min(spare(m), wanted); n > 0 {
			messages[i].Content = strings.ToValidUTF8(m.Content[:len(m.Content)-len(cutNotice)-n], "") + cutNotice
			wanted -= n
		}
	}
	return total > 0
}
