package crio

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// outcome is a revision that has been checked.
type outcome struct {
	*revision
	written  []*file
	after    *prediction
	findings runtimeconfig.Findings
}

// revise works out a change, and checks it under every release that the setup may meet.
func (s *setup) revise(owner string, change func(*revision) error) (*outcome, error) {
	befores := s.predictions()
	r := &revision{prediction: befores[0], owner: owner, roots: map[*file]*tree.Node{}}
	if err := change(r); err != nil {
		return nil, err
	}
	written, err := r.render()
	if err != nil {
		return nil, err
	}
	revised := s.with(written)
	after := revised.predict(r.release)
	result := &outcome{r, written, after, after.releaseFinding()}
	for _, f := range after.findings {
		if f.Code == codeUnknownFlags {
			result.findings = append(result.findings, f)
		}
	}
	// A program may be installed later, so the rest must be right for that day too.
	promised := *revised
	for _, path := range r.needs {
		if h := after.handlerAt(path); h != nil && h.flaw != nil && h.flaw.Code == codeMissingBinary && h.name() != after.defaultName() && h.isInstallable() {
			warning := finding(h.flaw.Code, runtimeconfig.SeverityWarning, h.flaw.Position, "CRI-O will drop the handler %q, which %s", h.name(), h.flaw.Message)
			warning.Remedy = "Install the program, then restart CRI-O."
			result.findings = append(result.findings, warning)
			promised.promised = append(promised.promised, h.binary)
		}
	}
	for _, before := range befores {
		if err := r.verify(before, promised.predict(before.release)); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// edit makes a change part of a plan.
func (d Daemon) edit(change func(*revision) error) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		draft.Guard(d)
		s, err := d.read(draft)
		if err != nil {
			return err
		}
		result, err := s.revise(draft.Owner(), change)
		if err != nil {
			return err
		}
		draft.Report(result.findings...)
		return result.write(draft, result.written, result.after)
	}
}

// verify refuses unless the daemon starts, has what was asked, and keeps all else.
func (r *revision) verify(before, after *prediction) error {
	refuse := func(reason string, findings runtimeconfig.Findings) error {
		if r.stated == 0 {
			reason += " (by the rules of " + after.release.String() + ", since the release is not known)"
		}
		return &runtimeconfig.RefusedError{Reason: reason, Findings: findings}
	}
	if after.exits() {
		return refuse("CRI-O would not start", after.fatalFindings())
	}
	var faults runtimeconfig.Findings
	fault := func(at runtimeconfig.Position, remedy, format string, args ...any) {
		f := finding(codeIneffectiveEdit, runtimeconfig.SeverityError, at, format, args...)
		f.Remedy = remedy
		faults = append(faults, f)
	}
	touched := slices.Clone(r.needs)
	for _, c := range r.asked {
		touched = append(touched, c.Path)
		switch got := after.inEffect(c.Path); {
		case c.New == nil && !after.keeps(c.Path), c.New != nil && tree.Equal(got.get(), c.New):
		case got.get() == nil:
			fault(got.position(), "Leave it out.", "this release does not read %s", formatKey(c.Path))
		case got.origin.Kind == runtimeconfig.FromDefault:
			fault(got.position(), "Leave it.", "%s is built in", formatKey(c.Path))
		default:
			fault(got.position(), "Change or remove what overrides it.", "%s is overridden by %s", formatKey(c.Path), cmp.Or(got.origin.Name, "this setting"))
		}
	}
	for _, name := range after.handlerNames() {
		h := after.handlers[name]
		if needed := slices.ContainsFunc(r.needs, func(path []string) bool { return after.handlerAt(path) == h }); h.flaw != nil && (needed || before.handlers[name].isLoaded()) {
			fault(h.flaw.Position, h.flaw.Remedy, "CRI-O would drop the handler %q, which %s", name, h.flaw.Message)
		}
	}
	for _, c := range tree.Moved(treeOf(before.sorted()), treeOf(after.sorted()), touched...) {
		if h := before.handlerAt(c.Path); h == nil || h.isLoaded() {
			fault(before.inEffect(c.Path).position(), "Make the change by hand.", "%s would change too", formatKey(c.Path))
		}
	}
	if len(faults) > 0 {
		return refuse("CRI-O would not load just what was asked", faults)
	}
	return nil
}

// isInstallable reports whether installing a program would cure a missing one.
func (h *handler) isInstallable() bool { return strings.HasPrefix(h.binary, "/") }

// handlerAt returns the handler that path is, or lies in.
func (p *prediction) handlerAt(path []string) *handler {
	if len(path) <= len(handlersPath) || !tree.HasPrefix(path, handlersPath) {
		return nil
	}
	return p.handlers[path[len(handlersPath)]]
}

// holder returns the entry that path is or lies in, and the rest of the path.
func (p *prediction) holder(path []string) (*entry, []string) {
	for i := range path {
		if e := p.entry(path[:i+1]...); e != nil {
			return e, path[i+1:]
		}
	}
	return nil, nil
}

// inEffect returns the value at any path, with its origin.
func (p *prediction) inEffect(path []string) *entry {
	e, keys := p.holder(path)
	if h := p.handlerAt(path); h != nil && len(keys) == 1 {
		return h.setting(keys[0])
	} else if e == nil {
		return nil
	}
	return e.member(keys...)
}

// keeps reports whether something that was to be removed is still there. A
// built-in default does not count, unless it is a handler that CRI-O loads.
func (p *prediction) keeps(path []string) bool {
	e := p.inEffect(path)
	if h := p.handlerAt(path); h != nil && len(path) == len(h.path) && h.isLoaded() {
		return true
	}
	return e.get() != nil && e.origin.Kind != runtimeconfig.FromDefault
}

func treeOf(entries []*entry) *tree.Node {
	root := tree.NewTable().Edit()
	for _, e := range entries {
		// No entry lies inside another.
		_ = root.Set(e.path, e.value)
	}
	return root.Done()
}
