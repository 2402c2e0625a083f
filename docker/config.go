package docker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
)

// Config is a daemon.json: every key that some release of dockerd reads on Linux.
// A nil pointer, an empty string and a nil list or map are unset.
type Config struct {
	// Runtimes and devices.
	Runtimes             map[string]*Runtime `json:"runtimes,omitzero"`
	DefaultRuntime       string              `json:"default-runtime,omitzero"`
	CDISpecDirs          []string            `json:"cdi-spec-dirs,omitzero"`
	NodeGenericResources []string            `json:"node-generic-resources,omitzero"`
	NRI                  NRI                 `json:"nri-opts,omitzero"`
	ExecOpts             []string            `json:"exec-opts,omitzero"`
	Containerd           string              `json:"containerd,omitzero"`
	ContainerdNamespace  string              `json:"containerd-namespace,omitzero"`
	CRIContainerd        *bool               `json:"cri-containerd,omitzero"`

	// Defaults for containers.
	CgroupParent        string            `json:"cgroup-parent,omitzero"`
	CPURTPeriod         *int64            `json:"cpu-rt-period,omitzero"`
	CPURTRuntime        *int64            `json:"cpu-rt-runtime,omitzero"`
	DefaultCgroupNSMode string            `json:"default-cgroupns-mode,omitzero"`
	DefaultIPCMode      string            `json:"default-ipc-mode,omitzero"`
	DefaultShmSize      string            `json:"default-shm-size,omitzero"`
	DefaultStopTimeout  *int              `json:"default-stop-timeout,omitzero"`
	DefaultUlimits      map[string]Ulimit `json:"default-ulimits,omitzero"`
	Init                *bool             `json:"init,omitzero"`
	InitPath            string            `json:"init-path,omitzero"`
	LogDriver           string            `json:"log-driver,omitzero"`
	LogOpts             map[string]string `json:"log-opts,omitzero"`
	NoNewPrivileges     *bool             `json:"no-new-privileges,omitzero"`
	SeccompProfile      string            `json:"seccomp-profile,omitzero"`
	SELinuxEnabled      *bool             `json:"selinux-enabled,omitzero"`
	UserNSRemap         string            `json:"userns-remap,omitzero"`

	// Images and storage.
	Builder                Builder  `json:"builder,omitzero"`
	DataRoot               string   `json:"data-root,omitzero"`
	InsecureRegistries     []string `json:"insecure-registries,omitzero"`
	MaxConcurrentDownloads *int     `json:"max-concurrent-downloads,omitzero"`
	MaxConcurrentUploads   *int     `json:"max-concurrent-uploads,omitzero"`
	MaxDownloadAttempts    *int     `json:"max-download-attempts,omitzero"`
	Proxies                Proxies  `json:"proxies,omitzero"`
	RegistryMirrors        []string `json:"registry-mirrors,omitzero"`
	StorageDriver          string   `json:"storage-driver,omitzero"`
	StorageOpts            []string `json:"storage-opts,omitzero"`

	// Networks.
	AllowDirectRouting        *bool                        `json:"allow-direct-routing,omitzero"`
	BIP                       string                       `json:"bip,omitzero"`
	BIP6                      string                       `json:"bip6,omitzero"`
	Bridge                    string                       `json:"bridge,omitzero"`
	BridgeAcceptFwmark        string                       `json:"bridge-accept-fwmark,omitzero"`
	DefaultAddressPools       []AddressPool                `json:"default-address-pools,omitzero"`
	DefaultGateway            string                       `json:"default-gateway,omitzero"`
	DefaultGatewayV6          string                       `json:"default-gateway-v6,omitzero"`
	DefaultNetworkOpts        map[string]map[string]string `json:"default-network-opts,omitzero"`
	DNS                       []string                     `json:"dns,omitzero"`
	DNSOpts                   []string                     `json:"dns-opts,omitzero"`
	DNSSearch                 []string                     `json:"dns-search,omitzero"`
	FirewallBackend           string                       `json:"firewall-backend,omitzero"`
	FixedCIDR                 string                       `json:"fixed-cidr,omitzero"`
	FixedCIDRV6               string                       `json:"fixed-cidr-v6,omitzero"`
	HostGatewayIP             string                       `json:"host-gateway-ip,omitzero"`
	HostGatewayIPs            []string                     `json:"host-gateway-ips,omitzero"`
	ICC                       *bool                        `json:"icc,omitzero"`
	IP                        string                       `json:"ip,omitzero"`
	IPForward                 *bool                        `json:"ip-forward,omitzero"`
	IPForwardNoDrop           *bool                        `json:"ip-forward-no-drop,omitzero"`
	IPMasq                    *bool                        `json:"ip-masq,omitzero"`
	IP6Tables                 *bool                        `json:"ip6tables,omitzero"`
	IPTables                  *bool                        `json:"iptables,omitzero"`
	IPv6                      *bool                        `json:"ipv6,omitzero"`
	MTU                       *int                         `json:"mtu,omitzero"`
	NetworkControlPlaneMTU    *int                         `json:"network-control-plane-mtu,omitzero"`
	NetworkDiagnosticPort     *int                         `json:"network-diagnostic-port,omitzero"`
	SwarmDefaultAdvertiseAddr string                       `json:"swarm-default-advertise-addr,omitzero"`
	UserlandProxy             *bool                        `json:"userland-proxy,omitzero"`
	UserlandProxyPath         string                       `json:"userland-proxy-path,omitzero"`

	// The API.
	AuthorizationPlugins []string `json:"authorization-plugins,omitzero"`
	Group                string   `json:"group,omitzero"`
	Hosts                []string `json:"hosts,omitzero"`
	MetricsAddr          string   `json:"metrics-addr,omitzero"`
	MinAPIVersion        string   `json:"min-api-version,omitzero"`
	TLS                  *bool    `json:"tls,omitzero"`
	TLSCACert            string   `json:"tlscacert,omitzero"`
	TLSCert              string   `json:"tlscert,omitzero"`
	TLSKey               string   `json:"tlskey,omitzero"`
	TLSVerify            *bool    `json:"tlsverify,omitzero"`

	// The daemon itself.
	Debug           *bool           `json:"debug,omitzero"`
	ExecRoot        string          `json:"exec-root,omitzero"`
	Experimental    *bool           `json:"experimental,omitzero"`
	Features        map[string]bool `json:"features,omitzero"`
	Labels          []string        `json:"labels,omitzero"`
	LiveRestore     *bool           `json:"live-restore,omitzero"`
	LogFormat       string          `json:"log-format,omitzero"`
	LogLevel        string          `json:"log-level,omitzero"`
	PIDFile         string          `json:"pidfile,omitzero"`
	RawLogs         *bool           `json:"raw-logs,omitzero"`
	Rootless        *bool           `json:"rootless,omitzero"`
	ShutdownTimeout *int            `json:"shutdown-timeout,omitzero"`

	// Only older releases read these.
	AllowNondistributableArtifacts []string          `json:"allow-nondistributable-artifacts,omitzero"`
	APICORSHeader                  string            `json:"api-cors-header,omitzero"`
	ClusterAdvertise               string            `json:"cluster-advertise,omitzero"`
	ClusterStore                   string            `json:"cluster-store,omitzero"`
	ClusterStoreOpts               map[string]string `json:"cluster-store-opts,omitzero"`
	DeprecatedKeyPath              string            `json:"deprecated-key-path,omitzero"`
	Graph                          string            `json:"graph,omitzero"`
	OOMScoreAdjust                 *int              `json:"oom-score-adjust,omitzero"`
}

// Runtime returns the named runtime, adding it if there is none.
func (c *Config) Runtime(name string) *Runtime {
	c = cmp.Or(c, &Config{})
	if c.Runtimes == nil {
		c.Runtimes = map[string]*Runtime{}
	}
	if c.Runtimes[name] == nil {
		c.Runtimes[name] = model.MakeMaps(&Runtime{})
	}
	return c.Runtimes[name]
}

// SetCgroupDriver puts "systemd" or "cgroupfs" into ExecOpts, in the place of any other driver.
func (c *Config) SetCgroupDriver(driver string) {
	c = cmp.Or(c, &Config{})
	opt := cgroupDriverOpt + "=" + driver
	found := false
	for i, item := range c.ExecOpts {
		present, isDriver := cgroupDriverIn(item)
		if isDriver && present != driver {
			c.ExecOpts[i] = opt
		}
		found = found || isDriver
	}
	if !found {
		c.ExecOpts = append(c.ExecOpts, opt)
	}
}

// AddMirror appends a mirror of Docker Hub to RegistryMirrors, unless it is there.
func (c *Config) AddMirror(url string) {
	c = cmp.Or(c, &Config{})
	if !slices.ContainsFunc(c.RegistryMirrors, func(other string) bool { return sameMirror(other, url) }) {
		c.RegistryMirrors = append(c.RegistryMirrors, url)
	}
}

func sameMirror(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// Runtime is either an OCI runtime, with Path and Args, or from Docker 24 a
// containerd shim, with Type and Options.
type Runtime struct {
	Path string `json:"path,omitzero"`
	// Args are pasted into a shell script, without quotes.
	Args    []string       `json:"runtimeArgs,omitzero"`
	Type    string         `json:"runtimeType,omitzero"`
	Options map[string]any `json:"options,omitzero"`
}

// Ulimit is a resource limit, where -1 is unlimited.
type Ulimit struct {
	Name string `json:"Name,omitzero"`
	Hard *int64 `json:"Hard,omitzero"`
	Soft *int64 `json:"Soft,omitzero"`
}

// AddressPool is a CIDR block to be split into networks with the prefix length Size.
type AddressPool struct {
	Base string `json:"base,omitzero"`
	Size int    `json:"size,omitzero"`
}

// Proxies are what dockerd itself uses, from Docker 23.
type Proxies struct {
	HTTP    string `json:"http-proxy,omitzero"`
	HTTPS   string `json:"https-proxy,omitzero"`
	NoProxy string `json:"no-proxy,omitzero"`
}

// NRI is the Node Resource Interface, from Docker 29.2.
type NRI struct {
	Enable           *bool  `json:"enable,omitzero"`
	PluginPath       string `json:"plugin-path,omitzero"`
	PluginConfigPath string `json:"plugin-config-path,omitzero"`
	SocketPath       string `json:"socket-path,omitzero"`
}

// Builder configures BuildKit.
type Builder struct {
	GC BuilderGC `json:"gc,omitzero"`
	// Entitlements are "network-host", "security-insecure" and "device".
	Entitlements map[string]bool `json:"entitlements,omitzero"`
	History      BuilderHistory  `json:"history,omitzero"`
}

// BuilderGC limits the build cache. Sizes are written like "20GB".
type BuilderGC struct {
	Enabled              *bool           `json:"enabled,omitzero"`
	DefaultKeepStorage   string          `json:"defaultKeepStorage,omitzero"`
	DefaultReservedSpace string          `json:"defaultReservedSpace,omitzero"`
	DefaultMaxUsedSpace  string          `json:"defaultMaxUsedSpace,omitzero"`
	DefaultMinFreeSpace  string          `json:"defaultMinFreeSpace,omitzero"`
	Policy               []BuilderGCRule `json:"policy,omitzero"`
}

// BuilderGCRule is one step of pruning the build cache.
type BuilderGCRule struct {
	All *bool `json:"all,omitzero"`
	// Filter is a list of "name=value", or the object that old files have.
	Filter        any    `json:"filter,omitzero"`
	KeepStorage   string `json:"keepStorage,omitzero"`
	ReservedSpace string `json:"reservedSpace,omitzero"`
	MaxUsedSpace  string `json:"maxUsedSpace,omitzero"`
	MinFreeSpace  string `json:"minFreeSpace,omitzero"`
}

// BuilderHistory limits the records of past builds.
type BuilderHistory struct {
	// MaxAge is a duration such as "48h", or a number of seconds.
	MaxAge     any    `json:"maxAge,omitzero"`
	MaxEntries *int64 `json:"maxEntries,omitzero"`
}
