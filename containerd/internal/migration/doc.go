// Package migration rewrites one file in another config version, and merges files of
// different versions.
//
// A migration goes one version at a time. Each step moves the settings to where the
// schema puts them, and then deals with those that change their form or meaning.
// From version 2 to 3,
//
//	[plugins."io.containerd.grpc.v1.cri".cni]
//	bin_dir = "/opt/bin" # ours
//
// becomes
//
//	[plugins."io.containerd.cri.v1.runtime".cni]
//	bin_dirs = ["/opt/bin"] # ours
//
// with a finding that containerd 2.0 has no bin_dirs. Unlike the daemon's own
// conversion, which package loading predicts, a migration loses nothing silently.
package migration
