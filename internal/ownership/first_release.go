package ownership

import (
	"maps"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// claimsFromRecords works out the claims of a ledger from the first release: what its records changed.
func claimsFromRecords(l *engine.Launch, book *ledger.Book, owner string) (claims, error) {
	records := recordsOf(l, book, owner)
	// Other owners' own files may override the records, and so does a record's file under a new name.
	then := overlay.New(l.Node)
	for _, other := range book.Owners() {
		for _, r := range book.Records(other) {
			if r.Before == nil {
				then.Set(r.Path, nil, 0)
			}
		}
	}
	for _, r := range records {
		siblings, _ := rootfs.ReadDir(l.Node, path.Dir(r.Path))
		for _, sibling := range siblings {
			name := path.Join(path.Dir(r.Path), sibling.Name())
			if r.After != nil && l.Lacks(r.Path) && ledger.Same(contentOf(l.Node, name), r.After) {
				then.Set(name, nil, 0)
			}
		}
	}

	before, after := overlay.New(then), overlay.New(then)
	for _, r := range records {
		before.Set(r.Path, r.Before, r.Mode)
		after.Set(r.Path, r.After, r.Mode)
	}
	base, err := newView(l, before)
	if err != nil {
		return nil, err
	}
	final, err := base.on(l, after)
	if err != nil {
		return nil, err
	}
	return writtenBetween(base, final), nil
}

// lostRecords returns those of the owner's records whose files are gone.
func (t *tenure) lostRecords() []ledger.Record {
	if t.Owner == "" {
		return nil
	}
	return slices.DeleteFunc(recordsOf(t.Launch, t.plan.Book, t.Owner), func(r ledger.Record) bool {
		return ledger.Same(r.Before, r.After) || r.After == nil || !t.Lacks(r.Path)
	})
}

// guessLevels orders claims that were worked out from the first release's records, by what each replaced.
func (all owners) guessLevels(list claims) {
	for i, later := range list {
		for _, c := range slices.Concat(slices.Collect(maps.Values(all))...) {
			if isStacked(c) && undoes(later, c) {
				list[i].Level = max(list[i].Level, c.Level+1)
			}
		}
	}
}

// withoutWhatRecordsNeed drops the claims on what stays for the needs of owners who have no
// claims to show for them, such as those of the first release. Their records now have it.
func (t *tenure) withoutWhatRecordsNeed(own claims, records []ledger.Record) (claims, error) {
	lacksClaims := slices.ContainsFunc(slices.Collect(maps.Keys(t.others)), func(owner string) bool {
		return t.hasOnlyNeeds(owner, t.others[owner])
	})
	if t.plan.RemoveHeld || !lacksClaims || !slices.ContainsFunc(own, t.remainsIn(t.base)) {
		return own, nil
	}
	node := overlay.New(t.Node)
	for _, r := range records {
		content, err := t.plan.Book.Alone(t.Owner, r, contentOf(t.Node, r.Path))
		if err != nil {
			return nil, err
		}
		node.Set(r.Path, content, rootfs.ModeOf(t.Node, r.Path))
	}
	alone, err := t.disk.on(t.Launch, node)
	if err != nil {
		return nil, err
	}
	return own.where(func(c ledger.Claim) bool {
		return !t.remainsIn(t.base)(c) || t.remainsIn(alone)(c)
	}), nil
}

// hasOnlyNeeds reports whether only an owner's records say what it relies on. One that has left,
// and only keeps what a person holds, has neither those nor claims on what it asked for.
func (t *tenure) hasOnlyNeeds(owner string, list claims) bool {
	hasNeeds := func(r ledger.Record) bool { return len(r.Needs) > 0 }
	return !slices.ContainsFunc(list, isAsked) && slices.ContainsFunc(recordsOf(t.Launch, t.plan.Book, owner), hasNeeds)
}
