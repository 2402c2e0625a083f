package containerd

import (
	"cmp"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// advise returns all findings: first what decides the outcome.
func (p *prediction) advise(declared []declaration) runtimeconfig.Findings {
	findings := slices.Concat(runtimeconfig.Findings{}, p.faults)
	for _, runtime := range p.runtimes().Members() {
		findings = append(findings, p.adviseRuntime(runtime)...)
	}
	findings = slices.Concat(findings, p.adviseChance(), p.adviseSpellings(), p.adviseUnused(declared),
		p.adviseUnknownPlugins(), p.adviseUnread(), p.adviseHosts(), p.adviseDeprecated(p.config, p.schema, nil), caveats(p))
	// One file can be imported under two names.
	seen := map[string]bool{}
	return slices.DeleteFunc(append(runtimeconfig.Findings{}, findings...), func(f runtimeconfig.Finding) bool {
		repeated := seen[f.String()]
		seen[f.String()] = true
		return repeated
	})
}

// adviseOtherReleases says, where the release is unknown, what would go wrong on
// another that can read the files.
func (p *prediction) adviseOtherReleases() (findings runtimeconfig.Findings) {
	for _, number := range slices.Backward(p.candidates()) {
		if number == p.release {
			continue
		}
		other, err := p.predict(number, nil)
		if err != nil || other.fitness() < 0 || other.fitness() >= p.fitness() {
			continue
		}
		for _, f := range other.faults {
			if !slices.ContainsFunc(findings, func(earlier runtimeconfig.Finding) bool { return earlier.Position == f.Position }) {
				findings = append(findings, problem(codeUnknownRelease, finding(f).at(), "if this is %s, %s", other.name(), f.Message).
					remedy("Give the release.").as(runtimeconfig.SeverityInfo))
			}
		}
	}
	return findings
}

// adviseOn returns the findings that concern an intent. None is more than a
// warning, since the daemon will load what was asked for.
func (p *prediction) adviseOn(in runtimeconfig.Intent) (findings runtimeconfig.Findings) {
	for _, runtime := range p.runtimes().Members() {
		asked := runtime.Key == in.Default || slices.ContainsFunc(in.Runtimes, func(r runtimeconfig.Runtime) bool { return r.Name == runtime.Key })
		if !asked && in.Default == "" {
			continue
		}
		for _, f := range p.adviseRuntime(runtime) {
			if asked || f.Code == codeCgroupMismatch {
				findings = append(findings, finding(f).as(runtimeconfig.SeverityWarning))
			}
		}
	}
	return findings
}

// adviseSince returns the findings that an edit has brought about, as warnings at most.
func (p *prediction) adviseSince(before *prediction) (findings runtimeconfig.Findings) {
	known := map[string]bool{}
	for _, f := range before.advise(before.declarations()) {
		known[f.Message] = true
	}
	for _, f := range withoutFixes(p.advise(p.declarations())) {
		if f.Severity != runtimeconfig.SeverityInfo && !known[f.Message] {
			findings = append(findings, finding(f).as(runtimeconfig.SeverityWarning))
		}
	}
	return findings
}

// adviseRuntime finds what will fail a runtime's pods.
func (p *prediction) adviseRuntime(runtime *tree.Node) (findings runtimeconfig.Findings) {
	shim := shimOf(runtime)
	if shim == "" && runtime.Get("runtime_path").Str() == "" {
		f := problem(codeNoRuntimeType, runtime.Position(), "the runtime %q has no runtime_type, so its pods fail", runtime.Key).
			remedy("Set runtime_type, which for runc and its like is %q.", runcShim)
		if runtime.Key == runcName || runtime.Get("options", "BinaryName").Str() != "" {
			f = f.fix(p.fixRuntime(runtime.Key, tree.NewString(runcShim), "runtime_type"))
		}
		findings = append(findings, f.as(runtimeconfig.SeverityError))
	}
	if isRuncShim(cmp.Or(shim, runcShim)) {
		findings = append(findings, p.adviseOptions(runtime)...)
	}
	if p.node != nil {
		findings = append(findings, p.advisePrograms(runtime)...)
	}
	if name := runtime.Get("snapshotter"); name.Str() != "" {
		if cause := p.snapshotterFault(name.Text); cause != "" {
			findings = append(findings, problem(codeSnapshotter, name.Position(), "the snapshotter %q %s, so the pods of %q fail", name.Text, cause, runtime.Key).
				remedy("Set it up, or name another.").as(runtimeconfig.SeverityWarning))
		}
	}
	standard := p.defaultRuntime()
	own, ownKnown := p.usesSystemd(runtime)
	if usual, known := p.usesSystemd(standard); known && ownKnown && own != usual {
		option := runtime.Get("options", "SystemdCgroup")
		f := problem(codeCgroupMismatch, firstPosition(option, runtime, standard), "the runtime %q has SystemdCgroup = %t, and the default runtime %q has %t",
			runtime.Key, own, standard.Key, usual).see(standard.Get("options", "SystemdCgroup")).remedy("Give every runtime the kubelet's cgroup driver.")
		// Where this one says nothing and the default does, the author's wish is plain.
		if usual && (option == nil || option.Source == nil) {
			f = f.fix(p.fixRuntime(runtime.Key, tree.NewBool(true), "options", "SystemdCgroup"))
		}
		findings = append(findings, f.as(runtimeconfig.SeverityWarning))
	}
	return findings
}

// fixRuntime returns a fix that sets a value in a runtime that still exists.
func (p *prediction) fixRuntime(name string, value *tree.Node, path ...string) runtimeconfig.Edit {
	return p.fixSettings(func(now *prediction) *tree.Node {
		if now.runtimes().Get(name) == nil {
			return now.config
		}
		return with(now.config, append(now.key(runtimesSetting, name), path...), value)
	})
}

func (p *prediction) adviseOptions(runtime *tree.Node) (findings runtimeconfig.Findings) {
	options := runtime.Get("options")
	for _, option := range options.Members() {
		switch known := optionKeys.member(option.Key, p.release); {
		case known == nil && optionKeys.lastMember(option.Key) != nil && isZero(option):
		case known == nil:
			f := problem(codeUnknownKey, option.Position(), "runc's shim ignores the unknown option %s of %q", tree.FormatPath([]string{option.Key}), runtime.Key).
				remedy("Correct or delete it.")
			findings = append(findings, p.suggestKey(f, option, options, optionKeys).as(runtimeconfig.SeverityWarning))
		case known.kind != option.Kind:
			f := p.wrongType(codeBadOption, option, known.kind, "the option "+option.Key+" of "+tree.Quote(runtime.Key))
			f.Message += ", so its pods fail"
			findings = append(findings, f.as(runtimeconfig.SeverityError))
		}
	}
	return findings
}

// advisePrograms looks for the programs that a runtime names. runc and its shim
// come with containerd, in places that its packages choose.
func (p *prediction) advisePrograms(runtime *tree.Node) (findings runtimeconfig.Findings) {
	if slices.Contains(p.distribution.Spares, runtime.Key) && runtime.Key != p.get(defaultSetting).Str() {
		return nil
	}
	need := func(n *tree.Node, program string, severity runtimeconfig.Severity) {
		if _, found := rootfs.LookPath(p.node, program, p.searchPath()); !found {
			findings = append(findings, problem(codeMissingBinary, n.Position(), "the runtime %q needs %s, which is missing or not executable, so its pods fail", runtime.Key, program).
				remedy("Install the program, or correct %s.", n.Key).as(severity))
		}
	}
	shim, binary := runtime.Get("runtime_type"), runtime.Get("options", "BinaryName")
	switch override := runtime.Get("runtime_path"); {
	case override.Str() != "":
		need(override, override.Text, runtimeconfig.SeverityError)
	case shim.Str() == "" || shim.Text == runcShim:
	case isRuncShim(shim.Text) || shim.Text == legacyShim:
		f := problem(codeDeprecated, shim.Position(), "containerd 2 does not have the runtime type %s", shim.Text).remedy("Use %q.", runcShim)
		if containerd2.has(p.release) {
			f.Code = codeMissingBinary
			return append(findings, f.as(runtimeconfig.SeverityError))
		}
		findings = append(findings, f.as(runtimeconfig.SeverityWarning))
	case path.IsAbs(shim.Text):
		need(shim, shim.Text, runtimeconfig.SeverityError)
	case shimProgram(shim.Text) == "":
		findings = append(findings, problem(codeNoRuntimeType, shim.Position(), "the runtime_type %q of %q names no shim, so its pods fail", shim.Text, runtime.Key).
			remedy("Use a name such as %q, or a shim's absolute path.", runcShim).as(runtimeconfig.SeverityError))
	default:
		need(shim, shimProgram(shim.Text), runtimeconfig.SeverityWarning)
	}
	if binary.Str() != "" && binary.Text != runcName && isRuncShim(cmp.Or(shim.Str(), runcShim)) {
		need(binary, binary.Text, runtimeconfig.SeverityError)
	}
	return findings
}

func (p *prediction) adviseSpellings() (findings runtimeconfig.Findings) {
	for _, d := range p.displaced {
		if d.cause != byOtherSpelling || d.lost.Source == nil {
			continue
		}
		f := problem(codeTwoSpellings, d.lost.Position(), "%s and %s are one key, and %s takes the value of %s", d.lost.Key, d.by.Key, p.name(), d.by.Key).
			see(d.by).remedy("Delete %s: releases differ in which they take.", d.lost.Key)
		switch {
		case d.by.Source == nil:
			f = problem(codeTwoSpellings, d.lost.Position(), "%s loses to the built-in %s on %s", d.lost.Key, d.by.Key, p.name()).
				remedy("Spell it %s.", d.by.Key).fix(p.fixSpelling(d.lost, d.by.Key))
		case p.launch.release != 0 || tree.Equal(d.lost, d.by):
			f = f.fix(p.fixValue(d.lost, nil))
		}
		findings = append(findings, f.as(runtimeconfig.SeverityWarning))
	}
	return findings
}

func (p *prediction) adviseChance() (findings runtimeconfig.Findings) {
	for _, d := range p.displaced {
		if d.cause == byChance && !tree.Equal(d.lost, d.by) && (convertsEachFile.has(p.release) || p.convertsMerged()) {
			findings = append(findings, problem(codeTwoNames, d.lost.Position(), "%s and %s name one plugin, and %s picks one table at random at each start", d.lost.Key, d.by.Key, p.name()).
				see(d.by).remedy("Merge the two tables.").as(runtimeconfig.SeverityError))
		}
	}
	return findings
}

// adviseDeprecated finds the deprecated keys in effect under n, which is at key.
func (p *prediction) adviseDeprecated(n *tree.Node, f *field, key []string) (findings runtimeconfig.Findings) {
	if f == nil || isZero(n) {
		return nil
	}
	if f.isDeprecated(p.release) {
		if slices.ContainsFunc(p.faults, func(fault runtimeconfig.Finding) bool { return finding(fault).at() == n.Position() }) {
			return nil
		}
		return runtimeconfig.Findings{problem(codeDeprecated, n.Position(), "%s is deprecated", shortKey(key)).remedy("Instead, %s.", f.instead).as(runtimeconfig.SeverityWarning)}
	}
	for _, member := range n.Members() {
		findings = append(findings, p.adviseDeprecated(member, f.member(member.Key, p.release), append(key, member.Key))...)
	}
	return findings
}
