package mcpserver

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// heartbeat is well within the minute of silence after which clients give a call up.
const heartbeat = 10 * time.Second

// reportProgress returns a function that tells the call's client of a step, if it
// asked to be told. The latest step is repeated while it lasts, until stop is called.
func reportProgress(ctx call) (report func(message string), stop func()) {
	token := ctx.Request.Params.GetProgressToken()
	if token == nil {
		return func(string) {}, func() {}
	}
	steps, done := make(chan string), make(chan struct{})
	go func() {
		defer close(done)
		message, open := <-steps
		for n := 1.0; open; n++ {
			// A client that has gone will miss the result too.
			_ = ctx.Request.Session.NotifyProgress(ctx,
				&mcp.ProgressNotificationParams{ProgressToken: token, Progress: n, Message: message})
			select {
			case message, open = <-steps:
			case <-time.After(heartbeat):
			}
		}
	}()
	return func(message string) { steps <- message }, func() { close(steps); <-done }
}
