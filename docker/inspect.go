package docker

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Inspect predicts what dockerd loads from the node at its next start. For an
// unknown release it follows the newest one that starts on the files.
func (d Daemon) Inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	l, err := d.launch(node)
	if err != nil {
		return nil, err
	}
	p, exists, err := l.predictFile()
	if fault := (*tree.Error)(nil); errors.As(err, &fault) {
		if p, err = l.predictText(nil); err == nil {
			p.exit(every, l.unparsable(fault))
		}
	}
	if err != nil {
		return nil, err
	}
	p.checkFiles()
	p.checkPlugins()
	p.checkBinaries()
	p.checkCgroupDefault()
	era := cmp.Or(p.starting(), p.possible).newest()
	p.advise(era)
	p.noteRelease(era != p.possible.newest())

	e := &runtimeconfig.Effective{
		Daemon: runtimeconfig.Docker, Release: d.Release, Outcome: runtimeconfig.Runs,
		Default: p.defaultRuntime(), Runtimes: p.loadedRuntimes(era), CDI: p.cdi(era), Socket: p.socket(),
		Files: []string{}, Settings: p.settings(era), Findings: p.findings(p.notes, era),
	}
	if p.starting() == 0 {
		e.Outcome = runtimeconfig.Exits
	}
	if exists {
		e.Files = []string{p.path}
	}
	return e, nil
}

// starting returns the possible releases that start.
func (p *prediction) starting() releases { return p.possible &^ p.exiting }

// noteRelease says how far the rules for the release can be trusted.
func (p *prediction) noteRelease(doubtful bool) {
	n, starting := note{code: codeUnknownRelease, remedy: "State the release."}, p.starting()
	switch untested := p.number < eras[0] || p.number.Series() > eras[len(eras)-1]; {
	case p.number == 0 && starting == 0:
		n.message = "the release of Docker is not known; none starts on these settings"
	case p.number == 0:
		n.message = fmt.Sprintf("the release of Docker is not known; %s starts on these settings", starting)
	case untested:
		n = note{code: codeUntestedRelease, message: fmt.Sprintf("the rules of Docker %s are not known, so those of the nearest known release are used", p.number)}
		doubtful = starting == 0
	default:
		return
	}
	if doubtful {
		p.warn(every, n)
	} else {
		p.add(every, runtimeconfig.SeverityInfo, n)
	}
}

func (p *prediction) loadedRuntimes(era releases) map[string]runtimeconfig.LoadedRuntime {
	driver, _ := p.cgroupDriver(era)
	systemd := cmp.Or(driver, p.defaultCgroupDriver()) == "systemd"
	loaded := map[string]runtimeconfig.LoadedRuntime{}
	for _, n := range p.runtimes.Members() {
		if n.Key == stockRuntime || strings.HasPrefix(n.Key, "io.containerd.") {
			continue
		}
		e := entryOf(n)
		r := runtimeconfig.LoadedRuntime{Binary: e.path.Str(), SystemdCgroup: systemd, Position: p.origin(n).Position}
		if era.meets(hasRuntimeTypes) {
			r.Type = e.shim.Str()
		}
		loaded[n.Key] = r
	}
	return loaded
}

// defaultCgroupDriver returns "" unless the node shows its cgroups.
func (p *prediction) defaultCgroupDriver() string {
	unified := rootfs.Exists(p.node, "/sys/fs/cgroup/cgroup.controllers")
	switch {
	case unified && (strings.HasSuffix(p.command.File, ".service") || rootfs.Exists(p.node, "/run/systemd/system")):
		return "systemd"
	case unified && p.command.File != "" || rootfs.Exists(p.node, "/sys/fs/cgroup/memory"):
		return "cgroupfs"
	}
	return ""
}

var defaultSpecDirs = []string{"/etc/cdi", "/var/run/cdi"}

// specDirs returns the folders of CDI specs. A list that names none switches CDI off.
func (p *prediction) specDirs() []string {
	given := p.value("cdi-spec-dirs")
	if given == nil {
		return slices.Clone(defaultSpecDirs)
	}
	return slices.DeleteFunc(given.Strings(), func(dir string) bool { return dir == "" })
}

// cdiFeature returns the releases on which the feature "cdi" is on.
func (p *prediction) cdiFeature() releases {
	if feature := p.value("features").Get("cdi"); feature != nil {
		return hasCDI.only(feature.True())
	}
	return enablesCDI
}

func (p *prediction) cdi(era releases) runtimeconfig.CDI {
	if !era.meets(hasCDI) {
		return runtimeconfig.CDI{SpecDirs: []string{}}
	}
	dirs := append([]string{}, p.specDirs()...)
	for i, dir := range dirs {
		dirs[i] = p.resolve(dir)
	}
	if home, rootless := p.rootlessHome(); rootless && era.meets(hasRootlessCDIDirs) && p.value("cdi-spec-dirs") == nil {
		dirs = append(dirs, home+"/.config/cdi")
		if run := p.userRuntimeDir(home); run != "" {
			dirs = append(dirs, run+"/cdi")
		}
	}
	return runtimeconfig.CDI{Supported: true, Enabled: era.meets(p.cdiFeature()) && len(dirs) > 0, SpecDirs: dirs}
}

func (p *prediction) socket() string {
	const standard = "/var/run/docker.sock"
	hosts := p.value("hosts").Strings()
	for _, host := range hosts {
		if scheme, address := splitHost(host); scheme == "unix" {
			return p.resolve(cmp.Or(address, standard))
		} else if scheme == "fd" {
			return "/run/docker.sock" // where every packaged docker.socket listens
		}
	}
	home, rootless := p.rootlessHome()
	switch {
	case len(hosts) > 0 || p.usesTLS():
		return ""
	case !rootless:
		return standard
	}
	if run := p.userRuntimeDir(home); run != "" {
		return run + "/docker.sock"
	}
	return ""
}

// rootlessHome tells a rootless daemon by the place of its file.
func (p *prediction) rootlessHome() (home string, rootless bool) {
	return strings.CutSuffix(path.Clean(p.daemon.ConfigPath), "/.config/docker/daemon.json")
}

// userRuntimeDir returns the XDG_RUNTIME_DIR that systemd gives the owner of a home folder, or "".
func (p *prediction) userRuntimeDir(home string) string {
	const uidField, homeField = 2, 5
	users, _ := rootfs.ReadFile(p.node, "/etc/passwd")
	for line := range strings.Lines(string(users)) {
		if user := strings.Split(line, ":"); len(user) > homeField && user[homeField] == home {
			return "/run/user/" + user[uidField]
		}
	}
	return ""
}
