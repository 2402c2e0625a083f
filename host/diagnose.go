package host

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/kubelet"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// DiagnoseOptions adjust [Root.Diagnose].
type DiagnoseOptions struct {
	// Driver is the NVIDIA driver version that the node should run, or its branch.
	Driver string
}

// Diagnose predicts what the node's daemon loads, like its Inspect method, and
// adds the findings that take more than one daemon's files: those of discovery,
// disagreements with the kubelet, CDI specs, and the GPU driver and toolkit.
func (r *Root) Diagnose(node *Node, opts *DiagnoseOptions) (*runtimeconfig.Effective, error) {
	if r.isZero() {
		return nil, errNoRoot
	}
	if err := node.checkDaemon(); err != nil {
		return nil, err
	}
	loaded, err := node.Daemon.Inspect(r)
	if err != nil {
		return nil, err
	}
	loaded.Findings = slices.Concat(
		loaded.Findings,
		node.Findings,
		checkKubelet(r, loaded),
		cdi.Check(r, loaded),
		nvidia.Check(r, loaded, nvidia.CheckOptions{Driver: cmp.Or(opts, &DiagnoseOptions{}).Driver}),
		addOwners(r, node.Daemon, loaded),
	)
	return loaded, nil
}

// checkKubelet compares the kubelet with its daemon. A daemon that the kubelet does
// not use, and kubelet files that cannot be read, are left for Discover to report.
func checkKubelet(fsys fs.FS, loaded *runtimeconfig.Effective) runtimeconfig.Findings {
	k, _ := kubelet.Read(fsys)
	if k == nil || loaded.Daemon == runtimeconfig.Podman {
		return nil
	}
	candidates := findCandidates(fsys)
	switch {
	case usedBy(fsys, k, candidates) == loaded.Daemon:
		return append(checkCgroupDriver(k, loaded), checkUnusedDaemons(fsys, k, loaded, candidates)...)
	case k.Endpoint.Text == "" && len(present(candidates)) == 1:
		// The kubelet names no daemon, and there is only one that it could use.
		return checkCgroupDriver(k, loaded)
	default:
		return nil
	}
}

// reportsDriver gives the first release that tells the kubelet its cgroup driver.
var reportsDriver = map[runtimeconfig.DaemonName]release.Number{
	runtimeconfig.Containerd: release.Of(2, 0, 0),
	runtimeconfig.CRIO:       release.Of(1, 28, 0),
}

func checkCgroupDriver(k *kubelet.Kubelet, loaded *runtimeconfig.Effective) runtimeconfig.Findings {
	driver, at := cgroupDriverOf(loaded)
	if driver == "" || k.CgroupDriver.Text == "" || k.CgroupDriver.Text == driver {
		return nil
	}
	finding := runtimeconfig.Finding{
		Code: codeCgroupDriver, Severity: runtimeconfig.SeverityError,
		Position: runtimeconfig.Position(k.CgroupDriver.Position),
		Message: fmt.Sprintf("the kubelet's cgroup driver is %s, and that of %s's default runtime is %s",
			k.CgroupDriver.Text, loaded.Daemon, driver),
		Remedy: "Drain the node, and give both the same driver: systemd, on a node that runs systemd.",
	}
	if at.File != "" {
		finding.Related = []runtimeconfig.Position{finding.Position}
		finding.Position = at
	}
	number, _ := release.Parse(loaded.Release)
	since, everReports := reportsDriver[loaded.Daemon]
	daemonTooOld := number != 0 && number < since
	kubeletNeverAsks := k.DriverFromCRI != nil && !*k.DriverFromCRI
	if !everReports || daemonTooOld || kubeletNeverAsks {
		return runtimeconfig.Findings{finding}
	}
	if number != 0 && k.DriverFromCRI != nil {
		return nil // The kubelet takes the daemon's driver, and ignores its own.
	}
	finding.Severity = runtimeconfig.SeverityInfo
	finding.Message += fmt.Sprintf("; that is harmless if the kubelet is 1.31 or newer and %s is %s or newer",
		loaded.Daemon, since)
	return runtimeconfig.Findings{finding}
}

// cgroupDriverOf returns the default runtime's driver, or "" if that is not known.
func cgroupDriverOf(loaded *runtimeconfig.Effective) (string, runtimeconfig.Position) {
	if loaded.Outcome != runtimeconfig.Runs || loaded.Findings.Has(review.CodeUnseen) {
		return "", runtimeconfig.Position{}
	}
	if loaded.Daemon == runtimeconfig.Docker {
		// Its built-in runc is not among the runtimes.
		for _, s := range loaded.Explain(runtimeconfig.Path{"exec-opts", "native.cgroupdriver"}) {
			return strings.Trim(s.Value.String(), `"`), s.Origin.Position
		}
		return "", runtimeconfig.Position{}
	}
	runtime, ok := loaded.Runtimes[loaded.Default]
	// Of containerd's shims, only runc's has the option SystemdCgroup.
	hasOtherShim := loaded.Daemon == runtimeconfig.Containerd && !strings.HasPrefix(runtime.Type, "io.containerd.runc.")
	switch {
	case !ok || hasOtherShim:
		return "", runtimeconfig.Position{}
	case runtime.SystemdCgroup:
		return "systemd", runtime.Position
	default:
		return "cgroupfs", runtime.Position
	}
}

// checkUnusedDaemons finds NVIDIA's runtimes where only another daemon has them.
func checkUnusedDaemons(
	fsys fs.FS, k *kubelet.Kubelet, loaded *runtimeconfig.Effective, candidates []candidate,
) runtimeconfig.Findings {
	if nvidiaRuntime(loaded) != "" {
		return nil
	}
	var findings runtimeconfig.Findings
	for _, c := range candidates {
		if c.name == loaded.Daemon || c.evidence < configured {
			continue
		}
		other, err := c.node(fsys, "").Daemon.Inspect(fsys)
		if err != nil || nvidiaRuntime(other) == "" {
			continue
		}
		name := nvidiaRuntime(other)
		findings = append(findings, runtimeconfig.Finding{
			Code: codeMisplacedRuntime, Severity: runtimeconfig.SeverityWarning,
			Position: other.Runtimes[name].Position,
			Message: fmt.Sprintf("%s has the runtime %q, but the kubelet uses %s, which has none of NVIDIA's",
				c.name, name, loaded.Daemon),
			Related: []runtimeconfig.Position{runtimeconfig.Position(k.Endpoint.Position)},
			Remedy:  fmt.Sprintf("Add NVIDIA's runtimes to %s.", loaded.Daemon),
		})
	}
	return findings
}

// nvidiaRuntime returns the name of a runtime that runs one of the toolkit's programs, or "".
func nvidiaRuntime(loaded *runtimeconfig.Effective) string {
	for _, name := range slices.Sorted(maps.Keys(loaded.Runtimes)) {
		if strings.HasPrefix(path.Base(loaded.Runtimes[name].Binary), "nvidia") {
			return name
		}
	}
	return ""
}
