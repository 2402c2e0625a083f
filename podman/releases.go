package podman

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
)

func v(major, minor int) release.Number { return release.Of(major, minor, 0) }

var (
	oldest, newest = v(4, 3), v(5, 8)
	// guesses stand for an unknown release.
	guesses = []release.Number{newest, v(5, 4), v(4, 9), oldest}
)

// Rules for containers.conf.
var (
	// readsOverride read the file that CONTAINERS_CONF_OVERRIDE names, after all others.
	readsOverride = v(4, 5)
	// takesCDIDevices take CDI devices in containers.devices.
	takesCDIDevices = v(4, 4)
	// trustsCNIDirs work even if none of cni_plugin_dirs exists.
	trustsCNIDirs = v(4, 7)
	// appendsToLists add a list with {append = true} to the earlier one, and so later lists until {append = false}.
	appendsToLists = v(4, 8)
	// skipsDanglingLinks skip a drop-in that is a dangling link. Earlier ones fail.
	skipsDanglingLinks = v(5, 0)
	// renamesVolumeMode take "anonymous" in place of "bind" as image_volume_mode.
	renamesVolumeMode = v(5, 0)
	// readsRootsHome also read ~/.config/containers/containers.conf for root.
	readsRootsHome = v(5, 0)
	// dropsCNI fail with network_backend = "cni", unless they were built for it.
	dropsCNI = v(5, 0)
	// takesIfMissing take "ifmissing" as pull_policy.
	takesIfMissing = v(5, 1)
	// readsSpecDirs open the folders in cdi_spec_dirs. Earlier ones ignore the key.
	readsSpecDirs = v(5, 5)
	// parsesUmask take any number of leading zeros in umask.
	parsesUmask = v(5, 5)
	// readsRunSpecDir have /var/run/cdi in the default cdi_spec_dirs. 5.5 has only /etc/cdi.
	readsRunSpecDir = v(5, 6)
	// skipsMissingOverride work even if the file that CONTAINERS_CONF_OVERRIDE names is missing.
	skipsMissingOverride = v(5, 7)
	// entersLinkedFolders read a containers.conf.d that is a symbolic link.
	entersLinkedFolders = v(5, 7)
	// readsRootlessFiles read /etc/containers/containers.rootless.conf and its drop-ins for users other than root.
	readsRootlessFiles = v(5, 7)
)

// keysSince lists the keys and tables that came after 4.3.
var keysSince = map[release.Number]string{
	v(4, 4): "containers.read_only engine.events_container_create_inspect_data engine.platform_to_oci_runtime",
	v(4, 5): `containers.cgroup_conf containers.oom_score_adj engine.database_backend engine.kube_generate_type
		machine.provider network.netavark_plugin_dirs`,
	v(4, 6): "containers.label_users engine.compression_level network.default_rootless_network_cmd network.pasta_options",
	v(4, 7): `containers.mounts engine.add_compression engine.compose_providers engine.compose_warning_logs
		engine.podmansh_timeout farms`,
	v(4, 8): "containers.privileged",
	v(5, 0): "containers.interface_name engine.retry engine.retry_delay machine.rosetta network.firewall_driver",
	v(5, 1): "engine.cdi_spec_dirs engine.healthcheck_events podmansh",
	v(5, 4): "containers.container_name_as_hostname",
	v(5, 7): "containers.log_path engine.runtimes_flags",
}

// firstWith returns the first release that reads a key of a file, or 0.
func firstWith(key []string) release.Number {
	for number, keys := range keysSince {
		list := strings.Fields(keys)
		if slices.Contains(list, key[0]) || slices.Contains(list, strings.Join(key[:min(len(key), 2)], ".")) {
			return number
		}
	}
	return 0
}

// successors say what replaces each deprecated key.
var successors = map[string]string{
	"engine.runtime_path":    "Name the paths in [engine.runtimes].",
	"engine.machine_enabled": "Remove it: a machine is known by /etc/containers/podman-machine.",
}

const usualFolders = "/usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /sbin /bin /run/current-system/sw/bin"

// builtInPaths returns where a release looks for each runtime that it has without any file.
func builtInPaths(n release.Number) map[string][]string {
	in := func(folders, program string) (paths []string) {
		for folder := range strings.FieldsSeq(folders) {
			paths = append(paths, folder+"/"+program)
		}
		return paths
	}
	paths := map[string][]string{
		"crun": in(usualFolders, "crun"), "runsc": in(usualFolders, "runsc"),
		"runc": slices.Insert(in(usualFolders, "runc"), 6, "/usr/lib/cri-o-runc/sbin/runc"),
		"kata": append(in(usualFolders, "kata-runtime")[:6], "/usr/bin/kata-qemu", "/usr/bin/kata-fc"),
		"krun": in("/usr/bin /usr/local/bin", "krun"), "runj": in("/usr/local/bin", "runj"),
	}
	if n >= v(4, 4) {
		paths["crun-wasm"], paths["ocijail"] = in(usualFolders, "crun-wasm"), in("/usr/local/bin", "ocijail")
		paths["youki"] = in("/usr/local/bin /usr/bin /bin /run/current-system/sw/bin", "youki")
	}
	if n >= v(5, 0) {
		paths["crun-vm"] = slices.Delete(in(usualFolders, "crun-vm"), 1, 2)
	}
	return paths
}

// preferred are the runtimes of which the first that is installed is the default.
var preferred = []string{"crun", "runc", "runj", "kata", "runsc", "ocijail"}

var builtInConmons = strings.Fields(`/usr/libexec/podman/conmon /usr/local/libexec/podman/conmon
	/usr/local/lib/podman/conmon /usr/bin/conmon /usr/sbin/conmon /usr/local/bin/conmon /usr/local/sbin/conmon
	/run/current-system/sw/bin/conmon`)
