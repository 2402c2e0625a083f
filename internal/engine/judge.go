package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// judge returns a refusal unless after, the prediction for a rewritten launch, is what
// the goal asks for and nothing else.
func (s *solver) judge(goal Goal, rewritten *Launch, after Prediction) error {
	l, before, now := s.present, goal.Before.Summary(), after.Summary()
	refuse := func(reason string, findings []Finding) error {
		return Refuse(fmt.Sprintf(reason, before.Title), l.foreseen(rewritten, findings)...)
	}

	oldFaults := byFault(before.Faults)
	newFaults := slices.DeleteFunc(slices.Clone(now.Faults), func(f Finding) bool {
		return oldFaults[faultOf(f.Finding)] != nil
	})
	fallsShort := IsWorse(now.Outcome, s.least)
	switch {
	case l.IsMidway:
	case fallsShort && len(newFaults) < len(now.Faults) && IsWorse(before.Outcome, s.least):
		return l.RefuseAsIs(goal.Before)
	case len(newFaults) > 0:
		return refuse("the edit would break %s", newFaults)
	case fallsShort || IsWorse(now.Outcome, before.Outcome):
		return refuse("the edit would break %s", now.Faults)
	}

	var findings []Finding
	if goal.Objections != nil {
		findings = goal.Objections(after)
	}
	if len(findings) == 0 {
		findings = slices.Concat(l.unmet(goal, after), l.sideEffects(goal, after))
	}
	if len(findings) > 0 {
		return refuse("no edit does just what is asked on %s", findings)
	}
	return nil
}

// linesInText matches the line and column of a position that a message quotes.
var linesInText = regexp.MustCompile(`:\d+:\d+\b`)

// faultOf identifies a finding apart from its lines, which an edit moves.
func faultOf(f runtimeconfig.Finding) string {
	return string(f.Code) + linesInText.ReplaceAllString(f.Message, "")
}

// byFault returns the first finding of each fault.
func byFault(findings []Finding) map[string]*Finding {
	faults := map[string]*Finding{}
	for i, f := range slices.Backward(findings) {
		faults[faultOf(f.Finding)] = &findings[i]
	}
	return faults
}

// Remaining returns those of the earlier findings whose faults are among the present ones, at their present places.
func Remaining(earlier, present []Finding) (remaining []Finding) {
	faults := byFault(present)
	for _, f := range earlier {
		if same := faults[faultOf(f.Finding)]; same != nil {
			f.Position, f.Related = same.Position, same.Related
			remaining = append(remaining, f)
		}
	}
	return remaining
}

// unmet returns a finding for each value that was asked for and is not in effect.
func (l *Launch) unmet(goal Goal, after Prediction) (findings []Finding) {
	for _, asked := range goal.Asked {
		if holds(after, asked) {
			continue
		}
		got := after.Setting(asked.Path)
		remedy := "Change or remove what decides it."
		if IsByFlag(got.Origin) && !l.EditsFlags {
			remedy = "Change or remove what decides it, or " + AllowFlagEdits + "."
		}
		if got.Origin.Kind == runtimeconfig.FromDefault {
			remedy = "Leave it out: this release has no such setting, or has it built in."
		}
		if l.DropIn != "" {
			remedy = "If another file overrides the drop-in, name one that is read later, or none. Otherwise: " + remedy
		}
		f := Problem(l.Codes.NoEffect, l.placeOf(got), "%s would stay (%s)", got.Name, got.Origin)
		if asked.New != nil {
			f = Problem(f.Code, f.At(), "%s would be %s (%s), not %s",
				got.Name, Show(asked.Path, got.Value), got.Origin, Show(asked.Path, asked.New))
		}
		findings = append(findings, f.Do("%s", remedy))
	}
	return findings
}

func holds(after Prediction, asked tree.Change) bool {
	got, runtimes := after.Value(asked.Path), after.Summary().RuntimesKey
	isRuntime := len(asked.Path) == len(runtimes)+1 && tree.HasPrefix(asked.Path, runtimes)
	switch {
	case tree.Equal(got, asked.New):
		return true
	case isRuntime && (asked.New == nil || got == nil):
		// A runtime exists even if it has only defaults.
		return false
	case asked.New == nil && after.Setting(asked.Path).Origin.Kind == runtimeconfig.FromDefault:
		return true
	}
	return after.IsInert(tree.Change{Path: asked.Path, Old: asked.New, New: got})
}

// sideEffects returns a finding for each setting that changes though nobody asked.
func (l *Launch) sideEffects(goal Goal, after Prediction) (findings []Finding) {
	allowed := slices.Grow(slices.Clip(goal.Open), len(goal.Asked))
	for _, asked := range goal.Asked {
		allowed = append(allowed, asked.Path)
	}
	for _, c := range Differences(goal.Before, after, allowed...) {
		old, got := goal.Before.Setting(c.Path), after.Setting(c.Path)
		findings = append(findings, Problem(l.Codes.SideEffect, l.placeOf(got), "%s would change too, from %s to %s",
			got.Name, Show(c.Path, old.Value), Show(c.Path, got.Value)).
			Do("Set it to what it should be, or remove it, before this edit."))
	}
	return findings
}

// Differences returns the settings that the daemon takes otherwise in b than in a,
// apart from those under the allowed keys.
func Differences(a, b Prediction, allowed ...[]string) []tree.Change {
	old, now := a.Settings(), b.Settings()
	changes := slices.DeleteFunc(tree.Moved(old, now, allowed...), b.IsInert)
	// A runtime exists even if it has only defaults.
	runtimes := b.Summary().RuntimesKey
	for _, runtime := range now.Get(runtimes...).Members() {
		if !runtime.IsZero() || old.Get(runtimes...).Get(runtime.Key) != nil {
			continue
		}
		key := append(slices.Clip(runtimes), runtime.Key)
		overlaps := func(other []string) bool { return tree.HasPrefix(key, other) || tree.HasPrefix(other, key) }
		if !slices.ContainsFunc(allowed, overlaps) {
			changes = append(changes, tree.Change{Path: key, New: runtime})
		}
	}
	return changes
}

func (l *Launch) placeOf(s Setting) tree.Position {
	return cmp.Or(tree.Position(s.Origin.Position), inFile(l.MainFile))
}

// Departures returns how the same release on this launch differs from a wanted prediction,
// or a refusal if it does worse. Old is the wanted value.
func (l *Launch) Departures(want Prediction) ([]tree.Change, error) {
	got, err := want.Again(l)
	if err != nil {
		return nil, err
	}
	if v := got.Summary(); IsWorse(v.Outcome, want.Summary().Outcome) {
		return nil, Refuse("the edit would break "+v.Title, l.foreseen(l, v.Faults)...)
	}
	return Differences(want, got), nil
}
