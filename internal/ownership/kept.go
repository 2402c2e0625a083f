package ownership

import (
	"cmp"
	"errors"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const codeKept = review.CodeKept

// errProvided is the obstacle where no correction was refused.
var errProvided = errors.New("the node's distribution now sets it too")

// reportWhatStays names each of the owner's changes that it no longer asks for and that is still there.
func (t *tenure) reportWhatStays(final *view) {
	if t.isUnchanged {
		return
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
	switch {
	case remains && isExplained:
	case remains && t.left.find(c.Kind, c.Key) != nil:
		remark = engine.Problem(codeKept, at, "%s could not be taken back: %v", name, cmp.Or(t.obstacle, errProvided)).
			Do("Take it out by hand, or revert again when that is settled.").Warning()
	case wasChanged && t.plan.Reverts:
		remark = engine.Problem(codeKept, at, "%s stays, since it has been changed after %s wrote it", name, t.Owner).
			Info()
	default:
		return remark, false
	}
	return remark, true
}
