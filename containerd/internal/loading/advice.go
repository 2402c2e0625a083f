package loading

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// advice collects the findings of a prediction that do not decide its outcome.
type advice struct {
	*Prediction
	findings []engine.Finding
}

func (a *advice) add(findings ...engine.Finding) { a.findings = append(a.findings, findings...) }

func (a *advice) warn(f engine.Finding) { a.add(f.Warning()) }

// advise returns all advice, given what the files declare.
func (p *Prediction) advise(declared []declaration) []engine.Finding {
	a := &advice{Prediction: p}
	for _, runtime := range p.runtimes().Members() {
		a.onRuntime(runtime)
	}
	a.add(p.randomChoices()...)
	a.onSpellings()
	a.onFailingPlugins()
	a.onUnpacking()
	a.onIgnoredSettings(declared)
	a.onUnknownPlugins()
	a.onUnimportedFiles()
	a.add(p.adviser(p)...)
	a.onDeprecated(p.config, p.schema, nil)
	return a.findings
}

// adviseOn returns the findings that concern an intent. None is more than a
// warning, since the daemon will load what was asked for.
func (p *Prediction) adviseOn(in runtimeconfig.Intent) []engine.Finding {
	a := &advice{Prediction: p}
	for _, runtime := range p.runtimes().Members() {
		isThis := func(r runtimeconfig.Runtime) bool { return r.Name == runtime.Key }
		if runtime.Key == in.Default || slices.ContainsFunc(in.Runtimes, isThis) {
			a.onRuntime(runtime)
		} else if in.Default != "" {
			a.onCgroupDriver(runtime)
		}
	}
	for i, f := range a.findings {
		a.findings[i] = f.Warning()
		a.findings[i].IsAdvice = true
	}
	if imports := p.config.Get("imports"); p.Node == nil && !imports.IsZero() {
		a.add(problem(codeImportsUnseen, imports, "the imported files, which can override this one, were not seen").
			Do("Where the node is at hand, plan the edit with Ensure.").Info())
	}
	return a.findings
}

// onRuntime finds what will fail a runtime's pods.
func (a *advice) onRuntime(runtime *tree.Node) {
	shim := schema.ShimOf(runtime)
	if shim == "" && runtime.Get("runtime_path").Str() == "" {
		f := problem(codeNoRuntimeType, runtime, "the runtime %q has no runtime_type, so its pods fail", runtime.Key).
			Do("Set runtime_type, which for runc and its like is %q.", schema.RuncShim)
		if runtime.Key == schema.Runc || runtime.Get("options", "BinaryName").Str() != "" {
			f = f.Fixed(a.fixRuntime(runtime.Key, tree.NewString(schema.RuncShim), "runtime_type"))
		}
		a.add(f)
	}
	if takesRuncOptions(runtime) {
		a.onOptions(runtime)
	}
	if a.Node != nil {
		a.onPrograms(runtime)
	}
	if name := runtime.Get("snapshotter"); name.Str() != "" {
		if cause := a.whyAbsent(schema.SnapshotterPrefix + name.Text); cause != "" {
			a.warn(problem(codeSnapshotter, name,
				"the snapshotter %q %s, so the pods of %q fail", name.Text, cause, runtime.Key).
				Do("Set it up, or name another."))
		}
	}
	a.onCgroupDriver(runtime)
}

func (a *advice) onCgroupDriver(runtime *tree.Node) {
	standard := a.defaultRuntime()
	own, knowsOwn := a.usesSystemd(runtime)
	usual, knowsUsual := a.usesSystemd(standard)
	if !knowsOwn || !knowsUsual || own == usual {
		return
	}
	option := runtime.Get("options", "SystemdCgroup")
	f := engine.Problem(codeCgroupMismatch, tree.FirstPosition(option, runtime, standard),
		"the runtime %q has SystemdCgroup = %t, and the default runtime %q has %t",
		runtime.Key, own, standard.Key, usual).
		See(standard.Get("options", "SystemdCgroup")).Do("Give every runtime the kubelet's cgroup driver.")
	// Where this one says nothing and the default does, the author's wish is plain.
	if usual && !isDeclared(option) {
		f = f.Fixed(a.fixRuntime(runtime.Key, tree.NewBool(true), "options", "SystemdCgroup"))
	}
	a.warn(f)
}

func (a *advice) onOptions(runtime *tree.Node) {
	options := runtime.Get("options")
	for _, option := range options.Members() {
		known := schema.OptionKeys.Member(option.Key, a.release)
		switch {
		case known == nil && option.IsZero() && schema.OptionKeys.LastMember(option.Key) != nil:
			// Another release's "config default" writes it.
		case known == nil:
			f := problem(codeUnknownKey, option, "runc's shim ignores the unknown option %s of %q",
				tree.FormatPath([]string{option.Key}), runtime.Key).Do("Correct or delete it.")
			a.warn(a.suggestKey(f, option, options, schema.OptionKeys))
		case known.Kind != option.Kind:
			f := a.wrongType(codeBadOption, option, known.Kind, "the option "+option.Key+" of "+tree.Quote(runtime.Key))
			f.Message += ", so its pods fail"
			a.add(f)
		}
	}
}

// onPrograms looks for the programs that a runtime names. runc and its shim
// come with containerd, in places that its packages choose.
func (a *advice) onPrograms(runtime *tree.Node) {
	// A distribution declares some runtimes whether or not they are installed.
	if slices.Contains(a.distribution.Spares, runtime.Key) && runtime != a.defaultRuntime() {
		return
	}
	need := func(n *tree.Node, program string, severity runtimeconfig.Severity) {
		if rootfs.LacksProgram(a.Node, program, a.searchPath()) {
			a.add(problem(codeMissingBinary, n,
				"the runtime %q needs %s, which is missing or not executable, so its pods fail", runtime.Key, program).
				Do("Install the program, or correct %s.", n.Key).As(severity))
		}
	}
	shim, override := runtime.Get("runtime_type"), runtime.Get("runtime_path")
	switch {
	case override.Str() != "":
		need(override, override.Text, runtimeconfig.SeverityError)
	case shim.Str() == "" || shim.Text == schema.RuncShim:
	case schema.IsRemovedShim(shim.Text):
		f := problem(codeDeprecated, shim, "containerd 2 does not have the runtime type %s", shim.Text).
			Do("Use %q.", schema.RuncShim)
		if a.Follows(schema.Containerd2) {
			f.Code = codeMissingBinary
			a.add(f)
			return
		}
		a.warn(f)
	case path.IsAbs(shim.Text):
		need(shim, shim.Text, runtimeconfig.SeverityError)
	case !strings.Contains(shim.Text, "."):
		a.add(problem(codeNoRuntimeType, shim,
			"the runtime_type %q of %q names no shim, so its pods fail", shim.Text, runtime.Key).
			Do("Use a name such as %q, or a shim's absolute path.", schema.RuncShim))
	default:
		need(shim, engine.ShimProgram(shim.Text), runtimeconfig.SeverityWarning)
	}
	binary := runtime.Get("options", "BinaryName")
	if binary.Str() != "" && binary.Text != schema.Runc && takesRuncOptions(runtime) {
		need(binary, binary.Text, runtimeconfig.SeverityError)
	}
}

// onSpellings finds the keys that lose to another spelling, as binaryname can to BinaryName.
func (a *advice) onSpellings() {
	for _, d := range a.displaced {
		if d.cause != byOtherSpelling || !isDeclared(d.lost) {
			continue
		}
		loser, winner := d.lost.Key, d.by.Key
		if !isDeclared(d.by) {
			a.warn(problem(codeTwoSpellings, d.lost, "%s loses to the built-in %s on %s", loser, winner, a.Title).
				Do("Spell it %s.", winner).Fixed(a.Respell(d.lost, winner)))
			continue
		}
		f := problem(codeTwoSpellings, d.lost,
			"%s and %s are one key, and %s takes the value of %s", loser, winner, a.Title, winner).
			See(d.by).Do("Delete %s: releases differ in which they take.", loser)
		if a.knowsRelease() || tree.Equal(d.lost, d.by) {
			f = f.Fixed(a.Replace(d.lost, nil))
		}
		a.warn(f)
	}
}

// randomChoices finds the plugins that have different tables under their two names.
func (p *Prediction) randomChoices() (findings []engine.Finding) {
	converts := p.Follows(schema.ConvertsEachFile) || p.convertsMerged()
	for _, d := range p.displaced {
		if converts && d.cause == byChance && !tree.Equal(d.lost, d.by) {
			findings = append(findings, problem(codeTwoNames, d.lost,
				"%s and %s name one plugin, and %s picks one table at random at each start",
				d.lost.Key, d.by.Key, p.Title).See(d.by).Do("Merge the two tables."))
		}
	}
	return findings
}

// onDeprecated finds the deprecated keys in effect under n, which is at key.
func (a *advice) onDeprecated(n *tree.Node, f *schema.Field, key []string) {
	isReported := func(fault engine.Finding) bool { return fault.At() == n.Position() }
	switch {
	case f == nil || n.IsZero():
	case !f.IsDeprecated(a.release):
		for _, member := range n.Members() {
			a.onDeprecated(member, f.Member(member.Key, a.release), append(key, member.Key))
		}
	case !slices.ContainsFunc(a.Faults, isReported):
		a.warn(problem(codeDeprecated, n, "%s is deprecated", schema.ShortKey(key)).Do("Instead, %s.", f.Instead))
	}
}
