package distro

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// detection is how k3s finds a runtime by itself.
type detection struct {
	program, shim string
	// since is the containerd from which on every k3s looks for it.
	since release.Number
	// fixedPath is where k3s looked until it came to use its PATH.
	fixedPath string
}

// searchesPathSince is the containerd of the first k3s that looks on its PATH.
var searchesPathSince = release.Of(1, 7, 22)

const toolkitDir, kwasmDir = "/usr/local/nvidia/toolkit", "/opt/kwasm/bin"

// detectable are the runtimes that k3s declares when it finds their programs.
var detectable = func() map[string]detection {
	const nvidia, nvidiaPath = "nvidia-container-runtime", toolkitDir + ":/usr/bin"
	all := map[string]detection{
		"crun":                {"crun", runcShim, defaultOptionSince, "/usr/sbin:/usr/bin:/usr/local/bin:/usr/local/sbin"},
		"nvidia":              {nvidia, runcShim, 0, nvidiaPath},
		"nvidia-experimental": {nvidia + "-experimental", runcShim, 0, nvidiaPath},
		// This came in October 2024, and so is in only some of the k3s that have containerd 1.7.
		"nvidia-cdi": {nvidia + ".cdi", runcShim, containerd2, nvidiaPath},
	}
	for name := range strings.FieldsSeq("spin lunatic slight wws wasmedge wasmer wasmtime") {
		version := "v1"
		if name == "spin" {
			version = "v2"
		}
		program, shim := "containerd-shim-"+name+"-"+version, "io.containerd."+name+"."+version
		all[name] = detection{program, shim, defaultOptionSince, kwasmDir + ":/usr/bin:/usr/sbin"}
	}
	return all
}()

// detect returns the programs of the runtimes that the next start declares by itself, by name.
func (t *k3sTemplate) detect() map[string]string {
	found := map[string]string{}
	for name, how := range detectable {
		last := t.lastProgram(name)
		// Only k3s itself, or a person who knows it, tells that an older one looks for a runtime.
		isShown := path.Base(last) == how.program || t.Options.Last(defaultOption).Text == name
		if !isShown && t.leastContainerd() < how.since {
			continue
		}
		program, isOnPath := rootfs.LookPath(t.Node, how.program, t.searchPath(name))
		// What is out of sight is taken to be as it was.
		mayBeThere := rootfs.Hides(t.Node, last) || (t.Options.isPartial && rootfs.IsExecutable(t.Node, last))
		if last != "" && mayBeThere {
			found[name] = last
		} else if isOnPath {
			found[name] = program
		}
	}
	return found
}

// lastProgram returns the program that the base gave a runtime last time, or "".
func (t *k3sTemplate) lastProgram(name string) string {
	root := t.last.Root()
	return root.Get(runtimeSetting(root, "runtimes", name, "options", "BinaryName")...).Str()
}

// leastContainerd returns containerd's release, or else the oldest that is taken for granted.
func (t *k3sTemplate) leastContainerd() release.Number {
	if versionOf(t.last.Root()) >= 3 {
		return cmp.Or(t.Containerd, containerd2)
	}
	return cmp.Or(t.Containerd, searchesPathSince)
}

// searchPath returns the folders in which k3s looks for a runtime's program.
func (t *k3sTemplate) searchPath(name string) string {
	if t.leastContainerd() < searchesPathSince {
		return detectable[name].fixedPath
	}
	own := cmp.Or(t.Options.command.Env["PATH"].Text, rootfs.DefaultPath)
	return strings.Join([]string{toolkitDir, kwasmDir, t.BinDirs[0], own}, ":")
}

// checkSeen fails if k3s may find a program for the runtime outside the node's mounts.
func (t *k3sTemplate) checkSeen(name string) error {
	program := detectable[name].program
	for folder := range strings.SplitSeq(t.searchPath(name), ":") {
		if _, err := rootfs.Stat(t.Node, path.Join(folder, program)); program != "" && rootfs.IsUnseen(err) {
			return err
		}
	}
	return nil
}

// foundText returns the tables that k3s writes for the runtimes that it finds, but for those that root has.
func (t *k3sTemplate) foundText(root *tree.Node) string {
	const tables = "\n[%[1]s]\n  runtime_type = %[2]q\n[%[1]s.options]\n  BinaryName = %[3]s\n  SystemdCgroup = %[4]t\n"
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t.found)) {
		if at := runtimeSetting(root, "runtimes", name); root.Get(at...) == nil {
			fmt.Fprintf(&text, tables, tree.FormatPath(at), detectable[name].shim, tree.Quote(t.found[name]), t.usesSystemd())
		}
	}
	return text.String()
}

// usesSystemd reports k3s's choice of cgroup driver, which it makes by how it was started.
func (t *k3sTemplate) usesSystemd() bool {
	root := t.last.Root()
	return root.Get(runtimeSetting(root, "runtimes", "runc", "options", "SystemdCgroup")...).True()
}
