package nvidia

import (
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// process is one of the node's processes, in a container or not.
type process struct {
	node   fs.FS
	folder string
}

func processes(node fs.FS, program string) []process {
	var found []process
	for _, folder := range glob(node, "/proc/[0-9]*") {
		if p := (process{node, folder}); path.Base(p.words("cmdline")[0]) == program {
			found = append(found, p)
		}
	}
	return found
}

func (p process) words(file string) []string {
	return strings.Split(readText(p.node, p.folder+"/"+file), "\x00")
}

// option returns a setting from its flag or else its variable, as NVIDIA's programs take them.
// A flag with no "=" gives "true".
func (p process) option(flag, variable string) string {
	for _, arg := range p.words("cmdline")[1:] {
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if name == flag && hasValue {
			return value
		} else if name == flag {
			return "true"
		}
	}
	for _, entry := range p.words("environ") {
		if value, found := strings.CutPrefix(entry, variable+"="); found {
			return value
		}
	}
	return ""
}

func (p process) isOn(flag, variable string) bool {
	on, _ := strconv.ParseBool(p.option(flag, variable))
	return on
}
