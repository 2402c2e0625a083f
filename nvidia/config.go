package nvidia

import (
	"cmp"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Config is the toolkit's config.toml, as of v1.20. A zero field is a key that the file
// leaves out, for which the toolkit takes its default.
type Config struct {
	// DisableRequire skips an image's NVIDIA_REQUIRE_* constraints.
	DisableRequire *bool `json:"disable-require,omitzero"`
	// SwarmResource names the variables through which Docker Swarm assigns GPUs.
	SwarmResource string `json:"swarm-resource,omitzero"`
	// AcceptEnvWhenUnprivileged lets any container ask for GPUs with NVIDIA_VISIBLE_DEVICES.
	AcceptEnvWhenUnprivileged *bool `json:"accept-nvidia-visible-devices-envvar-when-unprivileged,omitzero"`
	// AcceptVolumeMounts takes mounts under /var/run/nvidia-container-devices as requests for GPUs.
	AcceptVolumeMounts *bool `json:"accept-nvidia-visible-devices-as-volume-mounts,omitzero"`
	// SupportedDriverCapabilities is "all", or a list such as "compute,utility".
	SupportedDriverCapabilities string `json:"supported-driver-capabilities,omitzero"`

	CLI      CLIConfig     `json:"nvidia-container-cli,omitzero"`
	Runtime  RuntimeConfig `json:"nvidia-container-runtime,omitzero"`
	Hook     HookConfig    `json:"nvidia-container-runtime-hook,omitzero"`
	CTK      CTKConfig     `json:"nvidia-ctk,omitzero"`
	Features Features      `json:"features,omitzero"`
}

// CLIConfig is the table [nvidia-container-cli]. All but Root matter only to the legacy hook.
type CLIConfig struct {
	// Root is the driver root, and Ldconfig "@" and a host path that includes it.
	// [Config.SetDriverRoot] moves both.
	Root     string `json:"root,omitzero"`
	Ldconfig string `json:"ldconfig,omitzero"`

	Path        string   `json:"path,omitzero"`
	Environment []string `json:"environment,omitzero"`
	Debug       string   `json:"debug,omitzero"`
	Ldcache     string   `json:"ldcache,omitzero"`
	LoadKmods   *bool    `json:"load-kmods,omitzero"`
	NoPivot     *bool    `json:"no-pivot,omitzero"`
	// NoCgroups is for rootless daemons. Under any other, containers are denied their GPUs.
	NoCgroups *bool  `json:"no-cgroups,omitzero"`
	User      string `json:"user,omitzero"`
}

// RuntimeConfig is the table [nvidia-container-runtime].
type RuntimeConfig struct {
	// Debug is the log file.
	Debug    string `json:"debug,omitzero"`
	LogLevel string `json:"log-level,omitzero"`
	// Runtimes are low-level runtimes, as names or full paths. The first that is found is wrapped.
	Runtimes []string    `json:"runtimes,omitzero"`
	Mode     RuntimeMode `json:"mode,omitzero"`
	Modes    ModesConfig `json:"modes,omitzero"`
}

// RuntimeMode is the way in which the NVIDIA runtime adds GPUs to a container.
type RuntimeMode string

// The runtime's modes.
const (
	// RuntimeAuto is RuntimeLegacy up to v1.17 and RuntimeJITCDI since, and RuntimeCSV on Tegra.
	RuntimeAuto RuntimeMode = "auto"
	// RuntimeLegacy adds a hook that runs nvidia-container-cli.
	RuntimeLegacy RuntimeMode = "legacy"
	// RuntimeCSV mounts what Tegra's CSV files list.
	RuntimeCSV RuntimeMode = "csv"
	// RuntimeCDI reads the node's CDI specs.
	RuntimeCDI RuntimeMode = "cdi"
	// RuntimeJITCDI makes a spec for each container, from v1.18.
	RuntimeJITCDI RuntimeMode = "jit-cdi"
)

// ModesConfig is the table [nvidia-container-runtime.modes], which has one for each mode.
type ModesConfig struct {
	CDI struct {
		SpecDirs           []string `json:"spec-dirs,omitzero"`
		DefaultKind        string   `json:"default-kind,omitzero"`
		AnnotationPrefixes []string `json:"annotation-prefixes,omitzero"`
	} `json:"cdi,omitzero"`
	JITCDI struct {
		FeatureFlags []string `json:"nvcdi-feature-flags,omitzero"`
		DisableHooks []string `json:"nvcdi-disable-hooks,omitzero"`
	} `json:"jit-cdi,omitzero"`
	CSV struct {
		MountSpecPath       string `json:"mount-spec-path,omitzero"`
		CompatContainerRoot string `json:"compat-container-root,omitzero"`
	} `json:"csv,omitzero"`
	Legacy struct {
		CUDACompatMode string `json:"cuda-compat-mode,omitzero"`
	} `json:"legacy,omitzero"`
}

// HookConfig is the table [nvidia-container-runtime-hook].
type HookConfig struct {
	Path string `json:"path,omitzero"`
	// SkipModeDetection lets the hook run although the mode is not legacy.
	SkipModeDetection *bool `json:"skip-mode-detection,omitzero"`
}

// CTKConfig is the table [nvidia-ctk].
type CTKConfig struct {
	Path string `json:"path,omitzero"`
}

// Features is the table [features]. Each is off by default.
type Features struct {
	AllowCUDACompatLibsFromContainer *bool `json:"allow-cuda-compat-libs-from-container,omitzero"`
	AllowLdconfigFromContainer       *bool `json:"allow-ldconfig-from-container,omitzero"`
	AllowUnknownOCISpecFields        *bool `json:"allow-unknown-oci-spec-fields,omitzero"`
	DisableCUDACompatLibHook         *bool `json:"disable-cuda-compat-lib-hook,omitzero"`
	DisableIMEXChannelCreation       *bool `json:"disable-imex-channel-creation,omitzero"`
	IgnoreIMEXChannelRequests        *bool `json:"ignore-imex-channel-requests,omitzero"`
	NoAdditionalGIDsForDeviceNodes   *bool `json:"no-additional-gids-for-device-nodes,omitzero"`
}

const defaultLdconfig = "@/sbin/ldconfig"

// SetDriverRoot sets CLI.Root, and moves CLI.Ldconfig from the former root to this one, since
// the toolkit does not put the one before the other. An ldconfig elsewhere stays.
func (c *Config) SetDriverRoot(root string) {
	if c == nil {
		return
	}
	former, root := path.Join("/", c.CLI.Root), path.Join("/", root)
	c.CLI.Root = root
	program, onHost := strings.CutPrefix(cmp.Or(c.CLI.Ldconfig, defaultLdconfig), "@")
	if !onHost {
		return
	}
	hasMoved := root != "/" && isUnder(program, root) && len(root) >= len(former)
	if isUnder(program, former) && !hasMoved && former != root {
		c.CLI.Ldconfig = "@" + path.Join(root, strings.TrimPrefix(path.Clean(program), former))
	}
}

func isUnder(name, folder string) bool {
	return strings.HasPrefix(path.Clean(name), strings.TrimSuffix(folder, "/")+"/")
}

// Parse reads the text of the toolkit's config.toml. Like the toolkit it takes a table
// that is defined in two places.
func Parse(name string, src []byte) (*runtimeconfig.Document, error) {
	return engine.Parse(name, src, tree.TOML)
}

// Decode returns the settings in a config.toml. It ignores keys that the toolkit does not read.
func Decode(doc *runtimeconfig.Document) (*Config, error) {
	return engine.Read(doc, func(d *document.Document) (*Config, error) {
		return model.DecodeNew[Config](asRead(d.Root()))
	})
}

// Update returns the document with what change alters, and every other byte as it
// is. It knows nothing of the node; [Configure] does.
func Update(doc *runtimeconfig.Document, change func(*Config) error) (*runtimeconfig.Document, error) {
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) {
		read := asRead(d.Root())
		want, err := model.Update(read, change)
		if err != nil {
			return nil, err
		}
		root := d.Root()
		for _, c := range tree.Diff(read, want) {
			root = tree.Put(root, spelling(root, c.Path), c.New)
		}
		return d.Become(root)
	})
}

// asRead returns a table with its keys as the toolkit's TOML library finds them: in lower
// case, or else in upper case. So "MODE" is the mode, and "Mode" is nothing.
func asRead(table *tree.Node) *tree.Node {
	if !table.Is(tree.Table) {
		return table
	}
	var members []*tree.Node
	for _, member := range table.Members() {
		if key := strings.ToLower(member.Key); member.Key == spelling(table, []string{key})[0] {
			members = append(members, asRead(member).Named(key))
		}
	}
	return table.WithChildren(members)
}

// spelling returns a path of [asRead] as the file has it.
func spelling(table *tree.Node, key []string) []string {
	var spelt []string
	for _, name := range key {
		if upper := strings.ToUpper(name); !table.Has(name) && table.Has(upper) {
			name = upper
		}
		spelt, table = append(spelt, name), table.Get(name)
	}
	return spelt
}
