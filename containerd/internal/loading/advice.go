package loading

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// advise returns the findings that do not decide the outcome.
func (p *Prediction) advise(declared []declaration) (findings []engine.Finding) {
	for _, runtime := range p.runtimes().Members() {
		findings = append(findings, p.adviseRuntime(runtime)...)
	}
	return slices.Concat(findings, p.adviseChance(), p.adviseSpellings(), p.adviseUnused(declared),
		p.adviseUnknownPlugins(), p.adviseUnread(), p.adviser(p), p.adviseDeprecated(p.config, p.schema, nil))
}

// adviseOn returns the findings that concern an intent. None is more than a
// warning, since the daemon will load what was asked for.
func (p *Prediction) adviseOn(in runtimeconfig.Intent) (findings []engine.Finding) {
	for _, runtime := range p.runtimes().Members() {
		asked := runtime.Key == in.Default || slices.ContainsFunc(in.Runtimes, func(r runtimeconfig.Runtime) bool { return r.Name == runtime.Key })
		if !asked && in.Default == "" {
			continue
		}
		for _, f := range p.adviseRuntime(runtime) {
			if asked || f.Code == codeCgroupMismatch {
				findings = append(findings, f.Warning())
			}
		}
	}
	if imports := p.config.Get("imports"); p.Node == nil && !imports.IsZero() {
		findings = append(findings, engine.Problem(codeImportsUnseen, imports.Position(), "the imported files, which can override this one, were not seen").
			Do("Where the node is at hand, plan the edit with Ensure.").Info())
	}
	return findings
}

// adviseRuntime finds what will fail a runtime's pods.
func (p *Prediction) adviseRuntime(runtime *tree.Node) (findings []engine.Finding) {
	shim := schema.ShimOf(runtime)
	if shim == "" && runtime.Get("runtime_path").Str() == "" {
		f := engine.Problem(codeNoRuntimeType, runtime.Position(), "the runtime %q has no runtime_type, so its pods fail", runtime.Key).
			Do("Set runtime_type, which for runc and its like is %q.", schema.RuncShim)
		if runtime.Key == schema.Runc || runtime.Get("options", "BinaryName").Str() != "" {
			f = f.Fixed(p.fixRuntime(runtime.Key, tree.NewString(schema.RuncShim), "runtime_type"))
		}
		findings = append(findings, f)
	}
	if schema.IsRuncShim(cmp.Or(shim, schema.RuncShim)) {
		findings = append(findings, p.adviseOptions(runtime)...)
	}
	if p.Node != nil {
		findings = append(findings, p.advisePrograms(runtime)...)
	}
	if name := runtime.Get("snapshotter"); name.Str() != "" {
		if cause := p.snapshotterFault(name.Text); cause != "" {
			findings = append(findings, engine.Problem(codeSnapshotter, name.Position(), "the snapshotter %q %s, so the pods of %q fail", name.Text, cause, runtime.Key).
				Do("Set it up, or name another.").Warning())
		}
	}
	standard := p.defaultRuntime()
	own, ownKnown := p.usesSystemd(runtime)
	if usual, known := p.usesSystemd(standard); known && ownKnown && own != usual {
		option := runtime.Get("options", "SystemdCgroup")
		f := engine.Problem(codeCgroupMismatch, tree.FirstPosition(option, runtime, standard), "the runtime %q has SystemdCgroup = %t, and the default runtime %q has %t",
			runtime.Key, own, standard.Key, usual).See(standard.Get("options", "SystemdCgroup")).Do("Give every runtime the kubelet's cgroup driver.")
		// Where this one says nothing and the default does, the author's wish is plain.
		if usual && (option == nil || option.Source == nil) {
			f = f.Fixed(p.fixRuntime(runtime.Key, tree.NewBool(true), "options", "SystemdCgroup"))
		}
		findings = append(findings, f.Warning())
	}
	return findings
}

// fixRuntime returns a fix that sets a value in a runtime that still exists.
func (p *Prediction) fixRuntime(name string, value *tree.Node, path ...string) engine.Step {
	return p.fixSettings(func(now *Prediction) *tree.Node {
		if now.runtimes().Get(name) == nil {
			return now.config
		}
		return tree.Put(now.config, append(now.key(schema.RuntimesSetting, name), path...), value)
	})
}

func (p *Prediction) adviseOptions(runtime *tree.Node) (findings []engine.Finding) {
	options := runtime.Get("options")
	for _, option := range options.Members() {
		switch known := schema.OptionKeys.Member(option.Key, p.release); {
		case known == nil && schema.OptionKeys.LastMember(option.Key) != nil && option.IsZero():
		case known == nil:
			f := engine.Problem(codeUnknownKey, option.Position(), "runc's shim ignores the unknown option %s of %q", tree.FormatPath([]string{option.Key}), runtime.Key).
				Do("Correct or delete it.")
			findings = append(findings, p.suggestKey(f, option, options, schema.OptionKeys).Warning())
		case known.Kind != option.Kind:
			f := p.wrongType(codeBadOption, option, known.Kind, "the option "+option.Key+" of "+tree.Quote(runtime.Key))
			f.Message += ", so its pods fail"
			findings = append(findings, f)
		}
	}
	return findings
}

// advisePrograms looks for the programs that a runtime names. runc and its shim
// come with containerd, in places that its packages choose.
func (p *Prediction) advisePrograms(runtime *tree.Node) (findings []engine.Finding) {
	if slices.Contains(p.distribution.Spares, runtime.Key) && runtime.Key != p.Get(schema.DefaultRuntimeSetting).Str() {
		return nil
	}
	need := func(n *tree.Node, program string, severity runtimeconfig.Severity) {
		if _, found := rootfs.LookPath(p.Node, program, p.searchPath()); !found {
			findings = append(findings, engine.Problem(codeMissingBinary, n.Position(), "the runtime %q needs %s, which is missing or not executable, so its pods fail", runtime.Key, program).
				Do("Install the program, or correct %s.", n.Key).As(severity))
		}
	}
	shim, binary := runtime.Get("runtime_type"), runtime.Get("options", "BinaryName")
	switch override := runtime.Get("runtime_path"); {
	case override.Str() != "":
		need(override, override.Text, runtimeconfig.SeverityError)
	case shim.Str() == "" || shim.Text == schema.RuncShim:
	case schema.IsRuncShim(shim.Text) || shim.Text == schema.LegacyShim:
		f := engine.Problem(codeDeprecated, shim.Position(), "containerd 2 does not have the runtime type %s", shim.Text).Do("Use %q.", schema.RuncShim)
		if p.Follows(schema.Containerd2) {
			f.Code = codeMissingBinary
			return append(findings, f)
		}
		findings = append(findings, f.Warning())
	case path.IsAbs(shim.Text):
		need(shim, shim.Text, runtimeconfig.SeverityError)
	case !strings.Contains(shim.Text, "."):
		findings = append(findings, engine.Problem(codeNoRuntimeType, shim.Position(), "the runtime_type %q of %q names no shim, so its pods fail", shim.Text, runtime.Key).
			Do("Use a name such as %q, or a shim's absolute path.", schema.RuncShim))
	default:
		need(shim, engine.ShimProgram(shim.Text), runtimeconfig.SeverityWarning)
	}
	if binary.Str() != "" && binary.Text != schema.Runc && schema.IsRuncShim(cmp.Or(shim.Str(), schema.RuncShim)) {
		need(binary, binary.Text, runtimeconfig.SeverityError)
	}
	return findings
}

func (p *Prediction) adviseSpellings() (findings []engine.Finding) {
	for _, d := range p.displaced {
		if d.cause != byOtherSpelling || d.lost.Source == nil {
			continue
		}
		f := engine.Problem(codeTwoSpellings, d.lost.Position(), "%s and %s are one key, and %s takes the value of %s", d.lost.Key, d.by.Key, p.Title, d.by.Key).
			See(d.by).Do("Delete %s: releases differ in which they take.", d.lost.Key)
		switch {
		case d.by.Source == nil:
			f = engine.Problem(codeTwoSpellings, d.lost.Position(), "%s loses to the built-in %s on %s", d.lost.Key, d.by.Key, p.Title).
				Do("Spell it %s.", d.by.Key).Fixed(p.Respell(d.lost, d.by.Key))
		case p.Release != 0 || tree.Equal(d.lost, d.by):
			f = f.Fixed(p.Replace(d.lost, nil))
		}
		findings = append(findings, f.Warning())
	}
	return findings
}

func (p *Prediction) adviseChance() (findings []engine.Finding) {
	for _, d := range p.displaced {
		if d.cause == byChance && !tree.Equal(d.lost, d.by) && (p.Follows(schema.ConvertsEachFile) || p.convertsMerged()) {
			findings = append(findings, engine.Problem(codeTwoNames, d.lost.Position(), "%s and %s name one plugin, and %s picks one table at random at each start", d.lost.Key, d.by.Key, p.Title).
				See(d.by).Do("Merge the two tables."))
		}
	}
	return findings
}

// adviseDeprecated finds the deprecated keys in effect under n, which is at key.
func (p *Prediction) adviseDeprecated(n *tree.Node, f *schema.Field, key []string) (findings []engine.Finding) {
	if f == nil || n.IsZero() {
		return nil
	}
	if f.IsDeprecated(p.release) {
		if slices.ContainsFunc(p.Faults, func(fault engine.Finding) bool { return fault.At() == n.Position() }) {
			return nil
		}
		return []engine.Finding{engine.Problem(codeDeprecated, n.Position(), "%s is deprecated", schema.ShortKey(key)).Do("Instead, %s.", f.Instead).Warning()}
	}
	for _, member := range n.Members() {
		findings = append(findings, p.adviseDeprecated(member, f.Member(member.Key, p.release), append(key, member.Key))...)
	}
	return findings
}
