// Package bench measures pacfetch beside its peers, and prints the table of
// docs/speed.md. It runs on Linux, with the programs that .ci/install sets up:
//
//	go test ./internal/test/bench -bench Peers         # every row
//	go test ./internal/test/bench -bench Peers/tunnel  # one row
//	go test ./internal/test/bench -bench Questions     # calls and bytes for an answer
//	go test ./internal/test/bench -bench Soak -timeout 20m
package bench
