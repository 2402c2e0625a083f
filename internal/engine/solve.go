package engine

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// No rule says where an edit must go on every release and in every mix of files. So a
// driver proposes the likely places in turn, and the first that passes the judge is kept.

// Requester turns a change into a request of the targets, the newest of which comes first.
type Requester func(targets []Prediction) (*Request, error)

// Request is a change in a driver's terms.
type Request struct {
	// Goals are met in order, each on top of the proposals that met those before it.
	Goals []Goal
	// Options returns what files mean to the owner, by name, given the newest release's
	// prediction after the edit. It may list files that do not change. Any other that
	// does change needs a restart.
	Options func(after Prediction) map[string]runtimeconfig.WriteOptions
	// Remarks returns the findings that go with the edit.
	Remarks func(after Prediction) []Finding
	// Relies is passed on to the result.
	Relies [][]string
}

// Goal is a change as it applies to one release.
type Goal struct {
	Before Prediction
	// Asked are the values that must be in effect afterwards. A nil one must not be set.
	Asked []tree.Change
	// OfFlags are the values that flags or variables are to give, or for nil no longer.
	OfFlags []tree.Change
	// Open are the keys under which other values may change too, as in a new runtime.
	Open [][]string
	// Propose yields edits of what is there now, the most natural first. If it is nil,
	// the goal must hold as things are.
	Propose func(now Prediction) iter.Seq2[Proposal, error]
	// Objections returns what else stands against a result on this daemon. It may be nil.
	Objections func(after Prediction) []Finding
}

// Proposal is an edit that may meet a goal.
type Proposal struct {
	Files  []*File
	Copies []Copy
}

// Only returns the Propose of a goal that has one way to be met.
func Only(proposal Proposal, err error) func(Prediction) iter.Seq2[Proposal, error] {
	return func(Prediction) iter.Seq2[Proposal, error] {
		return func(yield func(Proposal, error) bool) { yield(proposal, err) }
	}
}

// Solve finds the edit for a request. On each target the outcome must be as good as
// least, and as the present one.
func (l *Launch) Solve(least runtimeconfig.Outcome, requester Requester) (*Result, error) {
	s, err := l.search(least, requester)
	if err != nil {
		return nil, err
	}
	return s.result()
}

// solver is the search for one edit.
type solver struct {
	*Request
	present *Launch
	targets []Prediction
	least   runtimeconfig.Outcome
	attempt
}

// attempt is the node with the proposals so far.
type attempt struct {
	launch *Launch
	copies []Copy
	// serviceWrites change the flags.
	serviceWrites []Write
	// after is the prediction of the newest target, once it has been judged.
	after Prediction
}

func (l *Launch) search(least runtimeconfig.Outcome, requester Requester) (*solver, error) {
	targets, err := l.Targets()
	if err != nil {
		return nil, err
	}
	if targets[0].Summary().Unreadable {
		return nil, l.RefuseAsIs(targets[0])
	}
	request, err := requester(targets)
	if err != nil {
		return nil, err
	}
	s := &solver{Request: request, present: l, targets: targets, least: least}
	s.attempt, err = s.meet(request.Goals, 0, attempt{launch: l})
	_, isInText := errs.As[*tree.Error](err)
	switch {
	case isInText && targets[0].Summary().Outcome == runtimeconfig.Exits:
		// A value of the wrong type is in the proposal's way, and in the daemon's.
		return nil, l.RefuseAsIs(targets[0])
	case IsRefusal(err) && len(request.Goals) > 1:
		return nil, s.explainApart(err)
	}
	return s, err
}

// meet extends an attempt that meets the goals before the ith to one that meets all.
func (s *solver) meet(goals []Goal, i int, soFar attempt) (attempt, error) {
	if i == len(goals) {
		return soFar, nil
	}
	now, err := s.predict(goals[i], soFar.launch)
	if err != nil {
		return soFar, err
	}
	proposals := Only(Proposal{}, nil)
	if goals[i].Propose != nil {
		proposals = goals[i].Propose
	}
	// The first proposal is the natural one, so its failure says most.
	var failure error
	for proposal, err := range proposals(now) {
		var next attempt
		if err == nil {
			next, err = s.try(goals[:i+1], soFar, proposal, now)
		}
		if err == nil {
			next, err = s.meet(goals, i+1, next)
		}
		if err == nil {
			return next, nil
		}
		failure = cmp.Or(failure, err)
	}
	return soFar, failure
}

// try judges a proposal for the last of the goals, on which now is the prediction so far.
func (s *solver) try(goals []Goal, soFar attempt, proposal Proposal, now Prediction) (attempt, error) {
	next := soFar
	changesFlags, err := next.changeFlags(goals[len(goals)-1], now)
	if err != nil {
		return next, err
	}
	if len(proposal.Files) == 0 && !changesFlags {
		return next, s.check(goals[len(goals)-1], &next, now)
	}
	if err := s.present.checkCopies(proposal.Copies); err != nil {
		return next, err
	}
	next.launch = next.launch.With(proposal.Files...)
	next.copies = slices.Concat(soFar.copies, proposal.Copies)
	for _, goal := range slices.Backward(goals) {
		after, err := s.predict(goal, next.launch)
		if err != nil {
			return next, err
		}
		if err := s.check(goal, &next, after); err != nil {
			return next, err
		}
	}
	return next, nil
}

func (s *solver) predict(goal Goal, l *Launch) (Prediction, error) {
	if l == s.present {
		return goal.Before, nil
	}
	return goal.Before.Again(l)
}

func (s *solver) check(goal Goal, a *attempt, after Prediction) error {
	if goal.Before == s.targets[0] {
		a.after = after
	}
	return s.judge(goal, a.launch, after)
}

// explainApart says why no edit suits all releases: what stops one, or else that they disagree.
func (s *solver) explainApart(together error) error {
	for _, target := range s.targets {
		i := slices.IndexFunc(s.Goals, func(goal Goal) bool { return goal.Before == target })
		if i < 0 || s.Goals[i].Propose == nil {
			return together
		}
		if _, err := s.meet(s.Goals[i:i+1], 0, attempt{launch: s.present}); err != nil {
			return err
		}
	}
	return Refuse("the releases that can read the files differ on them, so no edit is right on all; give the release",
		s.present.caveats(s.targets)...)
}

func (s *solver) remarks() []Finding {
	// An edit may narrow the releases that start, as Docker's does.
	findings := s.present.caveats(append([]Prediction{s.after}, s.targets[1:]...))
	if v := s.after.Summary(); v.Outcome != runtimeconfig.Runs {
		findings = append(findings, v.Faults...)
	}
	if s.Remarks != nil {
		findings = append(findings, s.Remarks(s.after)...)
	}
	return findings
}

func (s *solver) result() (*Result, error) {
	options := map[string]runtimeconfig.WriteOptions{}
	for _, f := range s.launch.rewritten {
		options[f.Name] = runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart}
	}
	if s.Options != nil {
		maps.Copy(options, s.Options(s.after))
	}
	result := &Result{Findings: s.remarks(), Relies: s.Relies}
	names := slices.Sorted(maps.Keys(options))
	// The main file comes first.
	if i := slices.Index(names, s.present.MainFile); i > 0 {
		names = slices.Concat(names[i:i+1], names[:i], names[i+1:])
	}
	for _, name := range names {
		f, err := s.launch.Open(name)
		if err != nil {
			return nil, err
		}
		if f.IsMissing() {
			continue
		}
		s.present.parsed.add(f.Doc)
		write := Write{Name: name, Content: f.Doc.Bytes(), WriteOptions: options[name], IsPredicted: true}
		write.Mode = s.present.modeFor(name, s.copies)
		result.Writes = append(result.Writes, write)
	}
	result.Writes = append(result.Writes, s.serviceWrites...)
	return result, nil
}
