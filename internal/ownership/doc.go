// Package ownership keeps track of whose each setting is, by meaning.
//
// The ledger's records take an owner's text out of the files that it wrote. That is exact on
// a node that nobody else has touched, and blind on any other. So an owner also has claims:
//
//	created    runtimes.crun
//	wrote      runtimes.crun.options.BinaryName = "/usr/bin/crun"
//	inherited  runtimes.crun.options.SystemdCgroup = true
//	asked      default_runtime_name = "crun"
//
// A claim's key is portable, and its value is compared with what the daemon is predicted to
// load. It so survives a migration, another spelling and a move to another file.
//
// Each plan has a tenure for each daemon that it guards. When it begins, the tenure hands
// over what other owners rely on, keeps whole the runtimes that people have built on, and
// takes out whatever the records have missed. When the edits have run, it works out the new
// claims, reports conflicts, leaves the files alone if they mean the same as before, and has
// the engine judge the rest.
package ownership
