package distro_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// stock is a distribution's node as it comes, and what is right for it.
type stock struct {
	// node names the archive in testdata.
	node, release      string
	distribution, unit string
	// start writes the generated files. It is nil where there are none.
	start func(*machine)
	// refuses names the wishes that cannot last.
	refuses string
	// accept puts the text of a refusal in the input that is off the node.
	accept func(m *machine, offer string)
}

const (
	usualUnit   = "containerd.service"
	allSettings = "runtime default list pause"
)

var stocks = map[string]stock{
	"k3s 1.7":       {"k3s", "1.7.23", "k3s", "k3s.service", startRancher("k3s"), "default pause", nil},
	"k3s 2.0":       {"k3s", "2.0.5", "k3s", "k3s.service", startRancher("k3s"), "pause", nil},
	"k3s":           {"k3s", "2.2.7", "k3s", "k3s.service", startRancher("k3s"), "", nil},
	"RKE2":          {"rke2", "2.1.5", "RKE2", "rke2-agent.service", startRancher("rke2"), "pause", nil},
	"k0s 1.35":      {"k0s", "1.7.34", "k0s", "k0sworker.service", startK0s, "pause", nil},
	"k0s":           {"k0s", "2.3.3", "k0s", "k0sworker.service", startK0s, "", nil},
	"MicroK8s":      {"microk8s", "1.7.27", "MicroK8s", "snap.microk8s.daemon-containerd.service", startMicroK8s, "", nil},
	"Canonical":     {"canonical", "1.7.28", "Canonical Kubernetes", "snap.k8s.containerd.service", nil, "", nil},
	"EKS AL2":       {"eks-al2", "1.7.27", "EKS AL2", usualUnit, startBootstrap, "", nil},
	"EKS 1.7":       {"eks-al2023", "1.7.27", "EKS AL2023", "nodeadm-run.service", startNodeadm, "", nil},
	"EKS":           {"eks-al2023", "2.1.4", "EKS AL2023", "nodeadm-run.service", startNodeadm, "", nil},
	"EKS 2.3":       {"eks-al2023", "2.3.7", "EKS AL2023", "nodeadm-run.service", startNodeadm, "", nil},
	"older EKS 1.7": {"eks-al2023-old", "1.7.27", "EKS AL2023", usualUnit, startNodeadm, allSettings, acceptNodeConfig},
	"older EKS":     {"eks-al2023-old", "2.1.4", "EKS AL2023", usualUnit, startNodeadm, allSettings, acceptNodeConfig},
	"Talos":         {"talos", "2.1.4", "Talos", "", startTalos, allSettings + " mirror", acceptMachineConfig},
	"Bottlerocket":  {"bottlerocket", "2.1.4", "Bottlerocket", usualUnit, startFromOffNode, allSettings + " mirror", acceptTOML},
	"GKE":           {"gke", "1.7.27", "GKE", usualUnit, startFromOffNode, allSettings + " mirror", acceptTOML},
	"AKS":           {"aks", "1.7.28", "AKS", usualUnit, nil, "", nil},
	"kOps":          {"kops", "1.7.28", "kOps", usualUnit, startFromOffNode, allSettings + " mirror", acceptKopsSpec},
	"kind":          {"kind", "2.1.4", "kind", usualUnit, nil, "", nil},
	"Flatcar":       {"flatcar", "1.7.23", "Flatcar", usualUnit, nil, "", nil},
	"NixOS":         {"nixos", "2.1.4", "NixOS", usualUnit, nil, allSettings, nil},
	"OpenShift":     {"openshift", "1.31.5", "OpenShift", "crio.service", nil, "", nil},
}

var youki = []runtimeconfig.Runtime{{Name: "youki", Binary: "/opt/youki"}}

// served is what the wishes are about.
type served struct {
	Runtimes             map[string]string
	Default, Pause, Pull string
}

// wishes are the edits that each stock node gets, and what each makes of what is served.
var wishes = map[string]struct {
	intent runtimeconfig.Intent
	grant  func(*served)
}{
	"runtime": {runtimeconfig.Intent{Runtimes: youki}, func(s *served) { s.Runtimes["youki"] = "/opt/youki" }},
	"default": {
		runtimeconfig.Intent{Runtimes: youki, Default: "youki"},
		func(s *served) { s.Runtimes["youki"], s.Default = "/opt/youki", "youki" },
	},
	"list": {
		runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "a.b", Binary: "/opt/youki", PodAnnotations: []string{"x"}}}},
		func(s *served) { s.Runtimes["a.b"] = "/opt/youki" },
	},
	"pause": {runtimeconfig.Intent{PauseImage: "new.example/pause:4"}, func(s *served) { s.Pause = "new.example/pause:4" }},
	"mirror": {
		runtimeconfig.Intent{Registries: []runtimeconfig.Registry{{Host: "docker.io", Mirrors: []string{"https://mirror.example"}}}},
		func(s *served) { s.Pull = "https://mirror.example/v2" },
	},
}

func (m *machine) servedBy(daemon runtimeconfig.Daemon, files testnode.Files) served {
	loaded, err := daemon.Inspect(files.FS())
	require.NoError(m, err)
	require.Equal(m, runtimeconfig.Runs, loaded.Outcome, loaded.Findings)
	pull, err := daemon.Endpoints(files.FS(), "docker.io/library/alpine:3")
	require.NoError(m, err)
	s := served{map[string]string{}, loaded.Default, loaded.PauseImage, pull.Endpoints[0].URL}
	for name, r := range loaded.Runtimes {
		s.Runtimes[name] = r.Binary
	}
	return s
}

// servedAfterRestart does not rest on the product's idea of the distribution.
func (m *machine) servedAfterRestart(daemon runtimeconfig.Daemon) served {
	m.restart()
	return m.servedBy(m.asItIs(daemon))
}

func TestEachDistributionHasAStockNode(t *testing.T) {
	names := map[string]bool{}
	for _, s := range stocks {
		names[s.distribution] = true
	}
	assert.Len(t, names, distro.Count)
}

func TestStockNodes(t *testing.T) {
	for name, s := range stocks {
		t.Run(name, func(t *testing.T) {
			m := boot(t, name)
			node := m.discover()
			assert.Equal(t, []string{s.distribution, s.unit}, []string{node.Distribution, node.Unit})
			for _, f := range append(m.inspect(node.Daemon).Findings, node.Findings...) {
				assert.Equal(t, runtimeconfig.SeverityInfo, f.Severity, f)
			}
			assert.Equal(t, m.servedAfterRestart(node.Daemon), m.servedBy(node.Daemon, m.files))

			for wishName, wish := range wishes {
				t.Run(wishName, func(t *testing.T) {
					m := boot(t, name)
					want := m.servedAfterRestart(node.Daemon)
					wish.grant(&want)
					if slices.Contains(strings.Fields(s.refuses), wishName) {
						m.checkRefused(node.Daemon, wish.intent, want)
					} else {
						m.checkLasts(node.Daemon, wish.intent, want)
					}
				})
			}
		})
	}
}

// checkLasts edits, regenerates, finds the edit still there, and reverts.
func (m *machine) checkLasts(daemon runtimeconfig.Daemon, in runtimeconfig.Intent, want served) {
	original := maps.Clone(m.files)
	for _, restarts := range []bool{false, true} {
		require.NotEmpty(m, m.apply(daemon.Ensure(in)))
		if restarts {
			assert.Equal(m, want, m.servedAfterRestart(daemon))
		}
		assert.Equal(m, want, m.servedBy(daemon, m.files), "predicted")
		assert.Empty(m, m.apply(daemon.Ensure(in)), "a second run")
		revert, err := m.plan(runtimeconfig.Revert(daemon))
		require.NoError(m, err)
		assert.False(m, revert.Findings().Has("plan.kept"), revert.Findings())
		m.files = testnode.Read(m, revert.After())
		m.restart()
		require.Equal(m, original, m.files)
	}
}

// checkRefused follows the refusal's text, which must bring about the wish and nothing else.
func (m *machine) checkRefused(daemon runtimeconfig.Daemon, in runtimeconfig.Intent, want served) {
	f := m.refusal(daemon.Ensure(in))
	assert.Contains(m, f.Message, m.distribution)
	assert.NotEmpty(m, f.Remedy)
	if m.accept != nil && in.Registries == nil {
		m.accept(m, offerIn(f))
		assert.Equal(m, want, m.servedAfterRestart(daemon), f.Remedy)
		assert.Empty(m, m.apply(daemon.Ensure(in)))
	}
}
