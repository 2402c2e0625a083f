package nvidia

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// offered is a runtime of the daemon that runs one of the toolkit's programs.
type offered struct {
	name, program string
	at            runtimeconfig.Position
	config        toolkitConfig
}

// checkToolkit returns the toolkit's runtimes that the daemon offers.
func (c *checker) checkToolkit() []offered {
	var runtimes []offered
	programs := []string{autoProgram, cdiProgram, legacyProgram, hookProgram, ctkProgram, prestartProgram}
	configs := map[string]toolkitConfig{}
	configOf := func(binary string) toolkitConfig {
		file := toolkitConfigPath(c.node, binary)
		if _, checked := configs[file]; !checked {
			configs[file] = c.checkToolkitConfig(file)
		}
		return configs[file]
	}
	for name, r := range c.runtimes {
		if isRuntimeProgram(r.Binary) {
			runtimes = append(runtimes, offered{name, path.Base(r.Binary), r.Position, configOf(r.Binary)})
			programs = append(programs, r.Binary)
		}
	}
	if binary, found := rootfs.LookPath(c.node, autoProgram, toolkitPath); found && runtimes == nil {
		configOf(binary)
	}
	installed := func(program string) bool { return hasProgram(c.node, program, toolkitPath) }
	if !slices.ContainsFunc(programs, installed) && c.Driver.Root != gkeRoot {
		c.report(runtimeconfig.Finding{
			Code: codeNoToolkit, Severity: runtimeconfig.SeverityError, Position: c.GPUs[0].position(),
			Message: "the node has " + c.describe(len(c.GPUs), "NVIDIA GPU") + " and no NVIDIA Container Toolkit, so no container can use a GPU",
			Remedy:  "Start the node from a GPU image, or install the toolkit from its packages or through the GPU Operator.",
		})
	}
	// A daemon that exits may have files that could not be read.
	if c.daemon != nil && c.daemon.Outcome != runtimeconfig.Exits {
		c.checkOffered(runtimes)
	}
	return runtimes
}

// checkOffered finds a runtime by its usual name or by its program, since either may be customized.
func (c *checker) checkOffered(runtimes []offered) {
	for _, usual := range (Options{}).Intent().Runtimes {
		program := path.Base(usual.Binary)
		binary, installed := rootfs.LookPath(c.node, program, toolkitPath)
		namesake, named := c.daemon.Runtimes[usual.Name]
		if !installed || named && !c.isPlain(namesake) || slices.ContainsFunc(runtimes, func(r offered) bool { return r.program == program }) {
			continue
		}
		f := runtimeconfig.Finding{
			Code: codeRuntimeMissing, Severity: runtimeconfig.SeverityWarning,
			Message: fmt.Sprintf("%s has no runtime %q, though the node has a GPU and %s: containers that ask for it do not start", c.daemon.Daemon, usual.Name, binary),
			Remedy:  "Add it with nvidia.Ensure, as the enable-gpu program does.",
		}
		if named {
			f.Position = namesake.Position
			f.Message = fmt.Sprintf("runtime %q runs %s, not %s, so it gives containers no GPU", usual.Name, cmp.Or(namesake.Binary, "runc"), binary)
			f.Remedy = "Set its binary with nvidia.Ensure, as the enable-gpu program does."
		} else if len(c.daemon.Files) > 0 {
			f.File = c.daemon.Files[0]
		}
		c.report(f)
	}
}

// isPlain reports whether r is known to be a bare OCI runtime. Any other may be a wrapper of the toolkit's.
func (c *checker) isPlain(r runtimeconfig.LoadedRuntime) bool {
	if r.Binary == "" {
		return c.daemon.Daemon == runtimeconfig.Containerd && strings.HasPrefix(r.Type, "io.containerd.runc.")
	}
	return path.Base(r.Binary) == "runc" || path.Base(r.Binary) == "crun"
}

func (c *checker) checkToolkitConfig(file string) toolkitConfig {
	doc, config, err := readToolkitConfig(c.node, file)
	if fault, ok := errors.AsType[*runtimeconfig.SourceError](err); ok {
		c.report(runtimeconfig.Finding{
			Code: codeToolkitConfig, Severity: runtimeconfig.SeverityError,
			Position: runtimeconfig.Position{File: file, Line: fault.Line, Column: fault.Column},
			Message:  "the NVIDIA runtimes cannot read their configuration: " + fault.Cause,
			Remedy:   "Correct the file, or write a new one with nvidia-ctk config default.",
		})
	}
	named, root := path.Join("/", config.CLI.Root), c.Driver.Root
	if err != nil || root == "" || resolve(c.node, named) == resolve(c.node, root) {
		return config
	}
	// A folder that holds the loaded driver's library works, and is wrong only if the GPU Operator chose another.
	_, version := findLibrary(chroot(c.node, named))
	works, operated := version != "" && version == c.Driver.Version, rootfs.Exists(c.node, driverReady)
	if works && !operated {
		return config
	}
	f := runtimeconfig.Finding{
		Code: codeWrongRoot, Severity: runtimeconfig.SeverityError, Position: doc.Position(rootKey),
		Message: fmt.Sprintf("the toolkit looks for the driver under %s, but the driver root is %s (a %s driver)", named, root, c.Driver.Source),
		Remedy:  fmt.Sprintf("Set root = %q under [nvidia-container-cli].", root),
	}
	f.File = file
	if works {
		f.Severity = runtimeconfig.SeverityWarning
		f.Message += ": that works only while both have driver " + version
	}
	if operated {
		f.Related = []runtimeconfig.Position{{File: driverReady, Line: readFields(c.node, driverReady, "=")["NVIDIA_DRIVER_ROOT"].at.Line}}
	}
	if c.Driver.Library != "" {
		f.Fix = setDriverRoot(file, root)
	}
	c.report(f)
	return config
}
