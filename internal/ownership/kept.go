package ownership

import (
	"cmp"
	"errors"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const codeKept = review.CodeKept

// errProvided is the obstacle where no correction was refused.
var errProvided = errors.New("the node's distribution now sets it too")

// reportWhatStays names each of the owner's changes that it no longer asks for and that is still there.
func (t *tenure) reportWhatStays(final *view) {
	if t.isUnchanged {
		return
	}
	for _, r := range t.lostRecords() {
		if len(t.had) == 0 && t.plan.Reverts && r.Activates {
			t.draft.Report(engine.Problem(codeKept, tree.Position{File: r.Path},
				"this file is gone, and if what %s wrote in it has moved, it stays", t.Owner).
				Do("Run the owner's change with adoption (-adopt), and revert that.").Warning().Finding)
		}
	}
	for _, c := range t.had.where(isChange) {
		isPartOfCreated := !final.isRuntime(c.Key) && t.had.creates(final, c.Key)
		if isPartOfCreated || t.isAsked(c.Key) {
			continue
		}
		if remark, stays := t.whyItStays(final, c); stays {
			t.draft.Report(remark.Finding)
		}
	}
}

func (t *tenure) whyItStays(final *view, c ledger.Claim) (remark engine.Finding, stays bool) {
	remark, isExplained := t.remarks[tree.FormatPath(c.Key)]
	if c.Kind == ledger.Created {
		remark, isExplained = t.remarks[final.runtimeOf(c.Key)]
	}
	at, name := final.place(c.Key), final.get(c.Key).Name
	remains := t.remainsIn(final)(c)
	wasChanged := !t.disk.holds(c) && final.declared(c.Key) != nil && t.others.holderOf(final, c.Key) == ""
	isInFlag := final.holds(c) && final.get(c.Key).Origin.Kind == runtimeconfig.FromFlag
	switch {
	case remains && isExplained:
	case remains && t.left.find(c.Kind, c.Key) != nil:
		reason, _, _ := strings.Cut(cmp.Or(t.obstacle, errProvided).Error(), "\n")
		remark = engine.Problem(codeKept, at, "%s could not be taken back: %s", name, reason).
			Do("Take it out by hand, or revert again when that is settled.").Warning()
	case isInFlag:
		remark = engine.Problem(codeKept, at, "%s stays, since a flag now gives it", name).
			Do("Remove the flag.").Warning()
	case wasChanged && t.plan.Reverts:
		remark = engine.Problem(codeKept, at, "%s stays, since it has been changed after %s wrote it", name, t.Owner).
			Info()
	default:
		return remark, false
	}
	return remark, true
}
