// Package containerd reads, explains and edits the configuration of containerd 1.6
// to 2.4, in config versions 1 to 4.
//
// The same files mean different things to different releases. containerd 1 lets an
// imported file replace a plugin's whole table, and forgets runc once any runtime
// is declared. containerd 2 merges by key, and converts old layouts with some loss.
// A [Daemon] knows these rules:
//
//   - [Daemon.Inspect] predicts what a release loads from a node, says where each
//     value comes from, and finds what is wrong.
//   - [Daemon.Ensure] adds and removes runtimes, and sets the default and CDI.
//   - [Daemon.Configure] changes any setting of [Config].
//   - [Daemon.Rewrite] is Ensure for the text of one file.
//
// Each edit goes to the file and table that decide the setting, predicts its own
// result, and is refused unless that differs from the present in just what was
// asked. containerd needs a restart for any change.
//
// With no node or release at hand, [Parse], [Decode], [Update], [Merge] and [Migrate]
// work on one file. [Hosts] is a registry's hosts.toml.
package containerd
