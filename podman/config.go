package podman

import "cmp"

// Config is what a containers.conf declares, with the meanings that containers.conf(5) gives to its keys.
// A zero field is one that the file does not set. A list's {append = true} is not among its items, and stays in the file.
type Config struct {
	Containers Containers `json:"containers,omitzero"`
	Engine     Engine     `json:"engine,omitzero"`
	Network    Network    `json:"network,omitzero"`
	Secrets    Store      `json:"secrets,omitzero"`
	ConfigMaps Store      `json:"configmaps,omitzero"`
	Machine    Machine    `json:"machine,omitzero"`
	Farms      Farms      `json:"farms,omitzero"`
	Podmansh   Shell      `json:"podmansh,omitzero"`
}

// Containers is the table [containers]: the defaults for a container.
type Containers struct {
	Annotations              []string `json:"annotations,omitzero"`
	Env                      []string `json:"env,omitzero"`
	EnvHost                  *bool    `json:"env_host,omitzero"`
	HTTPProxy                *bool    `json:"http_proxy,omitzero"`
	Init                     *bool    `json:"init,omitzero"`
	InitPath                 string   `json:"init_path,omitzero"`
	TZ                       string   `json:"tz,omitzero"`
	Umask                    string   `json:"umask,omitzero"`
	ReadOnly                 *bool    `json:"read_only,omitzero"`
	Privileged               *bool    `json:"privileged,omitzero"`
	Devices                  []string `json:"devices,omitzero"`
	Mounts                   []string `json:"mounts,omitzero"`
	Volumes                  []string `json:"volumes,omitzero"`
	PrepareVolumeOnCreate    *bool    `json:"prepare_volume_on_create,omitzero"`
	AppArmorProfile          string   `json:"apparmor_profile,omitzero"`
	SeccompProfile           string   `json:"seccomp_profile,omitzero"`
	Label                    *bool    `json:"label,omitzero"`
	LabelUsers               *bool    `json:"label_users,omitzero"`
	Keyring                  *bool    `json:"keyring,omitzero"`
	DefaultCapabilities      []string `json:"default_capabilities,omitzero"`
	DefaultSysctls           []string `json:"default_sysctls,omitzero"`
	DefaultUlimits           []string `json:"default_ulimits,omitzero"`
	Cgroups                  string   `json:"cgroups,omitzero"`
	CgroupConf               []string `json:"cgroup_conf,omitzero"`
	OOMScoreAdj              *int64   `json:"oom_score_adj,omitzero"`
	PIDsLimit                *int64   `json:"pids_limit,omitzero"`
	ShmSize                  string   `json:"shm_size,omitzero"`
	CgroupNS                 string   `json:"cgroupns,omitzero"`
	IPCNS                    string   `json:"ipcns,omitzero"`
	NetNS                    string   `json:"netns,omitzero"`
	PIDNS                    string   `json:"pidns,omitzero"`
	UserNS                   string   `json:"userns,omitzero"`
	UserNSSize               *int64   `json:"userns_size,omitzero"`
	UTSNS                    string   `json:"utsns,omitzero"`
	BaseHostsFile            string   `json:"base_hosts_file,omitzero"`
	NoHosts                  *bool    `json:"no_hosts,omitzero"`
	HostContainersInternalIP string   `json:"host_containers_internal_ip,omitzero"`
	ContainerNameAsHostname  *bool    `json:"container_name_as_hostname,omitzero"`
	InterfaceName            string   `json:"interface_name,omitzero"`
	DNSOptions               []string `json:"dns_options,omitzero"`
	DNSSearches              []string `json:"dns_searches,omitzero"`
	DNSServers               []string `json:"dns_servers,omitzero"`
	LogDriver                string   `json:"log_driver,omitzero"`
	LogPath                  string   `json:"log_path,omitzero"`
	LogSizeMax               *int64   `json:"log_size_max,omitzero"`
	LogTag                   string   `json:"log_tag,omitzero"`
}

// Engine is the table [engine].
type Engine struct {
	// DefaultRuntime is a runtime's name, or the absolute path of its program.
	DefaultRuntime string `json:"runtime,omitzero"`
	// Runtimes joins the tables [engine.runtimes] and [engine.runtimes_flags].
	Runtimes                map[string]*Runtime `json:"runtimes,omitzero"`
	PlatformToOCIRuntime    map[string]string   `json:"platform_to_oci_runtime,omitzero"`
	RuntimePath             []string            `json:"runtime_path,omitzero"`
	RuntimeSupportsJSON     []string            `json:"runtime_supports_json,omitzero"`
	RuntimeSupportsKVM      []string            `json:"runtime_supports_kvm,omitzero"`
	RuntimeSupportsNoCgroup []string            `json:"runtime_supports_nocgroup,omitzero"`
	CDISpecDirs             []string            `json:"cdi_spec_dirs,omitzero"`
	HooksDir                []string            `json:"hooks_dir,omitzero"`
	CgroupManager           string              `json:"cgroup_manager,omitzero"`
	CgroupCheck             *bool               `json:"cgroup_check,omitzero"`
	NoPivotRoot             *bool               `json:"no_pivot_root,omitzero"`

	ConmonPath        []string `json:"conmon_path,omitzero"`
	ConmonRSPath      []string `json:"conmonrs_path,omitzero"`
	ConmonEnvVars     []string `json:"conmon_env_vars,omitzero"`
	HelperBinariesDir []string `json:"helper_binaries_dir,omitzero"`
	InitPath          string   `json:"init_path,omitzero"`
	NetworkCmdPath    string   `json:"network_cmd_path,omitzero"`
	NetworkCmdOptions []string `json:"network_cmd_options,omitzero"`
	Env               []string `json:"env,omitzero"`

	InfraImage                string   `json:"infra_image,omitzero"`
	InfraCommand              string   `json:"infra_command,omitzero"`
	PodExitPolicy             string   `json:"pod_exit_policy,omitzero"`
	PullPolicy                string   `json:"pull_policy,omitzero"`
	Retry                     *int64   `json:"retry,omitzero"`
	RetryDelay                string   `json:"retry_delay,omitzero"`
	ImageParallelCopies       *int64   `json:"image_parallel_copies,omitzero"`
	ImageCopyTmpDir           string   `json:"image_copy_tmp_dir,omitzero"`
	ImageDefaultTransport     string   `json:"image_default_transport,omitzero"`
	ImageDefaultFormat        string   `json:"image_default_format,omitzero"`
	ImageBuildFormat          string   `json:"image_build_format,omitzero"`
	ImageVolumeMode           string   `json:"image_volume_mode,omitzero"`
	MultiImageArchive         *bool    `json:"multi_image_archive,omitzero"`
	AddCompression            []string `json:"add_compression,omitzero"`
	CompressionFormat         string   `json:"compression_format,omitzero"`
	CompressionLevel          *int64   `json:"compression_level,omitzero"`
	CompatAPIEnforceDockerHub *bool    `json:"compat_api_enforce_docker_hub,omitzero"`

	DatabaseBackend     string            `json:"database_backend,omitzero"`
	StaticDir           string            `json:"static_dir,omitzero"`
	TmpDir              string            `json:"tmp_dir,omitzero"`
	VolumePath          string            `json:"volume_path,omitzero"`
	VolumePlugins       map[string]string `json:"volume_plugins,omitzero"`
	VolumePluginTimeout *int64            `json:"volume_plugin_timeout,omitzero"`
	Namespace           string            `json:"namespace,omitzero"`
	LockType            string            `json:"lock_type,omitzero"`
	NumLocks            *uint32           `json:"num_locks,omitzero"`

	EventsLogger                     string `json:"events_logger,omitzero"`
	EventsLogfilePath                string `json:"events_logfile_path,omitzero"`
	EventsContainerCreateInspectData *bool  `json:"events_container_create_inspect_data,omitzero"`
	HealthcheckEvents                *bool  `json:"healthcheck_events,omitzero"`
	// EventsLogfileMaxSize is a number of bytes, or a size such as "1m".
	EventsLogfileMaxSize any `json:"events_logfile_max_size,omitzero"`

	Remote              *bool                  `json:"remote,omitzero"`
	RemoteURI           string                 `json:"remote_uri,omitzero"`
	RemoteIdentity      string                 `json:"remote_identity,omitzero"`
	ActiveService       string                 `json:"active_service,omitzero"`
	ServiceDestinations map[string]Destination `json:"service_destinations,omitzero"`
	ServiceTimeout      *int64                 `json:"service_timeout,omitzero"`
	SSHConfig           string                 `json:"ssh_config,omitzero"`
	MachineEnabled      *bool                  `json:"machine_enabled,omitzero"`

	ChownCopiedFiles      *bool    `json:"chown_copied_files,omitzero"`
	ComposeProviders      []string `json:"compose_providers,omitzero"`
	ComposeWarningLogs    *bool    `json:"compose_warning_logs,omitzero"`
	DetachKeys            string   `json:"detach_keys,omitzero"`
	EnablePortReservation *bool    `json:"enable_port_reservation,omitzero"`
	ExitCommandDelay      *int64   `json:"exit_command_delay,omitzero"`
	KubeGenerateType      string   `json:"kube_generate_type,omitzero"`
	PodmanshTimeout       *int64   `json:"podmansh_timeout,omitzero"`
	StopTimeout           *int64   `json:"stop_timeout,omitzero"`
}

// Runtime returns the named runtime, adding it if there is none.
func (e *Engine) Runtime(name string) *Runtime {
	e = cmp.Or(e, &Engine{})
	if e.Runtimes == nil {
		e.Runtimes = map[string]*Runtime{}
	}
	e.Runtimes[name] = cmp.Or(e.Runtimes[name], &Runtime{})
	return e.Runtimes[name]
}

// Runtime is an OCI runtime.
type Runtime struct {
	// Paths are tried in order. If none is a file, Podman looks for the runtime's name on PATH.
	Paths []string `json:"paths,omitzero"`
	// Flags are passed to it, each after "--". Podman has them from 5.7.
	Flags []string `json:"flags,omitzero"`
}

// Destination is a remote service.
type Destination struct {
	URI       string `json:"uri,omitzero"`
	Identity  string `json:"identity,omitzero"`
	IsMachine *bool  `json:"is_machine,omitzero"`
	TLSCA     string `json:"tls_ca,omitzero"`
	TLSCert   string `json:"tls_cert,omitzero"`
	TLSKey    string `json:"tls_key,omitzero"`
}

// Network is the table [network].
type Network struct {
	NetworkBackend            string       `json:"network_backend,omitzero"`
	NetworkConfigDir          string       `json:"network_config_dir,omitzero"`
	CNIPluginDirs             []string     `json:"cni_plugin_dirs,omitzero"`
	NetavarkPluginDirs        []string     `json:"netavark_plugin_dirs,omitzero"`
	DefaultNetwork            string       `json:"default_network,omitzero"`
	DefaultSubnet             string       `json:"default_subnet,omitzero"`
	DefaultSubnetPools        []SubnetPool `json:"default_subnet_pools,omitzero"`
	DefaultRootlessNetworkCmd string       `json:"default_rootless_network_cmd,omitzero"`
	PastaOptions              []string     `json:"pasta_options,omitzero"`
	DNSBindPort               *uint16      `json:"dns_bind_port,omitzero"`
	FirewallDriver            string       `json:"firewall_driver,omitzero"`
}

// SubnetPool is a CIDR block to be split into networks with the prefix length Size.
type SubnetPool struct {
	Base string `json:"base,omitzero"`
	Size int    `json:"size,omitzero"`
}

// Store is the table [secrets] or [configmaps].
type Store struct {
	Driver string            `json:"driver,omitzero"`
	Opts   map[string]string `json:"opts,omitzero"`
}

// Machine is the table [machine].
type Machine struct {
	CPUs     *int64   `json:"cpus,omitzero"`
	DiskSize *int64   `json:"disk_size,omitzero"`
	Memory   *int64   `json:"memory,omitzero"`
	Image    string   `json:"image,omitzero"`
	Provider string   `json:"provider,omitzero"`
	Rosetta  *bool    `json:"rosetta,omitzero"`
	User     string   `json:"user,omitzero"`
	Volumes  []string `json:"volumes,omitzero"`
}

// Farms is the table [farms].
type Farms struct {
	Default string              `json:"default,omitzero"`
	List    map[string][]string `json:"list,omitzero"`
}

// Shell is the table [podmansh].
type Shell struct {
	Container string `json:"container,omitzero"`
	Shell     string `json:"shell,omitzero"`
	Timeout   *int64 `json:"timeout,omitzero"`
}
