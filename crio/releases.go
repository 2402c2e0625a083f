package crio

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// since holds the first release with something, after the first of each older
// series that it was backported to. An empty list means every release.
type since []release.Number

// from takes pairs of a minor and a patch number.
func from(numbers ...int) (s since) {
	for pair := range slices.Chunk(numbers, 2) {
		s = append(s, release.Of(1, pair[0], pair[1]))
	}
	return s
}

func (s since) has(n release.Number) bool {
	return len(s) == 0 || n >= s[len(s)-1] ||
		slices.ContainsFunc(s, func(first release.Number) bool { return n >= first && n.Series() == first.Series() })
}

var (
	oldest = release.Of(1, 24, 0)
	newest = release.Of(1, 37, 0)
	// guesses stand for an unknown release: the last with each built-in runtime.
	guesses = []release.Number{newest, release.Of(1, 30, 14)}
)

// Rules for starting.
var (
	// crunIsBuiltIn have crun as the built-in runtime. Earlier ones have runc.
	crunIsBuiltIn = from(31, 0)
	// keepsRunc keep the handler runc when a file names another default.
	keepsRunc = from(25, 1)
	// dropsBeforeMonitors need no monitor for a handler that they drop.
	dropsBeforeMonitors = from(25, 1)
	// forgivesDefaultSlice accept monitor_cgroup = "system.slice" with cgroupfs. Earlier ones exit.
	forgivesDefaultSlice = from(33, 0)
	// runsPodMonitor need conmonrs for a handler of the type pod.
	runsPodMonitor = from(34, 0)
	// checksPauseImage exit unless pause_image is the name of an image.
	checksPauseImage = from(29, 0)
	// checksStreamTLS exit if stream_enable_tls has no certificate or no key.
	checksStreamTLS = from(32, 0)
	// checksPodMetrics exit on an unknown group in included_pod_metrics.
	checksPodMetrics = from(35, 0)
)

// Rules for pulls.
//
// ignoresInsecureRegistries verify the hosts in insecure_registries and in 127.0.0.0/8. Earlier ones do not.
var ignoresInsecureRegistries = from(35, 0)

// Rules for the syntax of the files.
//
// syntaxSince accept these departures from TOML 1.0.
var syntaxSince = map[tree.QuirkKind]since{
	tree.ByteOrderMark: from(28, 0),
	tree.InlineNewline: from(35, 1), tree.InlineTrailingComma: from(35, 1),
	tree.ShortEscape: from(35, 1), tree.TimeWithoutSeconds: from(35, 1),
}

// builtInRuntime is the handler that exists without any file, and the default.
func builtInRuntime(n release.Number) string {
	if crunIsBuiltIn.has(n) {
		return "crun"
	}
	return "runc"
}

// builtIn returns the main defaults, as a file would state them.
func builtIn(n release.Number) fileModel {
	name := builtInRuntime(n)
	handler := &Handler{
		RuntimeType: typeOCI, RuntimeRoot: "/run/" + name, MonitorCgroup: defaultSlice,
		MonitorEnv:         []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
		AllowedAnnotations: []string{"io.containers.trace-syscall"},
	}
	c := Config{
		Runtime: RuntimeConfig{
			DefaultRuntime: name, Handlers: map[string]*Handler{name: handler},
			CgroupManager: "systemd", CDISpecDirs: []string{"/etc/cdi", "/var/run/cdi"},
			HooksDir: []string{"/usr/share/containers/oci/hooks.d"}, LogLevel: "info",
			LogSizeMax: ptr.To(int64(-1)), CtrStopTimeout: ptr.To(int64(30)), DropInfraCtr: ptr.To(true),
		},
		Image: Image{
			PauseImage: "registry.k8s.io/pause:3.6", PauseCommand: "/pause", DefaultTransport: "docker://",
			ImageVolumes: "mkdir", ShortNameMode: "enforcing",
		},
		Network: Network{NetworkDir: "/etc/cni/net.d/", PluginDirs: []string{"/opt/cni/bin/"}},
		NRI:     NRI{Enable: ptr.To(from(30, 0).has(n))},
	}
	if from(27, 1).has(n) {
		c.Image.PauseImage = "registry.k8s.io/pause:3.9"
	}
	if from(28, 3).has(n) {
		handler.AllowedAnnotations = append(handler.AllowedAnnotations, "io.kubernetes.cri-o.Devices")
	}
	if crunIsBuiltIn.has(n) {
		c.Image.PauseImage = "registry.k8s.io/pause:3.10"
		handler.ContainerMinMemory = "500KiB"
	}
	if from(34, 0).has(n) {
		c.Image.PauseImage = "registry.k8s.io/pause:3.10.1"
	}
	if from(35, 0).has(n) {
		handler.AllowedAnnotations[1] = "devices.crio.io"
	}
	return fileModel{c}
}

// shimName matches the program of a handler of type "vm".
func shimName(n release.Number) *regexp.Regexp {
	if from(37, 0).has(n) {
		return anyShim
	}
	return shimV2
}

var (
	anyShim = regexp.MustCompile(`^containerd-shim-[a-zA-Z0-9+-]+$`)
	shimV2  = regexp.MustCompile(`containerd-shim-[a-zA-Z0-9+-]+-v2`)
)

// otherKeys are the keys that Config has no field for, by type.
var otherKeys = map[reflect.Type]string{
	reflect.TypeFor[string](): `root runroot imagestore storage_driver log_dir version_file version_file_persist
		clean_shutdown_file api.listen api.stream_address api.stream_port api.stream_tls_cert api.stream_tls_key
		api.stream_tls_ca api.stream_idle_timeout api.tls_min_version metrics.metrics_host metrics.metrics_socket
		metrics.metrics_cert metrics.metrics_key tracing.tracing_endpoint checkpoint_restore.container_level_enabled
		network.plugin_dir nri.nri_config_file`,
	reflect.TypeFor[bool](): `internal_wipe internal_repair api.stream_enable_tls metrics.enable_metrics
		tracing.enable_tracing runtime.seccomp_use_default_when_empty runtime.manage_ns_lifecycle
		runtime.manage_network_ns_lifecycle`,
	reflect.TypeFor[int64](): `api.grpc_max_send_msg_size api.grpc_max_recv_msg_size metrics.metrics_port
		tracing.tracing_sampling_rate_per_million stats.stats_collection_period stats.collection_period`,
	reflect.TypeFor[[]string](): `storage_option api.tls_cipher_suites metrics.metrics_collectors
		stats.included_pod_metrics image.registries runtime.default_mounts`,
}

// keysSince lists the keys and tables that came after 1.24.0. A * is any name.
var keysSince = map[string]since{
	"imagestore": from(29, 0), "internal_repair": from(28, 0), "checkpoint_restore": from(37, 0),
	"api.tls_cipher_suites": from(35, 1), "api.tls_min_version": from(35, 1),
	"metrics.metrics_host":    from(28, 4, 29, 2),
	"stats.collection_period": from(30, 0), "stats.included_pod_metrics": from(30, 0),

	"image.auto_reload_registries":     from(30, 0),
	"image.namespaced_auth_dir":        from(34, 3),
	"image.oci_artifact_mount_support": from(33, 0),
	"image.pinned_images":              from(28, 0),
	"image.pull_progress_timeout":      from(30, 11, 31, 3),
	"image.short_name_mode":            from(34, 0),
	"image.signature_policy_dir":       from(27, 1),
	"network.cni_status_grace_period":  from(36, 3),

	"nri": from(26, 0), "nri.default_validator": from(34, 0),
	"nri.nri_disable_connections": from(26, 2), "nri.nri_plugin_config_dir": from(26, 2),
	"nri.nri_plugin_registration_timeout": from(26, 2), "nri.nri_plugin_request_timeout": from(26, 2),

	"runtime.add_inheritable_capabilities":   from(24, 3, 25, 1),
	"runtime.additional_artifact_stores":     from(35, 2),
	"runtime.blockio_reload":                 from(29, 0),
	"runtime.disable_hostport_mapping":       from(28, 0),
	"runtime.enable_criu_support":            from(25, 0),
	"runtime.enable_pod_events":              from(26, 0),
	"runtime.hostnetwork_disable_selinux":    from(27, 0),
	"runtime.irqbalance_config_restore_file": from(27, 0),
	"runtime.min_injected_gomaxprocs":        from(33, 12, 34, 8, 35, 3),
	"runtime.privileged_seccomp_profile":     from(33, 0),
	"runtime.shared_cpuset":                  from(28, 3),
	"runtime.timezone":                       from(30, 0),

	"runtime.runtimes.*.container_create_timeout": from(35, 0),
	"runtime.runtimes.*.container_min_memory":     from(29, 3),
	"runtime.runtimes.*.default_annotations":      from(31, 4),
	"runtime.runtimes.*.exec_cpu_affinity":        from(34, 0),
	"runtime.runtimes.*.inherit_default_runtime":  from(31, 3),
	"runtime.runtimes.*.no_sync_log":              from(31, 0),
	"runtime.runtimes.*.platform_runtime_paths":   from(27, 2),
	"runtime.runtimes.*.runtime_pull_image":       from(28, 4),
	"runtime.runtimes.*.seccomp_profile":          from(34, 0),
	"runtime.runtimes.*.stream_websockets":        from(34, 0),
}

// retirement is the end of a key's life. A nil list is a step not yet taken.
type retirement struct {
	// An inert key is still read, but does nothing.
	deprecated, inert, removed since
	advice                     string
	// harmless is a value that gets no finding: the default, or one that has no replacement.
	harmless string
}

var retirements = map[string]retirement{
	"internal_wipe":         {deprecated: from(24, 0), harmless: "true", advice: "Remove it."},
	"network.plugin_dir":    {deprecated: from(24, 0), advice: "Use plugin_dirs."},
	"runtime.conmon":        {deprecated: from(24, 0), advice: "Set monitor_path in each handler."},
	"runtime.conmon_cgroup": {deprecated: from(24, 0), harmless: "pod", advice: "Set monitor_cgroup in each handler."},
	"runtime.conmon_env":    {deprecated: from(24, 0), advice: "Set monitor_env in each handler."},
	"runtime.log_size_max":  {deprecated: from(24, 0), harmless: "-1", advice: "Set the kubelet's containerLogMaxSize."},
	"runtime.pids_limit":    {deprecated: from(24, 0), harmless: "-1", advice: "Set the kubelet's podPidsLimit."},
	"runtime.enable_criu_support": {deprecated: from(37, 0),
		advice: "Set container_level_enabled in [crio.checkpoint_restore]."},
	"image.registries": {deprecated: from(24, 0), removed: from(31, 0),
		advice: "Set unqualified-search-registries in /etc/containers/registries.conf."},
	"stats.stats_collection_period": {deprecated: from(30, 0), advice: "Use collection_period."},
	"image.insecure_registries":     {inert: from(35, 0), advice: "Set insecure in /etc/containers/registries.conf."},

	"nri.nri_config_file":                    {removed: from(26, 2), advice: "Use the other keys of [crio.nri]."},
	"runtime.default_mounts":                 {removed: from(24, 0), advice: "Use default_mounts_file."},
	"runtime.manage_network_ns_lifecycle":    {removed: from(24, 0), advice: "Remove it."},
	"runtime.manage_ns_lifecycle":            {removed: from(24, 0), advice: "Remove it."},
	"runtime.seccomp_use_default_when_empty": {removed: from(30, 0), advice: "Set the kubelet's seccompDefault."},
}

// annotationGroup is annotations that came with the same releases.
type annotationGroup struct {
	since since
	names []string
}

func knowsAnnotation(n release.Number, name string) bool {
	return slices.ContainsFunc(annotations, func(g annotationGroup) bool {
		return g.since.has(n) && slices.Contains(g.names, name)
	})
}

// annotations are what allowed_annotations may hold.
var annotations = []annotationGroup{
	{nil, []string{
		"cpu-load-balancing.crio.io", "cpu-quota.crio.io", "irq-load-balancing.crio.io", "io.containers.trace-syscall",
		"io.kubernetes.cri.rdt-class", "io.kubernetes.cri-o.Devices", "io.kubernetes.cri-o.ShmSize",
		"io.kubernetes.cri-o.TrySkipVolumeSELinuxLabel", "io.kubernetes.cri-o.UnifiedCgroup",
		"io.kubernetes.cri-o.cgroup2-mount-hierarchy-rw", "io.kubernetes.cri-o.userns-mode",
	}},
	{from(25, 0), []string{"cpu-c-states.crio.io", "cpu-freq-governor.crio.io"}},
	{from(26, 0), []string{"io.kubernetes.cri-o.seccompNotifierAction"}},
	{from(26, 4, 27, 1), []string{"io.kubernetes.cri-o.LinkLogs"}},
	{from(27, 0), []string{"io.kubernetes.cri-o.umask"}},
	{from(28, 0), []string{"io.kubernetes.cri-o.PodLinuxOverhead", "io.kubernetes.cri-o.PodLinuxResources"}},
	{from(28, 3), []string{"cpu-shared.crio.io"}},
	{from(27, 6, 28, 6, 29, 4), []string{
		"bundle", "io.kubernetes.cri.container-type", "module.wasm.image/variant", "org.criu.config",
		"org.systemd.property.", "run.oci.",
	}},
	{from(30, 0), []string{"io.kubernetes.cri-o.DisableFIPS", "seccomp-profile.kubernetes.cri-o.io"}},
	{from(35, 0), []string{
		"cgroup2-mount-hierarchy-rw.crio.io", "devices.crio.io", "disable-fips.crio.io", "link-logs.crio.io",
		"platform-runtime-path.crio.io", "pod-linux-overhead.crio.io", "pod-linux-resources.crio.io",
		"seccomp-notifier-action.crio.io", "seccomp-profile.crio.io", "shm-size.crio.io", "spoofed.crio.io",
		"try-skip-volume-selinux-label.crio.io", "umask.crio.io", "unified-cgroup.crio.io", "userns-mode.crio.io",
		"io.kubernetes.cri-o.PlatformRuntimePath", "io.kubernetes.cri-o.Spoofed", "org.opencontainers.image.stopSignal",
	}},
}

// A key's flag is its name with hyphens, except for these. "" means that there is none.
var flagNames = map[string]string{
	"storage_option": "storage-opt", "image.insecure_registries": "insecure-registry", "image.registries": "registry",
	"runtime.log_to_journald": "log-journald", "network.network_dir": "cni-config-dir",
	"network.plugin_dirs": "cni-plugin-dir", "network.plugin_dir": "",
	"checkpoint_restore.container_level_enabled": "checkpoint-restore-container-level-enabled",
}

// otherFlags set no single key.
var otherFlags = map[reflect.Type]string{
	reflect.TypeFor[string](): `config config-dir log log-format profile-cpu profile-mem profile-port
		registries-conf registries-conf-dir address`,
	reflect.TypeFor[bool]():     "profile enable-profile-unix-socket",
	reflect.TypeFor[[]string](): "runtimes",
}

var shortFlags = map[string]string{
	"c": "config", "d": "config-dir", "l": "log-level", "r": "root", "s": "storage-driver", "tz": "timezone",
}

// A flag's variable is CONTAINER_ and its name in capitals, except for these and
// for NRI's flags, which have none.
var variableNames = map[string]string{
	"auto-reload-registries": "AUTO_RELOAD_REGISTRIES", "cni-status-grace-period": "CNI_STATUS_GRACE_PERIOD",
	"collection-period": "COLLECTION_PERIOD", "ctr-stop-timeout": "CONTAINER_STOP_TIMEOUT",
	"disable-hostport-mapping": "DISABLE_HOSTPORT_MAPPING", "enable-pod-events": "ENABLE_POD_EVENTS",
	"min-injected-gomaxprocs": "CONTAINER_INJECT_GOMAXPROCS", "separate-pull-cgroup": "PULL_IN_A_CGROUP",
	"oci-artifact-mount-support": "CONTAINER_OCI_ARTIFACT_SUPPORT", "timezone": "CONTAINER_TIME_ZONE",
	"stream-enable-tls": "CONTAINER_ENABLE_TLS", "stream-tls-ca": "CONTAINER_TLS_CA",
	"stream-tls-cert": "CONTAINER_TLS_CERT", "stream-tls-key": "CONTAINER_TLS_KEY",
	"container-attach-socket-dir": "CONTAINER_ATTACH_SOCKET_DIR", "container-exits-dir": "CONTAINER_EXITS_DIR",
	"additional-artifact-stores": "", "blockio-config-file": "", "blockio-reload": "", "decryption-keys-path": "",
	"device-ownership-from-security-context": "", "included-pod-metrics": "", "irqbalance-config-file": "",
	"irqbalance-config-restore-file": "", "rdt-config-file": "", "stream-idle-timeout": "STREAM_IDLE_TIMEOUT",
}
