// Package model checks package containerd's typed model, migration and hosts.toml
// edits against real containerd.
package model
