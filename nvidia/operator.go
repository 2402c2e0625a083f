package nvidia

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// installerPID names the process that installs the GPU Operator's toolkit, and stays running.
const installerPID = "/run/nvidia/toolkit/toolkit.pid"

// isOperated reports whether the GPU Operator manages the node.
func (c *checker) isOperated() bool {
	ofOperator := func(r route) bool { return r.config != nil && r.config.ofOperator }
	return rootfs.Exists(c.node, driverReady) || slices.ContainsFunc(c.routes, ofOperator)
}

// operatorMayUseNRI reports whether the installer serves GPUs as an NRI plugin, and so adds no
// runtime. Only root can read a process's environment, and anyone else has to suppose so.
func (c *checker) operatorMayUseNRI() bool {
	pid, err := strconv.Atoi(readText(c.node, installerPID))
	if err != nil {
		return false
	}
	installer := process{c.node, "/proc/" + strconv.Itoa(pid)}
	_, err = rootfs.ReadFile(c.node, installer.folder+"/environ")
	return errors.Is(err, fs.ErrPermission) || installer.isOn("enable-nri-plugin", "ENABLE_NRI_PLUGIN")
}

// devicePluginPassesDevices reports whether Kubernetes' NVIDIA device plugin names each device to the daemon.
func (c *checker) devicePluginPassesDevices() bool {
	return slices.ContainsFunc(processes(c.node, "nvidia-device-plugin"), func(p process) bool {
		strategy := p.option("device-list-strategy", "DEVICE_LIST_STRATEGY")
		return p.isOn("pass-device-specs", "PASS_DEVICE_SPECS") || strings.Contains(strategy, "cdi")
	})
}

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
