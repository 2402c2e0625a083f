package nvidia

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Configure is [Update] on the config.toml that the daemon's NVIDIA runtime reads. If the daemon is nil
// or has no such runtime, that is the installed toolkit's. No daemon needs a restart for it.
//
// The edit is refused if the runtime would then fail every container, and reports what would fail only
// those with a GPU. For an owner, change is first called with an empty Config: what it sets there stays
// while this owner does, whoever wrote it.
func Configure(daemon runtimeconfig.Daemon, change func(*Config) error) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) (err error) {
		if err := cmp.Or(argument.NotNil("draft", draft), argument.NotNil("change", change)); err != nil {
			return err
		}
		var loaded *runtimeconfig.Effective
		if !argument.IsNil(daemon) {
			if loaded, err = daemon.Inspect(draft); err != nil {
				return err
			}
		}
		v := newView(draft, loaded)
		binary := v.mainRuntime()
		before := v.runtimeConfigOf(binary)
		if before.fault != nil {
			return before.fault
		}
		var stated []tree.Change
		if draft.Owner() != "" {
			stated, _ = engine.StatedBy(tree.NewTable(), change) // the real changes then have to do
		}
		doc, err := Update(before.doc, change)
		if err != nil {
			return err
		}
		changes := tree.Diff(before.stated, asRead((*document.Document)(doc).Root()))
		if changes == nil && !rootfs.Exists(draft, before.file) {
			return nil
		}
		knownFaults, known := v.runtimeFaults(binary, before), Check(draft, loaded, CheckOptions{})
		if err := v.write(draft, before, doc, needsOf(slices.Concat(stated, changes))); err != nil {
			return err
		}
		if faults := added(knownFaults, v.runtimeFaults(binary, v.runtimeConfigOf(binary))); len(faults) > 0 {
			return &runtimeconfig.RefusedError{Reason: "the edit would break the NVIDIA runtime", Findings: faults}
		}
		draft.Report(asWarnings(added(known, Check(draft, loaded, CheckOptions{})))...)
		present := newView(review.Of(draft).Node, loaded)
		draft.Report(v.changeOfLowLevel(present, binary)...)
		elsewhere := present.rewrappedElsewhere(present.runtimeConfigOf(binary), v.runtimeConfigOf(binary))
		draft.Report(asWarnings(elsewhere)...)
		return nil
	}
}

// changeOfLowLevel warns if the daemon's NVIDIA runtime no longer wraps what it does at present.
func (v *view) changeOfLowLevel(present *view, binary string) runtimeconfig.Findings {
	config := v.runtimeConfigOf(binary)
	from, worked := present.wrapped(present.runtimeConfigOf(binary))
	to, works := v.wrapped(config)
	if !worked || !works || v.isSameProgram(from, to) || v.toolkitRuntimes() == nil {
		return nil
	}
	f := rewrapped("the NVIDIA runtime", config, lowLevel{program: from}, lowLevel{program: to})
	return runtimeconfig.Findings{f}
}

// mainRuntime returns the binary of the daemon's default if that is NVIDIA's, else of another
// NVIDIA runtime, else the one that [Ensure] would choose.
func (v *view) mainRuntime() string {
	if runtimes := v.toolkitRuntimes(); len(runtimes) > 0 {
		isDefault := func(r toolkitRuntime) bool { return r.name == v.daemon.Default }
		return runtimes[max(0, slices.IndexFunc(runtimes, isDefault))].binary
	}
	binary, _ := rootfs.LookPath(v.node, autoProgram, v.toolkitPath())
	return cmp.Or(binary, autoProgram)
}

// needsOf returns the path of each value that the changes set, and of each item that they add to a list.
func needsOf(changes []tree.Change) (needs []runtimeconfig.Path) {
	for _, c := range changes {
		for below, value := range c.New.Leaves() {
			key := slices.Concat(c.Path, below)
			if len(value.Items()) == 0 {
				needs = append(needs, key)
			}
			for _, item := range value.Items() {
				if !slices.Contains(c.Old.Strings(), item.Text) {
					needs = append(needs, append(slices.Clip(key), item.Text))
				}
			}
		}
	}
	return needs
}

// write replaces a config.toml, unless it is certain that the change would not last.
func (v *view) write(
	draft *runtimeconfig.Draft, config *toolkitConfig, doc *runtimeconfig.Document, needs []runtimeconfig.Path,
) error {
	file := resolve(v.node, config.file)
	switch {
	case doc.Equal(config.doc) && v.kept[file] != nil:
		return nil // writing would make it this daemon's to take back
	case doc.Equal(config.doc):
	case v.isSnap:
		f := problem(codeNotLasting, config.at(), "Docker's snap writes this file anew at each start",
			"Give the whole file to: snap set docker nvidia-support.runtime.config-override=...")
		return &runtimeconfig.RefusedError{Reason: "the edit would not last", Findings: runtimeconfig.Findings{f}}
	case config.ofOperator:
		draft.Report(warning(codeNotLasting, config.at(),
			"the GPU Operator writes this file anew when its toolkit pod starts",
			"Make the same change in the ClusterPolicy, under toolkit.env."))
	}
	delete(v.kept, file)
	return draft.Write(config.file, doc.Bytes(), runtimeconfig.WriteOptions{Needs: needs})
}
