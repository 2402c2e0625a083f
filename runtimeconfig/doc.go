// Package runtimeconfig edits the configuration of containerd, Docker, CRI-O and Podman
// so that the daemon loads what was asked, nothing else changes, and the change
// can be taken back.
//
// # The model
//
// A node is a machine's files, as an [io/fs.FS] whose root is its "/". A [Daemon],
// from the containerd, docker, crio or podman package, knows how one release reads them.
// The same files mean different things to different releases, so you state an
// [Intent], and the daemon turns it into an [Edit]. [NewPlan] runs edits for an owner:
//
//	daemon := docker.Daemon{Release: "27.5.1"}
//	on := true
//	edit := daemon.Ensure(runtimeconfig.Intent{CDI: &on})
//	plan, err := runtimeconfig.NewPlan(node, "my-agent", edit)
//
// The edit predicts what the daemon loads, makes the smallest change to the files,
// and predicts again. If the intent would not hold, or anything else would move, it
// returns a [*RefusedError]. Otherwise the [Plan] shows what would be written:
//
//	--- /etc/docker/daemon.json
//	+++ /etc/docker/daemon.json
//	@@ -1,3 +1,6 @@
//	 {
//	-  "debug": true
//	+  "debug": true,
//	+  "features": {
//	+    "cdi": true
//	+  }
//	 }
//
// For Docker 28.2, where CDI is on by default, the same intent changes no setting.
//
// Planning writes nothing: the host package applies a plan. The node then remembers
// what "my-agent" changed, so the same edit plans nothing more, and [Revert] takes
// the change back.
//
// # Predictions
//
// [Daemon.Inspect] returns a prediction by itself. The [Effective] configuration says
// whether the daemon starts, which value each [Setting] has and where that comes
// from, and in its [Findings] what is wrong.
//
// # Documents
//
// A [Document] is a TOML, JSON or YAML file that keeps every byte that an edit does
// not concern. [Diff], [Merge] and [Merge3] compare and combine documents, with no
// daemon involved.
//
// # Conventions
//
// These hold in every package of the module:
//
//   - Paths in plans, findings and errors are the node's own, such as
//     /etc/containerd/config.toml, wherever its root is mounted.
//   - A nil argument does not panic. Unless nil has a stated meaning, a call that can
//     fail returns an error that names the argument, and an edit does so when it is
//     planned. Any other call takes nil for empty.
//   - go-cmp can compare the data types with no options.
package runtimeconfig
