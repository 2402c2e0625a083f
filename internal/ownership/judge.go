package ownership

import (
	"fmt"
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Seal is embedded in each public Daemon type, and brings the engine to a plan.
type Seal[O Opener] = seal.Mark[Judge[O]]

// Opener is an empty type of a daemon's package.
type Opener interface {
	// Open returns the engine's form of that package's Daemon, or false for any other value.
	Open(runtimeconfig.Daemon) (engine.Daemon, bool)
}

// Judge is the engine as package runtimeconfig sees it.
type Judge[O Opener] struct{}

// launch also sees through a caller's own type that embeds a daemon, or points at one.
func (Judge[O]) launch(public runtimeconfig.Daemon, node fs.FS) (*engine.Launch, error) {
	var opener O
	d, ok := opener.Open(public)
	if !ok {
		loaded, err := public.Inspect(argument.OrEmpty(nil))
		if err != nil {
			return nil, err
		}
		if d, ok = opener.Open(public.WithRelease(loaded.Release)); !ok {
			return nil, fmt.Errorf("a %T is none of the library's daemons", public)
		}
	}
	return d.Launch(node)
}

// Begin starts the review of a plan for a daemon, and completes the withdrawal of the
// owner's earlier changes from the draft.
func (j Judge[O]) Begin(public runtimeconfig.Daemon, draft *runtimeconfig.Draft) error {
	plan := review.Of(draft)
	l, err := j.launch(public, plan.Node)
	if err != nil {
		return err
	}
	l.JoinPlan(plan)
	plan.GuardsCommand, plan.GuardsDaemon = plan.GuardsCommand || l.IsCommand, plan.GuardsDaemon || !l.IsCommand
	if t, ok := engine.TenureOf(draft, l.Daemon).(*tenure); ok {
		if t.StatedRelease != l.StatedRelease {
			t.alsoOn = append(t.alsoOn, l)
		}
		return nil
	}
	t := &tenure{Launch: l, draft: draft, plan: plan, remarks: map[string]engine.Finding{}, written: map[string]bool{}}
	err = t.begin()
	if t.disk == nil && rootfs.IsUnseen(err) {
		plan.Reviewers = append(plan.Reviewers, unseenTenure{t, err})
		return nil
	}
	if err != nil {
		return err
	}
	plan.Reviewers = append(plan.Reviewers, t)
	return l.CheckStateFolder(t.disk.Prediction)
}
