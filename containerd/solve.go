package containerd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// No rule says where an edit must go on every release and every mix of files.
// So solve tries the likely places in turn, and keeps the first edit whose
// prediction is what was asked for and nothing else.

// goal returns the settings that should be in effect, given those that are.
type goal func(*prediction) (*tree.Node, error)

// target is a goal as it applies to one release.
type target struct {
	before *prediction
	want   *tree.Node
	// least is the worst outcome that will do.
	least runtimeconfig.Outcome
}

// solution is an edit that meets all targets.
type solution struct {
	targets []target
	edits   rewrites
	// after is the prediction of the newest release.
	after *prediction
}

// solve finds the edit for a goal. The outcome must be as good as least and as the present one.
func (l *launch) solve(g goal, least runtimeconfig.Outcome) (*solution, error) {
	readers, err := l.readers()
	if err != nil {
		return nil, err
	}
	s := &solution{}
	for _, p := range readers {
		if p.unreadable {
			return nil, p.refuseAsIs()
		}
		want, err := g(p)
		if err != nil {
			return nil, err
		}
		s.targets = append(s.targets, target{p, want, slices.MaxFunc([]runtimeconfig.Outcome{least, p.outcome}, byHealth)})
	}
	err = s.search(0, nil)
	if isRefusal(err) && len(s.targets) > 1 {
		return nil, s.explainApart()
	}
	return s, err
}

// explainApart says why no edit suits all releases: what stops one, or else that they disagree.
func (s *solution) explainApart() error {
	for _, t := range slices.Backward(s.targets) {
		if err := (&solution{targets: []target{t}}).search(0, nil); err != nil {
			return err
		}
	}
	return refusal("the releases that can read the files differ on them, so no edit is right on all; give the release", s.caveats()...)
}

func byHealth(a, b runtimeconfig.Outcome) int { return health(a) - health(b) }

// search meets the targets from i on, given edits that meet those before it.
func (s *solution) search(i int, edits rewrites) error {
	if i == len(s.targets) {
		s.edits = edits
		return nil
	}
	t := s.targets[i]
	now, err := t.predict(edits)
	if err != nil {
		return err
	}
	changes := t.pending(now)
	if len(changes) == 0 {
		if s.after, err = now, t.check(now); err != nil {
			return err
		}
		return s.search(i+1, edits)
	}
	// The first place is the natural one, so its failure says most.
	var failure error
	for site := range now.sites(changes) {
		trial, err := now.write(changes, site, edits)
		for j := i; j >= 0 && err == nil; j-- {
			err = s.verify(j, trial, j == i)
		}
		if err == nil {
			err = s.search(i+1, trial)
		}
		if err == nil {
			return nil
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (s *solution) verify(i int, edits rewrites, newest bool) error {
	after, err := s.targets[i].predict(edits)
	if err != nil {
		return err
	}
	if newest {
		s.after = after
	}
	return s.targets[i].check(after)
}

func (s *solution) caveats() runtimeconfig.Findings {
	readers := make([]*prediction, len(s.targets))
	for i, t := range s.targets {
		readers[i] = t.before
	}
	return caveats(readers...)
}

func (t target) predict(edits rewrites) (*prediction, error) {
	if len(edits) == 0 {
		return t.before, nil
	}
	return t.before.predict(t.before.release, edits)
}

// pending returns the changes asked for that are not yet in effect. Old is the present value.
func (t target) pending(now *prediction) (changes []tree.Change) {
	var compare func(key []string, f *field, old, want *tree.Node, isEntry bool)
	compare = func(key []string, f *field, old, want *tree.Node, isEntry bool) {
		switch {
		case old == want:
		case len(want.Members()) > 0 || old.Is(tree.Table) && (want.Is(tree.Table) || want == nil && !isEntry):
			for _, member := range want.Members() {
				compare(append(key, member.Key), f.member(member.Key, now.release), old.Get(member.Key), member, !f.isGroup())
			}
			for _, member := range old.Members() {
				if want.Get(member.Key) == nil {
					compare(append(key, member.Key), f.member(member.Key, now.release), member, nil, !f.isGroup())
				}
			}
		case want.Is(tree.Table) && !isEntry:
		case !tree.Equal(old, want) && !tree.Equal(now.config.Get(key...), want):
			changes = append(changes, tree.Change{Path: slices.Clone(key), Old: now.config.Get(key...), New: want})
		}
	}
	compare(make([]string, 0, 10), now.schema, t.before.config, t.want, false)
	return changes
}

// check returns a refusal unless after is what the target wants.
func (t target) check(after *prediction) error {
	if health(after.outcome) < health(t.least) {
		if health(t.before.outcome) < health(t.least) {
			return t.before.refuseAsIs()
		}
		return refusal(fmt.Sprintf("the edit would break %s", after.name()), withoutFixes(after.faults)...)
	}
	if after.outcome != runtimeconfig.Exits {
		if clashes := after.adviseChance(); len(clashes) > 0 {
			return refusal(fmt.Sprintf("what %s loads is left to chance", after.name()), clashes...)
		}
	}
	var findings runtimeconfig.Findings
	for _, c := range after.differences(t.want) {
		present := t.before.value(c.Path...)
		f := problem(codeSideEffect, firstPosition(c.New, present, after.layers[0].root), "%s would change from %s to %s",
			shortKey(c.Path), show(c.Path, present), show(c.Path, after.value(c.Path...))).
			remedy("Set it to what it should be, or remove it, before this edit.")
		if !tree.Equal(t.before.config.Get(c.Path...), c.Old) {
			f = problem(codeNoEffect, cmp.Or(tree.Position(after.originOf(c.Path).Position), f.at()), "%s would be %s (%s), not %s",
				shortKey(c.Path), show(c.Path, after.value(c.Path...)), after.originOf(c.Path), show(c.Path, c.Old)).
				remedy("Change what decides it, if this release has such a setting.")
		}
		findings = append(findings, f.as(runtimeconfig.SeverityError))
	}
	if findings == nil {
		return nil
	}
	return refusal("no edit does just what is asked on "+after.name(), findings...)
}

// differences returns the settings that are not as wanted. Old is the wanted value.
func (p *prediction) differences(want *tree.Node) []tree.Change {
	changes := slices.DeleteFunc(tree.Moved(want, p.config, []string{"version"}), func(c tree.Change) bool {
		f := p.schema.at(c.Path, p.release)
		if f == nil {
			// A spelling that this release ignores makes way for the proper one.
			return c.New == nil && optionKeys.member(c.Path[len(c.Path)-1], newestKnown) != nil
		}
		return f.isDefault(c.Old) && f.isDefault(c.New)
	})
	// A runtime exists even if it has no settings.
	wanted := want.Get(p.key(runtimesSetting)...)
	for _, runtime := range p.runtimes().Members() {
		if wanted.Get(runtime.Key) == nil && isZero(runtime) {
			changes = append(changes, tree.Change{Path: p.key(runtimesSetting, runtime.Key), New: runtime})
		}
	}
	return changes
}

// refuseAsIs refuses to edit files on which the daemon fails already.
func (p *prediction) refuseAsIs() error {
	err := refusal(fmt.Sprintf("%s does not work with the files as they are", p.name()), p.faults...)
	for _, f := range p.faults {
		if f.Code == codeSyntax || f.Code == codeWrongType {
			return sourceRefusal{err, &tree.Error{File: f.File, Line: f.Line, Column: f.Column, Cause: f.Message}}
		}
	}
	return err
}

// sourceRefusal is a refusal in which errors.As also finds a fault of the text.
type sourceRefusal struct {
	error
	source *tree.Error
}

func (e sourceRefusal) Unwrap() []error { return []error{e.error, e.source} }

func refusal(reason string, findings ...runtimeconfig.Finding) error {
	return &runtimeconfig.RefusedError{Reason: reason, Findings: findings}
}

func withoutFixes(findings runtimeconfig.Findings) runtimeconfig.Findings {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Fix = nil
	}
	return findings
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*runtimeconfig.RefusedError](err)
	return refused
}
