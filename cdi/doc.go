// Package cdi reads, checks and writes Container Device Interface specs.
//
// A daemon skips a whole spec, and says so only in its log, if one field or the
// cdiVersion is newer than the CDI library that it was built with. So the functions
// here take the daemon, as its Inspect method describes it, and answer for that
// release. A nil daemon stands for the newest rules and the default folders.
//
//   - [Parse], [Decode], [Update], [MoveRoot] and [Validate] work on one file.
//   - [Load] and [Check] read a node's spec folders as the daemon does.
//   - [Write] puts a spec on a node, in the lowest version that can express it.
package cdi
