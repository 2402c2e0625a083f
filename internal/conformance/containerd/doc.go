// Package containerd checks the predictions and edits of the library's package
// containerd against real releases.
//
// The flag -configurations sets how many generated configurations each release is
// booted on, and -seed the first of them.
package containerd
