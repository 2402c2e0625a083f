package schema

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// This file is data: the keys of each release, with their types and defaults.

// The names and paths that containerd has built in.
const (
	DefaultConfigPath = "/etc/containerd/config.toml"
	DefaultBinDir     = "/opt/cni/bin"
	DefaultSocket     = "/run/containerd/containerd.sock"

	DefaultSnapshotter = "overlayfs"
	WalkingDiffer      = "walking"

	Runc        = "runc"
	RuncShim    = "io.containerd.runc.v2"
	oldRuncShim = "io.containerd.runc.v1"
	LegacyShim  = "io.containerd.runtime.v1.linux"
)

var (
	// FileKeys is what the daemon reads of each file. It reads the plugins' tables
	// only after merging, with the schema of its own layout.
	FileKeys = daemonKeys(mapOf("plugins", nil))
	schemas  = [...]*Field{2: daemonKeys(pluginKeys(oldCRIKeys())), 3: daemonKeys(pluginKeys(newCRIKeys()...))}

	// OptionKeys are the options of runc's shim.
	OptionKeys = func() *Field {
		f := openGroup("options",
			text("BinaryName"), toggle("SystemdCgroup").isFalse(), text("Root"), text("ShimCgroup"),
			toggle("NoPivotRoot"), toggle("NoNewKeyring"), integer("IoUid"), integer("IoGid"),
			text("CriuImagePath"), text("CriuWorkPath"),
			text("CriuPath").legacy("put criu on containerd's PATH"),
			text("TaskApiAddress").in(Containerd2), integer("TaskApiVersion").in(Containerd2))
		f.Unchecked = true
		return f
	}()

	// BuiltinRunc lists its zero options since they can beat another spelling.
	BuiltinRunc = tree.NewTable(
		tree.NewString(RuncShim).Named("runtime_type"),
		tree.NewTable(tree.NewString("").Named("BinaryName"), tree.NewBool(false).Named("SystemdCgroup")).
			Named("options"),
	).Named(Runc)
)

// Keys returns the keys of a layout. Versions 1 and 4 differ from their
// neighbours only in which plugins have tables.
func Keys(l Layout) *Field { return schemas[min(max(l, 2), 3)] }

// PluginKeys returns the plugins of a layout, in all releases.
func PluginKeys(l Layout) *Field { return Keys(l).Member("plugins", AnyRelease) }

func daemonKeys(plugins *Field) *Field {
	return group("",
		integer("version"), texts("imports"), texts("disabled_plugins"), texts("required_plugins"), plugins,
		text("root").is("/var/lib/containerd"), text("state").is("/run/containerd"), text("temp"),
		text("plugin_dir").retired("run the plugin as a proxy plugin").in(before(v2_1)).deprecated(before(v2_1)),
		integer("oom_score"), group("cgroup", text("path")), mapOf("timeouts", text("")),
		// From version 4 on the sockets are plugins, and the defaults are theirs.
		group("grpc", slices.Concat(grpcDefaults(before(v2_3)), socketKeys(
			integer("max_recv_message_size"), integer("max_send_message_size"),
			text("tcp_address"), text("tcp_tls_ca"), text("tcp_tls_cert"), text("tcp_tls_key"),
			text("tcp_tls_common_name").in(since(v2_2)),
		))...),
		group("ttrpc", socketKeys()...),
		group("debug", socketKeys(text("level"), text("format"), toggle("log_trace_id").in(since(v2_3)))...),
		group("metrics", text("address"), toggle("grpc_histogram")),
		mapOf("proxy_plugins", group("",
			text("type"), text("address"), text("platform"), mapOf("exports", text("")), texts("capabilities"))),
		mapOf("stream_processors", group("",
			texts("accepts"), text("returns"), text("path"), texts("args"), texts("env"))),
	)
}

func socketKeys(more ...*Field) []*Field {
	return append(more, text("address"), integer("uid"), integer("gid"))
}

const messageSize = 16 << 20

func grpcDefaults(r Releases) []*Field {
	return []*Field{
		text("address").is(DefaultSocket).in(r),
		integer("max_recv_message_size").isNumber(messageSize).in(r),
		integer("max_send_message_size").isNumber(messageSize).in(r),
	}
}

func oldCRIKeys() *Field {
	runtime := func(name string) *Field {
		return runtimeKeys(name, text("sandbox_mode").is("podsandbox").in(since(v1_7)),
			text("runtime_engine").legacy("set BinaryName in the runtime's options"),
			text("runtime_root").legacy("set Root in the runtime's options"))
	}
	tls := group("tls", toggle("insecure_skip_verify"), text("ca_file"), text("cert_file"), text("key_file"))
	return group(PluginCRI, slices.Concat(
		runtimeServiceKeys(runtime(""), []*Field{text("bin_dir").is(DefaultBinDir)}, append(snapshotKeys(),
			toggle("no_pivot").legacy("set NoPivotRoot in each runtime's options"),
			runtime("default_runtime").legacy("declare it under runtimes, and name it in default_runtime_name"),
			runtime("untrusted_workload_runtime").legacy(`declare it as the runtime "untrusted"`))...),
		imageServiceKeys(tls.legacy("set ca, client or skip_verify in the registry's hosts.toml")),
		streamKeys(),
		sandboxImageKeys("sandbox_image"),
		[]*Field{
			toggle("systemd_cgroup").legacy("set SystemdCgroup in each runtime's options"),
			toggle("disable_cgroup").retired(""),
		})...)
}

func newCRIKeys() []*Field {
	binDir := []*Field{
		text("bin_dir").is(DefaultBinDir).in(Releases{v2_0, v2_1}),
		text("bin_dir").in(Releases{v2_1, v2_4}).deprecated(since(v2_1)).advises("use bin_dirs"),
	}
	pinned := openGroup("pinned_images", sandboxImageKeys("sandbox")...)
	pinned.exact = true
	return []*Field{
		group(PluginCRI, streamKeys()...),
		group(PluginCRIRuntime, append(runtimeServiceKeys(runtimeKeys(""), binDir),
			text("stats_collect_period").in(since(v2_3)), text("stats_retention_period").in(since(v2_3)))...,
		).in(Containerd2),
		group(PluginCRIImages, append(slices.Concat(imageServiceKeys(), snapshotKeys()), pinned,
			mapOf("runtime_platforms", group("", text("platform"), text("snapshotter"))),
			integer("concurrent_layer_fetch_buffer").in(since(v2_1)),
			toggle("use_local_image_pull").in(since(v2_1)))...,
		).in(Containerd2),
	}
}

func runtimeKeys(name string, more ...*Field) *Field {
	return group(name, append(more,
		text("runtime_type"), text("runtime_path"), OptionKeys,
		texts("pod_annotations"), texts("container_annotations"),
		text("base_runtime_spec"), text("cni_conf_dir"), integer("cni_max_conf_num"),
		toggle("privileged_without_host_devices"),
		toggle("privileged_without_host_devices_all_devices_allowed").in(since(v1_7)),
		text("snapshotter").in(since(v1_7)),
		text("sandboxer").is("podsandbox").in(Containerd2), text("io_type").in(Containerd2),
		toggle("cgroup_writable").in(since(v2_1)), toggle("disable_pause_image_pull").in(since(v2_4)),
	)...)
}

func runtimeServiceKeys(runtime *Field, binDir []*Field, containerd ...*Field) []*Field {
	return []*Field{
		group("containerd", append(containerd,
			text("default_runtime_name").is(Runc), mapOf("runtimes", runtime).defaultsTo(tree.NewTable(BuiltinRunc)),
			toggle("ignore_rdt_not_enabled_errors"), toggle("ignore_blockio_not_enabled_errors").in(since(v1_7)))...),
		group("cni", append(binDir, texts("bin_dirs").holds(DefaultBinDir).in(since(v2_1)),
			text("conf_dir").is("/etc/cni/net.d"), text("conf_template"), integer("max_conf_num").isNumber(1),
			text("ip_pref"), toggle("setup_serially").in(since(v1_7)), toggle("use_internal_loopback").in(Containerd2))...),
		toggle("enable_cdi").isFalse().in(Releases{v1_7, v2_0}),
		toggle("enable_cdi").isTrue().in(Releases{v2_0, v2_4}),
		texts("cdi_spec_dirs").holds("/etc/cdi", "/var/run/cdi").in(HasCDI),
		toggle("enable_unprivileged_ports").isFalse().in(Containerd1),
		toggle("enable_unprivileged_icmp").isFalse().in(Containerd1),
		toggle("enable_unprivileged_ports").isTrue(), toggle("enable_unprivileged_icmp").isTrue(),
		toggle("enable_selinux"), integer("selinux_category_range").isNumber(1024),
		integer("max_container_log_line_size").isNumber(16 << 10),
		toggle("disable_apparmor"), toggle("restrict_oom_score_adj"), toggle("disable_proc_mount"),
		toggle("tolerate_missing_hugetlb_controller").isTrue(), toggle("disable_hugetlb_controller").isTrue(),
		toggle("device_ownership_from_security_context"), toggle("ignore_image_defined_volumes"),
		toggle("netns_mounts_under_state_dir"), text("unset_seccomp_profile"),
		text("drain_exec_sync_io_timeout").is("0s").in(lateBackports),
		texts("ignore_deprecation_warnings").in(lateBackports),
		toggle("enable_criu").isTrue().in(checkpointBackports),
		toggle("enable_experimental_restore_via_create").in(slices.Concat(checkpointBackports, Releases{v2_4})),
	}
}

// checkpointBackports have the switches for checkpoints, which came to two series in patch releases.
var checkpointBackports = Releases{release.Of(2, 2, 7), v2_3, release.Of(2, 3, 4)}

// lateBackports have keys that 1.6.20 lacks. Which patch release brought each is not known.
var lateBackports = since(release.Of(1, 6, 21))

func imageServiceKeys(config ...*Field) []*Field {
	const hosts = "use config_path and a hosts.toml for each registry"
	auth := func(name string) *Field {
		return group(name, text("username"), text("password"), text("auth"), text("identitytoken"))
	}
	return []*Field{
		group("registry",
			text("config_path").is("/etc/containerd/certs.d:/etc/docker/certs.d").in(presetsConfigPath),
			text("config_path").is(""),
			mapOf("mirrors", group("", texts("endpoint"))).deprecated(since(OldestRelease)).advises(hosts),
			mapOf("configs", group("", append(config, auth("auth"))...)).deprecated(since(OldestRelease)).
				advises(hosts+", and image pull secrets"),
			mapOf("auths", auth("")).deprecated(since(OldestRelease)).advises("use image pull secrets"),
			mapOf("headers", texts(""))),
		group("image_decryption", text("key_model").is("node")),
		integer("max_concurrent_downloads").isNumber(3), integer("stats_collect_period").isNumber(10),
		text("image_pull_progress_timeout").is("5m0s").in(since(v1_7)),
		toggle("image_pull_with_sync_fs").in(lateBackports),
	}
}

func snapshotKeys() []*Field {
	return []*Field{
		text("snapshotter").is(DefaultSnapshotter),
		toggle("disable_snapshot_annotations").isTrue(), toggle("discard_unpacked_layers"),
	}
}

func sandboxImageKeys(name string) []*Field {
	const pause = "registry.k8s.io/pause:"
	return []*Field{
		text(name).is(pause + "3.6").in(before(v1_7)), text(name).is(pause + "3.8").in(before(v2_0)),
		text(name).is(pause + "3.10").in(before(v2_2)), text(name).is(pause + "3.10.1").in(before(v2_3)),
		text(name).is(pause + "3.10.2"),
	}
}

func streamKeys() []*Field {
	return []*Field{
		toggle("disable_tcp_service").isTrue(), text("stream_idle_timeout").is("4h0m0s"),
		text("stream_server_address").is("127.0.0.1"), text("stream_server_port").is("0"),
		toggle("enable_tls_streaming"), group("x509_key_pair_streaming", text("tls_cert_file"), text("tls_key_file")),
	}
}

// RetiredAt returns the key at a path of version 2 if later versions lack it, or nil.
func RetiredAt(path []string) *Field {
	if f := Keys(2).At(path, AnyRelease); f != nil && f.isRetired {
		return f
	}
	return nil
}
