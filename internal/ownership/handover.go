package ownership

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const codeKept = review.CodeKept

// heldRuntimes returns the runtimes that the owner created, and that stay whole because
// someone has built on them.
func (t *tenure) heldRuntimes() (held []string, err error) {
	for _, c := range t.had {
		name := t.disk.runtimeOf(c.Key)
		if c.Kind != ledger.Created || t.disk.runtime(name) == nil {
			continue
		}
		stays := func(at tree.Position, format string, args ...any) engine.Finding {
			return engine.Problem(codeKept, at, "the runtime %q stays whole, since "+format, append([]any{name}, args...)...).
				Do("To remove it all the same, revert with Policy.RemoveHeld (-remove-held).")
		}
		heir, addition := t.heirOf(name), t.additionTo(name)
		switch {
		case t.plan.Reverts && (heir == "" || t.plan.RemoveHeld) && t.isOthersDefault(name):
			return nil, t.PublishError(engine.Refuse("the revert would take away the default runtime",
				engine.Problem(t.Codes.UndefinedDefault, t.disk.place(t.disk.defaultKey), "someone has made %q the default runtime", name).
					Do("Name another default first.")))
		case t.plan.RemoveHeld:
			continue
		case heir != "":
			t.remarks[name] = stays(t.disk.place(c.Key), "%s relies on it", heir).Info()
		case addition != nil:
			t.remarks[name] = stays(t.disk.place(addition), "someone has set %s in it", addition[len(addition)-1]).Warning()
		default:
			continue
		}
		held = append(held, name)
	}
	return held, nil
}

// heirOf returns another owner who relies on a runtime, or "".
func (t *tenure) heirOf(name string) string {
	return t.others.first(func(c ledger.Claim) bool {
		isAsDefault := slices.Equal(c.Key, t.disk.defaultKey) && c.Value.Str() == name
		removedIt := t.disk.isRuntime(c.Key) && c.Kind == ledger.Wrote
		return isAsDefault || (t.disk.runtimeOf(c.Key) == name && !removedIt)
	})
}

// additionTo returns the key of a value in one of the owner's runtimes that is not the owner's, or nil.
func (t *tenure) additionTo(name string) []string {
	for below, value := range t.disk.runtime(name).Leaves() {
		key := slices.Concat(t.disk.runtimeKey(name), below)
		isOwn := func(c ledger.Claim) bool { return slices.Equal(c.Key, key) && tree.Equal(c.Value.Node, value) }
		if !slices.ContainsFunc(t.had, isOwn) && !t.disk.has(key, nil) && !t.hasRecordOf(name, below, value) {
			return key
		}
	}
	return nil
}

// hasRecordOf reports whether the owner added a value to a runtime in the distribution's input.
// There are no claims on that file, and a boot script may have copied it over the daemon's.
func (t *tenure) hasRecordOf(runtime string, key []string, value *tree.Node) bool {
	isIn := func(name string, content []byte) bool {
		doc := document.Guess(name, content)
		return doc != nil && slices.ContainsFunc(appendTables(nil, nil, doc.Root(), runtime), func(table []string) bool {
			return tree.Equal(doc.Root().Get(table...).Get(key...), value)
		})
	}
	input, _ := rootfs.Resolve(t.Node, t.Distribution().Input)
	return slices.ContainsFunc(recordsOf(t.Launch, t.plan.Book, t.Owner), func(r ledger.Record) bool {
		return r.Path == input && isIn(r.Path, r.After) && !isIn(r.Path, r.Before)
	})
}

// isOthersDefault reports whether a runtime is the default, and would still be without the owner.
func (t *tenure) isOthersDefault(name string) bool {
	own := t.had.find(ledger.Wrote, t.disk.defaultKey)
	return t.disk.get(t.disk.defaultKey).Value.Str() == name && (own == nil || own.Value.Str() != name)
}

// bequeath gives the heirs the claims on what they rely on, keeps those on the runtimes that
// people hold, and returns the claims that are left to take back.
func (t *tenure) bequeath(held []string) (own claims) {
	for _, c := range t.had.where(isChange) {
		name := t.disk.runtimeOf(c.Key)
		isHeld := slices.Contains(held, name)
		switch heir := t.heirOf(name); {
		case isHeld && heir == "":
			t.left = append(t.left, c)
		case isHeld:
			c.Parent = ""
			if !t.passPrevious(c) {
				t.heirs[heir] = append(t.heirs[heir], c)
			}
		case t.disk.isRuntime(c.Key), name != "" && t.had.find(ledger.Created, t.disk.runtimeKey(name)) != nil:
			own = append(own, c)
		case !t.bequeathValue(c):
			own = append(own, c)
		}
	}
	return own
}

// bequeathValue gives a claim on one setting or item to an owner who has replaced it or asks
// for it too, and reports whether there is one.
func (t *tenure) bequeathValue(c ledger.Claim) bool {
	added, removed := itemsOf(c)
	wantsIt := func(other ledger.Claim) bool {
		switch {
		case !slices.Equal(other.Key, c.Key):
			return false
		case len(added) > 0:
			return isAsked(other) && slices.Contains(other.Value.Strings(), added[0])
		case len(removed) > 0:
			// One who has replaced the owner's list would not have the older items back either.
			return slices.ContainsFunc(t.had, func(own ledger.Claim) bool { return !own.Value.IsZero() && undoes(other, own) })
		}
		return isAsked(other) && tree.Equal(other.Value.AsList(), c.Value.AsList())
	}
	if t.passPrevious(c) {
		return true
	}
	heir := t.others.first(wantsIt)
	if heir == "" || !t.disk.holds(c) {
		return false
	}
	// If the heir has written the value itself, the owner's was lost before that.
	if !t.heirs[heir].wrote(c) {
		t.heirs[heir] = append(t.heirs[heir], c)
	}
	t.remarks[tree.FormatPath(c.Key)] = engine.Problem(codeKept, t.disk.place(c.Key),
		"%s stays, since %s relies on it", t.disk.get(c.Key).Name, heir).Info()
	return true
}

// passPrevious tells an owner who has replaced a claim's value what was there before both, and
// reports whether there is one.
func (t *tenure) passPrevious(c ledger.Claim) bool {
	replacesIt := func(later ledger.Claim) bool { return undoes(later, c) && (isOnItem(c) || later.From == t.Owner) }
	heir := t.heirs.first(replacesIt)
	if heir == "" || t.disk.holds(c) {
		return false
	}
	list := t.heirs[heir]
	i := slices.IndexFunc(list, replacesIt)
	if changesNothing := isOnItem(c) || tree.Equal(list[i].Value.Node, c.Previous.Node); changesNothing {
		t.heirs[heir] = slices.Delete(list, i, i+1)
		t.heirs.redirect(c.Key, heir, c.From)
	} else {
		list[i].Previous, list[i].From = c.Previous, c.From
	}
	return true
}

// retireLost drops other owners' claims on values that a person or a script took away, and
// that this owner now writes again. It is this owner who knows what they replace.
func (t *tenure) retireLost(written claims) {
	for owner, list := range t.heirs {
		t.heirs[owner] = list.where(func(c ledger.Claim) bool {
			replacesIt := func(later ledger.Claim) bool { return later.From == owner && slices.Equal(later.Key, c.Key) }
			isLost := c.Kind == ledger.Wrote && !t.base.holds(c) && t.heirs.first(replacesIt) == ""
			return !isLost || !written.wrote(c)
		})
	}
}

// handOver enters the heirs' new claims in the book.
func (t *tenure) handOver() {
	for owner, list := range t.heirs {
		if reflect.DeepEqual(list, t.others[owner]) {
			continue
		}
		holding := ledger.Holding{Daemon: string(t.Name), Config: t.disk.mainFile, Claims: list}
		holdings := slices.DeleteFunc(slices.Clone(t.plan.Book.Holdings(owner)), func(h ledger.Holding) bool {
			return h.Daemon == holding.Daemon && h.Config == holding.Config
		})
		holdings = append(holdings, holding)
		slices.SortStableFunc(holdings, func(a, b ledger.Holding) int { return cmp.Compare(a.Daemon, b.Daemon) })
		t.plan.Book.SetHoldings(owner, holdings)
	}
}

// reportWhatStays names each of the owner's changes that it no longer asks for and that is still there.
func (t *tenure) reportWhatStays(final *view) {
	if t.isUnchanged {
		return
	}
	for _, c := range t.had.where(isChange) {
		name, setting := final.runtimeOf(c.Key), final.get(c.Key)
		isPartOfCreated := !final.isRuntime(c.Key) && t.had.find(ledger.Created, final.runtimeKey(name)) != nil
		remark, explained := t.remarks[tree.FormatPath(c.Key)]
		if c.Kind == ledger.Created {
			remark, explained = t.remarks[name]
		}
		wasChanged := !t.disk.holds(c) && final.declared(c.Key) != nil && t.others.holderOf(final, c.Key) == ""
		switch {
		case isPartOfCreated, t.isAsked(c.Key):
			continue
		case explained && t.remainsIn(final)(c):
		case t.left.find(c.Kind, c.Key) != nil && t.remainsIn(final)(c):
			remark = engine.Problem(codeKept, final.place(c.Key), "%s could not be taken back: %v", setting.Name, cmp.Or(t.obstacle, errInput)).
				Do("Take it out by hand, or revert again when that is settled.").Warning()
		case wasChanged && t.plan.Reverts:
			remark = engine.Problem(codeKept, final.place(c.Key), "%s stays, since it has been changed after %s wrote it", setting.Name, t.Owner).Info()
		default:
			continue
		}
		t.draft.Report(remark.Finding)
	}
}

var errInput = errors.New("the node's distribution now sets it too")
