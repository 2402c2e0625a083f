package runtimeconfig

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
)

// judge is the engine, which every [Daemon] carries.
type judge interface {
	Review(Daemon, *Draft, *review.Plan) error
}

// review has the engine judge the settled draft for each guarded daemon, and takes over
// the order and the modes that it decides.
func (d *Draft) review(changes []*draftFile) (*review.Plan, error) {
	plan := &review.Plan{Owner: d.owner, Node: d.disk, Reverts: d.reverts, Reported: d.hasReported}
	for _, file := range changes {
		plan.Changes = append(plan.Changes, d.forReview(file))
	}
	if len(changes) == 0 {
		return plan, nil
	}
	for _, daemon := range d.guarded {
		if err := seal.Open[judge](daemon).Review(daemon, d, plan); err != nil {
			return nil, err
		}
	}
	for i, c := range plan.Changes {
		file := d.files[c.Path]
		file.narrowed = c.Mode != file.mode
		file.mode = c.Mode
		changes[i] = file
	}
	return plan, nil
}

func (d *Draft) forReview(file *draftFile) *review.Change {
	w := file.withdrawal
	restores := d.reverts && w != nil && ledger.Same(file.content, w.Record.Before)
	isOwnersFile := file.onDisk == nil || (w != nil && w.Content == nil)
	return &review.Change{
		Path: file.path, Old: file.onDisk, New: file.content, Mode: file.mode,
		MayNarrow:     isOwnersFile && file.written && !file.modeChosen,
		Restores:      restores,
		RestoresFault: restores && w.Record.Mends,
	}
}

func (d *Draft) hasReported(code, file string, line int) bool {
	return slices.ContainsFunc(d.findings, func(f Finding) bool {
		return f.Code == Code(code) && f.File == file && f.Line == line
	})
}
