package cdi

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// checkNeighbours looks at the spec at name among the node's other specs. It refuses
// a clash with one of them, and warns if the spec is overridden or not read.
func checkNeighbours(draft *runtimeconfig.Draft, name string, daemon *runtimeconfig.Effective) error {
	r := readerOf(daemon)
	if folder := path.Dir(name); daemon != nil && !r.reads(draft, folder) {
		message := "the daemon does not read CDI specs in " + folder
		draft.Report(warning(codeIgnored, name, message, "List that folder among the daemon's CDI folders."))
	}
	l := r.newLoader(draft)
	l.files = catalogueOf(review.Of(draft), r).sharingDevicesWith(name)
	l.resolve()

	inSpec := func(p runtimeconfig.Position) bool { return samePlace(draft, p.File, name) }
	var clashes runtimeconfig.Findings
	for _, f := range l.findings {
		switch f.Code {
		case codeClash:
			if inSpec(f.Position) || inSpec(f.Related[0]) {
				clashes = append(clashes, f)
			}
		case codeOverridden:
			if inSpec(f.Position) {
				f.Severity = runtimeconfig.SeverityWarning
				f.Remedy = "Write to that file instead, or remove it."
				draft.Report(f)
			}
		}
	}
	if len(clashes) > 0 {
		const reason = "the CDI spec would cancel devices that another spec defines"
		return &runtimeconfig.RefusedError{Reason: reason, Findings: clashes}
	}
	return nil
}

// catalogue lists the specs of a draft by their devices. It follows the draft's writes, so
// that a plan with many specs reads each once.
type catalogue struct {
	reader
	node fs.FS
	// folders are those that the reader looks into, by their paths without links.
	folders map[string]specFolder
	// files are by their paths without links. Several can lead to one place.
	files map[string][]*specFile
	// definers holds the files that define each device.
	definers map[string]map[*specFile]bool
	// followed counts the draft's writes that are accounted for.
	followed int
}

// catalogues are a plan's, by a description of their readers.
type catalogues map[string]*catalogue

// catalogueOf returns the specs as the plan's edits so far leave them.
func catalogueOf(plan *review.Plan, r reader) *catalogue {
	all, key, history := review.Keep[catalogues](plan), fmt.Sprintf("%#v", r), plan.Draft.History()
	if *all == nil {
		*all = catalogues{}
	}
	c := (*all)[key]
	if c == nil {
		c = r.newCatalogue(plan.Draft)
		c.followed, (*all)[key] = len(history), c
	}
	for ; c.followed < len(history); c.followed++ {
		c.reread(history[c.followed])
	}
	return c
}

func (r reader) newCatalogue(node fs.FS) *catalogue {
	c := &catalogue{
		reader: r, node: node, folders: map[string]specFolder{},
		files: map[string][]*specFile{}, definers: map[string]map[*specFile]bool{},
	}
	l := r.newLoader(node)
	for _, folder := range r.specFolders(node) {
		l.scan(folder)
		if place, err := rootfs.Resolve(node, folder.path); err == nil && !r.skipsLink(node, folder.path) {
			c.folders[place] = folder
		}
	}
	for _, file := range l.files {
		c.add(file)
	}
	return c
}

func (c *catalogue) add(file *specFile) {
	place, _ := rootfs.Resolve(c.node, file.Path)
	c.files[place] = append(c.files[place], file)
	for device := range file.devices() {
		if c.definers[device] == nil {
			c.definers[device] = map[*specFile]bool{}
		}
		c.definers[device][file] = true
	}
}

// reread takes in a write to a path that is free of links.
func (c *catalogue) reread(place string) {
	priorities := map[string]int{} // of each name under which the reader meets the file
	if folder, isRead := c.folders[path.Dir(place)]; isRead && isSpecName(place) {
		priorities[path.Join(folder.path, path.Base(place))] = folder.priority
	}
	for _, old := range c.files[place] {
		priorities[old.Path] = old.priority
		for device := range old.devices() {
			delete(c.definers[device], old)
		}
	}
	delete(c.files, place)
	for name, priority := range priorities {
		file := c.read(c.node, name)
		file.priority = priority
		c.add(file)
	}
}

// sharingDevicesWith returns the files that define any device of a spec, in the order of loading.
func (c *catalogue) sharingDevicesWith(name string) []*specFile {
	place, _ := rootfs.Resolve(c.node, name)
	sharing := map[*specFile]bool{}
	for _, file := range c.files[place] {
		for device := range file.devices() {
			maps.Copy(sharing, c.definers[device])
		}
	}
	return slices.SortedFunc(maps.Keys(sharing), func(a, b *specFile) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.Path, b.Path))
	})
}
