// Package containerlibs knows how CRI-O and Podman read registries.conf and storage.conf, for which
// both have the same libraries.
//
// Each [[registry]] table has a prefix, and an image follows the longest one that matches its name.
// A later file's table replaces an earlier one with the same prefix, whole. So a drop-in with
//
//	[[registry]]
//	location = "docker.io"
//	[[registry.mirror]]
//	location = "mirror.example"
//
// also takes away the "blocked = true" that the main file has for docker.io.
package containerlibs
