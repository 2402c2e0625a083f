package nvidia

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// toolkitRuntime is a runtime of the daemon that runs one of the toolkit's programs.
type toolkitRuntime struct {
	name string
	// binary is the program as the daemon names it, and program its last element.
	binary, program string
	position        runtimeconfig.Position
	config          toolkitConfig
}

// checkToolkit returns the toolkit's runtimes that the daemon offers.
func (c *checker) checkToolkit() []toolkitRuntime {
	// Several runtimes mostly share one config.toml, whose faults are reported once.
	configs := map[string]toolkitConfig{}
	checkConfigOf := func(binary string) toolkitConfig {
		file := toolkitConfigPath(c.node, binary)
		if _, checked := configs[file]; !checked {
			configs[file] = c.checkToolkitConfig(file)
		}
		return configs[file]
	}
	var runtimes []toolkitRuntime
	for name, r := range c.runtimes {
		if isRuntimeProgram(r.Binary) {
			runtimes = append(runtimes, toolkitRuntime{
				name:     name,
				binary:   r.Binary,
				program:  path.Base(r.Binary),
				position: r.Position,
				config:   checkConfigOf(r.Binary),
			})
		}
	}
	if binary, found := rootfs.LookPath(c.node, autoProgram, toolkitPath); found && runtimes == nil {
		checkConfigOf(binary)
	}
	c.checkInstalled(runtimes)
	// A daemon that exits may have files that could not be read.
	if c.daemon != nil && c.daemon.Outcome != runtimeconfig.Exits {
		for _, usual := range (Options{}).Intent().Runtimes {
			c.checkOffered(usual.Name, path.Base(usual.Binary), runtimes)
		}
	}
	return runtimes
}

// checkInstalled reports a node that needs the toolkit, and has none of its programs.
func (c *checker) checkInstalled(runtimes []toolkitRuntime) {
	programs := []string{autoProgram, cdiProgram, legacyProgram, hookProgram, ctkProgram, prestartProgram}
	for _, r := range runtimes {
		programs = append(programs, r.binary)
	}
	installed := func(program string) bool { return hasProgram(c.node, program, toolkitPath) }
	if slices.ContainsFunc(programs, installed) || c.Driver.Root == gkeRoot {
		return
	}
	c.report(runtimeconfig.Finding{
		Code: codeNoToolkit, Severity: runtimeconfig.SeverityError, Position: c.GPUs[0].position(),
		Message: "the node has " + c.describeGPUs() + " and no NVIDIA Container Toolkit, so no container can use a GPU",
		Remedy: "Start the node from a GPU image, " +
			"or install the toolkit from its packages or through the GPU Operator.",
	})
}

// checkOffered reports a program of the toolkit that is installed, and that no runtime
// runs. It finds the runtime by its usual name or by the program, since either may be customized.
func (c *checker) checkOffered(name, program string, runtimes []toolkitRuntime) {
	binary, installed := rootfs.LookPath(c.node, program, toolkitPath)
	offered := slices.ContainsFunc(runtimes, func(r toolkitRuntime) bool { return r.program == program })
	namesake, hasNamesake := c.daemon.Runtimes[name]
	mayBeWrapped := hasNamesake && !c.isPlain(namesake)
	if !installed || offered || mayBeWrapped {
		return
	}
	f := runtimeconfig.Finding{Code: codeRuntimeMissing, Severity: runtimeconfig.SeverityWarning}
	if hasNamesake {
		f.Position = namesake.Position
		f.Message = fmt.Sprintf("runtime %q runs %s, not %s, so it gives containers no GPU",
			name, cmp.Or(namesake.Binary, "runc"), binary)
		f.Remedy = "Set its binary with nvidia.Ensure, as the enable-gpu program does."
	} else {
		if len(c.daemon.Files) > 0 {
			f.File = c.daemon.Files[0]
		}
		cause := fmt.Sprintf("%s has no runtime %q, though the node has a GPU and %s", c.daemon.Daemon, name, binary)
		f.Message = cause + ": containers that ask for it do not start"
		f.Remedy = "Add it with nvidia.Ensure, as the enable-gpu program does."
	}
	c.report(f)
}

// isPlain reports whether r is known to be a bare OCI runtime. Any other may be a wrapper of the toolkit's.
func (c *checker) isPlain(r runtimeconfig.LoadedRuntime) bool {
	if r.Binary == "" {
		return c.daemon.Daemon == runtimeconfig.Containerd && strings.HasPrefix(r.Type, "io.containerd.runc.")
	}
	return path.Base(r.Binary) == "runc" || path.Base(r.Binary) == "crun"
}

// checkToolkitConfig checks one config.toml of the toolkit, and returns what it says.
func (c *checker) checkToolkitConfig(file string) toolkitConfig {
	doc, config, err := readToolkitConfig(c.node, file)
	if fault, ok := errs.As[*runtimeconfig.SourceError](err); ok {
		c.report(runtimeconfig.Finding{
			Code: codeToolkitConfig, Severity: runtimeconfig.SeverityError,
			Position: runtimeconfig.Position{File: file, Line: fault.Line, Column: fault.Column},
			Message:  "the NVIDIA runtimes cannot read their configuration: " + fault.Cause,
			Remedy:   "Correct the file, or write a new one with nvidia-ctk config default.",
		})
	}
	if err == nil {
		c.checkDriverRoot(doc, path.Join("/", config.CLI.Root))
	}
	return config
}

// checkDriverRoot compares the driver root that the toolkit's config.toml states with the real one.
func (c *checker) checkDriverRoot(config *runtimeconfig.Document, stated string) {
	root := c.Driver.Root
	if root == "" || resolve(c.node, stated) == resolve(c.node, root) {
		return
	}
	// A folder that holds the loaded driver's library works, and is wrong only if the GPU Operator chose another.
	_, version := findLibrary(chroot(c.node, stated))
	works := version != "" && version == c.Driver.Version
	operatorChose := rootfs.Exists(c.node, driverReady)
	if works && !operatorChose {
		return
	}
	f := runtimeconfig.Finding{
		Code: codeWrongRoot, Severity: runtimeconfig.SeverityError, Position: config.Position(rootKey),
		Message: fmt.Sprintf("the toolkit looks for the driver under %s, but the driver root is %s (a %s driver)",
			stated, root, c.Driver.Source),
		Remedy: fmt.Sprintf("Set root = %q under [nvidia-container-cli].", root),
	}
	f.File = config.Name() // the key may be absent
	if works {
		f.Severity = runtimeconfig.SeverityWarning
		f.Message += ": that works only while both have driver " + version
	}
	if operatorChose {
		choice := readFields(c.node, driverReady, "=")["NVIDIA_DRIVER_ROOT"]
		f.Related = []runtimeconfig.Position{{File: driverReady, Line: choice.at.Line}}
	}
	if c.Driver.Library != "" {
		f.Fix = setDriverRoot(config.Name(), root)
	}
	c.report(f)
}
