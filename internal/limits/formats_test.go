package limits

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

// format is a kind of file, and a daemon for which it is read.
type format struct {
	name, file string
	daemon     runtimeconfig.Daemon
	// list is a sound file that has ITEMS in a list of strings. item is one of those, with N for a number.
	list, item string
	// tables is a sound file that has ENTRIES where entry may be repeated, with N for a number.
	tables, entry string
}

const (
	stateFile = "/etc/node.yaml"
	runtimes  = "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes]\nrunc.runtime_type = 'io.containerd.runc.v2'\n"
	storage   = "[storage]\ndriver = 'overlay'\nrunroot = '/run/s'\ngraphroot = '/var/lib/s'\n"
	spec      = "cdiVersion: 0.5.0\nkind: vendor.example/class\ndevices:\n"
)

var (
	onContainerd = containerd.Daemon{Release: "1.7.35"}
	onPodman     = podman.Daemon{Release: "5.4.2"}
)

var formats = []format{
	{
		"containerd", "/etc/containerd/config.toml", onContainerd,
		runtimes + "a.runtime_type = 'io.containerd.runc.v2'\na.pod_annotations = [ITEMS]\n", "a.N",
		runtimes + "ENTRIES", "rN.runtime_type = 'io.containerd.runc.v2'\n",
	},
	{
		"daemon.json", "/etc/docker/daemon.json", docker.Daemon{Release: "28.5.1"},
		`{"labels": [ITEMS]}`, "lN=a",
		`{"runtimes": {ENTRIES"last": {"path": "/usr/bin/runc"}}}`, `"rN": {"path": "/usr/bin/runc"},` + "\n",
	},
	{
		"crio.conf", "/etc/crio/crio.conf", crio.Daemon{Release: "1.34.0"},
		"[crio.runtime]\ndefault_env = [ITEMS]\n", "AN=1",
		"[crio.runtime.runtimes]\nENTRIES", "rN.runtime_path = '/usr/bin/runc'\n",
	},
	{
		"containers.conf", "/etc/containers/containers.conf", onPodman,
		"[containers]\nenv = [ITEMS]\n", "AN=1",
		"[engine.runtimes]\nENTRIES", "rN = ['/usr/bin/runc']\n",
	},
	{
		"registries.conf", "/etc/containers/registries.conf", onPodman,
		"unqualified-search-registries = [ITEMS]\n", "rN.example",
		"ENTRIES", "[[registry]]\nlocation = 'rN.example'\n",
	},
	{
		"storage.conf", "/etc/containers/storage.conf", onPodman,
		storage + "[storage.options]\nadditionalimagestores = [ITEMS]\n", "/N/../usr",
		storage + "[storage.options.pull_options]\nENTRIES", "oN = 'true'\n",
	},
	{
		"hosts.toml", "/etc/containerd/certs.d/docker.io/hosts.toml", onContainerd,
		"[host.'https://cache.example'.header]\nx-zone = [ITEMS]\n", "zone-N",
		"ENTRIES", "[host.'https://mN.example']\nskip_verify = false\n",
	},
	{
		"toolkit", "/etc/nvidia-container-runtime/config.toml", onContainerd,
		"[nvidia-container-cli]\nenvironment = [ITEMS]\n", "AN=1",
		"[features]\nENTRIES", "fN = true\n",
	},
	{
		"cni", "/etc/cni/net.d/10-pods.conflist", onContainerd,
		`{"name": "pods", "cniVersion": "1.0.0", "plugins": [{"type": "bridge", "dns": {"search": [ITEMS]}}]}`, "dN.example",
		`{"name": "pods", "cniVersion": "1.0.0", "plugins": [ENTRIES{"type": "bridge"}]}`, `{"type": "bridge", "mtu": 1N},` + "\n",
	},
	{
		"cdi", "/etc/cdi/vendor.yaml", onContainerd,
		spec + "- name: a\n  containerEdits:\n    env: [ITEMS]\n", "AN=1",
		spec + "ENTRIES", "- name: dN\n  containerEdits:\n    env: [A=1]\n",
	},
	{
		"state", stateFile, onContainerd,
		"owner: agent\nruntimes:\n- name: a\n  podAnnotations: [ITEMS]\n", "a.N",
		"owner: agent\nruntimes:\nENTRIES", "- name: rN\n  binary: /usr/bin/runc\n",
	},
}

// node returns a whole node on which the format's file has a text.
func (f format) node(text string) testnode.Files {
	node := testnode.GPUNode()
	for name := range node {
		if strings.HasPrefix(name, "/sys/bus/pci/devices/") && !strings.Contains(name, "/0000:00:") {
			delete(node, name) // they only take time
		}
	}
	node[stateFile] = "owner: agent\nnvidia: {}\nregistries: [{host: docker.io, mirrors: ['https://mirror.example']}]\n"
	node[f.file] = text
	return node
}

// diagnose returns all findings on a node.
func (f format) diagnose(node fs.FS) (runtimeconfig.Findings, error) {
	loaded, err := f.daemon.Inspect(node)
	if err != nil {
		return nil, err
	}
	findings := slices.Concat(loaded.Findings, cdi.Check(node, loaded), nvidia.Check(node, loaded, nvidia.CheckOptions{}))
	findings.Describe(node)
	if loaded.Outcome == runtimeconfig.Runs {
		_, err = f.daemon.Endpoints(node, "docker.io/library/busybox")
	}
	return findings, err
}

// change brings a node to its state file, and back. It returns the error of the first plan. Once that is
// accepted, a second run must change nothing, and a revert must restore the format's file.
func (f format) change(t *testing.T, node fs.FS, apply func(*runtimeconfig.Plan) fs.FS) error {
	original := read(t, node, f.file)
	wanted, err := state.Parse(stateFile, read(t, node, stateFile))
	if err != nil {
		return err
	}
	plan, err := runtimeconfig.NewPlan(node, wanted.Owner, wanted.Edit(f.daemon))
	if err != nil {
		return err
	}
	plan.Diff()
	node = apply(plan)

	plan, err = runtimeconfig.NewPlan(node, wanted.Owner, wanted.Edit(f.daemon))
	require.NoError(t, err)
	require.Empty(t, plan.Diff(), "a second run")

	plan, err = runtimeconfig.NewPlan(node, wanted.Owner, runtimeconfig.Revert(f.daemon))
	require.NoError(t, err)
	require.True(t, string(original) == string(read(t, apply(plan), f.file)), "the revert restores the file")
	return nil
}

// use diagnoses and changes a node in memory.
func (f format) use(t *testing.T, text string) (runtimeconfig.Findings, error) {
	node := f.node(text).FS()
	findings, err := f.diagnose(node)
	return findings, errors.Join(err, f.change(t, node, (*runtimeconfig.Plan).After))
}

func read(t *testing.T, node fs.FS, name string) []byte {
	content, err := rootfs.ReadFile(node, name)
	require.NoError(t, err)
	return content
}
