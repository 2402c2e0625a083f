package docker

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// advise finds what a release starts on, but does not take as its author meant.
func (p *prediction) advise(target releases) {
	p.adviseOnText()
	refused := map[tree.Position]bool{}
	for _, f := range p.on(target) {
		refused[f.At()] = refused[f.At()] || f.Severity == runtimeconfig.SeverityError
	}
	for _, n := range p.declared.Members() {
		// Where faults were left out, a key without a finding may yet be one.
		hasMany := p.hasEnough(target) || len(p.findings) >= tree.ManyStrays
		if !hasMany && !refused[p.at(n)] {
			p.adviseOnKey(target, n)
		}
	}
	for _, n := range p.flags.values.Members() {
		p.adviseOnDeprecation(options.byKey[n.Key], n)
	}
	for _, n := range p.declared.Get("runtimes").Members() {
		p.adviseOnRuntime(n)
	}
}

func (p *prediction) adviseOnText() {
	source := p.file.Doc.Source()
	for _, quirk := range source.Quirks {
		at := source.Position(quirk.Offset)
		switch quirk.Kind {
		case tree.TrailingText:
			f := engine.Problem(codeIgnoredText, at, "dockerd ignores everything after the first JSON value")
			p.warn(^refusedSyntax[quirk.Kind], f.Do("Move these settings into the first object, or remove them."))
		case tree.RepeatedKey:
			p.warn(every, engine.Problem(codeRepeatedKey, at,
				"this key is repeated: dockerd merges objects, and otherwise keeps the last value").Do("Keep one occurrence."))
		}
	}
}

func (p *prediction) adviseOnKey(target releases, n *tree.Node) {
	o := options.byKey[n.Key]
	if o != nil && target.meets(o.decoded()) {
		p.adviseOnDeprecation(o, n)
		p.adviseOnMembers(target, []string{n.Key}, n, o.shape)
		return
	}
	f := p.problem(codeIgnoredKey, n, "%q has no effect in the file", n.Key)
	_, hint := meantKey(n.Key)
	switch {
	case o != nil && o.within != "":
		f = f.Do("Move it into the object %q.", o.within)
	case o == nil && len(n.Members()) > 0:
		f = p.problem(codeIgnoredKey, n,
			"dockerd has no option %q, and lets it pass only because its members are named like options", n.Key).
			Do("Move the members to the top level.")
	case o == nil && hint != "":
		f.Message += hint
		f = f.Do("Correct or remove the key.")
	default:
		f = f.Do("Remove the key.").Fixed(p.Replace(n, nil))
	}
	p.warn(every, f)
}

func (p *prediction) adviseOnDeprecation(o *option, n *tree.Node) {
	when := o.deprecated &^ o.absent
	// The flag of a renamed key may live on, as --host-gateway-ip does.
	flagLivesOn := n.Source == nil && len(options.byFlag[o.flag]) != 1
	if when == 0 || flagLivesOn {
		return
	}
	f := p.problem(codeDeprecated, n, "the option %q is deprecated", o.key).Do("Remove it before you upgrade Docker.")
	if o.successor != "" {
		f = f.Do("Use %q.", o.successor).Fixed(p.renaming(nil, n, o.successor))
	}
	p.warn(when, f)
}

// adviseOnMembers finds the members of objects that dockerd does not decode.
func (p *prediction) adviseOnMembers(target releases, path []string, n *tree.Node, s *shape) {
	if n.Kind != s.kind || s.closed {
		return
	}
	for i, child := range n.Children {
		childPath := append(slices.Clip(path), keyOrIndex(n, i))
		member := s.member(child.Key)
		switch {
		case s.each != nil:
			p.adviseOnMembers(target, childPath, child, s.each)
		case member != nil && target.meets(member.decoded()):
			p.adviseOnMembers(target, childPath, child, member.shape)
		case member != nil:
			f := p.problem(codeIgnoredKey, child, "only %s reads %s", member.decoded(), tree.FormatPath(childPath))
			p.warn(every, f.Do("Upgrade Docker, or remove the key."))
		case s == runtimeEntry && child.Key == "args":
			p.adviseOnArgs(entryOf(n), child)
		case s != proxies || accepting(child.Key).meets(target):
			f := p.problem(codeIgnoredKey, child, "dockerd ignores %s%s", tree.FormatPath(childPath), s.hint(child.Key))
			p.warn(every, f.Do("Correct or remove the key."))
		}
	}
}

func (p *prediction) adviseOnArgs(e entry, args *tree.Node) {
	f := p.problem(codeIgnoredArgs, args, `dockerd ignores "args"; a runtime's arguments go in "runtimeArgs"`)
	// NVIDIA's toolkit writes an empty list on every node.
	if len(args.Children) == 0 && args.Text == "" {
		p.add(every, f.Info())
		return
	}
	// A runtime's --root moves the state of its containers, and --rootless maps users.
	isUnsafe := func(word *tree.Node) bool {
		isRoot := word.Text == "-r" || strings.HasPrefix(strings.TrimLeft(word.Text, "-"), "root")
		return needsQuoting(word.Str()) || isRoot
	}
	isSafe := args.Is(tree.Array) && !slices.ContainsFunc(args.Items(), isUnsafe) && isShellCommand(e.path.Str())
	if isSafe && e.args == nil {
		f = f.Fixed(p.Rename(args, "runtimeArgs"))
	}
	p.warn(every, f.Do(`Rename the key to "runtimeArgs".`))
}

func (p *prediction) adviseOnRuntime(n *tree.Node) {
	program := entryOf(n).path.Str()
	if flag := p.flags.values.Get("runtimes", n.Key); flag != nil && entryOf(flag).path.Str() != program {
		f := p.problem(codeFlagRuntime, n, "this entry hides the runtime %q of the %s", n.Key, p.flags.origin(flag))
		p.warn(every, f.SeeAt(p.at(flag)).Do("Keep one of the two."))
	}
	if n.Key != stockRuntime && builtIn(n.Key) != 0 {
		f := p.problem(codeIgnoredKey, n, "dockerd replaces the runtime %q with its own", n.Key)
		p.warn(keepsOwnShimEntry&builtIn(n.Key), f.Do("Give the runtime another name."))
	} else if program == "" && (n.Is(tree.Table) || n.Is(tree.Null)) {
		f := p.problem(codeBadRuntime, n, `the runtime %q has no "path", so its containers get plain runc`, n.Key)
		p.warn(^hasRuntimeTypes, f.Do(`Give it a "path".`))
	}
}

// strays implements [engine.Driver.Strays].
var strays = &engine.Strays{
	Usual: defaultConfigPath,
	// dockerd has no drop-ins, and only Docker Desktop reads a file in ~/.docker.
	Elsewhere: []string{
		"/etc/daemon.json", "/etc/docker/daemon*.d/*.json", "/etc/docker/conf.d/*.json", "/root/.docker/daemon.json",
	},
	// The client's config.json has some of dockerd's keys.
	IsSetting: func(key string) bool {
		return options.byKey[key] != nil && !slices.Contains([]string{"proxies", "experimental", "features"}, key)
	},
	UnreadFile: codeUnreadFile, UnreadVariable: codeUnreadVariable,
}
