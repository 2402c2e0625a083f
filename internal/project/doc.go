// Package project has no code. Its tests hold the repository to its own rules:
// the import layers, a small import, and docs that match the code.
package project
