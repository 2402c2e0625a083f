package docker

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const flagRemedy = "Change or remove the flag, or " + engine.AllowFlagEdits + "."

// reconcileWithFlags takes out of want the changes that flags supply. Those that they contradict
// go to the flags, or are refused.
func (e *editor) reconcileWithFlags(want *tree.Node) *tree.Node {
	for _, use := range e.flags.uses {
		o, path := use.option, use.option.path()
		wanted, flag := want.Get(path...), e.flags.value(o)
		if wanted == nil || e.declared.Get(path...) != nil || o.key == "runtimes" {
			continue
		}
		want = without(want, e.declared, path)
		if supplies(flag, wanted) {
			f := e.problem(codeFlagSupplies, flag, "%s already gives %q, so it is not written", o.flag, o.key)
			e.remarks = append(e.remarks, f.Info())
			continue
		}
		if e.EditsFlags {
			e.giveByFlag(path, withWanted(o, flag, wanted))
			continue
		}
		e.refuse(e.problem(codeFlagConflict, flag,
			"%q cannot become %s: %s gives %s, and dockerd exits if the file has the key too",
			o.key, show(wanted, path...), o.flag, show(flag, path...)).Do(flagRemedy))
	}
	return e.reconcileWithFlagRuntimes(want)
}

// reconcileWithFlagRuntimes keeps the file from giving a flag's runtime another program.
func (e *editor) reconcileWithFlagRuntimes(want *tree.Node) *tree.Node {
	for _, flag := range e.flags.values.Get("runtimes").Members() {
		path := []string{"runtimes", flag.Key}
		wanted := want.Get(path...)
		if wanted == nil || e.declared.Get(path...) != nil {
			continue
		}
		fitsFlag := len(wanted.Members()) == 1 && entryOf(wanted).path != nil
		switch {
		case tree.Equal(flag, wanted):
			want = without(want, e.declared, path)
		case tree.Equal(entryOf(flag).path, entryOf(wanted).path):
		case e.EditsFlags && fitsFlag:
			want = without(want, e.declared, path)
			e.giveByFlag(path, wanted)
		case e.EditsFlags:
			e.giveByFlag(path, nil)
		default:
			e.refuse(e.problem(codeFlagRuntime, flag, "the runtime %q cannot become %s: --add-runtime gives %s",
				flag.Key, show(wanted), show(flag)).Do(flagRemedy))
		}
	}
	// The one exception: some releases look for the file's default in the file.
	name := want.Get("default-runtime").Str()
	flag := withValues(e.flags.values, e.ofFlags).Get("runtimes", name)
	if flag != nil && want.Get("runtimes", name) == nil && e.targets.meets(checksFileAlone) {
		want, _ = want.With([]string{"runtimes", name}, flag)
		e.remarks = append(e.remarks, e.problem(codeFlagRuntime, flag,
			"the file repeats the runtime %q of this flag, since %s exits on a default that the file does not define",
			name, checksFileAlone).Info())
	}
	return want
}

// without removes a value from want, and its table if that is then empty and new.
func without(want, present *tree.Node, path []string) *tree.Node {
	want = want.Without(path...)
	if len(path) > 1 && len(want.Get(path[0]).Members()) == 0 {
		want, _ = want.With(path[:1], present.Get(path[0]))
	}
	return want
}

// supplies reports whether a flag's value has all that is wanted.
func supplies(flag, wanted *tree.Node) bool {
	// CDI folders replace one another, and their order is their priority.
	if flag.Type() != wanted.Kind || len(wanted.Children) == 0 || wanted.Key == "cdi-spec-dirs" {
		return tree.Equal(flag, wanted)
	}
	return !slices.ContainsFunc(wanted.Children, func(part *tree.Node) bool {
		if wanted.Kind == tree.Table {
			return !supplies(flag.Get(part.Key), part)
		}
		return !slices.ContainsFunc(flag.Children, func(item *tree.Node) bool {
			return tree.Equal(item, part) || (wanted.Key == "registry-mirrors" && sameMirror(item.Text, part.Text))
		})
	})
}
