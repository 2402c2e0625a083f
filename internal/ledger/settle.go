package ledger

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Settle returns what to write when an owner, starting from the withdrawn file,
// has asked for wanted. What the file on disk has already stays where it stands.
func (w *Withdrawal) Settle(onDisk, wanted []byte) []byte {
	if onDisk == nil || wanted == nil || Same(onDisk, w.Content) || Same(wanted, w.Content) {
		return wanted
	}
	name, untouched := w.Record.Path, Same(onDisk, w.Record.After)
	disk, want := open(name, onDisk), open(name, wanted)
	if disk == nil || want == nil {
		if !untouched && slices.Equal(sortedLines(onDisk), sortedLines(wanted)) {
			return onDisk
		}
		return wanted
	}
	root := want.Root()
	if hasMirrors(name) {
		root = merge.MarkOrder("hosts.toml", root)
	}
	if root != want.Root() && w.keepsItsPlace(onDisk, wanted) {
		root, w.keptItsPlace = want.Root(), true
	}
	settled, err := disk.Become(root)
	if err != nil || (settled != disk && untouched && !w.keptItsPlace) {
		return wanted
	}
	return settled.Bytes()
}

func sortedLines(content []byte) []string { return slices.Sorted(slices.Values(splitLines(content))) }

// keepsItsPlace reports whether an owner asks for its mirrors just as it did before, so that
// their order on disk can stay. Withdrawn and added again, they would otherwise pass those
// of later owners at each run.
func (w *Withdrawal) keepsItsPlace(onDisk, wanted []byte) bool {
	mirrorsIn := w.Record.mirrorsIn
	disk, want, earlier := mirrorsIn(onDisk), mirrorsIn(wanted), mirrorsIn(w.Record.After)
	for _, u := range w.held() {
		earlier = without(earlier, u[1:]) // it was not withdrawn, and stands among the others
	}
	own := without(want, mirrorsIn(w.Content))
	others := without(want, own)
	leads := !isLast(own, want)
	// An owner that found no other mirrors has not shown whether it puts its own first.
	leadsAsBefore := leads == w.Record.Leads || len(mirrorsIn(w.Record.Before)) == 0
	sameAsBefore := slices.Equal(own, without(earlier, mirrorsIn(w.Record.Before))) && leadsAsBefore
	sameOnDisk := slices.Equal(own, without(disk, others)) && slices.Equal(others, without(disk, own))
	// An owner that puts its mirrors first gives way to other owners, and not to people.
	return sameAsBefore && sameOnDisk && (!leads || slices.Equal(disk, mirrorsIn(w.latest)))
}

// mirrorsIn returns a file's mirrors, in the order that they are tried.
func (r Record) mirrorsIn(content []byte) []string {
	if !hasMirrors(r.Path) {
		return nil
	}
	return slices.Collect(rootOf(r.Path, content).Get(MirrorsKey).Keys())
}

// PutsMirrorFirst reports whether the record puts a mirror before other people's.
func (r Record) PutsMirrorFirst() bool {
	all := r.mirrorsIn(r.After)
	return !isLast(without(all, r.mirrorsIn(r.Before)), all)
}

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(unwanted, item) })
}

func isLast(some, all []string) bool { return tree.HasSuffix(all, some) }
