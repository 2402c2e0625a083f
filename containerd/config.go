package containerd

import (
	"cmp"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
)

// Config is what a configuration file declares, in one shape for config versions
// 1 to 4. A zero field is one that the file does not set, so a setting is removed
// by zeroing it. Durations are text, such as "5m". In the function given to [Update]
// or [Daemon.Configure], no map is nil.
type Config struct {
	// Version is the version that the file declares, or 0. [Update] can set it in
	// a file that has nothing to move; for any other, use [Migrate].
	Version int      `json:"version,omitzero"`
	Root    string   `json:"root,omitzero"`
	State   string   `json:"state,omitzero"`
	Temp    string   `json:"temp,omitzero"`
	Imports []string `json:"imports,omitzero"`
	// DisabledPlugins and RequiredPlugins hold names as the file spells them:
	// "cri" in version 1, and "io.containerd.grpc.v1.cri" later.
	DisabledPlugins []string `json:"disabled_plugins,omitzero"`
	RequiredPlugins []string `json:"required_plugins,omitzero"`
	OOMScore        *int     `json:"oom_score,omitzero"`

	GRPC GRPC `json:"grpc,omitzero"`
	// TTRPC is the socket for shims. Up to version 3 it follows GRPC unless set.
	TTRPC        Socket                 `json:"ttrpc,omitzero"`
	Debug        Debug                  `json:"debug,omitzero"`
	Metrics      Metrics                `json:"metrics,omitzero"`
	ProxyPlugins map[string]ProxyPlugin `json:"proxy_plugins,omitzero"`

	CRI CRI `json:"cri,omitzero"`
	NRI NRI `json:"nri,omitzero"`
}

// SetCgroupDriver gives "systemd" or "cgroupfs" to every runtime of runc's shim, and
// returns an error for any other name. It adds runc if that is the default and missing.
func (c *Config) SetCgroupDriver(driver string) error {
	if err := argument.NotNil("config", c); err != nil {
		return err
	}
	if driver != "systemd" && driver != "cgroupfs" {
		return fmt.Errorf(`the cgroup driver %q is neither "systemd" nor "cgroupfs"`, driver)
	}
	if cmp.Or(c.CRI.DefaultRuntimeName, schema.Runc) == schema.Runc {
		c.CRI.Runtime(schema.Runc)
	}
	for _, runtime := range c.CRI.Runtimes {
		if runtime != nil && schema.IsRuncShim(cmp.Or(runtime.Type, schema.RuncShim)) {
			runtime.Options.SystemdCgroup = ptr.To(driver == "systemd")
		}
	}
	return nil
}

// Socket is an address that containerd serves, and its owner.
type Socket struct {
	Address string `json:"address,omitzero"`
	UID     *int   `json:"uid,omitzero"`
	GID     *int   `json:"gid,omitzero"`
}

// GRPC configures containerd's API.
type GRPC struct {
	Socket
	MaxRecvMessageSize *int   `json:"max_recv_message_size,omitzero"`
	MaxSendMessageSize *int   `json:"max_send_message_size,omitzero"`
	TCPAddress         string `json:"tcp_address,omitzero"`
	TCPTLSCA           string `json:"tcp_tls_ca,omitzero"`
	TCPTLSCert         string `json:"tcp_tls_cert,omitzero"`
	TCPTLSKey          string `json:"tcp_tls_key,omitzero"`
	TCPTLSCommonName   string `json:"tcp_tls_common_name,omitzero"`
}

// Debug configures logging and the debug socket.
type Debug struct {
	Socket
	Level      string `json:"level,omitzero"`
	Format     string `json:"format,omitzero"`
	LogTraceID *bool  `json:"log_trace_id,omitzero"`
}

// Metrics configures the Prometheus endpoint.
type Metrics struct {
	Address       string `json:"address,omitzero"`
	GRPCHistogram *bool  `json:"grpc_histogram,omitzero"`
}

// ProxyPlugin is a snapshotter or other plugin that runs in its own process.
type ProxyPlugin struct {
	Type         string            `json:"type,omitzero"`
	Address      string            `json:"address,omitzero"`
	Platform     string            `json:"platform,omitzero"`
	Exports      map[string]string `json:"exports,omitzero"`
	Capabilities []string          `json:"capabilities,omitzero"`
}

// CRI configures the service that the kubelet uses.
type CRI struct {
	DefaultRuntimeName string              `json:"default_runtime_name,omitzero"`
	Runtimes           map[string]*Runtime `json:"runtimes,omitzero"`
	CNI                CNI                 `json:"cni,omitzero"`
	// EnableCDI exists from containerd 1.7 to 2.3. Later, CDI is always on.
	EnableCDI   *bool    `json:"enable_cdi,omitzero"`
	CDISpecDirs []string `json:"cdi_spec_dirs,omitzero"`

	// SandboxImage is the pause image.
	SandboxImage               string   `json:"sandbox_image,omitzero"`
	Snapshotter                string   `json:"snapshotter,omitzero"`
	DisableSnapshotAnnotations *bool    `json:"disable_snapshot_annotations,omitzero"`
	DiscardUnpackedLayers      *bool    `json:"discard_unpacked_layers,omitzero"`
	Registry                   Registry `json:"registry,omitzero"`
	MaxConcurrentDownloads     *int     `json:"max_concurrent_downloads,omitzero"`
	ImagePullProgressTimeout   string   `json:"image_pull_progress_timeout,omitzero"`
	ImagePullWithSyncFS        *bool    `json:"image_pull_with_sync_fs,omitzero"`
	// UseLocalImagePull needs version 3 or later.
	UseLocalImagePull *bool `json:"use_local_image_pull,omitzero"`

	EnableSELinux                      *bool `json:"enable_selinux,omitzero"`
	DisableAppArmor                    *bool `json:"disable_apparmor,omitzero"`
	RestrictOOMScoreAdj                *bool `json:"restrict_oom_score_adj,omitzero"`
	EnableUnprivilegedPorts            *bool `json:"enable_unprivileged_ports,omitzero"`
	EnableUnprivilegedICMP             *bool `json:"enable_unprivileged_icmp,omitzero"`
	DeviceOwnershipFromSecurityContext *bool `json:"device_ownership_from_security_context,omitzero"`
	IgnoreImageDefinedVolumes          *bool `json:"ignore_image_defined_volumes,omitzero"`
	MaxContainerLogLineSize            *int  `json:"max_container_log_line_size,omitzero"`

	StreamServerAddress string `json:"stream_server_address,omitzero"`
	StreamServerPort    string `json:"stream_server_port,omitzero"`
	StreamIdleTimeout   string `json:"stream_idle_timeout,omitzero"`
}

// Runtime returns the named runtime, adding it if there is none. A new one has
// runc's type, since containerd 1 fails the pods of a runtime without a type.
func (c *CRI) Runtime(name string) *Runtime {
	c = cmp.Or(c, &CRI{})
	if c.Runtimes == nil {
		c.Runtimes = map[string]*Runtime{}
	}
	if c.Runtimes[name] == nil {
		c.Runtimes[name] = &Runtime{Type: schema.RuncShim}
	}
	return c.Runtimes[name]
}

// Runtime is a runtime handler.
type Runtime struct {
	// Type names the shim, and Path overrides where it is found.
	Type    string         `json:"runtime_type,omitzero"`
	Path    string         `json:"runtime_path,omitzero"`
	Options RuntimeOptions `json:"options,omitzero"`

	PodAnnotations       []string `json:"pod_annotations,omitzero"`
	ContainerAnnotations []string `json:"container_annotations,omitzero"`
	BaseRuntimeSpec      string   `json:"base_runtime_spec,omitzero"`
	CNIConfDir           string   `json:"cni_conf_dir,omitzero"`
	CNIMaxConfNum        *int     `json:"cni_max_conf_num,omitzero"`
	Snapshotter          string   `json:"snapshotter,omitzero"`
	// Sandboxer is sandbox_mode up to version 2.
	Sandboxer string `json:"sandboxer,omitzero"`

	PrivilegedWithoutHostDevices                  *bool `json:"privileged_without_host_devices,omitzero"`
	PrivilegedWithoutHostDevicesAllDevicesAllowed *bool `json:"privileged_without_host_devices_all_devices_allowed,omitzero"`

	// Only containerd 2 reads these, from a file of any version.
	CgroupWritable        *bool  `json:"cgroup_writable,omitzero"`
	IOType                string `json:"io_type,omitzero"`
	DisablePauseImagePull *bool  `json:"disable_pause_image_pull,omitzero"`
}

// RuntimeOptions are the options of the runc shim, and the two by which other
// shims find their own configuration. Any others in the file are kept.
type RuntimeOptions struct {
	BinaryName    string `json:"BinaryName,omitzero"`
	SystemdCgroup *bool  `json:"SystemdCgroup,omitzero"`
	Root          string `json:"Root,omitzero"`
	ShimCgroup    string `json:"ShimCgroup,omitzero"`
	NoPivotRoot   *bool  `json:"NoPivotRoot,omitzero"`
	NoNewKeyring  *bool  `json:"NoNewKeyring,omitzero"`
	IoUID         *int   `json:"IoUid,omitzero"`
	IoGID         *int   `json:"IoGid,omitzero"`
	CriuImagePath string `json:"CriuImagePath,omitzero"`
	CriuWorkPath  string `json:"CriuWorkPath,omitzero"`

	TypeURL    string `json:"TypeUrl,omitzero"`
	ConfigPath string `json:"ConfigPath,omitzero"`
}

// CNI says where pod networks are defined.
type CNI struct {
	// BinDirs is bin_dir up to version 2, which holds one folder. containerd 2.0
	// knows only bin_dir, so a version 3 file that has it keeps it for one folder.
	BinDirs       []string `json:"bin_dirs,omitzero"`
	ConfDir       string   `json:"conf_dir,omitzero"`
	ConfTemplate  string   `json:"conf_template,omitzero"`
	MaxConfNum    *int     `json:"max_conf_num,omitzero"`
	SetupSerially *bool    `json:"setup_serially,omitzero"`
	IPPref        string   `json:"ip_pref,omitzero"`
	// UseInternalLoopback is read by containerd 2 only.
	UseInternalLoopback *bool `json:"use_internal_loopback,omitzero"`
}

// Registry says how images are pulled. containerd serves no CRI if both
// ConfigPath and Mirrors are set.
type Registry struct {
	// ConfigPath lists, with colons between, the folders of hosts.toml files.
	ConfigPath string `json:"config_path,omitzero"`
	// Mirrors and Configs are keyed by registry. containerd has deprecated both.
	Mirrors map[string]Mirror         `json:"mirrors,omitzero"`
	Configs map[string]RegistryConfig `json:"configs,omitzero"`
	Headers map[string][]string       `json:"headers,omitzero"`
}

// Mirror lists the URLs to try, in order, before a registry itself.
type Mirror struct {
	Endpoints []string `json:"endpoint,omitzero"`
}

// RegistryConfig is how to reach one registry.
type RegistryConfig struct {
	Auth RegistryAuth `json:"auth,omitzero"`
}

// RegistryAuth holds a registry's credentials.
type RegistryAuth struct {
	Username      string `json:"username,omitzero"`
	Password      string `json:"password,omitzero"`
	Auth          string `json:"auth,omitzero"`
	IdentityToken string `json:"identitytoken,omitzero"`
}

// NRI configures the Node Resource Interface, which came with containerd 1.7.
type NRI struct {
	Disable                   *bool  `json:"disable,omitzero"`
	DisableConnections        *bool  `json:"disable_connections,omitzero"`
	SocketPath                string `json:"socket_path,omitzero"`
	PluginPath                string `json:"plugin_path,omitzero"`
	PluginConfigPath          string `json:"plugin_config_path,omitzero"`
	PluginRegistrationTimeout string `json:"plugin_registration_timeout,omitzero"`
	PluginRequestTimeout      string `json:"plugin_request_timeout,omitzero"`

	DefaultValidator NRIValidator `json:"default_validator,omitzero"`
}

// NRIValidator limits what NRI plugins may change. Only containerd 2 has it.
type NRIValidator struct {
	Enable                                *bool    `json:"enable,omitzero"`
	RejectOCIHookAdjustment               *bool    `json:"reject_oci_hook_adjustment,omitzero"`
	RejectRuntimeDefaultSeccompAdjustment *bool    `json:"reject_runtime_default_seccomp_adjustment,omitzero"`
	RejectUnconfinedSeccompAdjustment     *bool    `json:"reject_unconfined_seccomp_adjustment,omitzero"`
	RejectCustomSeccompAdjustment         *bool    `json:"reject_custom_seccomp_adjustment,omitzero"`
	RejectNamespaceAdjustment             *bool    `json:"reject_namespace_adjustment,omitzero"`
	RejectSysctlAdjustment                *bool    `json:"reject_sysctl_adjustment,omitzero"`
	RequiredPlugins                       []string `json:"required_plugins,omitzero"`
	TolerateMissingPluginsAnnotation      string   `json:"tolerate_missing_plugins_annotation,omitzero"`
}
