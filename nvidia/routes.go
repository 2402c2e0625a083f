package nvidia

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// route is a way by which a node's containers get GPUs: a runtime, Docker's --gpus, or an
// OCI hook of CRI-O. Most faults matter only on some routes.
type route struct {
	// subject names it in a message.
	subject  string
	position runtimeconfig.Position
	mode     RuntimeMode
	// config is nil where the daemon applies a CDI spec itself.
	config *toolkitConfig
	// runtime is the one that its containers run under.
	runtime string
}

func (r route) usesHook() bool { return r.mode == RuntimeLegacy }

func (r route) mayUseHook() bool { return r.usesHook() || r.mode == RuntimeAuto }

// toolkitRuntime is a runtime of the daemon that runs one of the toolkit's programs.
type toolkitRuntime struct {
	route
	name string
	// binary is the program as the daemon or its wrapper names it, and program its last element.
	binary, program string
}

// toolkitRuntimes returns them in the order of their names.
func (v *view) toolkitRuntimes() []toolkitRuntime {
	var runtimes []toolkitRuntime
	for _, name := range slices.Sorted(maps.Keys(v.daemon.Runtimes)) {
		binary, found := v.toolkitBinaryOf(name)
		if !found {
			continue
		}
		config := v.runtimeConfigOf(binary)
		runtimes = append(runtimes, toolkitRuntime{
			route: route{
				subject: fmt.Sprintf("runtime %q", name), position: v.daemon.Runtimes[name].Position,
				mode: v.modeOf(binary, config), config: config, runtime: name,
			},
			name: name, binary: binary, program: path.Base(binary),
		})
	}
	return runtimes
}

// isSpare reports whether a runtime is merely offered, as installers offer nvidia-cdi and nvidia-legacy.
func (c *checker) isSpare(r toolkitRuntime) bool {
	return r.name != c.daemon.Default && r.program != autoProgram
}

// defaultRuntime returns the daemon's default, if that is NVIDIA's.
func (c *checker) defaultRuntime() (toolkitRuntime, bool) {
	i := slices.IndexFunc(c.runtimes, func(r toolkitRuntime) bool { return r.name == c.daemon.Default })
	if i < 0 {
		return toolkitRuntime{}, false
	}
	return c.runtimes[i], true
}

// findRoutes returns the routes that are in use, or that nobody has to set up before using them.
func (c *checker) findRoutes() []route {
	var routes []route
	if r, exists := c.gpusRoute(); exists {
		routes = append(routes, r)
	}
	if r, exists := c.ociHookRoute(); exists {
		routes = append(routes, r)
	}
	for _, r := range c.runtimes {
		if !c.isSpare(r) {
			routes = append(routes, r.route)
		}
	}
	return routes
}

// hookRoute returns the route of a hook that the daemon adds by itself. An NVIDIA runtime in any
// other mode than legacy takes that hook out again, and serves the request in its own way.
func (c *checker) hookRoute(subject, hook string, at runtimeconfig.Position) route {
	r := route{
		subject: subject, position: at, runtime: c.daemon.Default,
		mode: RuntimeLegacy, config: c.configOf(hook, c.env),
	}
	byDefault, isNVIDIA := c.defaultRuntime()
	switch {
	case isNVIDIA && !byDefault.usesHook():
		r.mode, r.config = byDefault.mode, byDefault.config
	case !isNVIDIA && c.runsToolkit(c.daemon.Default):
		r.mode = RuntimeAuto // a wrapper hides the mode
	}
	return r
}

// ociHookRoute finds the hook that the GPU Operator gives CRI-O while CDI is off.
func (c *checker) ociHookRoute() (route, bool) {
	for _, file := range locate(c.node, c.list("hooks_dir"), "*.json") {
		var declared struct{ Hook struct{ Path string } }
		content, _ := rootfs.ReadFile(c.node, file)
		if json.Unmarshal(content, &declared) != nil {
			continue
		}
		program := declared.Hook.Path
		isToolkits := path.Base(program) == prestartProgram || path.Base(program) == "nvidia-container-toolkit"
		if isToolkits && c.has(program) {
			subject := "CRI-O's OCI hook"
			if c.daemon.Daemon == runtimeconfig.Podman {
				subject = "Podman's OCI hook"
			}
			return c.hookRoute(subject, program, runtimeconfig.Position{File: file}), true
		}
	}
	return route{}, false
}

// routeWhere returns the first route that meets a condition.
func (c *checker) routeWhere(meets func(route) bool) (route, bool) {
	i := slices.IndexFunc(c.routes, meets)
	if i < 0 {
		return route{}, false
	}
	return c.routes[i], true
}

func (r route) reads(config *toolkitConfig) bool {
	return cmp.Or(r.config, &toolkitConfig{}).file == config.file
}

func (c *checker) hookReads(config *toolkitConfig) bool {
	return slices.ContainsFunc(c.routes, func(r route) bool { return r.usesHook() && r.reads(config) })
}

func (c *checker) hookMayRead(config *toolkitConfig) bool {
	return slices.ContainsFunc(c.routes, func(r route) bool { return r.mayUseHook() && r.reads(config) })
}
