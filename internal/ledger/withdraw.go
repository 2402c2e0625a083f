package ledger

import (
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Withdrawal is the effect of taking back one record.
type Withdrawal struct {
	Record Record
	// Content is the file without the owner's changes.
	Content []byte
	// Kept are the places of the changes that stay because someone has altered them.
	Kept []tree.Position
	// Stays are the units that are left whole.
	Stays []Stay

	owner   string
	rebased map[string]Record
	// latest is the file as the last of the later owners left it.
	latest []byte
	// keptItsPlace is set if the mirrors stay in the order on disk, which then says nothing of the owner's wish.
	keptItsPlace bool
}

// Untracked returns the withdrawal of a file that the owner has no record of, but has settings in.
// The records that others have of it follow its corrections.
func (b *Book) Untracked(owner string, r Record) *Withdrawal {
	others := maps.Clone(b.records[r.Path])
	delete(others, owner)
	return &Withdrawal{Record: r, Content: r.After, owner: owner, rebased: others}
}

// Alone returns a file's current content without a record's changes, whoever needs them.
func (b *Book) Alone(owner string, r Record, current []byte) ([]byte, error) {
	content, _, err := b.followCopy(owner, r, current).undo(current, nil)
	return content, err
}

// Withdraw works out how to take an owner's record out of a file's current
// content. The book changes only with Commit.
func (b *Book) Withdraw(owner string, r Record, current []byte) (*Withdrawal, error) {
	return b.withdraw(owner, r, current, nil, Record.undo)
}

// Held has the paths in a file that stay, by the owner who takes them over, or else under "".
type Held map[string][][]string

// WithdrawSettings is Withdraw for a daemon's file, which it also leaves tidy.
func (b *Book) WithdrawSettings(owner string, r Record, current []byte, held Held) (*Withdrawal, error) {
	return b.withdraw(owner, r, current, held, Record.undoTidily)
}

type undoer func(r Record, current []byte, needs [][]string) ([]byte, []tree.Position, error)

func (b *Book) withdraw(owner string, r Record, current []byte, held Held, undo undoer) (*Withdrawal, error) {
	r, undo = b.followCopy(owner, r, current), keepingHostTable(undo)
	w := &Withdrawal{Record: r, owner: owner, rebased: map[string]Record{}}
	stack := b.records[r.Path]
	var needs [][]string
	for _, heir := range slices.Sorted(maps.Keys(held)) {
		if stack[heir].Level <= r.Level {
			needs = append(needs, held[heir]...)
		}
	}
	var err error
	units := r.units()
	byLevel := func(x, y string) int { return stack[x].Level - stack[y].Level }
	for _, name := range slices.SortedFunc(maps.Keys(stack), byLevel) {
		later := stack[name]
		if later.Level <= r.Level {
			continue
		}
		w.latest = later.After
		if later.Before, _, err = undo(r, r.asWritten(later.Before, units), needs); err != nil {
			return nil, err
		}
		needs = slices.Concat(needs, later.Needs, held[name])
		for _, u := range units {
			if stack[name].reliesOn(u) {
				needs = append(needs, u)
				later.After = r.withoutEdits(u, stack[name].Before, later.After)
				w.keep(u, name, current)
			}
		}
		units = slices.DeleteFunc(units, stack[name].reliesOn)
		if later.After, _, err = undo(r, r.asWritten(later.After, units), needs); err != nil {
			return nil, err
		}
		later.Inherited = later.inheritedSince(stack[name])
		later.Supports = joinSupports(later.Supports, r.Supports)
		later.Activates, later.Mends = later.Activates || r.Activates, later.Mends || r.Mends
		if len(r.Folders) > len(later.Folders) {
			later.Folders = r.Folders
		}
		w.rebased[name] = later
	}
	var going []Unit
	for _, u := range units {
		if r.isEdited(u, current) && !b.RemovesHeld {
			w.keep(u, "", current)
		} else {
			going = append(going, u)
		}
	}
	return w, w.takeOut(r.asWritten(current, going), needs, undo)
}

// takeOut undoes the record in the current content, around the units that stay.
func (w *Withdrawal) takeOut(current []byte, needs [][]string, undo undoer) (err error) {
	var staying []*tree.Node
	for _, stay := range w.Stays {
		if stay.Unit.isFile() {
			w.Content = current
			return nil
		}
		needs = append(needs, stay.Unit)
		staying = append(staying, w.Record.valueOf(stay.Unit, current))
	}
	w.Content, w.Kept, err = undo(w.Record, current, needs)
	w.Kept = slices.DeleteFunc(w.Kept, func(at tree.Position) bool {
		return slices.ContainsFunc(staying, func(unit *tree.Node) bool { return isWithin(at, unit) })
	})
	return err
}

func joinSupports(own, inherited []Support) []Support {
	joined := slices.Clone(own)
	for _, s := range inherited {
		isSame := func(o Support) bool { return slices.Equal(o.Path, s.Path) && slices.Equal(o.For, s.For) }
		if !slices.ContainsFunc(own, isSame) {
			joined = append(joined, s)
		}
	}
	return joined
}

// Commit drops the withdrawn record and rewrites those above it.
func (b *Book) Commit(w *Withdrawal) {
	delete(b.records[w.Record.Path], w.owner)
	b.changed[w.owner] = true
	for owner, r := range w.rebased {
		b.put(owner, r)
	}
}

// parse returns nil for content that is no document.
func (r Record) parse(content []byte) *file { return open(r.Path, content) }

// undo returns current without r's changes, except those at the needed paths.
func (r Record) undo(current []byte, needs [][]string) ([]byte, []tree.Position, error) {
	untouched := Same(current, r.After)
	switch {
	case untouched && len(needs) == 0:
		return r.Before, nil, nil
	case current == nil || r.After == nil:
		return current, nil, nil
	}
	now, after, before := r.parse(current), r.parse(r.After), r.parse(r.Before)
	byLines, keptLines := r.undoLines(current, needs)
	if now == nil || after == nil || before == nil {
		return byLines, keptLines, nil
	}

	want, conflicts := merge.Undo(before.Root(), after.Root(), now.Root())
	want = r.keepNeeded(want, before.Root(), now.Root(), needs)
	kept := r.keptPlaces(conflicts, want, before.Root(), now.Root())
	// Going by lines also restores comments, order and spelling.
	if doc := open(r.Path, byLines); doc != nil && len(keptLines) == 0 && tree.Equal(doc.Root(), want) {
		return byLines, kept, nil
	}
	undone, err := now.Become(want)
	if err != nil {
		return nil, nil, err
	}
	if r.Before == nil && len(want.Children) == 0 && len(now.Source().Comments) <= len(after.Source().Comments) {
		return nil, kept, nil
	}
	return undone.Bytes(), kept, nil
}

// keptPlaces returns where someone has altered a value of the owner's, or added to
// a table that the owner made and needed, such as its runtime, which is left in part.
func (r Record) keptPlaces(conflicts []merge.Conflict, want, before, now *tree.Node) (kept []tree.Position) {
	for _, c := range conflicts {
		if c.Ours != nil {
			kept = append(kept, c.Ours.Position())
		}
	}
	for _, path := range r.Needs {
		altered := slices.ContainsFunc(conflicts, func(c merge.Conflict) bool { return tree.HasPrefix(c.Path, path) })
		left := want.Get(path...)
		isLeftInPart := left.Is(tree.Table) && !tree.Equal(left, now.Get(path...))
		if !altered && before.Get(path...) == nil && isLeftInPart {
			kept = append(kept, now.Get(path...).Position())
		}
	}
	return kept
}

// keepNeeded puts back into want what later owners need, and what supports
// anyone's additions.
func (r Record) keepNeeded(want, before, now *tree.Node, needs [][]string) *tree.Node {
	keep := func(path []string) {
		if value := now.Get(path...); value != nil {
			if with, err := want.With(path, value); err == nil {
				want = with
			}
		}
	}
	for _, path := range needs {
		if now.Get(path...) == nil && now.Has(path...) {
			want = withItem(want, path)
		}
		keep(path)
	}
	isAddition := func(c tree.Change) bool { return c.New != nil }
	// One support may be what another supports.
	for range 2 {
		for _, s := range r.Supports {
			if !s.isHostTable() && slices.ContainsFunc(tree.Moved(before.Get(s.For...), want.Get(s.For...)), isAddition) {
				keep(s.Path)
			}
		}
	}
	return want
}

// withItem returns root with the last key of path as an item of the list that the others lead to.
func withItem(root *tree.Node, path []string) *tree.Node {
	if root.Has(path...) {
		return root
	}
	list, item := path[:len(path)-1], tree.NewString(path[len(path)-1])
	return tree.Put(root, list, tree.NewArray(append(slices.Clip(root.Get(list...).Items()), item)...))
}
