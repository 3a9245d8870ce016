package verdict

import (
	"net/http"
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	for _, tt := range []struct {
		status int
		value  string
		want   time.Duration
	}{
		{429, " 3", 3 * time.Second},
		{503, "Sun, 06 Nov 1994 08:50:37 GMT", time.Minute},
		{503, "Sun, 06 Nov 1994 08:00:00 GMT", 0},
		{429, "-1", 0},
		{200, "3", 0},
	} {
		header := http.Header{"Retry-After": {tt.value}, "Date": {"Sun, 06 Nov 1994 08:49:37 GMT"}}
		if got := RetryAfter(tt.status, header); got != tt.want {
			t.Errorf("RetryAfter(%d, %q) = %v, want %v", tt.status, tt.value, got, tt.want)
		}
	}
}
