package crio

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// revision is a change to a launch's files while it is being worked out.
type revision struct {
	*prediction
	// roots are the trees of the files that change in place.
	roots engine.Rewrites
	// additions are the entries for the owner's drop-in.
	additions []tree.Change
	// needs are the entries that the owner relies on, changed or not.
	needs [][]string
	// asked are the values that must then be in effect. A nil one must not be declared.
	asked []tree.Change
	// open are the entries that may change in more than the asked values.
	open [][]string
	// copied are the entries from which the drop-in takes values.
	copied []*entry
	copies []engine.Copy
}

// newRevision starts a change by the rules of the newest target. The others only check it.
func newRevision(targets []engine.Prediction) *revision {
	return &revision{prediction: targets[0].(*prediction), roots: engine.Rewrites{}}
}

// setIn changes a value where a file has it.
func (r *revision) setIn(f *engine.File, path []string, value *tree.Node) (err error) {
	root := r.roots.Root(f)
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
		if len(spellings(r.roots.Root(f), path)) > 0 && r.MayWrite(f) {
			r.roots[f] = without(r.roots.Root(f), path)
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

// need records an entry that the owner relies on, and that may change in any way.
func (r *revision) need(path []string) {
	r.needs = append(r.needs, path)
	r.open = append(r.open, path)
}

// copyOf returns an entry's value for writing elsewhere, unknown keys included.
func (r *revision) copyOf(e *entry) *tree.Node {
	r.copied = append(r.copied, e)
	return e.written.Detached()
}

// proposal returns the files that change.
func (r *revision) proposal() (proposal engine.Proposal, err error) {
	if len(r.additions) > 0 {
		if err := r.placeAdditions(); err != nil {
			return proposal, err
		}
	}
	return r.roots.Proposal(r.copies...)
}

func (r *revision) placeAdditions() error {
	name, err := r.winningName()
	if err != nil {
		return err
	}
	dropIn, err := r.addTo(name, r.additions...)
	if err != nil || !r.losesRunc(dropIn) {
		return err
	}
	runc := r.handlers["runc"]
	handler := cmp.Or(r.roots.Root(dropIn).Get(inFile(runc.path)...), r.copyOf(runc.entry))
	_, err = r.addTo(strings.TrimSuffix(name, ".conf")+".runc.conf", tree.Change{Path: runc.path, New: handler})
	return err
}

// losesRunc reports whether the handler runc must be repeated in a second drop-in.
func (r *revision) losesRunc(dropIn *engine.File) bool {
	removesRunc := func(c tree.Change) bool { return slices.Equal(c.Path, handlerPath("runc")) && c.New == nil }
	isWanted := r.handlers["runc"].isLoaded() && !slices.ContainsFunc(r.asked, removesRunc)
	return r.deletesRunc(r.roots.Root(dropIn)) && isWanted && r.dropInFolder != ""
}

// addTo sets entries in the file of that name, which starts with a comment if it is new.
func (r *revision) addTo(name string, additions ...tree.Change) (f *engine.File, err error) {
	f = r.file(name)
	if f == nil {
		if f, err = r.Create(name, r.NewFileHeader()); err != nil {
			return nil, err
		}
	}
	for _, e := range r.copied {
		r.copies = append(r.copies, engine.Copy{Key: formatKey(e.path), From: e.position(), To: name})
	}
	for _, c := range additions {
		err = cmp.Or(err, r.setIn(f, c.Path, c.New))
	}
	return f, err
}

// winningName names the owner's drop-in so that CRI-O reads it after every file
// that sets the same entries. Without a drop-in folder it is the main file.
func (r *revision) winningName() (string, error) {
	if r.DropIn != "" {
		return r.namedDropIn()
	}
	if r.dropInFolder == "" && r.MainFile != "" {
		return r.MainFile, nil
	}
	last := &entry{file: &engine.File{Name: r.MainFile}}
	for _, c := range r.additions {
		if e := r.entry(c.Path...); e != nil && e.file != nil && r.compare(e.file.Name, last.file.Name) > 0 {
			last = e
		}
	}
	base := strings.TrimSuffix("-runtimeconfig-"+url.QueryEscape(r.Owner), "-") + ".conf"
	prefix := "99"
	for length := 2; length <= maxPrefix && r.dropInFolder != ""; length++ {
		if name := path.Join(r.dropInFolder, prefix+base); r.compare(name, last.file.Name) >= 0 {
			return name, nil
		}
		prefix = strings.Repeat("z", length)
	}
	return "", engine.Refuse("the change would not take effect",
		engine.Problem(codeIneffectiveEdit, last.position(), "no drop-in would be read after this file").
			Do("Rename the file, or let CRI-O read a drop-in folder."))
}

// namedDropIn returns the caller's choice, as CRI-O would name it.
func (r *revision) namedDropIn() (string, error) {
	folder, _ := rootfs.Resolve(r.Node, r.dropInFolder)
	parent, _ := rootfs.Resolve(r.Node, path.Dir(r.DropIn))
	below, isInFolder := strings.CutPrefix(path.Join(parent, path.Base(r.DropIn)), folder+"/")
	switch {
	case r.DropIn == r.MainFile:
		return r.MainFile, nil
	case r.dropInFolder == "":
		return "", r.RefuseDropIn("Let CRI-O read a drop-in folder.", "CRI-O is started without a drop-in folder")
	case !isInFolder:
		return "", r.RefuseDropIn("Name a file in that folder.", "CRI-O reads drop-ins only in %s", r.dropInFolder)
	}
	return path.Join(r.dropInFolder, below), nil
}

// maxPrefix bounds the row of z's, which grows while two owners contest a setting.
const maxPrefix = 32
