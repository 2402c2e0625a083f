package live

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func askDocker(ctx context.Context, dial dialer) (*answer, error) {
	info, err := get(ctx, dial, "/info", tree.JSON)
	if err != nil {
		return nil, err
	}
	running, err := runningWith(info, info.Get("DefaultRuntime").Str())
	running.Release = info.Get("ServerVersion").Str()
	for _, runtime := range info.Get("Runtimes").Members() {
		if !isDockerBuiltIn(runtime.Key) {
			running.Runtimes[runtime.Key] = runtimeconfig.LoadedRuntime{Binary: runtime.Get("path").Str()}
		}
	}
	return running, err
}

func isDockerBuiltIn(name string) bool {
	return name == "runc" || strings.HasPrefix(name, "io.containerd.")
}

func (c *comparison) dockerSettings() {
	info := c.running.config
	c.always([]string{"live-restore"}, info.Get("LiveRestoreEnabled"))
	c.always([]string{"experimental"}, info.Get("ExperimentalBuild"))
	c.always([]string{"log-driver"}, info.Get("LoggingDriver"))
	c.ifSet([]string{"debug"}, info.Get("Debug"))
	// A rootless daemon that cannot use the driver says "none".
	if driver := info.Get("CgroupDriver"); driver.Str() != "none" {
		c.ifSet([]string{"exec-opts", "native.cgroupdriver"}, driver)
	}
	c.asSets("labels", info.Get("Labels"), func(label string) string { return label })
	c.asSets("registry-mirrors", info.Get("RegistryConfig", "Mirrors"), func(url string) string {
		return strings.TrimRight(url, "/")
	})
	c.insecureRegistries(info.Get("RegistryConfig", "IndexConfigs"))
	c.dataRoot(info.Get("DockerRootDir"))
	c.dockerCDI(info.Get("CDISpecDirs"))
	for _, name := range c.sharedRuntimes() {
		args := tree.NewStrings(info.Get("Runtimes", name, "runtimeArgs").Strings())
		c.always([]string{"runtimes", name, "runtimeArgs"}, args)
	}
}

// asSets compares a list that dockerd tidies. Items that tidy makes empty are left out.
func (c *comparison) asSets(key string, loaded *tree.Node, tidy func(string) string) {
	tidied := func(list *tree.Node) *tree.Node {
		var items []string
		for _, item := range list.Strings() {
			items = append(items, tidy(item))
		}
		return asSet(slices.DeleteFunc(items, func(item string) bool { return item == "" }))
	}
	if s := c.setting(key); loaded != nil && (isStated(s) || c.seesAll) {
		c.compare(s, []string{key}, tidied(loaded), tidied(valueOf(s)))
	}
}

// insecureRegistries compares those that are hosts. dockerd respells and adds to the networks.
func (c *comparison) insecureRegistries(indexes *tree.Node) {
	if indexes == nil {
		return
	}
	var loaded []string
	for _, index := range indexes.Members() {
		if !index.Get("Secure").True() {
			loaded = append(loaded, index.Key)
		}
	}
	c.asSets("insecure-registries", tree.NewStrings(loaded), func(registry string) string {
		if _, host, hasScheme := strings.Cut(registry, "://"); hasScheme {
			registry = host
		}
		if strings.Contains(registry, "/") || strings.HasSuffix(registry, "docker.io") {
			return ""
		}
		return registry
	})
}

// dataRoot allows for links, which dockerd resolves, and for the folder that it adds under userns-remap.
func (c *comparison) dataRoot(loaded *tree.Node) {
	s := c.setting("data-root")
	if !isSet(s) || !path.IsAbs(valueOf(s).Str()) {
		return
	}
	stated := path.Clean(valueOf(s).Str())
	resolved, err := rootfs.Resolve(c.node, stated)
	used := path.Clean(loaded.Str())
	if isSet(c.setting("userns-remap")) {
		used = path.Dir(used)
	}
	if err == nil && used != resolved && used != stated {
		c.compare(s, s.Key, loaded, valueOf(s))
	}
}

// dockerCDI goes by the folders of specs, of which dockerd has none while CDI is off.
func (c *comparison) dockerCDI(dirs *tree.Node) {
	cdi, feature := c.files.CDI, []string{"features", "cdi"}
	if dirs == nil || !cdi.Supported || !c.knowsDefaults() {
		return
	}
	c.compare(c.setting(feature...), feature, tree.NewBool(!isBlank(dirs)), tree.NewBool(cdi.Enabled))
	if cdi.Enabled && !isBlank(dirs) && isSet(c.setting("cdi-spec-dirs")) {
		c.asSets("cdi-spec-dirs", dirs, path.Clean)
	}
}
