// Package host changes a live node. It is the only package that writes or executes.
//
// [Open] gives the node's [Root], which plans read as an fs.FS, and [OpenWith] does so
// for a caller that has only parts of the node mounted. [Root.Discover]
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
// # How a change is made
//
// Take a plan that adds a runtime to /etc/docker/daemon.json, and options that
// name Docker's unit:
//
//	lock      flock the node, and recover what an earlier run left in the journal
//	verify    check that nothing that the plan read has changed
//	journal   store the old and the new text, and that docker.service needs a reload
//	write     stage the new text in a temporary file, sync it, rename it to daemon.json
//	activate  run "systemctl reload docker.service", and then the caller's check
//	close     remove the journal
//
// The journal comes first and each later step can be repeated, so any run can go
// on from where another died. To roll back, a run swaps old and new in the
// journal, and takes the same steps.
//
// Reading works everywhere. Writing needs Linux, and elsewhere fails with
// [errors.ErrUnsupported].
package host
