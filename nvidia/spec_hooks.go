package nvidia

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const (
	hookSymlinks     = "create-symlinks"
	hookLDCache      = "update-ldcache"
	hookCUDACompat   = "enable-cuda-compat"
	hookNoNewNodes   = "disable-device-node-modification"
	hookProfile      = "update-application-profile"
	hookMemoryLimits = "apply-cuda-memory-limits"
)

var hookNames = []string{hookSymlinks, hookLDCache, hookCUDACompat, hookNoNewNodes, hookProfile, hookMemoryLimits}

func findHookProgram(node fs.FS) string {
	for _, program := range []string{hookProgram, ctkProgram} {
		if name, found := rootfs.LookPath(node, program, toolkitPath); found {
			return name
		}
	}
	return path.Join(packageDir, hookProgram)
}

// unknownHooks returns the hooks that the hook program lacks, since before v1.18 it
// fails the container on one of those. It searches the program's bytes for each name.
// Every release has update-ldcache, so a file without that name tells nothing.
func unknownHooks(node fs.FS, program string) []string {
	// The GPU Operator installs a script in front of the program.
	for _, name := range []string{program + ".real", program} {
		content, _ := rootfs.ReadFile(node, name)
		knows := func(hook string) bool { return bytes.Contains(content, []byte(hook)) }
		if knows(hookLDCache) {
			return slices.DeleteFunc(slices.Clone(hookNames), knows)
		}
	}
	return nil
}

// hook returns the named hook, or none if it is skipped.
func (g *generator) hook(name string, args ...string) []cdi.Hook {
	if slices.Contains(g.skipHooks, name) {
		return nil
	}
	command := []string{path.Base(g.hookPath)}
	if command[0] == ctkProgram {
		command = append(command, "hook")
	}
	stage := "createContainer"
	if name == hookMemoryLimits {
		stage = "createRuntime" // it sets the container's cgroup from outside
	}
	return []cdi.Hook{{
		HookName: stage,
		Path:     g.hookPath,
		Args:     slices.Concat(command, []string{name}, args),
		Env:      []string{"NVIDIA_CTK_DEBUG=false"},
	}}
}

// linkHook returns the hook that makes links, given their targets by their paths.
func (g *generator) linkHook(links map[string]string) []cdi.Hook {
	var args []string
	for _, link := range slices.Sorted(maps.Keys(links)) {
		args = append(args, "--link", links[link]+"::"+link)
	}
	if args == nil {
		return nil
	}
	return g.hook(hookSymlinks, args...)
}

// commonHooks are in the order that they must run: the linker's cache is rebuilt
// after the links and the compatibility libraries are in place.
func (g *generator) commonHooks() []cdi.Hook {
	var cached []string
	for _, dir := range folders(g.files.libraries) {
		cached = append(cached, "--folder", dir)
	}
	return slices.Concat(
		g.linkHook(g.files.links()),
		g.hook(hookCUDACompat, "--host-driver-version="+g.files.version),
		g.hook(hookLDCache, cached...),
		g.hook(hookNoNewNodes),
		g.hook(hookProfile))
}
