package nvidia

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Options choose the NVIDIA runtimes. The zero value asks for "nvidia" and
// "nvidia-cdi", and leaves the default runtime alone.
type Options struct {
	// Default names the runtime to make the default, such as "nvidia".
	Default string
	// Name replaces the name "nvidia".
	Name string
	// Legacy adds "nvidia-legacy". Making it the default does so too.
	Legacy bool
	// Dir is the folder of the toolkit's binaries. Without it, [Ensure] searches
	// the node and [Options.Intent] takes /usr/bin.
	Dir string
	// Wrap names the daemon's runtime, such as "runc", whose program and root [Ensure] has
	// the NVIDIA runtimes wrap, in place of the default's. Stop running containers first.
	Wrap string
	// Annotations are patterns of container annotations that containerd passes to
	// each runtime, such as "cdi.k8s.io/*". Other daemons refuse them.
	Annotations []string
	// RuntimeOptions are set on each runtime. See [runtimeconfig.Runtime].
	RuntimeOptions map[string]any
}

// Intent returns what the options ask for, for use with no node at hand. It
// switches CDI on: clear that field for a release without CDI.
func (o Options) Intent() runtimeconfig.Intent {
	in := runtimeconfig.Intent{Default: o.Default, CDI: ptr.To(true)}
	add := func(name, program string) {
		in.Runtimes = append(in.Runtimes, runtimeconfig.Runtime{
			Name:        name,
			Binary:      path.Join(cmp.Or(o.Dir, packageDir), program),
			Annotations: o.Annotations,
			Options:     o.RuntimeOptions,
		})
	}
	add(cmp.Or(o.Name, "nvidia"), autoProgram)
	add("nvidia-cdi", cdiProgram)
	if o.Legacy || o.Default == "nvidia-legacy" {
		add("nvidia-legacy", legacyProgram)
	}
	return in
}

// Ensure returns an edit that gives the daemon the toolkit's runtimes, and
// switches CDI on if its release has it. Where only one more flag of dockerd could
// do that, a finding says so.
//
// It looks for each binary in the GPU Operator's /usr/local/nvidia/toolkit, then
// in the usual folders. A runtime keeps the binary that it has if that is one of
// the toolkit's and works, or if a flag supplies it. A runtime with no binary is
// left out with a finding; the edit is refused if that leaves none, or not the
// wanted default. Docker's snap gets the snap's own binaries.
//
// An NVIDIA runtime only wraps a low-level runtime, such as runc, which the toolkit's
// config.toml names. A new default gets the same one, with the same root, as the
// default that it replaces. The edit is refused if that cannot be, or if the new
// default would fail every container, or take them from another daemon that shares
// the file. A node that has no low-level runtime yet gets a warning.
func Ensure(daemon runtimeconfig.Daemon, o Options) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if err := cmp.Or(argument.NotNil("draft", draft), argument.NotNil("daemon", daemon)); err != nil {
			return err
		}
		// The folder serves as a search path, where a colon would make two of it.
		isOneFolder := path.IsAbs(o.Dir) && !strings.Contains(o.Dir, ":")
		if o.Dir != "" && !isOneFolder {
			return fmt.Errorf("the toolkit's folder %q is not one absolute path", o.Dir)
		}
		planned, err := inspect(daemon, draft)
		if err != nil {
			return err
		}
		planned.keepForOtherDaemons(review.Of(draft))
		present, err := inspect(daemon, review.Of(draft).Node)
		if err != nil {
			return err
		}
		in, err := o.intentFor(draft, planned)
		if err != nil {
			return err
		}
		w := wrapping{Options: o, draft: draft, planned: planned, present: present, settled: map[string]bool{}}
		if err := w.settle(in.Runtimes); err != nil {
			return err
		}
		if isFirstSetup := !present.offers(in); isFirstSetup {
			draft.Report(planned.gpusNeedsRestart()...)
		}
		return daemon.Ensure(in)(draft)
	}
}

func inspect(daemon runtimeconfig.Daemon, node fs.FS) (*view, error) {
	loaded, err := daemon.Inspect(node)
	if err != nil {
		return nil, err
	}
	return newView(node, loaded), nil
}

// offers reports whether the daemon has an intent's runtimes and its default.
func (v *view) offers(in runtimeconfig.Intent) bool {
	lacks := func(r runtimeconfig.Runtime) bool { return v.daemon.Runtimes[r.Name].Binary != r.Binary }
	return !slices.ContainsFunc(in.Runtimes, lacks) && cmp.Or(in.Default, v.daemon.Default) == v.daemon.Default
}

// intentFor fits the intent to a node. What is already so stays in it, so that
// the ledger records that this owner relies on it.
func (o Options) intentFor(draft *runtimeconfig.Draft, v *view) (runtimeconfig.Intent, error) {
	in := o.Intent()
	if !canSwitchCDIOn(draft, v.daemon) {
		in.CDI = nil
	}
	if o.Dir != "" && !v.canReach(o.Dir) {
		f := problem(codeOutsideSnap, v.mainFile(), "Docker's snap cannot run the host's programs in "+o.Dir,
			"Name no folder, for the snap's own toolkit.")
		return in, &runtimeconfig.RefusedError{Reason: "Docker is a confined snap", Findings: runtimeconfig.Findings{f}}
	}
	folders := cmp.Or(o.Dir, v.toolkitPath())
	var available []runtimeconfig.Runtime
	var missing runtimeconfig.Findings
	lacksDefault := false
	for _, r := range in.Runtimes {
		program := path.Base(r.Binary)
		if o.keepsBinary(v, r.Name) {
			r.Binary = v.daemon.Runtimes[r.Name].Binary
		} else if binary, found := rootfs.LookPath(draft, program, folders); found {
			r.Binary = binary
		} else if !rootfs.LacksProgram(draft, program, folders) {
			if err := o.trustUnseen(draft, r); err != nil {
				return in, err
			}
		} else {
			missing = append(missing, o.missingBinary(r.Name, program, folders))
			lacksDefault = lacksDefault || r.Name == o.Default
			continue
		}
		available = append(available, r)
	}
	switch {
	case available == nil && v.isSnap:
		return in, &runtimeconfig.RefusedError{Reason: "Docker's snap has no toolkit of its own", Findings: missing}
	case available == nil:
		return in, &runtimeconfig.RefusedError{Reason: "the node has no NVIDIA Container Toolkit", Findings: missing}
	case lacksDefault:
		reason := fmt.Sprintf("runtime %q cannot be the default without its binary", o.Default)
		return in, &runtimeconfig.RefusedError{Reason: reason, Findings: missing}
	}
	draft.Report(missing...)
	in.Runtimes = available
	return in, nil
}

// canSwitchCDIOn reports whether the intent may ask for CDI. Where only dockerd's flags
// stand in the way, it warns unless CDI is known to be on already.
func canSwitchCDIOn(draft *runtimeconfig.Draft, loaded *runtimeconfig.Effective) bool {
	if !loaded.CDI.Supported {
		return false
	}
	if mayHaveUnseenFeatureFlag(draft, loaded) {
		if !loaded.CDI.Enabled || loaded.Release == "" {
			draft.Report(cdiLeftOffUnseen())
		}
		return false
	}
	// dockerd takes features from its flags or from its file, never from both.
	flag := commandSetting(loaded, "features")
	if flag == nil || commandSetting(loaded, "features", "cdi") != nil {
		return true
	}
	if !loaded.CDI.Enabled || loaded.Release == "" {
		draft.Report(runtimeconfig.Finding{
			Code: codeCDILeftOff, Severity: runtimeconfig.SeverityWarning, Position: flag.Origin.Position,
			Message: "CDI is not switched on, as Docker needs before 28.2: " +
				"dockerd has a --feature flag, and would exit on features in its file",
			Remedy: "Add --feature cdi=true to dockerd's flags. " +
				"NVIDIA's runtimes work without it, but --device nvidia.com/gpu=all does not.",
		})
	}
	return false
}

// keepsBinary reports whether the daemon has a runtime of this name whose binary should stay.
func (o Options) keepsBinary(v *view, name string) bool {
	r, exists := v.daemon.Runtimes[name]
	if !exists {
		return false
	}
	if commandSetting(v.daemon, "runtimes", name) != nil {
		return true
	}
	binary, works := v.find(r.Binary)
	if !works && v.mayHave(r.Binary) {
		binary, works = r.Binary, true
	}
	inWantedDir := o.Dir == "" || path.Dir(binary) == path.Clean(o.Dir)
	return works && isRuntimeProgram(binary) && inWantedDir
}

// commandSetting returns a setting under key that a flag or the environment supplies, or nil.
func commandSetting(loaded *runtimeconfig.Effective, key ...string) *runtimeconfig.Setting {
	for _, s := range loaded.Explain(key) {
		if s.Origin.Kind == runtimeconfig.FromFlag || s.Origin.Kind == runtimeconfig.FromEnvironment {
			return &s
		}
	}
	return nil
}

func (o Options) missingBinary(name, program, folders string) runtimeconfig.Finding {
	searched := strings.ReplaceAll(folders, ":", ", ")
	message := fmt.Sprintf("runtime %q is not added: there is no executable %s in %s", name, program, searched)
	f := warning(codeBinaryMissing, runtimeconfig.Position{}, message,
		"Install the package nvidia-container-toolkit, or use a GPU image.")
	if program == autoProgram {
		return f
	}
	f.Remedy = "It is in nvidia-container-toolkit-operator-extensions, which comes only with the GPU Operator. " +
		"The nvidia runtime can work in the same mode."
	if isAskedFor := program == legacyProgram || name == o.Default; !isAskedFor {
		f.Severity = runtimeconfig.SeverityInfo
	}
	return f
}
