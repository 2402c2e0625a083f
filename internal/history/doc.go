// Package history plays seeded random histories on a node, and checks the library against
// a model of who wants what.
//
// Three owners install, run again, change their minds and revert. Between their steps a
// person edits, reformats, moves, migrates and overwrites the files, the daemon is upgraded,
// and plans are cut short by crashes. After each of the owners' steps there is no new error,
// nobody else's setting is lost, and a rerun is empty. When all have left, only the
// person's edits remain.
//
//	go test ./internal/history -histories 100000
//	go test ./internal/history -run TestHistories/k3s -first 4711 -histories 1 -diffs
package history
