package docker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// prediction is what every release makes of one file and one command line.
type prediction struct {
	*launch
	engine.Verdict
	file *engine.File
	// targets are the releases that the verdict is about: those that start, if any does.
	targets releases
	// declared is the file's value, with repeated keys merged as dockerd does.
	declared *tree.Node
	// runtimes are those of the flags and the file.
	runtimes *tree.Node
	// nestedSwitches are booleans inside objects that are no options, as in {"x": {"icc": false}}.
	// They take effect, since dockerd hands every boolean that it meets to the flag of that name.
	nestedSwitches *tree.Node
	findingList
}

// predict does only what decides whether dockerd starts, since every edit needs it.
// After an edit, earlier is the prediction before it.
func (l *launch) predict(earlier *prediction) (*prediction, error) {
	file, err := l.openMain()
	if err != nil {
		return nil, err
	}
	p := &prediction{launch: l, file: file, declared: mergeRepeats(file.Doc)}
	p.Verdict = l.NewVerdict("", runtimesKey, defaultKey)
	p.findingList = findingList{slices.Clip(l.faults.findings), l.faults.exiting}
	p.runtimes = p.value("runtimes")
	p.checkFile()
	p.checkSyntax()
	// Most edits change only runtimes, and settings that have passed are not checked twice.
	hasSameFlags := earlier != nil && earlier.Command == l.Command
	hadPassed := hasSameFlags && len(earlier.findings) == 0 && earlier.nestedSwitches == nil
	settingsPass := hadPassed && sameSettings(earlier.declared, p.declared)
	for _, n := range file.Doc.Root().Members() {
		if !settingsPass || concernsRuntimes(n) {
			p.checkOption(n)
		}
	}
	p.checkRuntimes()
	if !settingsPass {
		p.checkValues()
		p.checkLogging()
		p.checkCombinations()
	}
	p.conclude(earlier)
	return p, nil
}

var runtimesKey, defaultKey = []string{"runtimes"}, []string{"default-runtime"}

// conclude sums up the findings as a verdict. After an edit, every release that started before must still.
func (p *prediction) conclude(earlier *prediction) {
	asked := cmp.Or(p.starting(), p.possible)
	switch {
	case earlier != nil:
		asked = earlier.targets
	case p.Release == 0 && p.file.Doc.Source().Has(tree.TrailingText):
		// A second object is far more likely a mistake than a sign of an old release.
		asked = refusedSyntax[tree.TrailingText]
	}
	p.targets = cmp.Or(asked&^p.exiting, asked)
	if asked&^p.exiting == 0 {
		p.Outcome = runtimeconfig.Exits
	}
	p.Title = "Docker " + p.StatedRelease
	if p.Release == 0 {
		p.Title = p.targets.String()
	}
	for _, f := range p.findings {
		isFault := f.Severity == runtimeconfig.SeverityError || f.mayBeFatal
		if !isFault || !f.when.meets(asked) {
			continue
		}
		if asked.meets(^f.when) {
			f.Remedy = fmt.Sprintf("This holds for %s; if the release is another, state it. %s", f.when, f.Remedy)
		}
		p.Faults = append(p.Faults, f.Finding)
		// An edit might replace a value of the wrong type, and so lose it.
		p.Unreadable = p.Unreadable || f.Code == codeWrongType
	}
}

// starting returns the possible releases that start.
func (p *prediction) starting() releases { return p.possible &^ p.exiting }

// Again implements [engine.Prediction].
func (p *prediction) Again(l *engine.Launch) (engine.Prediction, error) {
	after := *p.launch
	after.Launch = l
	if l.Command != p.Command {
		after.parseFlags()
	}
	return after.predict(p)
}

// sameSettings reports whether two files have the same keys in the same order, and the
// same values, their runtimes aside.
func sameSettings(a, b *tree.Node) bool {
	settings := func(file *tree.Node) []*tree.Node {
		return slices.DeleteFunc(slices.Clone(file.Members()), concernsRuntimes)
	}
	isSame := func(x, y *tree.Node) bool { return x.Key == y.Key && tree.Equal(x, y) }
	return slices.EqualFunc(settings(a), settings(b), isSame)
}

func concernsRuntimes(n *tree.Node) bool { return n.Key == "runtimes" || n.Key == "default-runtime" }

// value returns an option's value, or nil if neither a flag nor the file gives one.
func (p *prediction) value(key string) *tree.Node {
	flagged, declared := p.flags.values.Get(key), p.declared.Get(key)
	switch {
	case declared.Is(tree.Null), declared.Is(tree.String) && declared.Text == "":
		return flagged
	case flagged.Is(tree.Table) && declared.Is(tree.Table):
		return union(flagged, declared)
	}
	return cmp.Or(declared, flagged, p.nestedSwitches.Get(key))
}

// isOff tells false from unset.
func isOff(n *tree.Node) bool { return n.Is(tree.Bool) && !n.True() }

// union returns the members of two tables. A later one replaces an earlier one whole.
func union(earlier, later *tree.Node) *tree.Node {
	kept := slices.DeleteFunc(slices.Clone(earlier.Children), func(n *tree.Node) bool { return later.Get(n.Key) != nil })
	return later.WithChildren(append(kept, later.Children...))
}
