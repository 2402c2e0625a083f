package host

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/installed"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// evidence is how surely a node has a daemon.
type evidence int

const (
	unseen evidence = iota
	// hinted is a folder that other programs use too, as for certificates.
	hinted
	// configured is a file or folder, which may have outlived its package.
	configured
	// runnable is a service or a program.
	runnable
)

// candidate is a daemon that a node may have.
type candidate struct {
	name         runtimeconfig.DaemonName
	program      installed.Program
	unit, user   string
	binary       string
	distribution string
	// configPath and args are set where the daemon's package cannot find them itself.
	configPath string
	args       []string

	evidence evidence
	// evidenceAt names the file, unit or distribution that is the evidence.
	evidenceAt string
}

// seen records the evidence for the candidate.
func (c *candidate) seen(evidence evidence, at string) {
	c.evidence = evidence
	c.evidenceAt = at
}

// findCandidates returns each daemon as the system runs it, seen or not, and then
// the snap and rootless Dockers that the node has.
func findCandidates(fsys fs.FS) []candidate {
	systemDocker := findService(fsys, runtimeconfig.Docker, installed.Dockerd, "/etc/docker/daemon.json")
	otherDockers := append(findSnapDocker(fsys), findRootlessDockers(fsys, systemDocker.binary)...)
	// The binary alone is no sign of a system daemon where another runs it.
	if systemDocker.evidenceAt == systemDocker.binary && slices.ContainsFunc(otherDockers, isRunnable) {
		systemDocker.evidence = unseen
	}
	system := []candidate{
		findContainerd(fsys),
		systemDocker,
		findService(fsys, runtimeconfig.CRIO, installed.CRIO, "/etc/crio"),
	}
	return append(system, otherDockers...)
}

// findPodman is apart from the other candidates, since it is often installed beside the node's daemon. It has no unit.
func findPodman(fsys fs.FS) candidate {
	const config = "/etc/containers/containers.conf"
	c := candidate{name: runtimeconfig.Podman, program: installed.Podman}
	if binary, found := rootfs.LookPath(fsys, c.program.Name, rootfs.DefaultPath); found {
		c.binary = binary
		c.seen(runnable, binary)
	} else if rootfs.Exists(fsys, config) || rootfs.Exists(fsys, config+".d") {
		c.seen(configured, config)
	}
	return c
}

// withoutBackEnd leaves out a containerd that is there only to serve the system's Docker.
func withoutBackEnd(fsys fs.FS, found []candidate) []candidate {
	isSystemDocker := func(c candidate) bool { return c.name == runtimeconfig.Docker && c.user == "" && isRunnable(c) }
	i := slices.IndexFunc(found, func(c candidate) bool { return c.name == runtimeconfig.Containerd })
	if i < 0 || found[i].distribution != "" || !slices.ContainsFunc(found, isSystemDocker) {
		return found
	}
	dockerd, _ := service.Read(fsys, string(runtimeconfig.Docker))
	if dockerd == nil {
		return found
	}
	// Without the flag, dockerd takes the containerd at the usual socket.
	flag, _ := dockerd.Flag("containerd")
	used := resolveSocket(fsys, cmp.Or(strings.TrimPrefix(flag.Text, "unix://"), "/run/containerd/containerd.sock"))
	if served := socketOf(fsys, found[i].daemon("")); served != "" && served != used {
		return found
	}
	return slices.Delete(slices.Clone(found), i, i+1)
}

func isRunnable(c candidate) bool { return c.evidence == runnable }

// findService looks for a daemon's service, else its program, else its files.
func findService(fsys fs.FS, name runtimeconfig.DaemonName, program installed.Program, config string) candidate {
	c := candidate{name: name, program: program, unit: string(name) + ".service"}
	c.binary, _ = rootfs.LookPath(fsys, program.Name, rootfs.DefaultPath)
	command, err := service.Read(fsys, string(name))
	switch {
	case err != nil:
		// A unit that cannot be read is there all the same.
		c.seen(runnable, c.unit)
	case command != nil && isMasked(fsys, command):
		// The daemon is switched off, whatever else the node has of it.
	case command != nil:
		c.seen(runnable, command.File)
		if path.Base(command.Program.Text) == program.Name && path.IsAbs(command.Program.Text) {
			c.binary = command.Program.Text
		}
	case c.binary != "":
		c.seen(runnable, c.binary)
		c.args = runningArgs(fsys, program.Name)
	case rootfs.Exists(fsys, config):
		c.seen(configured, config)
	case rootfs.Exists(fsys, "/etc/"+string(name)):
		c.seen(hinted, "/etc/"+string(name))
	}
	return c
}

func isMasked(fsys fs.FS, command *service.Command) bool {
	target, _ := rootfs.Resolve(fsys, command.File)
	return target == "/dev/null"
}

// runningArgs returns the arguments of a daemon that no service starts, or nil.
func runningArgs(fsys fs.FS, program string) []string {
	running := slices.DeleteFunc(service.Running(fsys, program), func(c *service.Command) bool {
		// dockerd writes the file of a containerd that it starts itself.
		file, _ := c.Flag("config")
		return strings.Contains(file.Text, "/docker/containerd/")
	})
	if len(running) != 1 {
		return nil
	}
	return argsOf(running[0])
}

func argsOf(command *service.Command) []string {
	args := make([]string, len(command.Args))
	for i, word := range command.Args {
		args[i] = word.Text
	}
	return args
}

func findContainerd(fsys fs.FS) candidate {
	c := findService(fsys, runtimeconfig.Containerd, installed.Containerd, "/etc/containerd/config.toml")
	d := distro.Detect(fsys)
	if d == nil {
		return c
	}
	c.seen(runnable, d.Name)
	c.distribution = d.Name
	c.unit = cmp.Or(d.Activator, d.Unit, c.unit)
	if d.LacksSystemd {
		c.unit, c.args = "", nil
	}
	if d.Unit != "" {
		c.args = nil
		c.binary, _ = rootfs.LookPath(fsys, c.program.Name, strings.Join(d.BinDirs, ":"))
	}
	return c
}

func findSnapDocker(fsys fs.FS) []candidate {
	const data, config = "/var/snap/docker/current", "/var/snap/docker/current/config/daemon.json"
	if !rootfs.Exists(fsys, path.Dir(config)) {
		return nil
	}
	return []candidate{{
		name: runtimeconfig.Docker, program: installed.Dockerd, unit: "snap.docker.dockerd.service",
		binary: "/snap/docker/current/bin/dockerd", configPath: config, evidence: runnable, evidenceAt: data,
		// The snap's wrapper script adds these.
		args: []string{
			"--group=docker", "--exec-root=/run/snap.docker", "--data-root=/var/snap/docker/common/var-lib-docker",
			"--pidfile=/run/snap.docker/docker.pid", "--config-file=" + config,
		},
	}}
}

func findRootlessDockers(fsys fs.FS, systemBinary string) []candidate {
	var found []candidate
	for _, user := range rootfs.Homes(fsys) {
		if c := findRootlessDocker(fsys, user, systemBinary); c.evidence != unseen {
			found = append(found, c)
		}
	}
	return found
}

// findRootlessDocker looks for a user's docker.service, or else the user's daemon.json.
func findRootlessDocker(fsys fs.FS, user rootfs.User, systemBinary string) candidate {
	c := candidate{
		name: runtimeconfig.Docker, program: installed.Dockerd, binary: systemBinary,
		unit: "docker.service", user: user.Name,
	}
	var command *service.Command
	if rootfs.Exists(fsys, path.Join(user.Home, ".config/systemd/user/docker.service")) {
		// The script passes its arguments on to dockerd.
		command, _ = service.ReadUser(fsys, user.Home, "docker", "dockerd-rootless.sh", "dockerd")
	}
	if command == nil {
		if config := path.Join(user.Home, ".config/docker/daemon.json"); rootfs.Exists(fsys, config) {
			c.seen(configured, config)
			c.configPath = config
			c.args = []string{} // Nil would stand for those of the system's service.
		}
		return c
	}
	c.seen(runnable, command.File)
	c.args = argsOf(command)
	if own, ok := rootfs.LookPath(fsys, "dockerd", path.Dir(command.Program.Text)); ok {
		c.binary = own
	}
	file, _ := command.Flag("config-file")
	configHome := cmp.Or(command.Env["XDG_CONFIG_HOME"].Text, user.Home+"/.config")
	c.configPath = cmp.Or(file.Text, path.Join(configHome, "docker/daemon.json"))
	return c
}

func (c candidate) daemon(release string) runtimeconfig.Daemon {
	switch c.name {
	case runtimeconfig.Docker:
		return docker.Daemon{Release: release, ConfigPath: c.configPath, Args: c.args}
	case runtimeconfig.Podman:
		return podman.Daemon{Release: release}
	case runtimeconfig.CRIO:
		return crio.Daemon{Release: release, Args: c.args}
	default:
		return containerd.Daemon{Release: release, Args: c.args}
	}
}

func (c candidate) node(fsys fs.FS, release string) *Node {
	if release == "" && c.binary != "" {
		release = c.program.Release(fsys, c.binary).String()
	}
	if system := distro.System(fsys); system != nil {
		c.distribution = cmp.Or(c.distribution, system.Name)
	}
	return &Node{Daemon: c.daemon(release), Unit: c.unit, User: c.user, Distribution: c.distribution}
}
