// Package e2e holds the tests that use the built binary as a person or an MCP
// client would. They import nothing of the product.
package e2e
