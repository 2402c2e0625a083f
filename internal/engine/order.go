package engine

import (
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// orderSafely brings forward, at each step, the first change after which the daemon does
// as well as least. Where there is none, the order stays.
func (l *Launch) orderSafely(plan *review.Plan, least runtimeconfig.Outcome, isRead func(*review.Change) bool) {
	changes, done, forecast := plan.Changes, overlay.New(plan.Node), forecast{Launch: l}
	isSafe := func(next *review.Change) bool {
		if next.Old == nil && !isRead(next) {
			return true // a new file that the daemon does not read, such as a CDI spec
		}
		midway := overlay.New(done)
		midway.Set(next.Path, next.New, next.Mode)
		return !IsWorse(forecast.outcomeOn(midway), least)
	}
	for step := range len(changes) - 1 {
		for i := step + slices.IndexFunc(changes[step:], isSafe); i > step; i-- {
			changes[i], changes[i-1] = changes[i-1], changes[i]
		}
		done.Set(changes[step].Path, changes[step].New, changes[step].Mode)
	}
}

// forecast predicts the outcome on one state of a node after another.
type forecast struct {
	*Launch
	// read is all that the last prediction rests on. While that stays, so does its outcome.
	read    *overlay.Snapshot
	outcome runtimeconfig.Outcome
}

// outcomeOn returns "", which is worse than any outcome, if there is no prediction.
func (f *forecast) outcomeOn(node fs.FS) runtimeconfig.Outcome {
	if f.read != nil && f.read.Changed(node, "") == "" {
		return f.outcome
	}
	f.read, f.outcome = overlay.NewSnapshot(node), ""
	if next, _, _, err := f.On(f.read).Upcoming(); err == nil {
		if p, err := next.Likeliest(); err == nil {
			f.outcome = p.Summary().Outcome
		}
	}
	return f.outcome
}
