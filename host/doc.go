// Package host changes a live node. It is the only package that writes or executes.
//
// [Open] gives the node's [Root], which plans read as an fs.FS. [Root.Discover]
// finds its daemon, and [Root.Diagnose] says what is wrong. Three methods write:
//
//   - [Root.Apply] writes a plan that the caller has made and looked at.
//   - [Root.Change] makes the plan under the node's lock, so that concurrent callers all succeed.
//   - [Root.Watch] does so again whenever someone overwrites the change.
//
// Each write is a transaction. Every file is whole at every moment, a failure
// restores the node, and what a crash interrupts is finished or undone by the
// next call. No daemon is restarted unless [ApplyOptions] ask for it.
// docs/safety.md lists the guarantees and their limits.
//
// Reading works everywhere. Writing needs Linux, and elsewhere fails with
// [errors.ErrUnsupported].
package host
