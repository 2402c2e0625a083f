package crio

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
)

// Config is what a file declares under [crio]. A zero field is one that the file
// does not set, so a setting is removed by zeroing it. The fields have the
// meanings that crio.conf(5) gives to their keys.
type Config struct {
	Runtime RuntimeConfig `json:"runtime,omitzero"`
	Image   Image         `json:"image,omitzero"`
	Network Network       `json:"network,omitzero"`
	NRI     NRI           `json:"nri,omitzero"`
}

// SetCgroupDriver sets the cgroup manager to "systemd" or "cgroupfs". Since
// cgroupfs has no slices, it then also moves every monitor to its pod's cgroup.
func (c *Config) SetCgroupDriver(driver string) {
	c = cmp.Or(c, &Config{})
	c.Runtime.CgroupManager = driver
	if driver == "cgroupfs" {
		// Only this key reaches the built-in handler too.
		c.Runtime.ConmonCgroup = "pod"
	}
}

// RuntimeConfig is the table [crio.runtime].
type RuntimeConfig struct {
	DefaultRuntime string               `json:"default_runtime,omitzero"`
	Handlers       map[string]*Handler  `json:"runtimes,omitzero"`
	Workloads      map[string]*Workload `json:"workloads,omitzero"`
	// CgroupManager is "systemd" or "cgroupfs".
	CgroupManager string   `json:"cgroup_manager,omitzero"`
	CDISpecDirs   []string `json:"cdi_spec_dirs,omitzero"`
	HooksDir      []string `json:"hooks_dir,omitzero"`

	// Conmon, ConmonCgroup and ConmonEnv override the monitor settings of every
	// handler of type "oci". CRI-O has deprecated them.
	Conmon       string   `json:"conmon,omitzero"`
	ConmonCgroup string   `json:"conmon_cgroup,omitzero"`
	ConmonEnv    []string `json:"conmon_env,omitzero"`

	DefaultCapabilities                []string `json:"default_capabilities,omitzero"`
	AddInheritableCapabilities         *bool    `json:"add_inheritable_capabilities,omitzero"`
	DefaultEnv                         []string `json:"default_env,omitzero"`
	DefaultSysctls                     []string `json:"default_sysctls,omitzero"`
	DefaultUlimits                     []string `json:"default_ulimits,omitzero"`
	DefaultMountsFile                  string   `json:"default_mounts_file,omitzero"`
	AllowedDevices                     []string `json:"allowed_devices,omitzero"`
	AdditionalDevices                  []string `json:"additional_devices,omitzero"`
	DeviceOwnershipFromSecurityContext *bool    `json:"device_ownership_from_security_context,omitzero"`
	AbsentMountSourcesToReject         []string `json:"absent_mount_sources_to_reject,omitzero"`
	BindMountPrefix                    string   `json:"bind_mount_prefix,omitzero"`
	ReadOnly                           *bool    `json:"read_only,omitzero"`
	NoPivot                            *bool    `json:"no_pivot,omitzero"`
	Timezone                           string   `json:"timezone,omitzero"`

	SELinux                   *bool  `json:"selinux,omitzero"`
	HostNetworkDisableSELinux *bool  `json:"hostnetwork_disable_selinux,omitzero"`
	SeccompProfile            string `json:"seccomp_profile,omitzero"`
	PrivilegedSeccompProfile  string `json:"privileged_seccomp_profile,omitzero"`
	AppArmorProfile           string `json:"apparmor_profile,omitzero"`
	DecryptionKeysPath        string `json:"decryption_keys_path,omitzero"`
	UIDMappings               string `json:"uid_mappings,omitzero"`
	GIDMappings               string `json:"gid_mappings,omitzero"`
	MinimumMappableUID        *int64 `json:"minimum_mappable_uid,omitzero"`
	MinimumMappableGID        *int64 `json:"minimum_mappable_gid,omitzero"`

	PIDsLimit                   *int64 `json:"pids_limit,omitzero"`
	MinInjectedGOMAXPROCS       *int64 `json:"min_injected_gomaxprocs,omitzero"`
	InfraCtrCPUSet              string `json:"infra_ctr_cpuset,omitzero"`
	SharedCPUSet                string `json:"shared_cpuset,omitzero"`
	SeparatePullCgroup          string `json:"separate_pull_cgroup,omitzero"`
	BlockIOConfigFile           string `json:"blockio_config_file,omitzero"`
	BlockIOReload               *bool  `json:"blockio_reload,omitzero"`
	RDTConfigFile               string `json:"rdt_config_file,omitzero"`
	IRQBalanceConfigFile        string `json:"irqbalance_config_file,omitzero"`
	IRQBalanceConfigRestoreFile string `json:"irqbalance_config_restore_file,omitzero"`

	LogLevel      string `json:"log_level,omitzero"`
	LogFilter     string `json:"log_filter,omitzero"`
	LogSizeMax    *int64 `json:"log_size_max,omitzero"`
	LogToJournald *bool  `json:"log_to_journald,omitzero"`

	// CtrStopTimeout is in seconds.
	CtrStopTimeout           *int64   `json:"ctr_stop_timeout,omitzero"`
	DropInfraCtr             *bool    `json:"drop_infra_ctr,omitzero"`
	EnableCRIUSupport        *bool    `json:"enable_criu_support,omitzero"`
	EnablePodEvents          *bool    `json:"enable_pod_events,omitzero"`
	DisableHostPortMapping   *bool    `json:"disable_hostport_mapping,omitzero"`
	AdditionalArtifactStores []string `json:"additional_artifact_stores,omitzero"`
	ContainerExitsDir        string   `json:"container_exits_dir,omitzero"`
	ContainerAttachSocketDir string   `json:"container_attach_socket_dir,omitzero"`
	NamespacesDir            string   `json:"namespaces_dir,omitzero"`
	PinnsPath                string   `json:"pinns_path,omitzero"`
}

// Handler returns the named handler, adding it if there is none.
func (r *RuntimeConfig) Handler(name string) *Handler {
	r = cmp.Or(r, &RuntimeConfig{})
	if r.Handlers == nil {
		r.Handlers = map[string]*Handler{}
	}
	if r.Handlers[name] == nil {
		r.Handlers[name] = model.MakeMaps(&Handler{})
	}
	return r.Handlers[name]
}

// Handler is a table under [crio.runtime.runtimes].
type Handler struct {
	// RuntimePath is the program. Without it, CRI-O looks for the handler's name on PATH.
	RuntimePath string `json:"runtime_path,omitzero"`
	// RuntimeType is "oci", which is the default, "vm" or "pod".
	RuntimeType          string            `json:"runtime_type,omitzero"`
	RuntimeRoot          string            `json:"runtime_root,omitzero"`
	RuntimeConfigPath    string            `json:"runtime_config_path,omitzero"`
	PlatformRuntimePaths map[string]string `json:"platform_runtime_paths,omitzero"`
	// InheritDefaultRuntime overwrites the path, type, root and config path with
	// those of the default handler.
	InheritDefaultRuntime *bool `json:"inherit_default_runtime,omitzero"`

	// MonitorPath is conmon. Without it, CRI-O looks on PATH, and exits if there is none.
	MonitorPath       string   `json:"monitor_path,omitzero"`
	MonitorCgroup     string   `json:"monitor_cgroup,omitzero"`
	MonitorExecCgroup string   `json:"monitor_exec_cgroup,omitzero"`
	MonitorEnv        []string `json:"monitor_env,omitzero"`

	AllowedAnnotations           []string          `json:"allowed_annotations,omitzero"`
	DefaultAnnotations           map[string]string `json:"default_annotations,omitzero"`
	PrivilegedWithoutHostDevices *bool             `json:"privileged_without_host_devices,omitzero"`
	SeccompProfile               string            `json:"seccomp_profile,omitzero"`
	RuntimePullImage             *bool             `json:"runtime_pull_image,omitzero"`
	NoSyncLog                    *bool             `json:"no_sync_log,omitzero"`
	StreamWebsockets             *bool             `json:"stream_websockets,omitzero"`
	ExecCPUAffinity              string            `json:"exec_cpu_affinity,omitzero"`
	ContainerMinMemory           string            `json:"container_min_memory,omitzero"`
	// ContainerCreateTimeout is in seconds.
	ContainerCreateTimeout *int64 `json:"container_create_timeout,omitzero"`
}

// Workload is a table under [crio.runtime.workloads].
type Workload struct {
	ActivationAnnotation string    `json:"activation_annotation,omitzero"`
	AnnotationPrefix     string    `json:"annotation_prefix,omitzero"`
	AllowedAnnotations   []string  `json:"allowed_annotations,omitzero"`
	Resources            Resources `json:"resources,omitzero"`
}

// Resources are the defaults for a workload's containers.
type Resources struct {
	CPUSet    string `json:"cpuset,omitzero"`
	CPUShares *int64 `json:"cpushares,omitzero"`
	CPUQuota  *int64 `json:"cpuquota,omitzero"`
	CPUPeriod *int64 `json:"cpuperiod,omitzero"`
	CPULimit  *int64 `json:"cpulimit,omitzero"`
}

// Image is the table [crio.image].
type Image struct {
	PauseImage              string   `json:"pause_image,omitzero"`
	PauseImageAuthFile      string   `json:"pause_image_auth_file,omitzero"`
	PauseCommand            string   `json:"pause_command,omitzero"`
	PinnedImages            []string `json:"pinned_images,omitzero"`
	DefaultTransport        string   `json:"default_transport,omitzero"`
	GlobalAuthFile          string   `json:"global_auth_file,omitzero"`
	NamespacedAuthDir       string   `json:"namespaced_auth_dir,omitzero"`
	SignaturePolicy         string   `json:"signature_policy,omitzero"`
	SignaturePolicyDir      string   `json:"signature_policy_dir,omitzero"`
	InsecureRegistries      []string `json:"insecure_registries,omitzero"`
	AutoReloadRegistries    *bool    `json:"auto_reload_registries,omitzero"`
	ShortNameMode           string   `json:"short_name_mode,omitzero"`
	PullProgressTimeout     Duration `json:"pull_progress_timeout,omitzero"`
	ImageVolumes            string   `json:"image_volumes,omitzero"`
	BigFilesTemporaryDir    string   `json:"big_files_temporary_dir,omitzero"`
	OCIArtifactMountSupport *bool    `json:"oci_artifact_mount_support,omitzero"`
}

// Network is the table [crio.network].
type Network struct {
	CNIDefaultNetwork    string   `json:"cni_default_network,omitzero"`
	NetworkDir           string   `json:"network_dir,omitzero"`
	PluginDirs           []string `json:"plugin_dirs,omitzero"`
	CNIStatusGracePeriod Duration `json:"cni_status_grace_period,omitzero"`
}

// NRI is the table [crio.nri].
type NRI struct {
	Enable                    *bool        `json:"enable_nri,omitzero"`
	Listen                    string       `json:"nri_listen,omitzero"`
	PluginDir                 string       `json:"nri_plugin_dir,omitzero"`
	PluginConfigDir           string       `json:"nri_plugin_config_dir,omitzero"`
	PluginRegistrationTimeout Duration     `json:"nri_plugin_registration_timeout,omitzero"`
	PluginRequestTimeout      Duration     `json:"nri_plugin_request_timeout,omitzero"`
	DisableConnections        *bool        `json:"nri_disable_connections,omitzero"`
	DefaultValidator          NRIValidator `json:"default_validator,omitzero"`
}

// NRIValidator is the table [crio.nri.default_validator].
type NRIValidator struct {
	Enable                                *bool    `json:"nri_enable_default_validator,omitzero"`
	RejectOCIHookAdjustment               *bool    `json:"nri_validator_reject_oci_hook_adjustment,omitzero"`
	RejectRuntimeDefaultSeccompAdjustment *bool    `json:"nri_validator_reject_runtime_default_seccomp_adjustment,omitzero"`
	RejectUnconfinedSeccompAdjustment     *bool    `json:"nri_validator_reject_unconfined_seccomp_adjustment,omitzero"`
	RejectCustomSeccompAdjustment         *bool    `json:"nri_validator_reject_custom_seccomp_adjustment,omitzero"`
	RejectNamespaceAdjustment             *bool    `json:"nri_validator_reject_namespace_adjustment,omitzero"`
	RequiredPlugins                       []string `json:"nri_validator_required_plugins,omitzero"`
	TolerateMissingPluginsAnnotation      string   `json:"nri_validator_tolerate_missing_plugins_annotation,omitzero"`
}

// Duration is text such as "5s".
type Duration string

// UnmarshalJSON also takes a number of nanoseconds, as CRI-O does.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if err := argument.NotNil("duration", d); err != nil {
		return err
	}
	var nanoseconds time.Duration
	if json.Unmarshal(data, &nanoseconds) == nil {
		*d = Duration(nanoseconds.String())
		return nil
	}
	if err := json.Unmarshal(data, (*string)(d)); err != nil {
		return err
	}
	_, err := time.ParseDuration(string(*d))
	return err
}
