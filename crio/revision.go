package crio

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// revision is a change to a setup's files while it is being worked out.
type revision struct {
	*prediction
	owner string
	// roots are the trees of the files that change in place.
	roots map[*file]*tree.Node
	// additions are the entries for the owner's drop-in.
	additions []tree.Change
	// needs are the entries that the owner relies on, changed or not.
	needs [][]string
	// asked are the values that must then be in effect. A nil one must not be declared.
	asked []tree.Change
	// private is set once a value is copied from a file that not everyone may read.
	private bool
	// dropIn is the owner's file, once it is named.
	dropIn string
}

func (r *revision) root(f *file) *tree.Node { return cmp.Or(r.roots[f], f.doc.Root()) }

// setIn changes a value where a file has it.
func (r *revision) setIn(f *file, path []string, value *tree.Node) (err error) {
	if f.fault != nil {
		return f.fault
	}
	root := r.root(f)
	place := spelling(root, path)
	if len(spellings(root, path)) > 1 || value == nil {
		root = without(root, path)
	}
	if value != nil {
		root, err = root.With(place, value)
	}
	r.roots[f] = root
	return err
}

// erase removes an entry from every file, so that no earlier one comes to light.
func (r *revision) erase(path []string) {
	for _, f := range r.files {
		if f.doc != nil && len(spellings(r.root(f), path)) > 0 {
			r.roots[f] = without(r.root(f), path)
		}
	}
	r.ask(path, nil)
}

func (r *revision) add(path []string, value *tree.Node) {
	r.additions = append(r.additions, tree.Change{Path: path, New: value})
}

func (r *revision) ask(path []string, value *tree.Node) {
	r.asked = append(r.asked, tree.Change{Path: path, New: value})
}

func (r *revision) need(path []string) { r.needs = append(r.needs, path) }

// copyOf returns an entry's value for writing elsewhere, unknown keys included.
func (r *revision) copyOf(e *entry) *tree.Node {
	r.private = r.private || r.isPrivate(e)
	return detached(e.written)
}

// render returns the files that change.
func (r *revision) render() ([]*file, error) {
	if err := r.placeAdditions(); err != nil {
		return nil, err
	}
	var files []*file
	for _, f := range slices.SortedFunc(maps.Keys(r.roots), func(a, b *file) int { return r.compare(a.name, b.name) }) {
		doc, err := f.doc.Become(r.roots[f])
		if err != nil {
			return nil, err
		}
		files = append(files, &file{name: f.name, doc: doc})
	}
	return files, nil
}

func (r *revision) placeAdditions() (err error) {
	if len(r.additions) == 0 {
		return nil
	}
	if r.dropIn, err = r.winningName(); err != nil {
		return err
	}
	target := r.open(r.dropIn)
	for _, c := range r.additions {
		if err := r.setIn(target, c.Path, c.New); err != nil {
			return err
		}
	}
	return r.rescueRunc(target)
}

// rescueRunc repeats the handler runc in a second drop-in, for the releases that
// delete it after each file that names another default.
func (r *revision) rescueRunc(dropIn *file) error {
	runc, named := r.handlers["runc"], r.root(dropIn).Get(inFile(defaultPath)...)
	removed := slices.ContainsFunc(r.asked, func(c tree.Change) bool { return slices.Equal(c.Path, handlerPath("runc")) && c.New == nil })
	if keepsRunc.has(r.release) || named == nil || named.Str() == "runc" || !runc.isLoaded() || removed || r.dropInFolder == "" {
		return nil
	}
	handler := cmp.Or(r.root(dropIn).Get(inFile(runc.path)...), r.copyOf(runc.entry))
	return r.setIn(r.open(strings.TrimSuffix(dropIn.name, ".conf")+".runc.conf"), runc.path, handler)
}

// open returns the file of that name, or a new one.
func (r *revision) open(name string) *file {
	header := "# Written by go-runtimeconfig"
	if r.owner != "" {
		header += " for " + r.owner
	}
	return cmp.Or(r.file(name), parseFile(name, []byte(header+".\n")))
}

// winningName names the owner's drop-in so that CRI-O reads it after every file
// that sets the same entries. Without a drop-in folder it is the main file.
func (r *revision) winningName() (string, error) {
	if r.dropInFolder == "" && r.configPath != "" {
		return r.configPath, nil
	}
	last := &entry{file: &file{name: r.configPath}}
	for _, c := range r.additions {
		if e := r.entry(c.Path...); e != nil && e.file != nil && r.compare(e.file.name, last.file.name) > 0 {
			last = e
		}
	}
	base := strings.TrimSuffix("-runtimeconfig-"+url.QueryEscape(r.owner), "-") + ".conf"
	for length, prefix := 2, "99"; length <= maxPrefix && r.dropInFolder != ""; length, prefix = length+1, strings.Repeat("z", length) {
		if name := path.Join(r.dropInFolder, prefix+base); r.compare(name, last.file.name) >= 0 {
			return name, nil
		}
	}
	return "", refusal(codeIneffectiveEdit, last.position(), "Rename the file, or let CRI-O read a drop-in folder.",
		"no drop-in would be read after this file, so the change would not take effect")
}

// maxPrefix bounds the row of z's, which grows while two owners contest a setting.
const maxPrefix = 32

// write puts the files into the draft, and records what the owner relies on.
func (r *revision) write(draft *runtimeconfig.Draft, written []*file, after *prediction) error {
	needs := map[*file][]runtimeconfig.Path{}
	for _, path := range r.needs {
		if e := after.entry(path...); e != nil && e.file != nil {
			needs[e.file] = append(needs[e.file], spelling(e.file.doc.Root(), path))
		}
	}
	for _, f := range after.files {
		if !slices.Contains(written, f) && needs[f] == nil {
			continue
		}
		// A reload skips CRI-O's own completion of handlers, and forgets its flags.
		opts := runtimeconfig.WriteOptions{Mode: modeFor(r.private), Activation: runtimeconfig.Restart, Needs: needs[f]}
		if f.name == r.dropIn && r.private && r.file(f.name) != nil && !isPrivate(r.node, f.name) {
			return fmt.Errorf("%s is readable by everyone, and would receive values from a file that is not", f.name)
		}
		if err := draft.Write(f.name, f.doc.Bytes(), opts); err != nil {
			return err
		}
	}
	return nil
}
