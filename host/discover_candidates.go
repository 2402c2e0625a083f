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
	runnable
)

// candidate is a daemon that a node may have.
type candidate struct {
	name       runtimeconfig.DaemonName
	program    installed.Program
	unit, user string
	binary     string
	// configPath and args are set where the daemon's package cannot find them itself.
	configPath string
	args       []string

	evidence evidence
	// sign is the file that is the evidence.
	sign string
}

// findCandidates returns each daemon as the system runs it, seen or not, and then
// the snap and rootless Dockers that the node has.
func findCandidates(fsys fs.FS) []candidate {
	candidates := []candidate{
		findContainerd(fsys),
		findService(fsys, runtimeconfig.Docker, installed.Dockerd, "/etc/docker/daemon.json"),
		findService(fsys, runtimeconfig.CRIO, installed.CRIO, "/etc/crio"),
	}
	others := append(findSnapDocker(fsys), findRootlessDockers(fsys, candidates[1].binary)...)
	// The binary alone is no sign of a system daemon where another runs it.
	if system := &candidates[1]; system.sign == system.binary && slices.ContainsFunc(others, isRunnable) {
		system.evidence = unseen
	}
	return append(candidates, others...)
}

func isRunnable(c candidate) bool { return c.evidence == runnable }

func findService(fsys fs.FS, name runtimeconfig.DaemonName, program installed.Program, config string) candidate {
	c := candidate{name: name, program: program, unit: string(name) + ".service"}
	c.binary, _ = rootfs.LookPath(fsys, program.Name, rootfs.DefaultPath)
	switch command, err := service.Read(fsys, string(name)); {
	case err != nil:
		c.evidence, c.sign = runnable, c.unit
	case command != nil && !isMasked(fsys, command):
		c.evidence, c.sign = runnable, command.File
		if path.Base(command.Program.Text) == program.Name && path.IsAbs(command.Program.Text) {
			c.binary = command.Program.Text
		}
	case command != nil:
	case c.binary != "":
		c.evidence, c.sign, c.args = runnable, c.binary, runningArgs(fsys, program.Name)
	case rootfs.Exists(fsys, config):
		c.evidence, c.sign = configured, config
	case rootfs.Exists(fsys, "/etc/"+string(name)):
		c.evidence, c.sign = hinted, "/etc/"+string(name)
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
	if c.evidence, c.sign = runnable, d.Name; d.Unit != "" {
		c.unit, c.args = d.Unit, nil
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
		binary: "/snap/docker/current/bin/dockerd", configPath: config, evidence: runnable, sign: data,
		// The snap's wrapper script adds these.
		args: []string{
			"--group=docker", "--exec-root=/run/snap.docker", "--data-root=/var/snap/docker/common/var-lib-docker",
			"--pidfile=/run/snap.docker/docker.pid", "--config-file=" + config,
		},
	}}
}

func findRootlessDockers(fsys fs.FS, systemBinary string) []candidate {
	var found []candidate
	for _, home := range homes(fsys) {
		c := candidate{name: runtimeconfig.Docker, program: installed.Dockerd, unit: "docker.service", user: home.user, binary: systemBinary}
		var command *service.Command
		if rootfs.Exists(fsys, path.Join(home.dir, ".config/systemd/user/docker.service")) {
			// The script passes its arguments on to dockerd.
			command, _ = service.ReadUser(fsys, home.dir, "docker", "dockerd-rootless.sh", "dockerd")
		}
		switch config := path.Join(home.dir, ".config/docker/daemon.json"); {
		case command != nil:
			file, _ := command.Flag("config-file")
			binary, _ := rootfs.LookPath(fsys, "dockerd", path.Dir(command.Program.Text))
			c.binary, c.args, c.evidence, c.sign = cmp.Or(binary, systemBinary), argsOf(command), runnable, command.File
			c.configPath = cmp.Or(file.Text, path.Join(cmp.Or(command.Env["XDG_CONFIG_HOME"].Text, home.dir+"/.config"), "docker/daemon.json"))
		case rootfs.Exists(fsys, config):
			c.configPath, c.args, c.evidence, c.sign = config, []string{}, configured, config
		default:
			continue
		}
		found = append(found, c)
	}
	return found
}

type userHome struct{ user, dir string }

// homes also takes the folders in /home, whose users may come from a directory service.
func homes(fsys fs.FS) []userHome {
	const userField, dirField = 0, 5
	var all []userHome
	seen := map[string]bool{}
	add := func(user, dir string) {
		if path.IsAbs(dir) && !seen[dir] {
			all, seen[dir] = append(all, userHome{user, dir}), true
		}
	}
	passwd, _ := rootfs.ReadFile(fsys, "/etc/passwd")
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(line, ":"); len(fields) > dirField {
			add(fields[userField], fields[dirField])
		}
	}
	entries, _ := rootfs.ReadDir(fsys, "/home")
	for _, entry := range entries {
		add(entry.Name(), "/home/"+entry.Name())
	}
	return all
}

func (c candidate) daemon(release string) runtimeconfig.Daemon {
	switch c.name {
	case runtimeconfig.Docker:
		return docker.Daemon{Release: release, ConfigPath: c.configPath, Args: c.args}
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
	return &Node{Daemon: c.daemon(release), Unit: c.unit, User: c.user}
}
