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
	if err := checkArguments(ctx, root, node); err != nil {
		return nil, err
	}
	files, err := node.Daemon.Inspect(root)
	if err != nil {
		return nil, err
	}
	running, err := ask(ctx, root, files)
	if err != nil {
		return nil, err
	}
	files = asReadBy(running.Release, root, node, files)
	return append(compare(files, running), compareFlags(root, node)...), nil
}

// asReadBy predicts again by the rules of the running release, if the node's was unknown.
func asReadBy(
	release string, root *host.Root, node *host.Node, files *runtimeconfig.Effective,
) *runtimeconfig.Effective {
	if files.Release != "" {
		return files
	}
	daemon := node.Daemon
	switch d := daemon.(type) {
	case containerd.Daemon:
		d.Release = release
		daemon = d
	case docker.Daemon:
		d.Release = release
		daemon = d
	}
	if known, err := daemon.Inspect(root); err == nil {
		return known
	}
	return files
}

// compare reports how a running daemon differs from the prediction of its files.
func compare(files *runtimeconfig.Effective, running *answer) runtimeconfig.Findings {
	report := reporter{files: files}
	switch {
	case running.Outcome == runtimeconfig.NoCRI && running.Cause != "":
		report.noCRI(running.Cause)
	case running.Outcome == runtimeconfig.NoCRI && files.Outcome != runtimeconfig.NoCRI:
		report.noCRI("its CRI plugin is disabled")
	case files.Outcome != running.Outcome:
		report.restartFails()
	case running.Outcome == runtimeconfig.Runs:
		report.settings(running)
	}
	return report.findings
}

// reporter collects the findings of one comparison.
type reporter struct {
	files    *runtimeconfig.Effective
	findings runtimeconfig.Findings
}

// add adds a warning, and returns it for the caller to adjust. It points at the
// main file unless at is known.
func (r *reporter) add(code runtimeconfig.Code, at runtimeconfig.Position, message string) *runtimeconfig.Finding {
	if at.File == "" && len(r.files.Files) > 0 {
		at.File = r.files.Files[0]
	}
	r.findings = append(r.findings, runtimeconfig.Finding{
		Code: code, Severity: runtimeconfig.SeverityWarning, Position: at,
		Message: fmt.Sprintf("the running %s %s", r.files.Daemon, message),
		Remedy:  fmt.Sprintf("Restart %s if the files are right.", r.files.Daemon),
	})
	return &r.findings[len(r.findings)-1]
}

func (r *reporter) noCRI(cause string) {
	f := r.add(codeNoCRI, runtimeconfig.Position{}, "serves no CRI: "+cause)
	f.Severity = runtimeconfig.SeverityError
	f.Remedy = "Remove the cause, and restart containerd."
}

func (r *reporter) restartFails() {
	var first runtimeconfig.Finding
	if causes := r.files.Findings.Errors(); len(causes) > 0 {
		first = causes[0]
	}
	f := r.add(codeRestartFails, first.Position, "has not loaded its files, and would fail on them: "+first.Message)
	f.Remedy = "Repair the files before the next restart."
}

// differs reports a setting if its running value is not that of the files.
func (r *reporter) differs(at runtimeconfig.Position, setting string, got, want any) {
	if got != want {
		r.add(codeDiffers, at, fmt.Sprintf("has %s %#v, and its files say %#v", setting, got, want))
	}
}

func (r *reporter) settings(running *answer) {
	var mainFile runtimeconfig.Position
	r.differs(mainFile, "the default runtime", running.Default, r.files.Default)
	if running.cdi != nil && r.files.CDI.Supported {
		r.differs(mainFile, "enable_cdi =", *running.cdi, r.files.CDI.Enabled)
	}
	for _, name := range slices.Sorted(maps.Keys(r.files.Runtimes)) {
		r.declaredRuntime(name, running)
	}
	for _, name := range slices.Sorted(maps.Keys(running.Runtimes)) {
		if _, ok := r.files.Runtimes[name]; !ok {
			message := fmt.Sprintf("has runtime %q, which its files do not declare", name)
			f := r.add(codeUndeclaredRuntime, mainFile, message)
			f.Remedy = "Declare the runtime if containers still ask for it."
		}
	}
}

// declaredRuntime compares one runtime of the files, as far as the daemon tells of it.
func (r *reporter) declaredRuntime(name string, running *answer) {
	want := r.files.Runtimes[name]
	got, ok := running.Runtimes[name]
	runtime := fmt.Sprintf("runtime %q", name)
	switch {
	case !ok:
		r.add(codeDiffers, want.Position, "lacks "+runtime)
	case r.files.Daemon == runtimeconfig.Containerd:
		r.differs(want.Position, runtime+" with type", got.Type, want.Type)
		r.differs(want.Position, runtime+" with SystemdCgroup", got.SystemdCgroup, want.SystemdCgroup)
		r.differs(want.Position, runtime+" with binary", got.Binary, want.Binary)
	case want.Binary != "": // CRI-O fills in what it finds on its PATH.
		r.differs(want.Position, runtime+" with binary", got.Binary, want.Binary)
	}
}
