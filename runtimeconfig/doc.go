// Package runtimeconfig edits the configuration of containerd, Docker and CRI-O
// so that the daemon loads what was asked, nothing else changes, and the change
// can be taken back.
//
// The same files mean different things to different daemon releases, so every
// change goes one way: read the node, predict what the daemon loads, make the
// smallest edit, predict again and refuse if anything else moved, show the plan,
// apply it. All but the last step are pure functions of an [io/fs.FS].
//
// This package holds the vocabulary:
//
//   - A [Daemon], from the containerd, docker or crio package, predicts an
//     [Effective] configuration with its [Findings], and turns an [Intent] into an [Edit].
//   - [NewPlan] runs edits for an owner and returns a [Plan], which the host
//     package applies. [Revert] takes an owner's changes back.
//   - A [Document] is a TOML, JSON or YAML file that keeps every byte that an edit
//     does not concern. [Diff], [Merge] and [Merge3] compare and combine documents.
//
// Paths in plans, findings and errors are always the node's own, such as
// /etc/containerd/config.toml, wherever its root is mounted.
package runtimeconfig
