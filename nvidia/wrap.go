package nvidia

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const remedyNameWrap = "name the runtime to wrap with Options.Wrap (enable-gpu -wrap)."

// wrapping decides what the NVIDIA runtimes of an intent wrap.
//
// A running container is known only to the program that created it, and under that one's root.
// Pods that name no runtime follow the default, so a new default must keep both. For the same
// reason an NVIDIA runtime that works keeps what it has.
type wrapping struct {
	Options
	draft *runtimeconfig.Draft
	// planned is the draft, and present the node on which containers are running.
	planned, present *view
	// settled holds the config.toml files that a runtime has decided.
	settled map[string]bool
}

// settle edits the toolkit's files, and gives each runtime its root.
func (w *wrapping) settle(runtimes []runtimeconfig.Runtime) error {
	// Runtimes share a file, in which the default has the first word.
	for _, ofDefault := range []bool{true, false} {
		for i, r := range runtimes {
			if (r.Name == w.Default) != ofDefault || !isRuntimeProgram(r.Binary) {
				continue
			}
			if err := w.settleOne(&runtimes[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *wrapping) settleOne(r *runtimeconfig.Runtime) error {
	config := w.planned.runtimeConfigOf(r.Binary)
	want, err := w.lowLevelFor(r.Name, config)
	if err != nil {
		return err
	}
	w.carryOver(r, want)
	if config.isHidden() {
		return w.doWithout(config, want)
	}
	if config.fault == nil && !w.settled[config.file] {
		w.settled[config.file] = true
		if err := w.putFirst(config, want.program); err != nil {
			return err
		}
		config = w.planned.runtimeConfigOf(r.Binary)
		if err := w.spareOtherDaemons(w.present.runtimeConfigOf(r.Binary), config); err != nil {
			return err
		}
	}
	faults := w.planned.runtimeFaults(r.Binary, config)
	if faults != nil && r.Name == w.Default {
		reason := fmt.Sprintf("as the default, runtime %q would stop every container", r.Name)
		return &runtimeconfig.RefusedError{Reason: reason, Findings: faults}
	}
	w.draft.Report(asWarnings(faults)...)
	w.warn(*r, config, want, faults != nil)
	return nil
}

// spareOtherDaemons refuses to swap what another daemon's default wraps, unless the caller chose it.
func (w *wrapping) spareOtherDaemons(before, after *toolkitConfig) error {
	findings := w.present.rewrappedElsewhere(before, after)
	isError := func(f runtimeconfig.Finding) bool { return f.Severity == runtimeconfig.SeverityError }
	if w.Wrap != "" || !slices.ContainsFunc(findings, isError) {
		w.draft.Report(asWarnings(findings)...)
		return nil
	}
	for i := range findings {
		findings[i].Remedy += " Then " + remedyNameWrap
	}
	return &runtimeconfig.RefusedError{Reason: "another daemon would lose its containers", Findings: findings}
}

// doWithout goes on without a file that is not mounted, provided that the toolkit's defaults would do.
func (w *wrapping) doWithout(config *toolkitConfig, want lowLevel) error {
	needsEdit := want.program != "" && !w.planned.wraps(config, want.program)
	if needsEdit || !rootfs.IsUnseen(config.fault) {
		return config.fault
	}
	w.draft.Report(warning(review.CodeUnseen, config.at(),
		"the toolkit's configuration is outside the node's mounts, so what the NVIDIA runtime wraps is unknown",
		"Mount its folder too."))
	return nil
}

// lowLevelFor returns what a runtime should wrap. The program is "" if any will do.
func (w *wrapping) lowLevelFor(name string, config *toolkitConfig) (lowLevel, error) {
	if w.Wrap != "" {
		low := w.planned.lowLevelOf(w.Wrap)
		if low.program == "" {
			return low, fmt.Errorf("%s has no OCI runtime %q to wrap", w.planned.daemon.Daemon, w.Wrap)
		}
		return low, nil
	}
	if name == w.Default {
		return w.replaced(name, config)
	}
	return w.ownLowLevel(name, config), nil
}

// ownLowLevel returns what the runtime wraps now. For one that is new or broken, it returns a program that works.
func (w *wrapping) ownLowLevel(name string, config *toolkitConfig) lowLevel {
	if low := w.present.lowLevelOf(name); w.present.runsToolkit(name) && low.program != "" {
		return low
	}
	low := w.startsWith(name)
	if _, found := w.planned.wrapped(config); !found {
		low.program, _ = w.planned.anyLowLevel()
	}
	return low
}

// startsWith returns the root and the arguments that a runtime has if the intent gives it none.
func (w *wrapping) startsWith(name string) lowLevel {
	daemon := w.planned.daemon
	if _, exists := daemon.Runtimes[name]; !exists && daemon.Daemon == runtimeconfig.Containerd {
		name = daemon.Default // whose options it inherits
	}
	low := w.planned.lowLevelOf(name)
	return lowLevel{root: low.root, args: low.args}
}

// replaced returns the low-level runtime of the default that name replaces.
func (w *wrapping) replaced(name string, config *toolkitConfig) (lowLevel, error) {
	refuse := func(at runtimeconfig.Position, message, remedy string) error {
		return &runtimeconfig.RefusedError{
			Reason:   fmt.Sprintf("runtime %q cannot take over the default's containers", name),
			Findings: runtimeconfig.Findings{problem(codeCannotWrap, at, message, remedy)},
		}
	}
	// If the present default runs nothing, it is the one before this owner came that counts.
	for _, v := range []*view{w.present, w.planned} {
		former := v.daemon.Default
		low := v.lowLevelOf(former)
		switch {
		case v.defaultDependsOnRelease():
			const message = "CRI-O's default is runc up to 1.30 and crun since: the node has both, " +
				"and the release is unknown"
			return low, refuse(v.mainFile(), message, "Give the release, or "+remedyNameWrap)
		case low.program != "":
			return low, nil
		case v.hasOwnShim(former):
			message := fmt.Sprintf("the default runtime %q has a shim of its own, which cannot be wrapped", former)
			const remedy = "If containers may leave that shim, " + remedyNameWrap
			return low, refuse(v.daemon.Runtimes[former].Position, message, remedy)
		}
	}
	// Containers from before the default broke are under the node's own low-level runtime.
	low := w.ownLowLevel(name, config)
	for _, other := range slices.Sorted(maps.Keys(w.planned.daemon.Runtimes)) {
		if low.program != "" && w.planned.programOf(other) == low.program {
			return w.planned.lowLevelOf(other), nil
		}
	}
	return low, nil
}

func (v *view) defaultDependsOnRelease() bool {
	isBuiltIn := v.setting("default_runtime").Origin.Kind == runtimeconfig.FromDefault
	hasBoth := v.mayHave(cmp.Or(v.programOf("runc"), "runc")) && v.mayHave(cmp.Or(v.programOf("crun"), "crun"))
	return v.daemon.Daemon == runtimeconfig.CRIO && v.daemon.Release == "" && isBuiltIn && hasBoth
}

// carryOver gives a runtime the root and the arguments of what it wraps, unless the caller chose a root.
func (w *wrapping) carryOver(r *runtimeconfig.Runtime, want lowLevel) {
	has := w.startsWith(r.Name)
	isMasked := func(arg string) bool { return strings.Contains(arg, tree.Mask) }
	if has.args == nil && !slices.ContainsFunc(want.args, isMasked) {
		r.Args = want.args
	}
	key := rootKeys[w.planned.daemon.Daemon]
	if key == nil || has.root == want.root {
		return
	}
	option := key[len(key)-1]
	isChosen := func(name string) bool { return strings.EqualFold(name, option) }
	if !slices.ContainsFunc(slices.Collect(maps.Keys(r.Options)), isChosen) {
		options := map[string]any{option: want.root}
		maps.Copy(options, r.Options)
		r.Options = options
	}
}

// putFirst makes the toolkit choose a program.
func (w *wrapping) putFirst(config *toolkitConfig, program string) error {
	if program == "" {
		return nil
	}
	// The order of the items matters, so the whole list is needed.
	needs := []runtimeconfig.Path{{runtimeTable, "runtimes"}}
	if w.planned.wraps(config, program) {
		if defaults := (&toolkitConfig{release: config.release}); w.planned.wraps(defaults, program) {
			return nil
		}
		return w.planned.write(w.draft, config, config.doc, needs)
	}
	others := slices.DeleteFunc(slices.Clone(config.candidates()), func(other string) bool { return other == program })
	doc, err := Update(config.doc, func(c *Config) error {
		c.Runtime.Runtimes = append([]string{program}, others...)
		return nil
	})
	if err != nil {
		return err
	}
	return w.planned.write(w.draft, config, doc, needs)
}

// warn says what the edit leaves to a person.
func (w *wrapping) warn(r runtimeconfig.Runtime, config *toolkitConfig, want lowLevel, hasFaults bool) {
	wrapped, found := w.planned.wrapped(config)
	if !found && !hasFaults {
		message := fmt.Sprintf("the node has none of the runtimes %q yet, and the NVIDIA runtime needs one to wrap",
			config.candidates())
		w.draft.Report(warning(codeNoLowLevel, config.at(runtimeTable, "runtimes"), message,
			"Install runc or crun before the daemon starts."))
	}
	now := w.present.lowLevelOf(r.Name)
	if !found || !w.present.runsToolkit(r.Name) || now.program == "" {
		return
	}
	if now.root != want.root || !w.planned.isSameProgram(now.program, wrapped) {
		next := lowLevel{program: wrapped, root: want.root}
		w.draft.Report(rewrapped(fmt.Sprintf("runtime %q", r.Name), config, now, next))
	}
}

func rewrapped(subject string, config *toolkitConfig, from, to lowLevel) runtimeconfig.Finding {
	message := fmt.Sprintf("%s goes from %s to %s, which does not know its running containers", subject, from, to)
	return warning(codeRewrapped, config.at(runtimeTable, "runtimes"), message, "Stop those containers first.")
}

// String returns text such as "/usr/bin/crun under /run/crun".
func (l lowLevel) String() string {
	if l.root == "" {
		return l.program
	}
	return l.program + " under " + l.root
}
