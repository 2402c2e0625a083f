package docker

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// advise notes what a release starts on, but does not take as its author meant.
func (p *prediction) advise(era releases) {
	p.adviseOnText()
	refused := map[*tree.Node]bool{}
	for _, n := range p.notes {
		refused[n.at] = refused[n.at] || n.when.meets(era) && n.severity == runtimeconfig.SeverityError
	}
	for _, n := range p.declared.Members() {
		if !refused[n] {
			p.adviseOnKey(era, n)
		}
	}
	for _, n := range p.flags.values.Members() {
		p.adviseOnAge(options.byKey[n.Key], n)
	}
	for _, n := range p.declared.Get("runtimes").Members() {
		p.adviseOnRuntime(n)
	}
}

func (p *prediction) adviseOnText() {
	source := p.doc.Source()
	for _, quirk := range source.Quirks {
		n := note{position: source.Position(quirk.Offset)}
		switch quirk.Kind {
		case tree.TrailingText:
			n.code, n.message, n.remedy = codeIgnoredText, "dockerd ignores everything after the first JSON value", "Move these settings into the first object, or remove them."
			p.warn(^refusedSyntax[quirk.Kind], n)
		case tree.RepeatedKey:
			n.code, n.message, n.remedy = codeRepeatedKey, "this key is repeated: dockerd merges objects, and otherwise keeps the last value", "Keep one occurrence."
			p.warn(every, n)
		}
	}
}

func (p *prediction) adviseOnKey(era releases, n *tree.Node) {
	ignored := note{code: codeIgnoredKey, at: n, message: fmt.Sprintf("%q has no effect in the file", n.Key), remedy: "Remove the key."}
	switch o := options.byKey[n.Key]; {
	case o != nil && era.meets(o.decoded()):
		p.adviseOnAge(o, n)
		p.adviseOnMembers(era, []string{n.Key}, n, o.shape)
	case o != nil && o.within != "":
		ignored.remedy = fmt.Sprintf("Move it into the object %q.", o.within)
		p.warn(every, ignored)
	case o == nil && n.Is(tree.Table) && len(n.Children) > 0:
		ignored.message, ignored.remedy = fmt.Sprintf("dockerd has no option %q, and lets it pass only because its members are named like options", n.Key), "Move the members to the top level."
		p.warn(every, ignored)
	default:
		if meant, hint := meantKey(n.Key); o == nil && meant != "" {
			ignored.message, ignored.remedy = ignored.message+hint, "Correct or remove the key."
		} else {
			ignored.fix = p.Replace(n, nil)
		}
		p.warn(every, ignored)
	}
}

func (p *prediction) adviseOnAge(o *option, n *tree.Node) {
	when := o.deprecated &^ o.absent
	if when == 0 {
		return
	}
	deprecated := note{code: codeDeprecated, at: n, message: fmt.Sprintf("the option %q is deprecated", o.key), remedy: "Remove it before you upgrade Docker."}
	if n.Source == nil {
		// The flag of a renamed key may live on.
		when = when.only(len(options.byFlag[o.flag]) == 1)
	} else if o.successor != "" {
		deprecated.fix = p.renaming(nil, n, o.successor)
	}
	if o.successor != "" {
		deprecated.remedy = fmt.Sprintf("Use %q.", o.successor)
	}
	p.warn(when, deprecated)
}

// adviseOnMembers finds the members of objects that dockerd does not decode.
func (p *prediction) adviseOnMembers(era releases, path []string, n *tree.Node, s *shape) {
	if n.Kind != s.kind || s.closed {
		return
	}
	for i, child := range n.Children {
		childPath, member := append(slices.Clip(path), child.Key), s.member(child.Key)
		if n.Kind == tree.Array {
			childPath[len(path)] = strconv.Itoa(i)
		}
		switch {
		case s.each != nil:
			p.adviseOnMembers(era, childPath, child, s.each)
		case member != nil && era.meets(member.decoded()):
			p.adviseOnMembers(era, childPath, child, member.shape)
		case member != nil:
			p.warn(every, note{
				code: codeIgnoredKey, at: child, remedy: "Upgrade Docker, or remove the key.",
				message: fmt.Sprintf("only %s reads %s", member.decoded(), tree.FormatPath(childPath)),
			})
		case s == runtimeEntry && child.Key == "args":
			p.adviseOnArgs(entryOf(n), child)
		case s != proxies || accepting(child.Key).meets(era):
			p.warn(every, note{
				code: codeIgnoredKey, at: child, remedy: "Correct or remove the key.",
				message: fmt.Sprintf("dockerd ignores %s%s", tree.FormatPath(childPath), s.hint(child.Key)),
			})
		}
	}
}

func (p *prediction) adviseOnArgs(e entry, args *tree.Node) {
	n := note{code: codeIgnoredArgs, at: args, message: `dockerd ignores "args"; a runtime's arguments go in "runtimeArgs"`}
	// NVIDIA's toolkit writes an empty list on every node.
	if len(args.Children) == 0 && args.Text == "" {
		p.add(every, runtimeconfig.SeverityInfo, n)
		return
	}
	n.remedy = `Rename the key to "runtimeArgs".`
	words := args.Strings()
	if e.args == nil && len(words) > 0 && len(words) == len(args.Children) && isShellCommand(e.path.Str()) && !slices.ContainsFunc(words, needsQuoting) {
		n.fix = p.Rename(args, "runtimeArgs")
	}
	p.warn(every, n)
}

func (p *prediction) adviseOnRuntime(n *tree.Node) {
	e := entryOf(n)
	if flag := p.flags.values.Get("runtimes", n.Key); flag != nil && entryOf(flag).path.Str() != e.path.Str() {
		p.warn(every, note{
			code: codeFlagRuntime, at: n, related: []*tree.Node{flag}, remedy: "Keep one of the two.",
			message: fmt.Sprintf("this entry hides the runtime %q of the %s", n.Key, p.origin(flag)),
		})
	}
	if n.Key != stockRuntime && builtIn(n.Key) != 0 {
		p.warn(keepsOwnShimEntry&builtIn(n.Key), note{
			code: codeIgnoredKey, at: n, remedy: "Give the runtime another name.",
			message: fmt.Sprintf("dockerd replaces the runtime %q with its own", n.Key),
		})
	} else if e.path.Str() == "" && (n.Is(tree.Table) || n.Is(tree.Null)) {
		p.warn(^hasRuntimeTypes, note{
			code: codeBadRuntime, at: n, remedy: `Give it a "path".`,
			message: fmt.Sprintf(`the runtime %q has no "path", so its containers get plain runc`, n.Key),
		})
	}
}
