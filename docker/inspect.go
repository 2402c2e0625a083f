package docker

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Describe implements [engine.Prediction]. It also looks at the rest of the node, which
// an edit's predictions leave out, and so concludes anew.
func (p *prediction) Describe() (*runtimeconfig.Effective, []engine.Finding) {
	p.checkFiles()
	p.checkPaths()
	p.checkPlugins()
	p.checkBinaries()
	p.checkCgroupDefault()
	target := cmp.Or(p.starting(), p.possible).newest()
	p.Verdict = p.NewVerdict(p.Title, runtimesKey, defaultKey)
	if p.starting() == 0 {
		p.Outcome = runtimeconfig.Exits
	}
	p.advise(target)
	p.adviseOnImageStore()
	p.adviseOnRegistries(target)
	if target != p.possible.newest() {
		p.Title = p.starting().String()
		f := p.problem(codeUnknownRelease, nil, "only %s starts on these settings, and the release is unknown", p.Title)
		p.warn(every, f.Do(engine.RemedyGiveRelease))
	}
	loaded := &runtimeconfig.Effective{
		Default: p.defaultRuntime(), Runtimes: p.loadedRuntimes(target), CDI: p.cdi(target), Socket: p.socket(),
		Settings: p.explainSettings(target), CgroupDriver: runtimeconfig.CgroupDriver(p.cgroupDriverInEffect(target)),
		NRI: runtimeconfig.NRI{Supported: target.meets(hasNRI), Enabled: target.meets(hasNRI) && p.nriIsOn()},
	}
	return loaded, p.on(target)
}

// Settings implements [engine.Prediction].
func (p *prediction) Settings() *tree.Node {
	settings := tree.NewTable(p.declared.Members()...)
	for _, n := range slices.Concat(p.flags.values.Members(), p.nestedSwitches.Members()) {
		i := settings.Find(n.Key)
		if i < 0 {
			settings.Append(n)
		} else if value := p.value(n.Key); value.Is(tree.Array) && value.IsZero() {
			settings.Children[i] = n // an empty list is the one value that loses to a flag
		} else {
			settings.Children[i] = value
		}
	}
	// This is the data folder under its old name.
	if graph := settings.Get("graph"); graph != nil && settings.Get("data-root") == nil {
		settings = tree.Put(settings.Without("graph"), []string{"data-root"}, graph)
	}
	return settings
}

// Value implements [engine.Prediction].
func (p *prediction) Value(key []string) *tree.Node {
	return cmp.Or(p.declared.Get(key...), p.flags.values.Get(key...))
}

// Setting implements [engine.Prediction].
func (p *prediction) Setting(key []string) engine.Setting {
	value := p.Value(key)
	return engine.Setting{Name: tree.FormatPath(key), Value: value, Origin: p.flags.origin(value)}
}

// IsInert implements [engine.Prediction]. A key that no target acts on makes no difference.
func (p *prediction) IsInert(c tree.Change) bool {
	if len(c.Path) == 0 {
		return false
	}
	if slices.Equal(c.Path, cdiKey) {
		return p.targets&cdiIsOnWith(c.Old) == p.targets&cdiIsOnWith(c.New)
	}
	o := options.byKey[c.Path[0]]
	return o == nil || !p.targets.meets(o.decoded())
}

// Files implements [engine.Prediction].
func (p *prediction) Files() []*engine.File { return []*engine.File{p.file} }

// Portable implements [engine.Prediction].
func (*prediction) Portable(key []string) []string { return properKey(key) }

// properKey spells the members of objects as dockerd's manual does. It returns nil for a key that is no option.
func properKey(key []string) []string {
	if len(key) == 0 || options.byKey[key[0]] == nil {
		return nil
	}
	portable, s := slices.Clone(key), options.byKey[key[0]].shape
	for i := 1; i < len(key) && s != nil; i++ {
		if member := s.member(key[i]); member != nil {
			portable[i], s = member.key, member.shape
		} else {
			s = s.each
		}
	}
	return portable
}

// IsBuiltIn implements [engine.Prediction].
func (*prediction) IsBuiltIn(runtime string) bool { return builtIn(runtime) != 0 }

// HasCDI implements [engine.Prediction].
func (p *prediction) HasCDI() bool { return p.targets.meets(hasCDI) }

func (p *prediction) loadedRuntimes(target releases) map[string]runtimeconfig.LoadedRuntime {
	systemd := p.cgroupDriverInEffect(target) == "systemd"
	loaded := map[string]runtimeconfig.LoadedRuntime{}
	for _, n := range p.runtimes.Members() {
		if n.Key == stockRuntime || strings.HasPrefix(n.Key, "io.containerd.") {
			continue
		}
		e := entryOf(n)
		r := runtimeconfig.LoadedRuntime{Binary: e.path.Str(), SystemdCgroup: systemd, Position: p.flags.origin(n).Position}
		if target.meets(hasRuntimeTypes) {
			r.Type = e.shim.Str()
		}
		loaded[n.Key] = r
	}
	return loaded
}

func (p *prediction) cgroupDriverInEffect(target releases) string {
	driver, _ := p.cgroupDriver(target)
	return cmp.Or(driver, p.defaultCgroupDriver())
}

// defaultCgroupDriver returns "" unless the node shows its cgroups.
func (p *prediction) defaultCgroupDriver() string {
	unified := rootfs.Exists(p.Node, "/sys/fs/cgroup/cgroup.controllers")
	hasSystemd := strings.HasSuffix(p.Command.File, ".service") || rootfs.Exists(p.Node, "/run/systemd/system")
	switch {
	case unified && hasSystemd:
		return "systemd"
	case unified && p.Command.File != "", rootfs.Exists(p.Node, "/sys/fs/cgroup/memory"):
		return "cgroupfs"
	}
	return ""
}

// specDirs returns the folders of CDI specs. A list that names none switches CDI off.
func (p *prediction) specDirs() []string {
	given := p.value("cdi-spec-dirs")
	if given == nil {
		return []string{"/etc/cdi", "/var/run/cdi"}
	}
	return slices.DeleteFunc(given.Strings(), func(dir string) bool { return dir == "" })
}

var cdiKey = []string{"features", "cdi"}

// cdiFeature returns the releases on which the feature "cdi" is on.
func (p *prediction) cdiFeature() releases { return cdiIsOnWith(p.value("features").Get("cdi")) }

func cdiIsOnWith(feature *tree.Node) releases {
	if feature != nil {
		return hasCDI.only(feature.True())
	}
	return enablesCDI
}

func (p *prediction) cdi(target releases) runtimeconfig.CDI {
	if !target.meets(hasCDI) {
		return runtimeconfig.CDI{}
	}
	dirs := p.specDirs()
	for i, dir := range dirs {
		dirs[i] = p.Absolute(dir)
	}
	home, rootless := p.rootlessHome()
	if rootless && target.meets(hasRootlessCDIDirs) && p.value("cdi-spec-dirs") == nil {
		dirs = append(dirs, home+"/.config/cdi")
		if run := p.userRuntimeDir(home); run != "" {
			dirs = append(dirs, run+"/cdi")
		}
	}
	return runtimeconfig.CDI{Supported: true, Enabled: target.meets(p.cdiFeature()) && len(dirs) > 0, SpecDirs: dirs}
}

func (p *prediction) socket() string {
	const standard = "/var/run/docker.sock"
	hosts := p.value("hosts").Strings()
	for _, host := range hosts {
		scheme, address := splitHost(host)
		switch scheme {
		case "unix":
			return p.Absolute(cmp.Or(address, standard))
		case "fd":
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
	return strings.CutSuffix(path.Clean(p.StatedPath), rootlessFile)
}

const rootlessFile = "/.config/docker/daemon.json"

// userRuntimeDir returns the XDG_RUNTIME_DIR that systemd gives the owner of a home folder, or "".
func (p *prediction) userRuntimeDir(home string) string {
	const uidField, homeField = 2, 5
	users, _ := rootfs.ReadFile(p.Node, "/etc/passwd")
	for line := range strings.Lines(string(users)) {
		if user := strings.Split(line, ":"); len(user) > homeField && user[homeField] == home {
			return "/run/user/" + user[uidField]
		}
	}
	return ""
}
