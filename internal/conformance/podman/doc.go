// Package podman holds the predictions and edits of package podman to the real Podman.
package podman
