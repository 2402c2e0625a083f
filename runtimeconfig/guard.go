package runtimeconfig

import (
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
)

// judge leads to the engine, and every [Daemon] carries.
type judge interface {
	// Begin adds a reviewer for the daemon to the draft's plan.
	Begin(Daemon, *Draft) error
	// Owners adds the settings to the owners, and returns the conflicts among them.
	Owners(daemon Daemon, node fs.FS, book *ledger.Book, owners []Owner) (Findings, error)
}

// review has the engine judge the settled draft for each guarded daemon. It returns the
// changes that remain, with the order and the modes that the engine decides.
func (d *Draft) review(changes []*draftFile) ([]*draftFile, error) {
	plan := d.plan()
	for _, file := range changes {
		plan.Changes = append(plan.Changes, d.forReview(file))
	}
	for _, reviewer := range plan.Reviewers {
		if err := reviewer.Review(); err != nil {
			return nil, err
		}
	}
	for _, file := range d.order {
		if plan.Settled[file.path] {
			file.withdrawal, file.content, file.written = nil, file.onDisk, false
		}
	}
	changes = nil
	for _, c := range plan.Changes {
		file := d.files[c.Path]
		file.narrowed = c.Mode != file.mode
		file.mode = c.Mode
		changes = append(changes, file)
	}
	return changes, nil
}

func (d *Draft) forReview(file *draftFile) *review.Change {
	w := file.withdrawal
	restores := d.plan().Reverts && w != nil && ledger.Same(file.content, w.Record.Before)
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
