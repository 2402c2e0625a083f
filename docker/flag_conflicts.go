package docker

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// reconcileWithFlags takes out of want the changes that flags supply, and refuses those that they contradict.
func (e *editor) reconcileWithFlags(want *tree.Node) *tree.Node {
	p := e.before
	for _, use := range p.flags.uses {
		path := use.option.path()
		wanted, present, flag := want.Get(path...), p.declared.Get(path...), p.flags.value(use.option)
		if wanted == nil || present != nil || use.option.key == "runtimes" {
			continue
		}
		if want = without(want, p.declared, path); supplies(flag, wanted) {
			e.remarks.add(every, runtimeconfig.SeverityInfo, note{code: codeFlagSupplies, at: flag, message: fmt.Sprintf("%s already gives %q, so it is not written", use.option.flag, use.option.key)})
			continue
		}
		e.refuse(note{
			code: codeFlagConflict, at: flag, remedy: "Change the flag instead, or remove it.",
			message: fmt.Sprintf("%q cannot become %s: %s gives %s, and dockerd exits if the file has the key too",
				use.option.key, show(wanted, path...), use.option.flag, show(flag, path...)),
		})
	}
	return e.reconcileWithFlagRuntimes(want)
}

// reconcileWithFlagRuntimes keeps the file from giving a flag's runtime another program.
func (e *editor) reconcileWithFlagRuntimes(want *tree.Node) *tree.Node {
	p := e.before
	for _, flag := range p.flags.values.Get("runtimes").Members() {
		path := []string{"runtimes", flag.Key}
		wanted := want.Get(path...)
		if wanted == nil || p.declared.Get(path...) != nil {
			continue
		}
		if tree.Equal(flag, wanted) {
			want = without(want, p.declared, path)
		} else if !tree.Equal(entryOf(flag).path, entryOf(wanted).path) {
			e.refuse(note{
				code: codeFlagRuntime, at: flag, remedy: "Change the flag instead, or remove it.",
				message: fmt.Sprintf("the runtime %q cannot become %s: --add-runtime gives %s", flag.Key, show(wanted), show(flag)),
			})
		}
	}
	// The one exception: these releases look for the file's default in the file.
	name := want.Get("default-runtime").Str()
	if flag := p.flags.values.Get("runtimes", name); flag != nil && want.Get("runtimes", name) == nil && e.targets.meets(checksFileAlone) {
		want, _ = want.With([]string{"runtimes", name}, flag)
		e.remarks.add(every, runtimeconfig.SeverityInfo, note{
			code: codeFlagRuntime, at: flag,
			message: fmt.Sprintf("the file repeats the runtime %q of this flag, since %s exits on a default that the file does not define", name, checksFileAlone),
		})
	}
	return want
}

// without removes a value from want, and its table if that is then empty and new.
func without(want, present *tree.Node, path []string) *tree.Node {
	if want = want.Without(path...); len(path) > 1 && len(want.Get(path[0]).Members()) == 0 {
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
			return tree.Equal(item, part) || wanted.Key == "registry-mirrors" && sameMirror(item.Text, part.Text)
		})
	})
}
