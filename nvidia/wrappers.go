package nvidia

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// A daemon may reach the NVIDIA runtime through a link or a script, such as Amazon
// Linux's /etc/docker-runtimes.d/nvidia.

var (
	// execsToolkit matches: exec /usr/bin/nvidia-container-runtime "$@"
	execsToolkit = regexp.MustCompile(`\bexec\s+"?((?:/[\w./-]*/)?` + autoProgram + `(?:\.cdi|\.legacy)?)"?\s`)
	// redirectsToolkit matches a line that changes which file the toolkit reads, or which programs it finds.
	redirectsToolkit = regexp.MustCompile(`(PATH|XDG_CONFIG_HOME)=`)
)

// toolkitBinaryOf returns the NVIDIA runtime that one of the daemon's runtimes starts. It finds none
// behind a wrapper whose effect is unknown.
func (v *view) toolkitBinaryOf(name string) (binary string, found bool) {
	program := cmp.Or(v.programOf(name), v.daemon.Runtimes[name].Binary)
	if program == "" || isRuntimeProgram(program) {
		return program, program != ""
	}
	if target := resolve(v.node, v.locateBinary(program)); isRuntimeProgram(target) {
		return target, true
	}
	for _, l := range v.scriptOf(program) {
		if redirectsToolkit.MatchString(l.text) {
			break
		}
		if match := execsToolkit.FindStringSubmatch(l.text); match != nil {
			return match[1], true
		}
	}
	return "", false
}

// leadsToToolkit reports whether a program is an NVIDIA runtime, or seems to run one. Wrapping
// such a program would make the two call each other for ever.
func (v *view) leadsToToolkit(program string) bool {
	binary := v.locateBinary(program)
	namesToolkit := func(l line) bool { return strings.Contains(l.text, autoProgram) }
	return isNamedNVIDIA(binary) || isNamedNVIDIA(resolve(v.node, binary)) ||
		slices.ContainsFunc(v.scriptOf(program), namesToolkit)
}

// scriptOf returns the lines of a program that is small enough to be a script.
func (v *view) scriptOf(program string) []line {
	const largestScript = 1 << 16
	binary := v.locateBinary(program)
	if info, err := rootfs.Stat(v.node, binary); err != nil || info.Size() > largestScript || !path.IsAbs(binary) {
		return nil
	}
	return readLines(v.node, binary)
}

func isNamedNVIDIA(name string) bool { return strings.Contains(path.Base(name), "nvidia") }
