package containerd

import (
	"cmp"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	// defaultHostsRoots are what an unset config_path stands for, in some releases.
	defaultHostsRoots    = []string{"/etc/containerd/certs.d", "/etc/docker/certs.d"}
	hasDefaultHostsRoots = since(v2_2)
	// The transfer service takes a list in config_path for the name of one folder.
	pullsThroughTransfer = since(v2_1)

	configPathSetting = []string{"cri", "registry", "config_path"}
)

// hostsRoots returns the folders that the daemon reads hosts.toml files from, once the
// step that it also returns has run.
func hostsRoots(l *engine.Launch) ([]string, engine.Step, error) {
	likeliest, err := l.Likeliest()
	if err != nil {
		return nil, nil, err
	}
	p := likeliest.(*prediction)
	if p.Unreadable {
		return nil, nil, p.RefuseAsIs(p)
	}
	config, err := decodeConfig(p.config, p.layout)
	if err != nil {
		return nil, nil, err
	}
	const reason = "a hosts.toml would have no effect"
	registry, known := config.CRI.Registry, p.Release != anyRelease
	roots, transfers := strings.Split(registry.ConfigPath, ":"), p.transfers(config)
	switch {
	case len(registry.Mirrors) > 0:
		return nil, nil, engine.Refuse(reason, engine.Problem(codeHostsUnread, p.get(registrySetting).Get("mirrors").Position(),
			"containerd reads no hosts.toml while registry.mirrors is set").
			Do("Add the mirror to registry.mirrors, or move those to hosts.toml files and remove them."))
	case registry.ConfigPath == "" && known && hasDefaultHostsRoots.has(p.release) && !transfers:
		return defaultHostsRoots, engine.InTurn(), nil
	case registry.ConfigPath == "":
		return defaultHostsRoots[:1], setHostsRoot(defaultHostsRoots[0]), nil
	case len(roots) > 1 && transfers && known:
		f := p.unreadList()
		// Where the folders hold nothing yet, naming one changes no other pull.
		if len(p.hostsFiles(roots, "*")) == 0 {
			f = f.Fixed(setHostsRoot(roots[0]))
		}
		return nil, nil, engine.Refuse(reason, f)
	case len(roots) > 1 && transfers:
		return roots, setHostsRoot("", p.unreadList().Warning()), nil
	}
	return roots, setHostsRoot(""), nil
}

// adviseHosts finds the hosts.toml files that CRI does not read.
func (p *prediction) adviseHosts() []engine.Finding {
	folders := p.value(p.key(registrySetting, "config_path")...).Str()
	roots := strings.Split(cmp.Or(folders, defaultHostsRoots[0]), ":")
	files := p.hostsFiles(roots, hostsFileName)
	if len(files) == 0 || p.Outcome != runtimeconfig.Runs {
		return nil
	}
	config, err := decodeConfig(p.config, p.layout)
	if err != nil {
		return nil
	}
	f, severity := p.unreadList(), runtimeconfig.SeverityWarning
	switch transfers := p.transfers(config); {
	case len(roots) > 1 && transfers:
	case folders == "" && (transfers || !hasDefaultHostsRoots.has(p.release) || len(config.CRI.Registry.Mirrors) > 0):
		// nerdctl and "ctr --hosts-dir" read that folder too, so the files may be theirs.
		f, severity = engine.Problem(codeHostsUnread, tree.Position{File: p.MainFile}, "config_path is unset, so the pulls of %s for pods read no hosts.toml", p.Title).
			Do("If the files are meant for pods, set registry.config_path to %q, and have no registry.mirrors.", roots[0]), runtimeconfig.SeverityInfo
	default:
		return nil
	}
	if p.Release == anyRelease {
		severity = runtimeconfig.SeverityInfo
	}
	for _, name := range files {
		f.Related = append(f.Related, runtimeconfig.Position{File: name})
	}
	return []engine.Finding{f.As(severity)}
}

func (p *prediction) unreadList() engine.Finding {
	return engine.Problem(codeHostsUnread, tree.FirstPosition(p.get(registrySetting).Get("config_path"), p.layers[0].root),
		"the transfer service of %s takes the list in config_path for one folder, so pulls read no hosts.toml", p.Title).
		Do("Name one folder, or set use_local_image_pull.")
}

// hostsFiles returns the files that match a pattern in the registries' folders.
func (p *prediction) hostsFiles(roots []string, pattern string) (names []string) {
	for _, root := range roots {
		found, _ := rootfs.Glob(p.Node, path.Join(p.Absolute(root), "*", pattern))
		names = append(names, found...)
	}
	return names
}

// transfers reports whether images are pulled through the transfer service.
func (p *prediction) transfers(config *Config) bool {
	return pullsThroughTransfer.has(p.release) && !config.CRI.forcesLocalPull() && len(p.get(registrySetting).Get("auths").Members()) == 0
}

// setHostsRoot returns the step that sets config_path, or for "" only relies on it: the
// setting must stay if another owner wrote it, and leaves.
func setHostsRoot(root string, remarks ...engine.Finding) engine.Step {
	want := func(p *prediction) (*tree.Node, error) {
		if root == "" {
			return p.config, nil
		}
		return tree.Put(p.config, p.layout.path(configPathSetting...), tree.NewString(root)), nil
	}
	return func(l *engine.Launch) (*engine.Result, error) {
		return l.Solve(runtimeconfig.Exits, func(targets []engine.Prediction) (*engine.Request, error) {
			r, err := request(targets, want)
			if err == nil {
				r.Relies = [][]string{configPathSetting}
				r.Remarks = func(engine.Prediction) []engine.Finding { return remarks }
			}
			return r, err
		})
	}
}

// forcesLocalPull reports whether c has a setting that the transfer service lacks.
func (c *CRI) forcesLocalPull() bool {
	is := func(setting *bool, value bool) bool { return setting != nil && *setting == value }
	return is(c.UseLocalImagePull, true) || is(c.DiscardUnpackedLayers, true) || is(c.ImagePullWithSyncFS, true) ||
		is(c.DisableSnapshotAnnotations, false) || len(c.Registry.Configs) > 0 || len(c.Registry.Mirrors) > 0 ||
		c.MaxConcurrentDownloads != nil && *c.MaxConcurrentDownloads != 3
}
