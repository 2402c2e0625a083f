package loading

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// site is a way to write changes. Values that a file declares change where they
// stand, so it is mostly about where new ones go.
type site struct {
	file   *engine.File
	layout schema.Layout
	// declaresVersion gives the file the version of the layout.
	declaresVersion bool
	// keepsEmptyTables leaves those that a deletion empties, since they can have a meaning.
	keepsEmptyTables bool
}

// rewrites holds the new trees of files.
type rewrites map[*engine.File]*tree.Node

func (r rewrites) root(f *engine.File) *tree.Node { return cmp.Or(r[f], f.Doc.Root()) }

func (r rewrites) proposal() (proposal engine.Proposal, err error) {
	for f, root := range r {
		edited, err := f.Become(root)
		if err != nil {
			return proposal, err
		}
		if edited.Doc != f.Doc {
			proposal.Files = append(proposal.Files, edited)
		}
	}
	return proposal, nil
}

// proposals yields the ways to make those of the asked changes that are not yet in
// effect, the most natural first.
func (p *Prediction) proposals(asked []tree.Change) iter.Seq2[engine.Proposal, error] {
	var changes []tree.Change
	for _, c := range asked {
		if c.Old = p.config.Get(c.Path...); !tree.Equal(c.Old, c.New) {
			changes = append(changes, c)
		}
	}
	if len(changes) == 0 {
		return engine.Only(engine.Proposal{}, nil)(p)
	}
	deletes := slices.ContainsFunc(changes, func(c tree.Change) bool { return c.New == nil })
	return func(yield func(engine.Proposal, error) bool) {
		for _, l := range p.likelyLayers(changes) {
			for _, s := range p.sitesIn(l) {
				if !yield(p.write(changes, s)) {
					return
				}
				s.keepsEmptyTables = true
				if deletes && !yield(p.write(changes, s)) {
					return
				}
			}
		}
	}
}

// likelyLayers puts first the file of a runtime that is to change, or of the one
// table that counts; then the main file, those with tables around the change, and the last.
func (p *Prediction) likelyLayers(changes []tree.Change) []layer {
	key := changes[max(0, slices.IndexFunc(changes, func(c tree.Change) bool { return c.New != nil && c.Old == nil }))].Path
	var deciders []*tree.Node
	if runtimes := p.key(schema.RuntimesSetting); len(key) > len(runtimes) && tree.HasPrefix(key, runtimes) {
		deciders = append(deciders, p.config.Get(key[:len(runtimes)+1]...))
	}
	if p.Follows(schema.Containerd1) {
		deciders = append(deciders, p.config.Get(key[:min(2, len(key))]...))
	}
	deciders = append(deciders, p.layers[0].root)
	for depth := len(key); depth > 1; depth-- {
		deciders = append(deciders, p.config.Get(key[:depth]...))
	}
	var likely []layer
	for _, n := range append(deciders, p.layers[len(p.layers)-1].root) {
		if l, ok := p.layerOf(n); ok && !slices.Contains(likely, l) {
			likely = append(likely, l)
		}
	}
	return likely
}

func (p *Prediction) layerOf(n *tree.Node) (layer, bool) {
	if n == nil || n.Source == nil {
		return layer{}, false
	}
	i := slices.IndexFunc(p.layers, func(l layer) bool { return l.Doc.Source() == n.Source })
	if i < 0 {
		return layer{}, false
	}
	return p.layers[i], true
}

// sitesIn puts first the layout whose CRI table the file has, then that of its version.
func (p *Prediction) sitesIn(l layer) (sites []site) {
	add := func(s site) {
		if s.file = l.File; s.layout >= 1 && s.layout <= p.Layout && !slices.Contains(sites, s) {
			sites = append(sites, s)
		}
	}
	own, known, _ := schema.LayoutOf(l.root)
	if known && own > 1 && schema.GetAnyCase(l.root, schema.RuntimesSetting[own]...) != nil {
		add(site{layout: own})
	}
	for _, layout := range schema.FileLayouts {
		if schema.GetAnyCase(l.root, schema.RuntimesSetting[layout]...) != nil {
			add(site{layout: layout})
		}
	}
	if known {
		add(site{layout: own})
	}
	if l.File == p.layers[0].File && p.version == nil && schema.GetAnyCase(l.root, "version") == nil {
		// Another version than its tables show would switch them off for good.
		if !known {
			own = min(p.Layout, 3)
		}
		add(site{layout: own, declaresVersion: own > 1})
	}
	if version, declared := p.version.Int(); declared {
		add(site{layout: schema.Layout(version)})
	}
	for _, layout := range slices.Backward(schema.FileLayouts) {
		add(site{layout: layout})
	}
	return sites
}

// write proposes to make the changes at a site.
func (p *Prediction) write(changes []tree.Change, s site) (engine.Proposal, error) {
	w := &writer{Prediction: p, site: s, edits: rewrites{}, batches: map[site][]tree.Change{}}
	if s.declaresVersion {
		w.edits[s.file] = schema.WithVersion(w.edits.root(s.file), s.layout)
	}
	runc := p.key(schema.RuntimesSetting, schema.Runc)
	addsRuntime := func(c tree.Change) bool { return c.New != nil && tree.HasPrefix(c.Path, runc[:len(runc)-1]) }
	removesRunc := func(c tree.Change) bool { return slices.Equal(c.Path, runc) }
	if p.Follows(schema.Containerd1) && p.config.Get(runc...) == schema.BuiltinRunc && slices.ContainsFunc(changes, addsRuntime) && !slices.ContainsFunc(changes, removesRunc) {
		// The first runtime that is declared replaces the built-in one.
		changes = append([]tree.Change{{Path: append(runc, "runtime_type"), New: schema.BuiltinRunc.Get("runtime_type")}}, changes...)
	}
	for _, c := range changes {
		setting := p.Layout.Follow(c.Path, schema.ModelLayout)
		if c.New == nil {
			w.delete(setting)
		} else {
			w.set(setting, c)
		}
	}
	for _, to := range slices.SortedFunc(maps.Keys(w.batches), func(a, b site) int { return int(a.layout - b.layout) }) {
		root, err := to.layout.Apply(w.edits.root(to.file), w.batches[to])
		if err != nil {
			return engine.Proposal{}, err
		}
		w.edits[to.file] = root
	}
	proposal, err := w.edits.proposal()
	proposal.Copies = w.copies
	return proposal, err
}

type writer struct {
	*Prediction
	site  site
	edits rewrites
	// batches are the values to set, in schema.ModelLayout.
	batches map[site][]tree.Change
	copies  []engine.Copy
}

// delete removes a setting from every file, so that no earlier value takes over.
func (w *writer) delete(setting []string) {
	for f, path := range w.declaring(setting, w.edits) {
		old := w.edits.root(f)
		if w.edits[f] = w.withoutSpellings(tree.Put(old, path, nil), setting, path, nil); !w.site.keepsEmptyTables {
			w.edits[f] = schema.WithoutEmptied(old, w.edits[f])
		}
	}
}

func (w *writer) set(setting []string, c tree.Change) {
	f, layout := w.site.file, w.site.layout
	if layout.Path(setting...) == nil {
		layout = w.Layout
	}
	if w.Follows(schema.Containerd1) && c.Path[0] != "plugins" {
		f = w.layers[0].File // A drop-in is the site only for the sake of a plugin.
	}
	if home, declared := w.layerOf(c.Old); declared {
		if i := slices.IndexFunc(schema.FileLayouts, func(l schema.Layout) bool { return holds(home.root, l.Path(setting...), c.Old) }); i >= 0 {
			f, layout = home.File, schema.FileLayouts[i]
		}
	}
	// A switch or a shim's name is no secret.
	if c.New.Source != nil && !c.New.Is(tree.Bool) && c.New.Key != "runtime_type" {
		w.copies = append(w.copies, engine.Copy{Key: schema.ShortKey(c.Path), From: c.New.Position(), To: f.Name})
	}
	value := c.New.Detached()
	if slices.Equal(setting, schema.BinDirsSetting) {
		value = value.AsList()
	}
	w.edits[f] = w.withoutSpellings(w.edits.root(f), setting, layout.Path(setting...), c.Old)
	to := site{file: f, layout: layout}
	w.batches[to] = append(w.batches[to], tree.Change{Path: setting, New: value})
}

// holds reports whether n is the value at path in some spelling.
func holds(root *tree.Node, path []string, n *tree.Node) bool {
	return path != nil && slices.ContainsFunc(schema.GetAnyCase(root, path[:len(path)-1]...).Members(), func(m *tree.Node) bool { return m.Place() == n.Place() })
}

// withoutSpellings removes the spellings of the setting at path other than keep's.
func (p *Prediction) withoutSpellings(root *tree.Node, setting, path []string, keep *tree.Node) *tree.Node {
	last := len(path) - 1
	rival := func(m *tree.Node) bool {
		return strings.EqualFold(m.Key, path[last]) && (keep == nil || m.Place() != keep.Place())
	}
	table := schema.GetAnyCase(root, path[:last]...)
	if !slices.ContainsFunc(table.Members(), rival) {
		return root
	}
	if key := p.Layout.Path(setting...); p.schema.At(key, p.release) == nil || !p.schema.At(key[:len(key)-1], p.release).IsGroup() {
		return root
	}
	return tree.Put(root, schema.AsSpelt(root, path[:last]...), table.WithChildren(slices.DeleteFunc(slices.Clone(table.Children), rival)))
}

// declaring yields each file and path at which a setting is declared, in any layout.
func (p *Prediction) declaring(setting []string, edits rewrites) iter.Seq2[*engine.File, []string] {
	var paths [][]string
	for _, layout := range schema.FileLayouts {
		if path := layout.Path(setting...); path != nil {
			paths = append(paths, path)
		}
	}
	paths = slices.CompactFunc(paths, slices.Equal)
	return func(yield func(*engine.File, []string) bool) {
		for _, l := range p.layers {
			for _, path := range paths {
				root := edits.root(l.File)
				if path = schema.AsSpelt(root, path...); root.Has(path...) && !yield(l.File, path) {
					return
				}
			}
		}
	}
}
