package loading

import (
	"cmp"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// dropInProposals yields the ways to make changes in the file that the caller has named.
func (p *Prediction) dropInProposals(changes []tree.Change) iter.Seq2[engine.Proposal, error] {
	return func(yield func(engine.Proposal, error) bool) {
		file, err := p.openDropIn()
		if err != nil {
			yield(engine.Proposal{}, err)
			return
		}
		for _, entry := range p.importsFor(file) {
			for _, s := range p.dropInSites(file) {
				if !yield(p.writeDropIn(changes, s, entry)) {
					return
				}
			}
		}
		if p.isRepeatedOnDisk(changes) {
			anywhere, launch, base := *p, *p.launch, *p.Launch
			base.DropIn, launch.Launch, anywhere.launch = "", &base, &launch
			anywhere.proposals(changes)(yield)
		}
	}
}

// isRepeatedOnDisk reports whether an earlier run wrote the drop-in, and its changes are in effect. On
// containerd 1, a later drop-in that carries the table then has them, and a rerun must find them there.
func (p *Prediction) isRepeatedOnDisk(changes []tree.Change) bool {
	if p.Disk == nil || !p.Follows(schema.Containerd1) || !rootfs.Exists(p.Disk, p.DropIn) {
		return false
	}
	disk, err := p.Again(p.On(p.Disk))
	isMissing := func(c tree.Change) bool { return !tree.Equal(disk.Settings().Get(c.Path...), c.New) }
	return err == nil && !slices.ContainsFunc(changes, isMissing)
}

func (p *Prediction) openDropIn() (*engine.File, error) {
	if i := slices.IndexFunc(p.layers, func(l layer) bool { return p.IsDropIn(l.File) }); i >= 0 {
		return p.layers[i].File, nil
	}
	file, err := p.Open(p.DropIn)
	switch {
	case err != nil:
		return nil, err
	case file.IsMissing():
		return p.Create(p.DropIn, p.NewFileHeader())
	case file.Fault != nil:
		return nil, engine.Refuse("the drop-in cannot be edited", p.FaultOf(file))
	}
	return file, nil
}

// importOf returns the file and the entry of imports that would take in the drop-in, or nils.
func (p *Prediction) importOf(name string) (*engine.File, *tree.Node) {
	if name == "" {
		return nil, nil
	}
	for _, l := range p.layers {
		for _, entry := range schema.GetAnyCase(l.root, "imports").Items() {
			if p.takesIn(p.importPattern(l.Name, entry), name) {
				return l.File, entry
			}
		}
	}
	return nil, nil
}

// takesIn reports whether an import, as an absolute name or pattern, is or matches a file.
func (p *Prediction) takesIn(pattern, name string) bool {
	resolve := func(name string) string {
		folder, _ := rootfs.Resolve(p.Node, path.Dir(name))
		return path.Join(cmp.Or(folder, path.Dir(name)), path.Base(name))
	}
	matches, _ := path.Match(resolve(pattern), resolve(name))
	return resolve(pattern) == resolve(name) || (matches && isGlob(pattern))
}

// importsFor returns the entries to try in the main file's imports, where "" adds none. A pattern comes
// before the file's name, since containerd exits on a named import that is gone.
func (p *Prediction) importsFor(file *engine.File) []string {
	importer, _ := p.importOf(file.Name)
	isRead := slices.ContainsFunc(p.layers, func(l layer) bool { return l.File == file })
	folder := path.Dir(file.Name)
	hasOwnFolder := folder != path.Dir(p.MainFile) && !strings.ContainsAny(folder, `*?[\`)
	switch {
	case isRead || importer != nil:
		return []string{""}
	case hasOwnFolder && path.Ext(file.Name) == ".toml":
		return []string{path.Join(folder, "*.toml"), file.Name}
	}
	return []string{file.Name}
}

// dropInSites returns the layouts to try in the drop-in: its own, or else those that suit the main file.
func (p *Prediction) dropInSites(file *engine.File) []site {
	if own, known, _ := schema.LayoutOf(file.Doc.Root()); known {
		return []site{{file: file, layout: own}}
	}
	var sites []site
	for _, s := range slices.Concat([]site{{layout: schema.Layout(integer(p.version))}}, p.sitesIn(p.layers[0])) {
		s.file, s.declaresVersion = file, s.layout > 1
		if slices.Contains(schema.FileLayouts, s.layout) && !slices.Contains(sites, s) {
			sites = append(sites, s)
		}
	}
	return sites
}

func (p *Prediction) writeDropIn(changes []tree.Change, s site, entry string) (engine.Proposal, error) {
	edits := engine.Rewrites{}
	copies := p.carryTables(changes, s, edits)
	if entry != "" {
		main := p.layers[0].File
		root := p.MainRoot()
		// On a file that is still empty, the version says which tables those to come have.
		if len(root.Members()) == 0 && s.declaresVersion {
			root = schema.WithVersion(root, s.layout)
		}
		key := schema.AsSpelt(root, "imports")
		edits[main] = tree.Put(root, key, withItems(root.Get(key...), []string{entry}))
	}
	proposal, err := p.writeOver(edits, changes, s)
	proposal.Copies = append(proposal.Copies, copies...)
	return proposal, err
}

// carryTables repeats in the drop-in each table that a change lies in, and that a later file
// replaces whole: an entry of a top-level map, and on containerd 1 a plugin's too.
func (p *Prediction) carryTables(changes []tree.Change, s site, edits engine.Rewrites) (copies []engine.Copy) {
	for _, c := range changes {
		top := schema.FileKeys.Member(c.Path[0], p.release)
		isMerged := top == nil || top.IsGroup() || (top.Name == "plugins" && p.Follows(schema.Containerd2))
		if isMerged || len(c.Path) < 3 {
			continue
		}
		key := p.Layout.Follow(c.Path[:2], s.layout)
		for _, l := range slices.Backward(p.layers) {
			table := schema.GetAnyCase(l.root, key...)
			if table != nil && schema.GetAnyCase(edits.Root(s.file), key...) == nil {
				edits[s.file] = tree.Put(edits.Root(s.file), key, table.Detached())
				copies = append(copies, engine.Copy{Key: tree.FormatPath(key), From: table.Position(), To: s.file.Name})
			}
		}
	}
	return copies
}

// withNewDropIn returns the node in which patterns find a drop-in that a proposal creates.
func (p *Prediction) withNewDropIn() fs.FS {
	if p.DropIn == "" || !slices.ContainsFunc(p.Rewritten(), p.IsDropIn) {
		return p.Node
	}
	created := engine.Result{Writes: []engine.Write{engine.Restarting(p.DropIn, nil)}}
	return created.After(p.Node)
}
