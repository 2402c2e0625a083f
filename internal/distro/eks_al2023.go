package distro

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// eksAL2023 has nodeadm write containerd's file at every boot, from the NodeConfigs in the
// user data and, in images since October 2025, in a folder.
func eksAL2023(n node) *Distribution {
	if !n.has("/usr/bin/nodeadm") && !n.hasUnit("nodeadm-config") {
		return nil
	}
	run := n.unit(nodeadmService)
	cache, _ := run.command.Flag("config-cache")
	d := &Distribution{Name: "EKS AL2023", Agent: "nodeadm", ConfigPath: stockConfig}
	a := nodeadm{Distribution: d, cache: cmp.Or(cache.Text, "/run/eks/nodeadm/config.json")}
	given, isKnown := a.lastInput(n.FS)
	if folder := dropInSource(run.command); folder != "" && isKnown {
		// A restart of containerd alone would not read the folder.
		d.Method, d.Input, d.Activator, d.render = NodeConfigs, folder, run.name, a.render
		d.Limit = "Once any input has a table of version 3, those of version 2 are ignored, so move those first."
		return d
	}

	d.Method, d.Input = Elsewhere, "the node's user data, as one more NodeConfig"
	var live *tree.Node
	if doc, err := readDocument(n.FS, stockConfig, tree.TOML); err == nil {
		live = doc.Root()
	}
	// nodeadm's own templates lack this key, which "containerd config migrate" writes.
	isMigrated := !isKnown && live.Get("required_plugins") != nil && live.Get("oom_score") != nil
	if isMigrated || takesVersion2(given) {
		d.OfferVersion = 2
	}
	d.Offer = func(w Wish) (string, error) {
		if isKnown || isMigrated || versionOf(live) < 3 {
			return withSettings(nodeConfigEnvelope, w.Settings)
		}
		// One table of version 3 would switch off those of version 2 that the user data may have.
		others := keeping(w.File, nil, func(key []string) bool {
			name := runtimeAt(live, key)
			return name != "" && name != nodeadmRuntime(n.FS)
		})
		const caution = "# If the user data has tables of io.containerd.grpc.v1.cri, move their settings to version 3 too.\n"
		return withSettings(caution+nodeConfigEnvelope, tree.DeepMerge(others, w.Settings))
	}
	return d
}

// nodeadmService writes containerd's file, and then restarts containerd and the kubelet.
const nodeadmService = "nodeadm-run"

// DaemonUnit returns the unit that the daemon runs in, given the one that activates it.
func DaemonUnit(activator string) string {
	if activator == nodeadmService+".service" {
		return "containerd.service"
	}
	return activator
}

// dropInSource returns the folder that nodeadm reads last, or "".
func dropInSource(run *service.Command) string {
	source, _ := run.Flag("config-source", "c")
	if folder, isLocal := strings.CutPrefix(source.Text, "file://"); isLocal && path.Ext(folder) != ".yaml" {
		return path.Clean(folder)
	}
	return ""
}

// takesVersion2 reports whether nodeadm takes its version 2 template for an input, whatever containerd's release.
func takesVersion2(input *tree.Node) bool { return len(input.Members()) > 0 && !namesVersion3(input) }

// namesVersion3 goes by the text, as nodeadm does, so a value counts too.
func namesVersion3(input *tree.Node) bool {
	text := cmp.Or(input, tree.NewTable()).JSON()
	return strings.Contains(text, criTable3[1]) || strings.Contains(text, imagesPlugin)
}

// nodeadmRuntime returns the one runtime that nodeadm declares.
func nodeadmRuntime(fsys fs.FS) string {
	if rootfs.Exists(fsys, nvidiaRuntime) {
		return "nvidia"
	}
	return "runc"
}

const nvidiaRuntime = "/usr/bin/nvidia-container-runtime"
