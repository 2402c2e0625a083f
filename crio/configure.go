package crio

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Configure is [Update] on a node. The function sees what the files declare
// between them, without built-in defaults or flags.
//
// A change goes to the file that decides the setting, and a setting that no file
// has goes to the owner's drop-in. A removal is made in every file. Like
// [Daemon.Ensure], the edit is refused unless CRI-O would start with the changes
// in effect and nothing else moved.
//
// For an owner, change is first called with an empty Config: what it sets there stays
// while this owner does, whoever wrote it.
func (d Daemon) Configure(change func(*Config) error) runtimeconfig.Edit {
	return engine.Configure(d.engine(), tree.NewTable(), change)
}

// set implements [engine.Driver.Set].
func set(targets []engine.Prediction, change engine.Change) (request *engine.Request, err error) {
	r := newRevision(targets)
	declared := r.declared()
	var want *tree.Node
	if want, r.needs, err = change(r.prediction, declared); err != nil {
		return nil, err
	}
	if err := r.configure(schema.members[topTable], nil, declared, want); err != nil {
		return nil, err
	}
	return r.request(targets), nil
}

// declared returns the last entry that a file gives each path.
func (p *prediction) declared() *tree.Node {
	var entries []*entry
	for _, e := range p.sorted() {
		if e := e.lastInFile(); e != nil {
			entries = append(entries, e)
		}
	}
	return treeOf(entries)
}

func (e *entry) lastInFile() *entry {
	for e != nil && e.file == nil {
		e = e.replaced
	}
	return e
}

// configure descends to the entries in which two trees differ.
func (r *revision) configure(k *key, path []string, old, want *tree.Node) error {
	if tree.Equal(old, want) {
		return nil
	}
	if k.valueType != nil || k.name() == anyName {
		return r.configureEntry(path, old, want)
	}
	for _, member := range slices.Concat(want.Members(), old.Members()) {
		// A member that both trees have is visited once, as want's.
		kept := want.Get(member.Key)
		if kept != nil && kept != member {
			continue
		}
		next, _ := k.member(member.Key)
		if err := r.configure(next, append(slices.Clip(path), member.Key), old.Get(member.Key), kept); err != nil {
			return err
		}
	}
	return nil
}

func (r *revision) configureEntry(path []string, old, want *tree.Node) error {
	if want == nil {
		r.erase(path)
		return nil
	}
	r.open = append(r.open, path)
	if old == nil {
		for keys, value := range want.Leaves() {
			r.ask(slices.Concat(path, keys), value)
		}
		// A table replaces the built-in handler, so it has to repeat it.
		if e := r.entry(path...); e != nil && e.isBuiltIn() && want.Is(tree.Table) {
			want = overlay(r.copyOf(e), want)
		}
		r.add(path, want)
		return nil
	}
	last := r.entry(path...).lastInFile()
	deciding := last.file
	if !r.MayWrite(deciding) || r.IsForbidden(deciding) {
		return r.repeatWith(last, old, want)
	}
	for _, c := range tree.Diff(old, want) {
		r.ask(slices.Concat(path, c.Path), c.New)
		if err := r.setIn(deciding, slices.Concat(path, c.Path), c.New); err != nil {
			return err
		}
	}
	return nil
}

// repeatWith writes an entry of another file anew, with the changes from old to want.
func (r *revision) repeatWith(e *entry, old, want *tree.Node) error {
	if !want.Is(tree.Table) {
		r.ask(e.path, want)
		r.add(e.path, want)
		return nil
	}
	repeated := r.copyOf(e).Edit()
	for _, c := range tree.Diff(old, want) {
		r.ask(slices.Concat(e.path, c.Path), c.New)
		if err := repeated.Set(c.Path, c.New); err != nil {
			return err
		}
	}
	r.add(e.path, repeated.Done())
	return nil
}
