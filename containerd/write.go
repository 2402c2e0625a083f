package containerd

import (
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// site is a way to write changes. Values that a file declares change where they
// stand, so it is mostly about where new ones go.
type site struct {
	file   *file
	layout configLayout
	// declaresVersion gives the file the version of the layout.
	declaresVersion bool
	// keepsEmptyTables leaves those that a deletion empties, since they can have a meaning.
	keepsEmptyTables bool
}

var fileLayouts = []configLayout{1, 2, 3, 4}

// sites yields the ways to write changes, the most natural first.
func (p *prediction) sites(changes []tree.Change) iter.Seq[site] {
	deletes := slices.ContainsFunc(changes, func(c tree.Change) bool { return c.New == nil })
	return func(yield func(site) bool) {
		for _, l := range p.likelyLayers(changes) {
			for _, s := range p.sitesIn(l) {
				if !yield(s) {
					return
				}
				if s.keepsEmptyTables = true; deletes && !yield(s) {
					return
				}
			}
		}
	}
}

// likelyLayers puts first the file of a runtime that is to change, or of the one
// table that counts; then the main file, those with tables around the change, and the last.
func (p *prediction) likelyLayers(changes []tree.Change) []layer {
	key := changes[max(0, slices.IndexFunc(changes, func(c tree.Change) bool { return c.New != nil && c.Old == nil }))].Path
	var deciders []*tree.Node
	if runtimes := p.key(runtimesSetting); len(key) > len(runtimes) && tree.HasPrefix(key, runtimes) {
		deciders = append(deciders, p.config.Get(key[:len(runtimes)+1]...))
	}
	if containerd1.has(p.release) {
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

func (p *prediction) layerOf(n *tree.Node) (layer, bool) {
	if n == nil || n.Source == nil {
		return layer{}, false
	}
	i := slices.IndexFunc(p.layers, func(l layer) bool { return l.doc.Source() == n.Source })
	if i < 0 {
		return layer{}, false
	}
	return p.layers[i], true
}

// sitesIn puts first the layout whose CRI table the file has, then that of its version.
func (p *prediction) sitesIn(l layer) (sites []site) {
	add := func(s site) {
		if s.file = l.file; s.layout >= 1 && s.layout <= p.layout && !slices.Contains(sites, s) {
			sites = append(sites, s)
		}
	}
	own, known, _ := layoutOf(l.root)
	if known && own > 1 && getAnyCase(l.root, runtimesSetting[own]...) != nil {
		add(site{layout: own})
	}
	for _, layout := range fileLayouts {
		if getAnyCase(l.root, runtimesSetting[layout]...) != nil {
			add(site{layout: layout})
		}
	}
	if known {
		add(site{layout: own})
	}
	if l.file == p.layers[0].file && p.version == nil && getAnyCase(l.root, "version") == nil {
		// Another version than its tables show would switch them off for good.
		if !known {
			own = min(p.layout, 3)
		}
		add(site{layout: own, declaresVersion: own > 1})
	}
	if version, declared := p.version.Int(); declared {
		add(site{layout: configLayout(version)})
	}
	for _, layout := range slices.Backward(fileLayouts) {
		add(site{layout: layout})
	}
	return sites
}

// write returns edits with the changes added.
func (p *prediction) write(changes []tree.Change, s site, edits rewrites) (rewrites, error) {
	w := writer{p, s, rewrites{}, map[site][]tree.Change{}}
	maps.Copy(w.edits, edits)
	if s.declaresVersion {
		w.edits[s.file] = withVersion(w.edits.root(s.file), s.layout)
	}
	runc := p.key(runtimesSetting, runcName)
	addsRuntime := func(c tree.Change) bool { return c.New != nil && tree.HasPrefix(c.Path, runc[:len(runc)-1]) }
	removesRunc := func(c tree.Change) bool { return slices.Equal(c.Path, runc) }
	if containerd1.has(p.release) && p.config.Get(runc...) == builtinRunc && slices.ContainsFunc(changes, addsRuntime) && !slices.ContainsFunc(changes, removesRunc) {
		// The first runtime that is declared replaces the built-in one.
		changes = append([]tree.Change{{Path: append(runc, "runtime_type"), New: builtinRunc.Get("runtime_type")}}, changes...)
	}
	for _, c := range changes {
		setting := p.layout.follow(c.Path, modelLayout)
		if c.New == nil {
			w.delete(setting)
		} else if err := w.set(setting, c); err != nil {
			return nil, err
		}
	}
	for _, to := range slices.SortedFunc(maps.Keys(w.batches), func(a, b site) int { return int(a.layout - b.layout) }) {
		root, err := to.layout.apply(w.edits.root(to.file), w.batches[to])
		if err != nil {
			return nil, err
		}
		w.edits[to.file] = root
	}
	return w.edits, nil
}

type writer struct {
	*prediction
	site  site
	edits rewrites
	// batches are the values to set, in modelLayout.
	batches map[site][]tree.Change
}

// delete removes a setting from every file, so that no earlier value takes over.
func (w writer) delete(setting []string) {
	for f, path := range w.declaring(setting, w.edits) {
		old := w.edits.root(f)
		if w.edits[f] = w.withoutSpellings(with(old, path, nil), setting, path, nil); !w.site.keepsEmptyTables {
			w.edits[f] = withoutEmptied(old, w.edits[f])
		}
	}
}

func (w writer) set(setting []string, c tree.Change) error {
	f, layout := w.site.file, w.site.layout
	if layout.path(setting...) == nil {
		layout = w.layout
	}
	if containerd1.has(w.release) && c.Path[0] != "plugins" {
		f = w.layers[0].file // A drop-in is the site only for the sake of a plugin.
	}
	if home, declared := w.layerOf(c.Old); declared {
		if i := slices.IndexFunc(fileLayouts, func(l configLayout) bool { return holds(home.root, l.path(setting...), c.Old) }); i >= 0 {
			f, layout = home.file, fileLayouts[i]
		}
	}
	if err := w.checkDisclosure(c, f); err != nil {
		return err
	}
	value := detached(c.New)
	if slices.Equal(setting, binDirsSetting) {
		value = stringAsList(value)
	}
	w.edits[f] = w.withoutSpellings(w.edits.root(f), setting, layout.path(setting...), c.Old)
	to := site{file: f, layout: layout}
	w.batches[to] = append(w.batches[to], tree.Change{Path: setting, New: value})
	return nil
}

// holds reports whether n is the value at path in some spelling.
func holds(root *tree.Node, path []string, n *tree.Node) bool {
	return path != nil && slices.ContainsFunc(getAnyCase(root, path[:len(path)-1]...).Members(), func(m *tree.Node) bool { return identify(m) == identify(n) })
}

// withoutSpellings removes the spellings of the setting at path other than keep's.
func (p *prediction) withoutSpellings(root *tree.Node, setting, path []string, keep *tree.Node) *tree.Node {
	last := len(path) - 1
	rival := func(m *tree.Node) bool {
		return strings.EqualFold(m.Key, path[last]) && (keep == nil || identify(m) != identify(keep))
	}
	table := getAnyCase(root, path[:last]...)
	if !slices.ContainsFunc(table.Members(), rival) {
		return root
	}
	if key := p.layout.path(setting...); p.schema.at(key, p.release) == nil || !p.schema.at(key[:len(key)-1], p.release).isGroup() {
		return root
	}
	return with(root, asSpelt(root, path[:last]...), table.WithChildren(slices.DeleteFunc(slices.Clone(table.Children), rival)))
}

// detached returns a value without the comments that it would bring from its file.
func detached(n *tree.Node) *tree.Node {
	if n.Source == nil {
		return n
	}
	plain := &tree.Node{Key: n.Key, Kind: n.Kind, Text: n.Text}
	for _, child := range n.Children {
		plain.Append(detached(child))
	}
	return plain
}

// checkDisclosure refuses to copy text into a file that more users can read.
func (p *prediction) checkDisclosure(c tree.Change, to *file) error {
	from, copied := p.layerOf(c.New)
	if !copied || from.file == to || c.New.Is(tree.Bool) || c.New.Key == "runtime_type" || p.audience(to)&^p.audience(from.file) == 0 {
		return nil
	}
	return refusal("the edit would disclose a setting",
		problem(codeDisclosure, c.New.Position(), "%s would be copied to %s, which more users can read", shortKey(c.Path), to.name).
			remedy("Give both files the same mode.").as(runtimeconfig.SeverityError))
}

// audience returns the permission bits by which others than its owner read a file.
func (p *prediction) audience(f *file) fs.FileMode {
	const groupAndOthers = 0o044
	if info, err := rootfs.Stat(p.node, f.name); err == nil {
		return info.Mode() & groupAndOthers
	}
	return groupAndOthers
}

// declaring yields each file and path at which a setting is declared, in any layout.
func (p *prediction) declaring(setting []string, edits rewrites) iter.Seq2[*file, []string] {
	var paths [][]string
	for _, layout := range fileLayouts {
		if path := layout.path(setting...); path != nil {
			paths = append(paths, path)
		}
	}
	paths = slices.CompactFunc(paths, slices.Equal)
	return func(yield func(*file, []string) bool) {
		for _, l := range p.layers {
			for _, path := range paths {
				root := edits.root(l.file)
				if path = asSpelt(root, path...); root.Get(path...) != nil && !yield(l.file, path) {
					return
				}
			}
		}
	}
}

// commit writes the edits, and records where the files hold the settings relied on.
func (s *solution) commit(draft *runtimeconfig.Draft, reliedOn [][]string) error {
	needs := map[*file][]runtimeconfig.Path{}
	if len(reliedOn) > 0 {
		reliedOn = append(reliedOn, []string{"version"})
	}
	for _, setting := range reliedOn {
		for f, path := range s.after.declaring(setting, s.edits) {
			needs[f] = append(needs[f], path)
		}
	}
	for _, l := range s.after.layers {
		if s.edits[l.file] == nil && needs[l.file] == nil {
			continue
		}
		root := s.edits.root(l.file)
		if err := l.save(draft, root, runtimeconfig.WriteOptions{Needs: needs[l.file], Supports: supports(l.doc.Root(), root)}); err != nil {
			return err
		}
	}
	return nil
}

// supports returns the additions to a file on which other people's may come to rest.
func supports(old, edited *tree.Node) (list []runtimeconfig.Support) {
	add := func(path []string, under ...string) {
		if getAnyCase(old, path...) == nil && getAnyCase(edited, path...) != nil {
			list = append(list, runtimeconfig.Support{Path: asSpelt(edited, path...), For: asSpelt(edited, under...)})
		}
	}
	add([]string{"version"}, "plugins")
	for _, runtimes := range runtimesSetting[1:3] {
		add(append(runtimes, runcName, "runtime_type"), runtimes...)
	}
	return list
}

func (f *file) save(draft *runtimeconfig.Draft, root *tree.Node, opts runtimeconfig.WriteOptions) error {
	doc, err := f.doc.Become(root)
	if err != nil {
		return err
	}
	// containerd reloads nothing, and SIGHUP kills it.
	opts.Activation = runtimeconfig.Restart
	return draft.Write(f.name, doc.Bytes(), opts)
}
