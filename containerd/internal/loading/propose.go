package loading

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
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
	// sparesHidden has a deletion leave what people's files say to no effect.
	sparesHidden bool
}

// proposals yields the ways to make those of the asked changes that are not yet in
// effect, the most natural first.
func (p *Prediction) proposals(asked []tree.Change) iter.Seq2[engine.Proposal, error] {
	var changes []tree.Change
	for _, c := range asked {
		c.Old = p.config.Get(c.Path...)
		if !tree.Equal(c.Old, c.New) {
			changes = append(changes, c)
		}
	}
	if len(changes) == 0 {
		return engine.Only(engine.Proposal{}, nil)(p)
	}
	if p.DropIn != "" {
		return p.dropInProposals(changes)
	}
	deletes := slices.ContainsFunc(changes, func(c tree.Change) bool { return c.New == nil })
	return func(yield func(engine.Proposal, error) bool) {
		for _, l := range p.likelyLayers(changes) {
			for _, s := range p.sitesIn(l) {
				// An owner who leaves deletes no more than it must.
				sparing := s
				sparing.sparesHidden = true
				if deletes && p.IsMidway && !yield(p.write(changes, sparing)) {
					return
				}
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

// likelyLayers returns the files to try for the first new value, in this order: that of its
// runtime; on containerd 1, that whose plugin table counts; the main file; those with tables
// around the value, the innermost first; and the last file.
func (p *Prediction) likelyLayers(changes []tree.Change) (likely []layer) {
	isAddition := func(c tree.Change) bool { return c.New != nil && c.Old == nil }
	key := changes[max(0, slices.IndexFunc(changes, isAddition))].Path
	tryFileOf := func(n *tree.Node) {
		if l, ok := p.layerOf(n); ok && !slices.Contains(likely, l) {
			likely = append(likely, l)
		}
	}
	if runtimes := p.key(schema.RuntimesSetting); len(key) > len(runtimes) && tree.HasPrefix(key, runtimes) {
		tryFileOf(p.config.Get(key[:len(runtimes)+1]...))
	}
	if p.Follows(schema.Containerd1) {
		tryFileOf(p.config.Get(key[:min(2, len(key))]...))
	}
	tryFileOf(p.MainRoot())
	for depth := len(key); depth > 1; depth-- {
		tryFileOf(p.config.Get(key[:depth]...))
	}
	tryFileOf(p.layers[len(p.layers)-1].root)
	return likely
}

// layerOf returns the file that declares n.
func (p *Prediction) layerOf(n *tree.Node) (layer, bool) {
	for _, l := range p.layers {
		if isDeclared(n) && l.Doc.Source() == n.Source {
			return l, true
		}
	}
	return layer{}, false
}

// sitesIn returns the layouts to try in a file: those in which it has runtimes, its own,
// that of the version in force, and then all others, the newest first.
func (p *Prediction) sitesIn(l layer) (sites []site) {
	add := func(s site) {
		s.file = l.File
		if isRead := 1 <= s.layout && s.layout <= p.Layout; isRead && !slices.Contains(sites, s) {
			sites = append(sites, s)
		}
	}
	// This one is always refused. It comes first since the first failure is the one that is explained.
	add(site{layout: p.layoutOfOtherNames()})
	own, known, _ := schema.LayoutOf(l.root)
	candidates := schema.FileLayouts
	if known && own > 1 {
		candidates = append([]schema.Layout{own}, candidates...)
	}
	for _, layout := range candidates {
		if schema.GetAnyCase(l.root, schema.RuntimesSetting[layout]...) != nil {
			add(site{layout: layout})
		}
	}
	if known {
		add(site{layout: own})
	}
	if isMain := l.File == p.layers[0].File; isMain && p.version == nil && schema.GetAnyCase(l.root, "version") == nil {
		// A file with tables gets their version, since any other would switch them off.
		if !known {
			own = min(p.Layout, 3)
		}
		add(site{layout: own, declaresVersion: own > 1})
	}
	add(site{layout: schema.Layout(integer(p.version))})
	for _, layout := range slices.Backward(schema.FileLayouts) {
		add(site{layout: layout})
	}
	return sites
}

// write proposes to make the changes at a site.
func (p *Prediction) write(changes []tree.Change, s site) (engine.Proposal, error) {
	return p.writeOver(engine.Rewrites{}, changes, s)
}

// writeOver is write on top of other edits.
func (p *Prediction) writeOver(edits engine.Rewrites, changes []tree.Change, s site) (engine.Proposal, error) {
	w := &writer{Prediction: p, site: s, edits: edits, batches: map[site][]tree.Change{}}
	if s.declaresVersion {
		w.edits[s.file] = schema.WithVersion(w.edits.Root(s.file), s.layout)
	}
	for _, c := range p.keepingRunc(p.keepingLegacyRuntimes(changes)) {
		setting := p.Layout.Follow(c.Path, schema.ModelLayout)
		if c.New == nil {
			w.delete(setting)
		} else {
			w.set(setting, c)
		}
	}
	oldestFirst := func(a, b site) int { return cmp.Compare(a.layout, b.layout) }
	for _, to := range slices.SortedFunc(maps.Keys(w.batches), oldestFirst) {
		root, err := to.layout.Apply(w.edits.Root(to.file), w.batches[to])
		if err != nil {
			return engine.Proposal{}, err
		}
		w.edits[to.file] = root
	}
	proposal, err := w.edits.Proposal()
	proposal.Copies = w.copies
	return proposal, err
}

// keepingRunc declares runc too where containerd 1 would lose its built-in one to the first declared runtime.
func (p *Prediction) keepingRunc(changes []tree.Change) []tree.Change {
	runtimes, runc := p.key(schema.RuntimesSetting), p.key(schema.RuntimesSetting, schema.Runc)
	isAtRisk := p.Follows(schema.Containerd1) && p.config.Get(runc...) == schema.BuiltinRunc
	addsRuntime := func(c tree.Change) bool { return c.New != nil && tree.HasPrefix(c.Path, runtimes) }
	removesRunc := func(c tree.Change) bool { return slices.Equal(c.Path, runc) }
	if !isAtRisk || !slices.ContainsFunc(changes, addsRuntime) || slices.ContainsFunc(changes, removesRunc) {
		return changes
	}
	declaration := tree.Change{Path: append(runc, "runtime_type"), New: schema.BuiltinRunc.Get("runtime_type")}
	return append([]tree.Change{declaration}, changes...)
}

// writer makes the edits of one proposal.
type writer struct {
	*Prediction
	site  site
	edits engine.Rewrites
	// batches are the values to set, in schema.ModelLayout.
	batches map[site][]tree.Change
	copies  []engine.Copy
}

// delete removes a setting from every file, so that no earlier value takes over.
func (w *writer) delete(setting []string) {
	for f, path := range w.declaring(setting, w.edits) {
		if !w.MayWrite(f) || (w.site.sparesHidden && w.isHiddenIn(f, setting)) {
			continue
		}
		old := w.edits.Root(f)
		w.edits[f] = w.withoutSpellings(tree.Put(old, path, nil), setting, path, nil)
		if !w.site.keepsEmptyTables {
			w.edits[f] = schema.WithoutEmptied(old, w.edits[f])
		}
	}
}

// isHiddenIn reports whether a file is a person's, and gives a setting none of the values in effect.
func (p *Prediction) isHiddenIn(f *engine.File, setting []string) bool {
	for _, value := range p.config.Get(p.Layout.Path(setting...)...).Leaves() {
		if home, declared := p.layerOf(value); declared && home.File == f {
			return false
		}
	}
	return !ledger.IsSigned(f.Doc.Bytes())
}

// set changes a value where it stands, or else adds it at the site.
func (w *writer) set(setting []string, c tree.Change) {
	to := site{file: w.site.file, layout: w.site.layout}
	if to.layout.Path(setting...) == nil {
		to.layout = w.Layout
	}
	if w.Follows(schema.Containerd1) && c.Path[0] != "plugins" && w.DropIn == "" {
		to.file = w.layers[0].File // A drop-in is the site only for the sake of a plugin.
	}
	if home, declared := w.layerOf(c.Old); declared && w.MayWrite(home.File) {
		holdsOld := func(l schema.Layout) bool { return holds(home.root, l.Path(setting...), c.Old) }
		if i := slices.IndexFunc(schema.FileLayouts, holdsOld); i >= 0 {
			to = site{file: home.File, layout: schema.FileLayouts[i]}
		}
	}
	mayBeSecret := !c.New.Is(tree.Bool) && c.New.Key != "runtime_type"
	if isDeclared(c.New) && mayBeSecret {
		w.copies = append(w.copies, engine.Copy{Key: schema.ShortKey(c.Path), From: c.New.Position(), To: to.file.Name})
	}
	value := c.New.Detached()
	if slices.Equal(setting, schema.BinDirsSetting) {
		value = value.AsList()
	}
	w.edits[to.file] = w.withoutSpellings(w.edits.Root(to.file), setting, to.layout.Path(setting...), c.Old)
	w.batches[to] = append(w.batches[to], tree.Change{Path: setting, New: value})
}

// holds reports whether n is the value at path in some spelling.
func holds(root *tree.Node, path []string, n *tree.Node) bool {
	isN := func(m *tree.Node) bool { return m.Place() == n.Place() }
	return path != nil && slices.ContainsFunc(schema.GetAnyCase(root, path[:len(path)-1]...).Members(), isN)
}

// withoutSpellings removes the spellings of the setting at path other than keep's.
func (p *Prediction) withoutSpellings(root *tree.Node, setting, path []string, keep *tree.Node) *tree.Node {
	parent := schema.AsSpelt(root, path[:len(path)-1]...)
	table := root.Get(parent...)
	cleared := without(table, func(m *tree.Node) bool {
		return strings.EqualFold(m.Key, path[len(path)-1]) && (keep == nil || m.Place() != keep.Place())
	})
	if cleared == table {
		return root
	}
	// Case counts in a name, such as a runtime's, and in a key that we do not know.
	if key := p.Layout.Path(setting...); p.fieldAt(key) == nil || !p.fieldAt(key[:len(key)-1]).IsGroup() {
		return root
	}
	return tree.Put(root, parent, cleared)
}

// declaring yields each file and path at which a setting is declared, in any layout.
func (p *Prediction) declaring(setting []string, edits engine.Rewrites) iter.Seq2[*engine.File, []string] {
	inEachLayout := schema.SettingAt(setting...)
	paths := slices.CompactFunc(inEachLayout[1:], slices.Equal)
	return func(yield func(*engine.File, []string) bool) {
		for _, l := range p.layers {
			for _, path := range paths {
				root := edits.Root(l.File)
				path := schema.AsSpelt(root, path...)
				if path != nil && root.Has(path...) && !yield(l.File, path) {
					return
				}
			}
		}
	}
}
