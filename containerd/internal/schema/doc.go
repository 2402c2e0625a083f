// Package schema says what containerd's settings are: which keys each release has,
// where each config version keeps them, and how the releases differ. It reads no file.
//
// A [Field] is a key with its type, its default and the [Releases] that have it. A
// [Layout] is the arrangement of one config version. One more, [ModelLayout], is that
// of containerd.Config, and names a setting whatever the version. The pause image is at
//
//	model      cri.sandbox_image
//	version 1  plugins.cri.sandbox_image
//	version 2  plugins."io.containerd.grpc.v1.cri".sandbox_image
//	version 3  plugins."io.containerd.cri.v1.images".pinned_images.sandbox
//
// and [Layout.Follow] turns any of these paths into another. In the rooms of containerd,
// a "setting" is a path in ModelLayout, a "key" is one in the layout of a release, and
// a "path" is one as a file writes it.
package schema
