package schema

import "slices"

// This file is data: the keys of the built-in plugins other than CRI's. Their tables are open,
// since distributions add keys, and patch releases bring some to older series.

func plugin(id string, members ...*Field) *Field { return openGroup(pluginPrefix+id, members...) }

// pluginKeys adds the other built-in plugins to CRI's.
func pluginKeys(cri ...*Field) *Field {
	all := slices.Concat(cri, serviceKeys(), snapshotterKeys(), serverKeys(), []*Field{nriKeys(), transferKeys()})
	for _, row := range []struct {
		in  Releases
		ids []string
	}{
		{nil, []string{
			"content.v1.content", "differ.v1.walking", "event.v1.exchange",
			"warning.v1.deprecations", "service.v1.containers-service",
			"service.v1.content-service", "service.v1.images-service", "service.v1.introspection-service",
			"service.v1.namespaces-service", "service.v1.snapshots-service",
			"grpc.v1.containers", "grpc.v1.content", "grpc.v1.diff", "grpc.v1.events", "grpc.v1.healthcheck",
			"grpc.v1.images", "grpc.v1.introspection", "grpc.v1.leases", "grpc.v1.namespaces", "grpc.v1.snapshots",
			"grpc.v1.tasks", "grpc.v1.version",
		}},
		{before(v1_7), []string{"service.v1.leases-service"}},
		{Releases{v1_7, v2_0}, []string{"runtime.v2.shim", "sandbox.controller.v1.local"}},
		{since(v1_7), []string{
			"lease.v1.manager", "sandbox.store.v1.local", "streaming.v1.manager",
			"grpc.v1.sandbox-controllers", "grpc.v1.sandboxes", "grpc.v1.streaming", "grpc.v1.transfer",
		}},
		{Containerd2, []string{
			"podsandbox.controller.v1.podsandbox", "sandbox.controller.v1.shim", "ttrpc.v1.otelttrpc",
		}},
		{since(v2_2), []string{"grpc.v1.mounts", "mount-handler.v1.erofs", "mount-manager.v1.bolt"}},
		{since(v2_3), []string{"http.v1.pprof", "metrics.v1.grpc-otel"}},
	} {
		for _, id := range row.ids {
			all = append(all, plugin(id).in(row.in))
		}
	}
	f := group("plugins", all...)
	f.exact = true
	return f
}

func serviceKeys() []*Field {
	// Some builds of 1.6 have no tracing, and later releases set it up from the environment alone.
	tracing := func(f *Field) []*Field { return []*Field{f.in(Releases{v1_7, v2_3}), anything(f.Name)} }
	return []*Field{
		plugin("gc.v1.scheduler", integer("deletion_threshold"), integer("mutation_threshold").isNumber(100),
			fraction("pause_threshold"), anything("schedule_delay"), anything("startup_delay")),
		plugin("internal.v1.opt", text("path").is("/opt/containerd")),
		plugin("internal.v1.tracing", slices.Concat(tracing(text("service_name")), tracing(fraction("sampling_ratio")))...),
		plugin("tracing.processor.v1.otlp",
			slices.Concat(tracing(text("endpoint")), tracing(text("protocol")), tracing(toggle("insecure")))...),
		plugin("metadata.v1.bolt", text("content_sharing_policy").is("shared"), toggle("no_sync").in(since(v2_1))),
		plugin("monitor.v1.cgroups", toggle("no_prometheus")).in(Containerd1),
		plugin("monitor.task.v1.cgroups", toggle("no_prometheus")).in(Containerd2),
		plugin("internal.v1.restart", anything("interval").is("10s")).in(Containerd1),
		plugin("monitor.container.v1.restart", anything("interval").is("10s")).in(Containerd2),
		plugin("runtime.v1.linux", text("shim").is("containerd-shim"), text("runtime").is(Runc), text("runtime_root"),
			toggle("no_shim"), toggle("shim_debug")).retired("use the runtime type " + RuncShim + " and its options"),
		// containerd 2 has sched_core only as a key to convert.
		plugin("runtime.v2.task", texts("platforms"), toggle("sched_core").in(Containerd1), anything("sched_core")),
		plugin("shim.v1.manager", texts("env"), text("socket_dir").in(since(v2_3))).in(Containerd2),
		plugin("service.v1.diff-service", texts("default").holds(WalkingDiffer), toggle("sync_fs").in(lateBackports)),
		plugin("service.v1.tasks-service", text("rdt_config_file"), text("blockio_config_file").in(since(v1_7))),
		plugin("differ.v1.erofs", texts("mkfs_options"), toggle("enable_tar_index").in(since(v2_2)),
			toggle("enable_dmverity").in(since(v2_3))).in(since(v2_1)),
		plugin("image-verifier.v1.bindir",
			text("bin_dir"), integer("max_verifiers").isNumber(10), anything("per_verifier_timeout")).in(Containerd2),
		plugin("metrics.v1.grpc-prometheus", toggle("grpc_histogram")).in(since(v2_3)),
	}
}

func nriKeys() *Field {
	validator := openGroup("default_validator",
		toggle("enable"), texts("required_plugins"), text("tolerate_missing_plugins_annotation"),
		toggle("reject_oci_hook_adjustment"), toggle("reject_namespace_adjustment"), toggle("reject_sysctl_adjustment"),
		toggle("reject_runtime_default_seccomp_adjustment"), toggle("reject_unconfined_seccomp_adjustment"),
		toggle("reject_custom_seccomp_adjustment"))
	return plugin("nri.v1.nri",
		toggle("disable").isTrue().in(Containerd1), toggle("disable").isFalse(), toggle("disable_connections"),
		text("socket_path").is("/var/run/nri/nri.sock"), text("plugin_path").is("/opt/nri/plugins"),
		text("plugin_config_path").is("/etc/nri/conf.d"), validator.in(since(v2_2)),
		anything("plugin_registration_timeout").is("5s"), anything("plugin_request_timeout").is("2s"),
	).in(since(v1_7))
}

func transferKeys() *Field {
	unpack := openGroup("", text("platform"), text("snapshotter"), text("differ"),
		text("config_type").in(since(v2_1)), texts("layer_types").in(since(v2_1)),
		toggle("optional").in(HasOptionalUnpack))
	return plugin("transfer.v1.local", text("config_path"), listOf("unpack_config", unpack),
		integer("max_concurrent_downloads").isNumber(3), integer("max_concurrent_uploaded_layers").isNumber(3),
		integer("concurrent_layer_fetch_buffer").in(since(v2_1)), toggle("check_platform_supported").in(since(v2_1)),
		integer("max_concurrent_unpacks").isNumber(1).in(since(v2_2)),
	).in(since(v1_7))
}

func snapshotterKeys() []*Field {
	snapshotter := func(name string, members ...*Field) *Field {
		return openGroup(SnapshotterPrefix+name, append(members, text("root_path"))...)
	}
	return []*Field{
		snapshotter("native"), snapshotter("btrfs"), snapshotter("zfs"),
		snapshotter("aufs").retired("use the overlayfs snapshotter"),
		snapshotter("overlayfs", toggle("upperdir_label"), toggle("sync_remove").in(lateBackports),
			texts("mount_options").in(lateBackports), toggle("slow_chown").in(Containerd2)),
		snapshotter("devmapper", text("pool_name"), text("base_image_size"), text("fs_type"), text("fs_options"),
			toggle("async_remove"), toggle("discard_blocks")),
		snapshotter("blockfile", text("scratch_file"), text("fs_type"), texts("mount_options"),
			toggle("recreate_scratch").in(Containerd2)).in(since(v1_7)),
		snapshotter("erofs", texts("ovl_mount_options"), toggle("enable_fsverity"), toggle("set_immutable"),
			text("default_size").in(since(v2_2)), text("dmverity_mode").in(since(v2_3)),
			texts("layer_content_caches").in(since(v2_4))).in(since(v2_1)),
	}
}

func serverKeys() []*Field {
	server := func(name string, members ...*Field) *Field {
		return plugin("server.v1."+name, socketKeys(members...)...).in(since(v2_3))
	}
	return []*Field{
		server("grpc", grpcDefaults(nil)...), server("ttrpc"), server("debug"), server("metrics"),
		server("grpc-tcp", text("tls_ca"), text("tls_cert"), text("tls_key"), text("tls_common_name"),
			integer("max_recv_message_size").isNumber(messageSize), integer("max_send_message_size").isNumber(messageSize)),
	}
}

// EmbeddedPlugins are in some distributions' builds of containerd.
var EmbeddedPlugins = []string{
	SnapshotterPrefix + "stargz", SnapshotterPrefix + "fuse-overlayfs", SnapshotterPrefix + "nix",
}
