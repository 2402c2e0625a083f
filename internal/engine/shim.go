package engine

import (
	"path"
	"strings"
)

// ShimPrefix starts the name of every containerd shim's program.
const ShimPrefix = "containerd-shim-"

// ShimProgram returns the program that containerd looks for to run a runtime type, such as
// containerd-shim-kata-v2 for "io.containerd.kata.v2". Any other text names its program itself.
func ShimProgram(runtimeType string) string {
	words := strings.Split(runtimeType, ".")
	if path.IsAbs(runtimeType) || len(words) < 2 {
		return runtimeType
	}
	return ShimPrefix + strings.Join(words[len(words)-2:], "-")
}
