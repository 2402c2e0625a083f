package nvidia

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Docker's snap is strictly confined: its /usr is not the host's, and it brings a toolkit of its own.
const (
	snapPrograms = "/snap/docker/"
	snapData     = "/var/snap/docker/"
	snapPath     = snapPrograms + "current/usr/bin:" + snapPrograms + "current/bin"
)

// view is a node as a daemon sees it, and the programs that the daemon starts.
type view struct {
	node fs.FS
	// daemon is zero if the caller has none.
	daemon *runtimeconfig.Effective
	// env is the daemon's, which dockerd gives to hooks. Its runtimes get runtimeEnv.
	env, runtimeEnv environment
	// bundled are the folders that a Kubernetes distribution puts first in PATH. They hold its runc.
	bundled []string

	// kept has the files that are to be read from another node: see keepForOtherDaemons.
	kept map[string]fs.FS

	isSnap, isRootless bool
}

type environment map[string]service.Word

func newView(node fs.FS, daemon *runtimeconfig.Effective) *view {
	v := &view{node: node, daemon: cmp.Or(daemon, &runtimeconfig.Effective{})}
	// CRI-O keeps its environment from conmon, and so from the runtime.
	switch v.daemon.Daemon {
	case runtimeconfig.Containerd:
		unit := "containerd"
		if d := distro.Detect(node); d != nil {
			unit, v.bundled = cmp.Or(d.Unit, unit), d.BinDirs
		}
		v.env, _ = environmentOf(node, unit)
		v.runtimeEnv = v.env
	case runtimeconfig.Docker:
		v.lookAtDocker()
	case runtimeconfig.Podman:
		v.isRootless = strings.HasPrefix(v.text("engine", "tmp_dir"), "/run/user/")
	}
	return v
}

func (v *view) lookAtDocker() {
	file := strings.Join(v.daemon.Files, "")
	dataRoot := v.text("data-root")
	v.isSnap = strings.HasPrefix(file, snapData) || strings.HasPrefix(dataRoot, snapData)
	// Only the system's daemon has a built-in data root.
	home, isInHome := strings.CutSuffix(file, "/.config/docker/daemon.json")
	v.isRootless = isInHome || dataRoot == "" || v.isOn("rootless")
	switch {
	case v.isSnap:
		v.env = environment{"XDG_CONFIG_HOME": {Text: snapData + "current/etc"}}
		v.runtimeEnv = v.env
	case isInHome:
		if command, _ := service.ReadUser(v.node, home, "docker"); command != nil {
			v.env, v.runtimeEnv = command.Env, command.Env
		}
	case !v.isRootless:
		v.env, _ = environmentOf(v.node, "docker")
		var hasOwnService bool
		if v.runtimeEnv, hasOwnService = environmentOf(v.node, "containerd"); !hasOwnService {
			v.runtimeEnv = v.env
		}
	}
}

func environmentOf(node fs.FS, unit string) (env environment, exists bool) {
	command, _ := service.Read(node, unit)
	if command == nil {
		return nil, false
	}
	return command.Env, true
}

// searchPath returns the folders in which a runtime seeks programs: its PATH, and then the usual ones.
func (v *view) searchPath() string {
	if v.isSnap {
		return snapPath
	}
	folders := slices.Concat(v.bundled, []string{v.runtimeEnv["PATH"].Text, v.env["PATH"].Text, rootfs.DefaultPath})
	return strings.Join(slices.DeleteFunc(folders, func(folder string) bool { return folder == "" }), ":")
}

// toolkitPath returns the folders that may hold a toolkit that the daemon can run.
func (v *view) toolkitPath() string {
	if v.isSnap {
		return snapPath
	}
	return toolkitPath
}

// find returns the program that a name or a full path stands for.
func (v *view) find(program string) (string, bool) {
	binary, found := rootfs.LookPath(v.node, program, v.searchPath())
	return binary, found && v.canReach(binary)
}

func (v *view) has(program string) bool {
	_, found := v.find(program)
	return found
}

// mayHave also holds where a folder that could have the program is not mounted.
func (v *view) mayHave(program string) bool {
	_, isOnNode := rootfs.LookPath(v.node, program, v.searchPath())
	return v.has(program) || (!isOnNode && !rootfs.LacksProgram(v.node, program, v.searchPath()))
}

// canReach reports whether a path means to the daemon what it means on the node.
func (v *view) canReach(name string) bool {
	return !v.isSnap || isUnder(name, snapPrograms) || isUnder(name, snapData)
}

// locateBinary is find for a program that may be missing, whose name then stands.
func (v *view) locateBinary(program string) string {
	if binary, found := v.find(program); found {
		return binary
	}
	return program
}

// setting returns the daemon's setting whose key ends in these, or the zero one.
func (v *view) setting(key ...string) runtimeconfig.Setting {
	for _, s := range v.daemon.Explain(key) {
		if s.Key[len(s.Key)-1] == key[len(key)-1] {
			return s
		}
	}
	return runtimeconfig.Setting{}
}

func (v *view) text(key ...string) (text string) {
	_ = v.setting(key...).Value.Decode(&text) // any other type is the daemon's finding
	return text
}

func (v *view) list(key ...string) (items []string) {
	_ = v.setting(key...).Value.Decode(&items)
	return items
}

func (v *view) isOn(key ...string) (on bool) {
	_ = v.setting(key...).Value.Decode(&on)
	return on
}

// mainFile returns the place for a finding on something that the daemon's files lack.
func (v *view) mainFile() runtimeconfig.Position {
	if len(v.daemon.Files) == 0 {
		return runtimeconfig.Position{}
	}
	return runtimeconfig.Position{File: v.daemon.Files[0]}
}

// usesSystemd reports whether systemd manages the cgroups of a runtime's containers.
func (v *view) usesSystemd(runtime string) bool {
	if v.daemon.Daemon == runtimeconfig.Docker {
		driver := v.text("exec-opts", "native.cgroupdriver")
		return driver == "systemd"
	}
	return v.daemon.Runtimes[runtime].SystemdCgroup
}
