package containerd

import (
	"cmp"
	"path"
	"strings"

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

// ensureHostsPath has the daemon read hosts.toml files, and returns their roots.
func (d Daemon) ensureHostsPath(draft *runtimeconfig.Draft) ([]string, error) {
	p, err := d.predict(draft)
	if err != nil {
		return nil, err
	}
	if p.unreadable {
		return nil, p.refuseAsIs()
	}
	config, err := decodeConfig(p.config, p.layout)
	if err != nil {
		return nil, err
	}
	registry, known := config.CRI.Registry, p.launch.release != anyRelease
	roots := strings.Split(registry.ConfigPath, ":")
	refuse := func(f finding) error {
		return refusal("a hosts.toml would have no effect", f.as(runtimeconfig.SeverityError))
	}
	switch transfers := p.transfers(config); {
	case len(registry.Mirrors) > 0:
		return nil, refuse(problem(codeHostsUnread, p.get(registrySetting).Get("mirrors").Position(), "containerd reads no hosts.toml while registry.mirrors is set").
			remedy("Add the mirror to registry.mirrors, or move those to hosts.toml files and remove them."))
	case registry.ConfigPath == "" && known && hasDefaultHostsRoots.has(p.release) && !transfers:
		return defaultHostsRoots, nil
	case registry.ConfigPath == "":
		return defaultHostsRoots[:1], d.setHostsRoot(defaultHostsRoots[0])(draft)
	case len(roots) > 1 && transfers && !known:
		draft.Report(p.unreadList().as(runtimeconfig.SeverityWarning))
	case len(roots) > 1 && transfers:
		f := p.unreadList()
		// Where the folders hold nothing yet, naming one changes no other pull.
		if len(p.hostsFiles(roots, "*")) == 0 {
			f = f.fix(d.setHostsRoot(roots[0]))
		}
		return nil, refuse(f)
	}
	// The setting must stay if another owner wrote it, and leaves.
	return roots, d.edit(func(draft *runtimeconfig.Draft) error {
		p, err := d.predict(draft)
		if err != nil {
			return err
		}
		return (&solution{edits: rewrites{}, after: p}).commit(draft, [][]string{configPathSetting})
	})(draft)
}

// adviseHosts finds the hosts.toml files that CRI does not read.
func (p *prediction) adviseHosts() runtimeconfig.Findings {
	folders := p.value(p.key(registrySetting, "config_path")...).Str()
	roots := strings.Split(cmp.Or(folders, defaultHostsRoots[0]), ":")
	files := p.hostsFiles(roots, hostsFileName)
	if len(files) == 0 || p.outcome != runtimeconfig.Runs {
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
		f, severity = problem(codeHostsUnread, tree.Position{File: p.configPath}, "config_path is unset, so the pulls of %s for pods read no hosts.toml", p.name()).
			remedy("If the files are meant for pods, set registry.config_path to %q, and have no registry.mirrors.", roots[0]), runtimeconfig.SeverityInfo
	default:
		return nil
	}
	if p.launch.release == anyRelease {
		severity = runtimeconfig.SeverityInfo
	}
	for _, name := range files {
		f.Related = append(f.Related, runtimeconfig.Position{File: name})
	}
	return runtimeconfig.Findings{f.as(severity)}
}

func (p *prediction) unreadList() finding {
	return problem(codeHostsUnread, firstPosition(p.get(registrySetting).Get("config_path"), p.layers[0].root),
		"the transfer service of %s takes the list in config_path for one folder, so pulls read no hosts.toml", p.name()).
		remedy("Name one folder, or set use_local_image_pull.")
}

// hostsFiles returns the files that match a pattern in the registries' folders.
func (p *prediction) hostsFiles(roots []string, pattern string) (names []string) {
	for _, root := range roots {
		found, _ := rootfs.Glob(p.node, path.Join(p.absolute(root), "*", pattern))
		names = append(names, found...)
	}
	return names
}

// transfers reports whether images are pulled through the transfer service.
func (p *prediction) transfers(config *Config) bool {
	return pullsThroughTransfer.has(p.release) && !config.CRI.forcesLocalPull() && len(p.get(registrySetting).Get("auths").Members()) == 0
}

func (d Daemon) setHostsRoot(root string) runtimeconfig.Edit {
	return d.Configure(func(c *Config) error {
		c.CRI.Registry.ConfigPath = root
		return nil
	})
}

// forcesLocalPull reports whether c has a setting that the transfer service lacks.
func (c *CRI) forcesLocalPull() bool {
	is := func(setting *bool, value bool) bool { return setting != nil && *setting == value }
	return is(c.UseLocalImagePull, true) || is(c.DiscardUnpackedLayers, true) || is(c.ImagePullWithSyncFS, true) ||
		is(c.DisableSnapshotAnnotations, false) || len(c.Registry.Configs) > 0 || len(c.Registry.Mirrors) > 0 ||
		c.MaxConcurrentDownloads != nil && *c.MaxConcurrentDownloads != 3
}
