package live

import (
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The keys of CRI's plugins that its status tells, as a file spells them. The status
// of containerd 2 has none of those for images.
const (
	criKeys = `cdi_spec_dirs enable_selinux selinux_category_range max_container_log_line_size disable_apparmor
		restrict_oom_score_adj disable_proc_mount unset_seccomp_profile tolerate_missing_hugetlb_controller
		disable_hugetlb_controller device_ownership_from_security_context ignore_image_defined_volumes
		netns_mounts_under_state_dir enable_unprivileged_ports enable_unprivileged_icmp max_concurrent_downloads
		disable_tcp_service enable_tls_streaming stream_server_address stream_server_port stream_idle_timeout
		containerd.disable_snapshot_annotations containerd.discard_unpacked_layers
		cni.conf_template cni.max_conf_num cni.ip_pref cni.setup_serially`
	// vendorKeys have a default that vendors and patch releases change.
	vendorKeys = `sandbox_image containerd.snapshotter cni.conf_dir registry.config_path
		image_pull_progress_timeout drain_exec_sync_io_timeout`
	runtimeKeys = `runtime_path pod_annotations container_annotations base_runtime_spec cni_conf_dir cni_max_conf_num
		privileged_without_host_devices privileged_without_host_devices_all_devices_allowed snapshotter cgroup_writable`
	// filledRuntimeKeys get a value from the daemon where they are empty.
	filledRuntimeKeys = `sandboxer sandbox_mode io_type`
)

// runcOptions match in more than one spelling.
var runcOptions = strings.Fields(`BinaryName SystemdCgroup Root ShimCgroup NoPivotRoot NoNewKeyring IoUid IoGid
	CriuImagePath CriuWorkPath CriuPath TaskApiAddress TaskApiVersion`)

func (c *comparison) containerdSettings() {
	config := c.running.config
	for name := range strings.FieldsSeq(criKeys) {
		key := strings.Split(name, ".")
		c.always(key, member(config, key...))
	}
	for name := range strings.FieldsSeq(vendorKeys) {
		key := strings.Split(name, ".")
		c.ifSet(key, member(config, key...))
	}
	c.binDirs()
	c.mirrors()
	for _, name := range c.sharedRuntimes() {
		at, runtime := []string{"containerd", "runtimes", name}, member(config, "containerd", "runtimes").Get(name)
		for key := range strings.FieldsSeq(runtimeKeys) {
			c.always(append(at, key), member(runtime, key))
		}
		for key := range strings.FieldsSeq(filledRuntimeKeys) {
			c.ifSet(append(at, key), member(runtime, key))
		}
		c.options(append(at, "options"), member(runtime, "options"))
	}
}

// member finds a key of a file in the status, which has "enableCDI" for "enable_cdi".
func member(n *tree.Node, key ...string) *tree.Node {
	bare := strings.NewReplacer("_", "", "log_line_size", "logsize", "LogLineSize", "logsize").Replace
	for _, name := range key {
		members := n.Members()
		i := slices.IndexFunc(members, func(m *tree.Node) bool { return strings.EqualFold(bare(m.Key), bare(name)) })
		if i < 0 {
			return nil
		}
		n = members[i]
	}
	return n
}

// binDirs compares the folders of CNI plugins. A release that has bin_dirs moves bin_dir there.
func (c *comparison) binDirs() {
	one, many := []string{"cni", "bin_dir"}, []string{"cni", "bin_dirs"}
	loaded := member(c.running.config, many...)
	if loaded == nil {
		c.ifSet(one, member(c.running.config, one...))
	} else if s := c.setting(one...); isSet(s) {
		c.compare(s, many, loaded, valueOf(s).AsList())
	} else {
		c.ifSet(many, loaded)
	}
}

// mirrors compares those of the main configuration. A hosts.toml is read at each pull, so it is never behind.
func (c *comparison) mirrors() {
	at := []string{"registry", "mirrors"}
	loaded := member(c.running.config, at...)
	if loaded == nil {
		return
	}
	for _, registry := range c.keysOfBoth(at, loaded) {
		endpoints := tree.NewStrings(member(loaded.Get(registry), "endpoint").Strings())
		c.always(append(at, registry, "endpoint"), endpoints)
	}
}

// options compares a runtime's options, but for those that [comparison.declaredRuntime] has.
func (c *comparison) options(at []string, loaded *tree.Node) {
	for _, key := range c.keysOfBoth(at, loaded) {
		got := loaded.Get(key)
		if i := slices.IndexFunc(runcOptions, func(known string) bool { return strings.EqualFold(known, key) }); i >= 0 {
			if key != runcOptions[i] || key == "BinaryName" || key == "SystemdCgroup" {
				continue
			}
			got = c.running.option(loaded, key)
		}
		if got == nil {
			got = &tree.Node{Kind: tree.Null}
		}
		// JSON spells TOML's other kinds in its own way.
		isPlain := func(n *tree.Node) bool { return isBlank(n) || n.Is(tree.String) || n.Is(tree.Bool) || n.Is(tree.Int) }
		key := append(slices.Clip(at), key)
		if isPlain(got) && isPlain(valueOf(c.setting(key...))) {
			c.always(key, got)
		}
	}
}

// keysOfBoth returns the keys of a table that the daemon or the files have.
func (c *comparison) keysOfBoth(at []string, loaded *tree.Node) []string {
	keys := map[string]bool{}
	for key := range loaded.Keys() {
		keys[key] = true
	}
	for _, s := range c.settings {
		if key := settingKey(s.Key); len(key) > len(at) && tree.HasPrefix(key, at) {
			keys[key[len(at)]] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}
