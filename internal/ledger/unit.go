package ledger

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Unit is the path of a table that stays whole or goes whole, since a part of it means something
// else: a mirror without its capabilities may be pushed to. The empty path is the whole file.
type Unit []string

// units returns those that a record made or replaced. They follow from its contents, so the
// records of every release have them.
func (r Record) units() (units []Unit) {
	if r.isOneUnit() && !Same(r.Before, r.After) {
		return []Unit{{}}
	}
	for _, url := range without(r.mirrorsIn(r.After), r.mirrorsIn(r.Before)) {
		units = append(units, Unit{MirrorsKey, url})
	}
	return units
}

// isOneUnit reports whether the file is a CDI spec, of which each writer states the whole.
func (r Record) isOneUnit() bool { return rootOf(r.Path, r.After).Has("cdiVersion") }

func (u Unit) isFile() bool { return len(u) == 0 }

// String names the unit for a message, without secrets.
func (u Unit) String() string {
	if u.isFile() {
		return "the file"
	}
	return secret.Path(u)
}

// isSameURL reports whether two keys are the same to containerd, which assumes https.
func isSameURL(a, b string) bool {
	bare := func(url string) string { return strings.TrimRight(strings.TrimPrefix(url, "https://"), "/") }
	return bare(a) == bare(b)
}

// in returns the unit's path as a file spells it.
func (u Unit) in(root *tree.Node) Unit {
	if u.isFile() || root.Has(u...) {
		return u
	}
	parent, key := u[:len(u)-1], u[len(u)-1]
	for spelt := range root.Get(parent...).Keys() {
		if isSameURL(spelt, key) {
			return append(slices.Clone(parent), spelt)
		}
	}
	return u
}

// IsAmong reports whether one of the paths is the unit's, or lies in it.
func (u Unit) IsAmong(paths [][]string) bool {
	return slices.ContainsFunc(paths, func(path []string) bool {
		return len(path) >= len(u) && slices.EqualFunc(u, path[:len(u)], isSameURL)
	})
}

// HasNeeds reports whether these are the record's needs, however its URLs are spelt.
func (r Record) HasNeeds(needs [][]string) bool {
	return slices.EqualFunc(r.Needs, needs, func(a, b []string) bool { return slices.EqualFunc(a, b, isSameURL) })
}

// valueOf returns nil if the content lacks the unit, or is no document.
func (r Record) valueOf(u Unit, content []byte) *tree.Node {
	if content == nil {
		return nil
	}
	root := rootOf(r.Path, content)
	return root.Get(u.in(root)...)
}

// isEdited reports whether the content has a unit, and not as the record left it or found it.
func (r Record) isEdited(u Unit, content []byte) bool {
	now := r.valueOf(u, content)
	if now == nil {
		return u.isFile() && content != nil
	}
	isRespelt := !rootOf(r.Path, content).Has(u...)
	return isRespelt || (!tree.Equal(now, r.valueOf(u, r.After)) && !tree.Equal(now, r.valueOf(u, r.Before)))
}

// reliesOn reports whether a record needs or changes a unit that an earlier one made.
func (r Record) reliesOn(u Unit) bool {
	after := r.valueOf(u, r.After)
	return after != nil && (u.IsAmong(r.Needs) || !tree.Equal(after, r.valueOf(u, r.Before)))
}

// withUnit returns the content with a unit as source has it, or without it if source lacks it.
func (r Record) withUnit(content []byte, u Unit, source []byte) []byte {
	if u.isFile() {
		return source
	}
	return r.withValue(content, u, r.valueOf(u, source))
}

func (r Record) withValue(content []byte, u Unit, value *tree.Node) []byte {
	doc := r.parse(content)
	if doc == nil {
		return content
	}
	root := doc.Root()
	if spelt := u.in(root); !slices.Equal(spelt, u) {
		root = root.Without(spelt...)
	}
	root = tree.Put(root, u, value)
	if value == nil {
		root = withoutEmptied(root, doc.Root(), nil)
	}
	changed, err := doc.Become(root)
	if err != nil {
		return content
	}
	return changed.Bytes()
}

// asWritten returns the content with units as the record left them, so that undoing it takes them out whole.
func (r Record) asWritten(content []byte, units []Unit) []byte {
	for _, u := range units {
		// Comments alone would be left of a file that the owner made.
		isOwnFile := u.isFile() && r.Before == nil && content != nil
		if isOwnFile || r.isEdited(u, content) {
			content = r.withUnit(content, u, r.After)
		}
	}
	return content
}

// withoutEdits returns what an owner has written, less what people had done to a unit in the
// content that it found. Their edits so stay recognisable, and go on holding the unit.
func (r Record) withoutEdits(u Unit, found, written []byte) []byte {
	value := r.valueOf(u, written)
	if u.isFile() || value == nil || !r.isEdited(u, found) {
		return written
	}
	own, _ := merge.ThreeWay(r.valueOf(u, found), value, r.valueOf(u, r.After))
	return r.withValue(written, u, own)
}

// Stay is a unit that a withdrawal leaves whole.
type Stay struct {
	Unit     Unit
	Position tree.Position
	// Heir is the owner who relies on the unit, and takes it over. If there is none, a person
	// has edited it, and it stays its owner's.
	Heir string
}

// keep notes that a unit stays if the current content has it.
func (w *Withdrawal) keep(u Unit, heir string, current []byte) {
	at := tree.Position{File: w.Record.Path}
	value := w.Record.valueOf(u, current)
	switch {
	case u.isFile() && current != nil:
	case value == nil:
		return
	default:
		at = value.Position()
	}
	w.Stays = append(w.Stays, Stay{u, at, heir})
}

// held returns the units that stay for a person's sake.
func (w *Withdrawal) held() (units []Unit) {
	for _, stay := range w.Stays {
		if stay.Heir == "" {
			units = append(units, stay.Unit)
		}
	}
	return units
}

// IsHeld reports whether some unit stays for a person's sake.
func (w *Withdrawal) IsHeld() bool { return len(w.held()) > 0 }

// Carry returns the owner's next record of the file, with the held units still the owner's.
func (w *Withdrawal) Carry(next Record, isWritten bool) Record {
	r := w.Record
	if w.keptItsPlace {
		next.Leads = r.Leads
	}
	for _, u := range w.held() {
		next.Before = r.withUnit(next.Before, u, r.Before)
		if isWritten {
			next.After = r.withoutEdits(u, w.Content, next.After)
		} else {
			next.After = r.withUnit(next.After, u, r.After)
		}
		if r.Before == nil && len(bytes.TrimSpace(next.Before)) == 0 {
			next.Before = nil
		}
	}
	return next
}

// Leaves reports whether two contents of the file have a unit alike.
func (r Record) Leaves(u Unit, old, content []byte) bool {
	return tree.Equal(r.valueOf(u, old), r.valueOf(u, content))
}

// Missing returns the record's units that a file no longer has.
func (r Record) Missing(current []byte) []Unit {
	return slices.DeleteFunc(r.units(), func(u Unit) bool { return u.isFile() || r.valueOf(u, current) != nil })
}

// isWithin reports whether a position is that of a value, or of one inside it.
func isWithin(at tree.Position, value *tree.Node) bool {
	isWithinChild := func(child *tree.Node) bool { return isWithin(at, child) }
	return value != nil && (value.Position() == at || slices.ContainsFunc(value.Children, isWithinChild))
}
