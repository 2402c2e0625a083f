package nvidia

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const (
	hookSymlinks     = "create-symlinks"
	hookLDCache      = "update-ldcache"
	hookCUDACompat   = "enable-cuda-compat"
	hookNoNewNodes   = "disable-device-node-modification"
	hookProfile      = "update-application-profile"
	hookMemoryLimits = "apply-cuda-memory-limits"

	flagCUDAVersion = "host-cuda-version"
)

var hookNames = []string{hookSymlinks, hookLDCache, hookCUDACompat, hookNoNewNodes, hookProfile, hookMemoryLimits}

// hookReleases are the first releases with each hook or flag that v1.13 lacks.
var hookReleases = map[string]release.Number{
	hookCUDACompat:   release.Of(1, 17, 5),
	hookNoNewNodes:   release.Of(1, 18, 0),
	flagCUDAVersion:  release.Of(1, 19, 0),
	hookProfile:      release.Of(1, 20, 0),
	hookMemoryLimits: release.Of(1, 20, 1),
}

var libraryName = regexp.MustCompile(`^lib.+\.so(\.|$)`)

// findHookProgram also finds a toolkit that is in no usual folder, as on NixOS.
func (g *generator) findHookProgram() string {
	searched := strings.Split(toolkitPath, ":")
	for _, binary := range g.runtimeBinaries() {
		searched = append(searched, path.Dir(binary))
	}
	for _, file := range g.specsOfKind(g.onDisk) {
		for _, hook := range file.Spec.ContainerEdits.Hooks {
			searched = append(searched, path.Dir(hook.Path))
		}
	}
	for _, program := range []string{hookProgram, ctkProgram} {
		if name, found := rootfs.LookPath(g.node, program, strings.Join(searched, ":")); found {
			return name
		}
	}
	return path.Join(packageDir, hookProgram)
}

// readHookProgram returns the hook program's bytes, in which the names of its hooks and flags
// stand. Every release has update-ldcache, so a file without that name tells nothing.
func readHookProgram(node fs.FS, program string) []byte {
	// The GPU Operator installs a script in front of the program.
	for _, name := range []string{program + ".real", program} {
		if content, _ := rootfs.ReadFile(node, name); bytes.Contains(content, []byte(hookLDCache)) {
			return content
		}
	}
	return nil
}

// hookProgramKnows reports whether the program may have a hook or a flag. It fails
// the container on an unknown flag, and before v1.18 on an unknown hook.
func (g *generator) hookProgramKnows(name string) bool {
	if g.hookText != nil {
		return bytes.Contains(g.hookText, []byte(name))
	}
	return g.hookRelease == 0 || g.hookRelease >= hookReleases[name]
}

// hook returns the named hook, or none if it is skipped.
func (g *generator) hook(name string, args ...string) []cdi.Hook {
	if slices.Contains(g.SkipHooks, name) || !g.hookProgramKnows(name) {
		return nil
	}
	command := []string{path.Base(g.HookPath)}
	if command[0] == ctkProgram {
		command = append(command, "hook")
	}
	stage := "createContainer"
	if name == hookMemoryLimits {
		stage = "createRuntime" // it sets the container's cgroup from outside
	}
	return []cdi.Hook{{
		HookName: stage,
		Path:     g.HookPath,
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

// cacheHook returns the hook that adds the libraries' folders to the linker's cache, in their order.
func (g *generator) cacheHook(files []string) []cdi.Hook {
	var args []string
	for _, name := range files {
		if dir := path.Dir(name); libraryName.MatchString(path.Base(name)) && !slices.Contains(args, dir) {
			args = append(args, "--folder", dir)
		}
	}
	if args == nil {
		return nil
	}
	if g.LdconfigPath != "" {
		args = slices.Insert(args, 0, "--ldconfig-path", g.LdconfigPath)
	}
	return g.hook(hookLDCache, args...)
}

// libraryHooks are in the order that they must run: the linker's cache is rebuilt
// after the links and the compatibility libraries are in place.
func (g *generator) libraryHooks(links map[string]string) []cdi.Hook {
	return slices.Concat(
		g.linkHook(links),
		g.hook(hookCUDACompat, "--host-driver-version="+g.files.version),
		g.cacheHook(g.files.libraries))
}
