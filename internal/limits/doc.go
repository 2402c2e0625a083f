// Package limits has only tests. They put a hostile file of each format on a whole node, and then
// diagnose, change and revert it: fuzzed, over each limit, and as large as the limits allow.
// docs/performance.md has the limits and the figures.
package limits
