package distro

import (
	"cmp"
	"io/fs"
	"maps"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const microK8sData = "/var/snap/microk8s/current"

// microK8s fills in a template at every start.
func microK8s(n node) *Distribution {
	const data, common, snap = microK8sData, "/var/snap/microk8s/common", "/snap/microk8s/current"
	const daemon = "snap.microk8s.daemon-containerd"
	if !n.has(data+"/args") && !n.hasUnit(daemon) {
		return nil
	}
	variables := strings.NewReplacer("${SNAP}", snap, "${SNAP_DATA}", data, "${SNAP_COMMON}", common,
		"$SNAP_DATA", data, "$SNAP_COMMON", common)
	flags := readFlags(n, data+"/args/containerd").expanded(variables)
	d := &Distribution{
		Name: "MicroK8s", Options: readFlags(n, data+"/args/kubelet").expanded(variables),
		ConfigPath: data + "/args/containerd.toml", Args: flags.command.Args,
		Socket:  cmp.Or(flags.Last("address", "a").Text, common+"/run/containerd.sock"),
		BinDirs: []string{snap + "/usr/sbin", snap + "/usr/bin", snap + "/sbin", snap + "/bin"},
		Spares:  []string{"kata", "nvidia-container-runtime"},
		Method:  Substitution, Input: data + "/args/containerd-template.toml",
		Placeholders: map[string]string{
			"${SNAP}": snap, "${SNAP_DATA}": data,
			"${SNAPSHOTTER}": "overlayfs", "${RUNTIME}": "runc", "${RUNTIME_TYPE}": runcShim,
		},
	}
	d.ExternalRuntime = d.Options.endpointBesides(d.Socket)
	d.render = func(s Start) (*Rendering, error) { return d.readSource(s, d.Input, d.nextValues(s.Node)) }
	return d.startedBy(n, n.unit(daemon))
}

// nextValues returns what the placeholders stand for. MicroK8s chooses the snapshotter and the
// shim by what the running system has, which only the last rendering shows.
func (d *Distribution) nextValues(fsys fs.FS) map[string]string {
	values := maps.Clone(d.Placeholders)
	if rootfs.Exists(fsys, microK8sData+"/var/lock/gpu") {
		values["${RUNTIME}"] = "nvidia-container-runtime"
	}
	input, inputErr := readDocument(fsys, d.Input, tree.TOML)
	last, lastErr := readDocument(fsys, d.ConfigPath, tree.TOML)
	if inputErr != nil || lastErr != nil {
		return values
	}
	for key, value := range input.Root().Leaves() {
		placeholder, filled := value.Str(), last.Root().Get(key...).Str()
		// Any other default is a person's edit, or one that the template no longer has.
		isChoice := placeholder != "${RUNTIME}" || filled == "nvidia-container-runtime"
		if values[placeholder] != "" && filled != "" && isChoice {
			values[placeholder] = filled
		}
	}
	return values
}
