package state

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// These types are the file's format. Schema reads their tags: "doc" describes a key, "is" marks
// one that is required, and "enum" lists its values.

type fileKeys struct {
	Schema string `json:"$schema" doc:"For editors. It is not read."`
	Owner  string `json:"owner" is:"required" doc:"Who the changes belong to. One owner has one state file."`

	Runtimes []runtimeKeys `json:"runtimes" doc:"Runtimes to add, or to update if they exist."`
	Remove   []string      `json:"remove" doc:"The names of runtimes that must not exist."`
	Default  string        `json:"default" doc:"The runtime for containers that ask for none."`

	CDI            *bool    `json:"cdi" doc:"Switches the Container Device Interface on or off."`
	CDIIfSupported bool     `json:"cdiIfSupported" doc:"Switches CDI on where the release has it."`
	CDISpecDirs    []string `json:"cdiSpecDirs" doc:"The folders that CDI specs are read from."`
	NRI            *bool    `json:"nri" doc:"Switches the Node Resource Interface on or off."`

	CgroupDriver runtimeconfig.CgroupDriver `json:"cgroupDriver" enum:"systemd cgroupfs" doc:"The kubelet's cgroup driver."`

	PauseImage string         `json:"pauseImage" doc:"The image of a pod's sandbox. Docker has none."`
	CNI        cniKeys        `json:"cni" doc:"Where pod networks are defined. Docker has none."`
	Registries []registryKeys `json:"registries" doc:"How images are pulled."`
	NVIDIA     *nvidiaKeys    `json:"nvidia" doc:"Adds the NVIDIA runtimes, and switches CDI on where the release has it."`
	Settings   settingsKeys   `json:"settings" doc:"Any other keys. Only the section of the node's daemon applies."`
}

type runtimeKeys struct {
	Name    string `json:"name" is:"required" doc:"What containers ask for: a RuntimeClass's handler."`
	Type    string `json:"type" doc:"The shim, such as io.containerd.kata.v2."`
	Binary  string `json:"binary" doc:"The OCI runtime program, or the shim's."`
	Inherit string `json:"inherit" doc:"The runtime whose settings a new one starts from."`

	Args           []string `json:"args" doc:"Arguments for the binary. Only Docker has them."`
	Annotations    []string `json:"annotations" doc:"Patterns of container annotations to pass on. Only containerd has them."`
	PodAnnotations []string `json:"podAnnotations" doc:"Patterns of pod annotations to pass on."`
	Snapshotter    string   `json:"snapshotter" doc:"The snapshotter for this runtime's pods. Only containerd has it."`

	PrivilegedWithoutHostDevices *bool `json:"privilegedWithoutHostDevices" doc:"Keeps the node's devices from privileged containers."`

	Options map[string]any `json:"options" doc:"Members of the runtime's options, or of CRI-O's handler."`
}

type cniKeys struct {
	ConfDir string   `json:"confDir" doc:"The folder of the networks' configuration."`
	BinDirs []string `json:"binDirs" doc:"The folders of the plugins."`
}

type registryKeys struct {
	Host     string   `json:"host" is:"required" doc:"A host and port, such as docker.io, or * for all registries."`
	Mirrors  []string `json:"mirrors" doc:"URLs to try in this order, before the registry itself."`
	CA       string   `json:"ca" doc:"PEM certificates to trust for the host."`
	CAFile   string   `json:"caFile" doc:"A file on the node with such certificates."`
	Insecure bool     `json:"insecure" doc:"Takes any certificate from the host, and plain HTTP."`
}

type nvidiaKeys struct {
	Default     string   `json:"default" doc:"The NVIDIA runtime to make the default, such as nvidia."`
	Name        string   `json:"name" doc:"Replaces the name nvidia."`
	Legacy      bool     `json:"legacy" doc:"Adds nvidia-legacy."`
	Dir         string   `json:"dir" doc:"The folder of the toolkit's programs, if it is not a usual one."`
	Wrap        string   `json:"wrap" doc:"The runtime that the NVIDIA runtimes wrap, in place of the present default."`
	Annotations []string `json:"annotations" doc:"Patterns of container annotations to pass on."`
}

type settingsKeys struct {
	Containerd runtimeconfig.Value `json:"containerd" doc:"A fragment of config.toml, in the layout of any config version."`
	Docker     runtimeconfig.Value `json:"docker" doc:"A fragment of daemon.json."`
	CRIO       runtimeconfig.Value `json:"crio" doc:"A fragment of crio.conf, with or without its outer table."`
	Podman     runtimeconfig.Value `json:"podman" doc:"A fragment of containers.conf."`
}

func (k fileKeys) file() *File {
	f := &File{Owner: k.Owner, Settings: map[runtimeconfig.DaemonName]runtimeconfig.Value{}}
	f.Intent = runtimeconfig.Intent{
		Remove: orNil(k.Remove), Default: k.Default,
		CDI: k.CDI, CDIIfSupported: k.CDIIfSupported, CDISpecDirs: orNil(k.CDISpecDirs), NRI: k.NRI,
		CgroupDriver: k.CgroupDriver, PauseImage: k.PauseImage,
		CNI: runtimeconfig.CNI{ConfDir: k.CNI.ConfDir, BinDirs: orNil(k.CNI.BinDirs)},
	}
	for _, r := range k.Runtimes {
		f.Intent.Runtimes = append(f.Intent.Runtimes, runtimeconfig.Runtime{
			Name: r.Name, Type: r.Type, Binary: r.Binary, Inherit: r.Inherit, Args: r.Args,
			Annotations: r.Annotations, PodAnnotations: r.PodAnnotations, Snapshotter: r.Snapshotter,
			PrivilegedWithoutHostDevices: r.PrivilegedWithoutHostDevices, Options: r.Options,
		})
	}
	for _, r := range k.Registries {
		if r.Host == "_default" { // containerd's word for it
			r.Host = runtimeconfig.AllRegistries
		}
		f.Intent.Registries = append(f.Intent.Registries, runtimeconfig.Registry(r))
	}
	if n := k.NVIDIA; n != nil {
		f.NVIDIA = &nvidia.Options{
			Default: n.Default, Name: n.Name, Legacy: n.Legacy, Dir: n.Dir, Wrap: n.Wrap, Annotations: n.Annotations,
		}
	}
	for daemon, fragment := range map[runtimeconfig.DaemonName]runtimeconfig.Value{
		runtimeconfig.Containerd: k.Settings.Containerd, runtimeconfig.Docker: k.Settings.Docker,
		runtimeconfig.CRIO: k.Settings.CRIO, runtimeconfig.Podman: k.Settings.Podman,
	} {
		if tree.Ref(fragment).Node().Is(tree.Table) {
			f.Settings[daemon] = fragment
		}
	}
	return f
}

func orNil(list []string) []string {
	if len(list) == 0 {
		return nil
	}
	return list
}
