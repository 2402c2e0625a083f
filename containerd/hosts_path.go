package containerd

import (
	"strings"

	runtimeconfig "github.com/goruntimeconfig/go-runtimeconfig"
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
	transfers := pullsThroughTransfer.has(p.release) && !config.CRI.forcesLocalPull()
	unread := func(key, message, remedy string) runtimeconfig.Finding {
		at := p.config.Get(p.layout.path("cri", "registry", key)...).Position()
		return runtimeconfig.Finding{Code: codeHostsUnread, Severity: runtimeconfig.Error, Position: runtimeconfig.Position(at), Message: message, Remedy: remedy}
	}
	refuse := func(f runtimeconfig.Finding) error {
		return &runtimeconfig.RefusedError{Reason: "a hosts.toml would have no effect", Findings: runtimeconfig.Findings{f}}
	}

	switch {
	case len(registry.Mirrors) > 0:
		return nil, refuse(unread("mirrors", "containerd reads no hosts.toml while registry.mirrors is set",
			"add the mirror to registry.mirrors, or move those to hosts.toml files and remove them"))
	case registry.ConfigPath == "" && known && hasDefaultHostsRoots.has(p.release) && !transfers:
		return defaultHostsRoots, nil
	case registry.ConfigPath == "":
		return defaultHostsRoots[:1], d.setHostsRoot(defaultHostsRoots[0])(draft)
	case len(roots) > 1 && transfers:
		finding := unread("config_path", "from containerd 2.1, images are pulled through a service that cannot read a list of folders in config_path",
			"name one folder, or set use_local_image_pull")
		if finding.Fix = d.setHostsRoot(roots[0]); known {
			return nil, refuse(finding)
		}
		finding.Severity, finding.Fix = runtimeconfig.Warning, nil
		draft.Report(finding)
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
		is(c.DisableSnapshotAnnotations, false) || len(c.Registry.Configs) > 0 ||
		c.MaxConcurrentDownloads != nil && *c.MaxConcurrentDownloads != 3
}
