package live

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Drift reports where the node's running daemon differs from what it would load
// at its next start: in serving CRI, in its runtimes and default, in containerd's
// CDI switch, and in its arguments. It fails if the daemon does not answer.
func Drift(ctx context.Context, root *host.Root, node *host.Node) (runtimeconfig.Findings, error) {
	files, err := node.Daemon.Inspect(root)
	if err != nil {
		return nil, err
	}
	status, err := ask(ctx, root, files)
	if err != nil {
		return nil, err
	}
	return append(compare(asReadBy(status, root, node, files), status), compareFlags(root, node)...), nil
}

// asReadBy predicts again by the rules of the running release, if the node's was unknown.
func asReadBy(status *Status, root *host.Root, node *host.Node, files *runtimeconfig.Effective) *runtimeconfig.Effective {
	if files.Release != "" {
		return files
	}
	daemon := node.Daemon
	switch d := daemon.(type) {
	case containerd.Daemon:
		d.Release = status.Release
		daemon = d
	case docker.Daemon:
		d.Release = status.Release
		daemon = d
	}
	if known, err := daemon.Inspect(root); err == nil {
		return known
	}
	return files
}

func compare(files *runtimeconfig.Effective, status *Status) runtimeconfig.Findings {
	report := reporter{files: files}
	switch {
	case status.Outcome == runtimeconfig.NoCRI && status.Cause != "":
		report.noCRI(status.Cause)
	case status.Outcome == runtimeconfig.NoCRI && files.Outcome != runtimeconfig.NoCRI:
		report.noCRI("its CRI plugin is disabled")
	case files.Outcome != status.Outcome:
		report.restartFails()
	case status.Outcome == runtimeconfig.Runs:
		report.settings(status)
	}
	return report.findings
}

type reporter struct {
	files    *runtimeconfig.Effective
	findings runtimeconfig.Findings
}

// add points at the main file unless at is known.
func (r *reporter) add(code runtimeconfig.Code, at runtimeconfig.Position, format string, args ...any) *runtimeconfig.Finding {
	if at.File == "" && len(r.files.Files) > 0 {
		at.File = r.files.Files[0]
	}
	r.findings = append(r.findings, runtimeconfig.Finding{
		Code: code, Severity: runtimeconfig.SeverityWarning, Position: at,
		Message: fmt.Sprintf("the running %s ", r.files.Daemon) + fmt.Sprintf(format, args...),
		Remedy:  fmt.Sprintf("Restart %s if the files are right.", r.files.Daemon),
	})
	return &r.findings[len(r.findings)-1]
}

func (r *reporter) noCRI(cause string) {
	f := r.add(codeNoCRI, runtimeconfig.Position{}, "serves no CRI: %s", cause)
	f.Severity, f.Remedy = runtimeconfig.SeverityError, "Remove the cause, and restart containerd."
}

func (r *reporter) restartFails() {
	var first runtimeconfig.Finding
	if causes := r.files.Findings.Errors(); len(causes) > 0 {
		first = causes[0]
	}
	f := r.add(codeRestartFails, first.Position, "has not loaded its files, and would fail on them: %s", first.Message)
	f.Remedy = "Repair the files before the next restart."
}

func (r *reporter) settings(status *Status) {
	if status.Default != r.files.Default {
		r.add(codeDiffers, runtimeconfig.Position{}, "has the default runtime %q, and its files say %q", status.Default, r.files.Default)
	}
	if cdi := r.files.CDI; status.cdi != nil && cdi.Supported && *status.cdi != cdi.Enabled {
		r.add(codeDiffers, runtimeconfig.Position{}, "has enable_cdi = %t, and its files say %t", *status.cdi, cdi.Enabled)
	}
	for _, name := range slices.Sorted(maps.Keys(r.files.Runtimes)) {
		want := r.files.Runtimes[name]
		got, ok := status.Runtimes[name]
		differs := func(what string, got, want any) {
			if got != want {
				r.add(codeDiffers, r.files.Runtimes[name].Position, "has runtime %q with %s %#v, and its files say %#v", name, what, got, want)
			}
		}
		switch {
		case !ok:
			r.add(codeDiffers, want.Position, "lacks runtime %q", name)
		case r.files.Daemon == runtimeconfig.Containerd:
			differs("type", got.Type, want.Type)
			differs("SystemdCgroup", got.SystemdCgroup, want.SystemdCgroup)
			differs("binary", got.Binary, want.Binary)
		case want.Binary != "": // CRI-O fills in what it finds on its PATH.
			differs("binary", got.Binary, want.Binary)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(status.Runtimes)) {
		if _, ok := r.files.Runtimes[name]; !ok {
			f := r.add(codeUndeclaredRuntime, runtimeconfig.Position{}, "has runtime %q, which its files do not declare", name)
			f.Remedy = "Declare the runtime if containers still ask for it."
		}
	}
}
