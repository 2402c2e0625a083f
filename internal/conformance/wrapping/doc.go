// Package wrapping runs the toolkit's real nvidia-container-runtime on generated config.toml
// files, over stand-ins for runc and crun. It compares whether that fails, and which program
// it wraps, with what package nvidia says. It needs neither root nor a GPU.
package wrapping
