package distro

import (
	"io/fs"
	"maps"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// microK8s fills in a template at every start.
func microK8s(n node) *Distribution {
	const data, snap = "/var/snap/microk8s/current", "/snap/microk8s/current"
	const daemon = "snap.microk8s.daemon-containerd"
	if !n.has(data+"/args") && !n.hasUnit(daemon) {
		return nil
	}
	d := &Distribution{
		Name: "MicroK8s", Options: readFlags(n, data+"/args/kubelet"),
		ConfigPath: data + "/args/containerd.toml", Socket: "/var/snap/microk8s/common/run/containerd.sock",
		BinDirs: []string{snap + "/usr/sbin", snap + "/usr/bin", snap + "/sbin", snap + "/bin"},
		Spares:  []string{"kata", "nvidia-container-runtime"},
		Method:  Substitution, Input: data + "/args/containerd-template.toml",
		Placeholders: map[string]string{
			"${SNAP}": snap, "${SNAP_DATA}": data,
			"${SNAPSHOTTER}": "overlayfs", "${RUNTIME}": "runc", "${RUNTIME_TYPE}": runcShim,
		},
	}
	endpoint := d.Options.Last("container-runtime-endpoint")
	if !strings.HasSuffix(endpoint.Text, d.Socket) && !strings.Contains(endpoint.Text, "${SNAP_COMMON}") {
		d.ExternalRuntime = endpoint
	}
	d.render = func(s Start) (*Rendering, error) { return d.readSource(s.Node, d.Input, d.lastValues(s.Node)) }
	return d.startedBy(n, n.unit(daemon))
}

// lastValues returns what the placeholders stand for. MicroK8s chooses some by what the
// running system has, which only the last rendering shows.
func (d *Distribution) lastValues(fsys fs.FS) map[string]string {
	values := maps.Clone(d.Placeholders)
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
