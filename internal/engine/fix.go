package engine

import (
	"slices"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// maxFixes bounds the rehearsals for one report, each of which predicts the whole node.
// The findings beyond it get their fixes once the others are fixed.
const maxFixes = 64

// maxEffort bounds them further on a node with large files or many findings. It is in bytes
// of text, and a finding takes about as long as findingEffort of those.
const (
	maxEffort     = 4 << 20
	findingEffort = 200
)

// withFixes makes findings public. A repair becomes a fix only if a rehearsal shows
// that it changes something and is safe.
func (l *Launch) withFixes(findings []Finding) runtimeconfig.Findings {
	if l.Node == nil {
		return Public(findings)
	}
	// The rehearsals share one reading of the node.
	stage := l.On(overlay.New(overlay.NewSnapshot(l.Node)))
	present := sync.OnceValues(stage.On(stage.Node).report)
	offered, rehearsed, effort := 0, 0, 0
	return publish(findings, func(repair Step) runtimeconfig.Edit {
		// Unsafe repairs stay on the node, so they must not use up the offers.
		rehearsed++
		if offered == maxFixes || rehearsed > 4*maxFixes || effort >= maxEffort {
			return nil
		}
		effort += effortOf(present)
		if result, err := stage.rehearse(repair, present); err != nil || result == nil {
			return nil
		}
		offered++
		return l.Run(safely(repair))
	})
}

// effortOf returns what it takes to make a report again, or 0 if there is none.
func effortOf(present func() (*report, error)) (size int) {
	r, err := present()
	if err != nil {
		return 0
	}
	for _, f := range r.prediction.Files() {
		if f.Doc != nil {
			size += len(f.Doc.Source().Text)
		}
	}
	return size + findingEffort*len(r.findings)
}

// safely judges a repair again when it is planned, since other fixes may have changed the files.
func safely(repair Step) Step {
	return func(l *Launch) (*Result, error) {
		result, err := l.rehearse(repair, l.report)
		if !IsRefusal(err) {
			return result, err
		}
		skipped := Problem(l.Codes.FixSkipped, inFile(l.MainFile), "a fix was left out: %v", err).
			Do("Follow that finding's remedy by hand.").Warning()
		return &Result{Findings: []Finding{skipped}}, nil
	}
}

// rehearse returns the result of a repair, which is nil if it changes nothing, or a
// refusal if it is not safe.
func (l *Launch) rehearse(repair Step, present func() (*report, error)) (*Result, error) {
	before, err := present()
	if err != nil {
		return nil, err
	}
	result, err := Lasting(repair)(l.On(l.Node))
	changes := result.Changes(l.Node)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	if err := l.checkUnclaimed(changes); err != nil {
		return nil, err
	}
	after, err := l.On(result.After(l.Node)).report()
	if err != nil {
		return nil, err
	}
	if _, err := weigh(&review.Plan{Node: l.Node}, before.Effective, after.Effective); err != nil {
		return nil, Refuse(err.Error())
	}
	if key := l.protectedChange(before.prediction, after.prediction, result.Vouches); key != "" && !l.mendsSyntax(changes) {
		return nil, Refuse("it would change " + key + ", which only a person may decide")
	}
	return &Result{Writes: result.Writes}, nil
}

// protectedChange returns the name of a protected setting that differs, or "". It makes no
// exception for a daemon that does not start, since containers outlive their daemon.
func (l *Launch) protectedChange(before, after Prediction, vouched []string) string {
	for _, c := range Differences(before, after) {
		if l.Protected.match(c.Path) && !slices.Equal(c.Path, vouched) {
			return after.Setting(c.Path).Name
		}
	}
	return ""
}

// mendsSyntax reports whether the changes are only to files that could not be parsed, or
// to new ones. The daemon then loads what their author wrote, and nothing that we chose.
func (l *Launch) mendsSyntax(changes []Write) (mends bool) {
	for _, w := range changes {
		f, err := l.Open(w.Name)
		if err != nil || f.Fault == nil {
			return false
		}
		mends = mends || f.Doc == nil
	}
	return mends
}
