// Package cdi reads, checks and writes Container Device Interface specs.
//
// A spec is a file in /etc/cdi or /var/run/cdi that says what a container gets when
// it asks for a device. This one offers the device "example.com/gpu=0":
//
//	cdiVersion: 1.1.0
//	kind: example.com/gpu
//	devices:
//	  - name: "0"
//	    containerEdits: {deviceNodes: [{path: /dev/gpu0}]}
//
// Each daemon release reads specs with the CDI library that it was built with. If
// one field or the cdiVersion is newer than that library, the daemon skips the whole
// spec, and says so only in its log. containerd 1.7.35 reads up to 0.8.0, so there
// this device does not exist. [Check] reports that, with a fix that sets the version
// to 0.5.0, the lowest that can express the spec.
//
// The functions here therefore take the daemon, as its Inspect method describes it,
// and answer for that release. A nil daemon stands for the newest library and the
// default folders.
//
//   - [Parse], [Decode], [Update], [MoveRoot] and [Validate] work on one file.
//   - [Load] and [Check] read a node's spec folders as the daemon does.
//   - [Write] puts a spec on a node, in the lowest version that can express it.
package cdi
