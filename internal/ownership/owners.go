package ownership

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// claimsOf returns an owner's claims on the daemon whose view on the node is disk. For a
// ledger from the first release, which has none, they are what its records changed.
func claimsOf(l *engine.Launch, book *ledger.Book, owner string, disk *view) (claims, error) {
	holdings := holdingsOf(l, book, owner)
	for _, h := range holdings {
		// A rootless daemon's file is in another top folder than the system's.
		hasMoved := l.Lacks(h.Config) && topFolder(h.Config) == topFolder(disk.mainFile)
		if h.Config == disk.identity() || hasMoved {
			return slices.Clone(h.Claims), nil
		}
	}
	if len(holdings) > 0 || len(recordsOf(l, book, owner)) == 0 {
		return nil, nil
	}
	return claimsFromRecords(l, book, owner)
}

func topFolder(name string) string {
	top, _, _ := strings.Cut(rootfs.Name(name), "/")
	return top
}

// recordsOf returns an owner's records for this daemon.
func recordsOf(l *engine.Launch, book *ledger.Book, owner string) []ledger.Record {
	isForOthers := func(r ledger.Record) bool { return !slices.Contains(r.Daemons, string(l.Name)) }
	return slices.DeleteFunc(book.Records(owner), isForOthers)
}

// holdingsOf returns an owner's holdings in daemons of this name. A ledger from the first release has none.
func holdingsOf(l *engine.Launch, book *ledger.Book, owner string) []ledger.Holding {
	isForOthers := func(h ledger.Holding) bool { return h.Daemon != string(l.Name) }
	return slices.DeleteFunc(slices.Clone(book.Holdings(owner)), isForOthers)
}

// owners holds each owner's claims.
type owners map[string]claims

func ownersIn(l *engine.Launch, book *ledger.Book, disk *view) (all owners, err error) {
	all = owners{}
	for _, owner := range book.Owners() {
		if all[owner], err = claimsOf(l, book, owner, disk); err != nil {
			return nil, err
		}
	}
	// Each round settles one more level.
	for range len(all) - 1 {
		for _, owner := range book.Owners() {
			if len(holdingsOf(l, book, owner)) == 0 {
				all.without(owner).guessLevels(all[owner])
			}
		}
	}
	return all, nil
}

func (all owners) without(owner string) owners {
	others := maps.Clone(all)
	delete(others, owner)
	return others
}

// first returns the first owner, by name, who has a claim that passes a test, or "".
func (all owners) first(test func(ledger.Claim) bool) string {
	for _, owner := range slices.Sorted(maps.Keys(all)) {
		if slices.ContainsFunc(all[owner], test) {
			return owner
		}
	}
	return ""
}

// holderOf returns the owner whose value the daemon loads for a key, or "". One who wrote it
// comes before one who only asked.
func (all owners) holderOf(v *view, key []string) string {
	isOnKey := func(c ledger.Claim) bool { return tree.HasPrefix(key, c.Key) && v.decides(c, key) && v.holds(c) }
	return cmp.Or(all.first(func(c ledger.Claim) bool { return isChange(c) && isOnKey(c) }), all.first(isOnKey))
}

// decides reports whether a claim says what a key at or below its own is: all do, except that
// a runtime's existence says nothing of its settings.
func (v *view) decides(c ledger.Claim, key []string) bool {
	return len(key) == len(c.Key) || c.Kind == ledger.Wrote
}

// Owners adds to each owner its settings in a daemon, and returns the conflicts among them.
func (j Judge[O]) Owners(
	public runtimeconfig.Daemon, node fs.FS, book *ledger.Book, list []runtimeconfig.Owner,
) (runtimeconfig.Findings, error) {
	l, err := j.launch(public, node)
	if err != nil {
		return nil, err
	}
	disk, err := newView(l, node)
	if err != nil {
		return nil, err
	}
	all, err := ownersIn(l, book, disk)
	if err != nil {
		return nil, err
	}
	var conflicts []engine.Finding
	for i, owner := range list {
		others := all.without(owner.Name)
		disk.describe(&list[i], all[owner.Name], others)
		for _, c := range disk.contested(all[owner.Name]) {
			if winner := others.holderOf(disk, c.Key); winner != "" {
				conflicts = append(conflicts, disk.conflict(c, owner.Name, "has taken", winner))
			}
		}
	}
	return engine.Public(conflicts), nil
}

// describe lists an owner's settings, one for each key.
func (v *view) describe(owner *runtimeconfig.Owner, list claims, others owners) {
	seen := map[string]bool{}
	for _, c := range list {
		key, text := v.keyOf(c.Key), tree.FormatPath(c.Key)
		if key == nil || seen[text] {
			continue
		}
		seen[text] = true
		masked := engine.Assign(key, c.Value.Node, runtimeconfig.Origin{}).Value
		setting := runtimeconfig.OwnedSetting{Value: masked, Holds: v.holds(c)}
		for _, part := range v.Reported(key) {
			setting.Key = append(setting.Key, tree.MaskUserinfo(part))
		}
		if !setting.Holds {
			setting.TakenBy = others.holderOf(v, c.Key)
			owner.Holds = false
		} else if origin := v.get(c.Key).Origin; origin.Kind == runtimeconfig.FromFile && !v.isGenerated {
			owner.Files = append(owner.Files, origin.File)
		}
		owner.Settings = append(owner.Settings, setting)
	}
	slices.SortFunc(owner.Settings, func(a, b runtimeconfig.OwnedSetting) int { return slices.Compare(a.Key, b.Key) })
}
