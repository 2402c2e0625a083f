package nvidia

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/neuron"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A driver's files are spread over the node, so only its root shows all of them.
const mountRoot = "Mount the node's / too, which may be read-only."

var errRootUnseen = fmt.Errorf("the driver's files may be %w. %s", rootfs.ErrUnseen, mountRoot)

// checkPartial is all that Check has to say where the node's root is not mounted.
func (c *checker) checkPartial() runtimeconfig.Findings {
	if len(c.GPUs)+len(c.runtimes)+len(neuron.Devices(c.node)) == 0 {
		return nil
	}
	return runtimeconfig.Findings{{
		Code: review.CodeUnseen, Severity: runtimeconfig.SeverityInfo,
		Message: "the accelerators' driver and toolkit are not checked, since they may be outside the node's mounts",
		Remedy:  mountRoot,
	}}
}

// trustUnseen lets a runtime have a binary that is not mounted. Unless the caller named the
// folder that is a guess, on which no default may rest: every container would fail if it is wrong.
func (o Options) trustUnseen(draft *runtimeconfig.Draft, r runtimeconfig.Runtime) error {
	if o.Dir != "" {
		return nil
	}
	f := runtimeconfig.Finding{
		Code: review.CodeUnseen, Severity: runtimeconfig.SeverityWarning,
		Message: fmt.Sprintf("the toolkit may be outside the node's mounts, so %s is a guess for %q", r.Binary, r.Name),
		Remedy:  "Mount the toolkit's folder, or name it (Options.Dir).",
	}
	if r.Name == o.Default {
		f.Severity = runtimeconfig.SeverityError
		reason := fmt.Sprintf("runtime %q cannot be the default with a binary that is guessed", r.Name)
		return &runtimeconfig.RefusedError{Reason: reason, Findings: runtimeconfig.Findings{f}}
	}
	draft.Report(f)
	return nil
}

// mayHaveUnseenFeatureFlag reports whether dockerd could exit on a first "features" in its file,
// because of a flag in a service that is not mounted.
func mayHaveUnseenFeatureFlag(node fs.FS, loaded *runtimeconfig.Effective) bool {
	isSet := func(s runtimeconfig.Setting) bool { return s.Origin.Kind != runtimeconfig.FromDefault }
	hasFeatures := slices.ContainsFunc(loaded.Explain(runtimeconfig.Path{"features"}), isSet)
	return rootfs.IsPartial(node) && loaded.Findings.Has("docker.unknown-flags") && !hasFeatures
}

func cdiLeftOffUnseen() runtimeconfig.Finding {
	return runtimeconfig.Finding{
		Code: codeCDILeftOff, Severity: runtimeconfig.SeverityWarning,
		Message: "CDI is not switched on, as Docker needs before 28.2: " +
			"dockerd may have a --feature flag outside the node's mounts, and would then exit on features in its file",
		Remedy: "Mount dockerd's service too, or give its flags as Daemon.Args.",
	}
}
