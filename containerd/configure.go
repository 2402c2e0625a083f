package containerd

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Configure is [Update] on a node. f sees the declared settings that are in effect,
// and the built-in runc. Each change goes to the file and table that decide it,
// and is refused if it would not take effect or anything else would move. What a
// change to Imports brings or takes away counts as asked for.
//
// f may be called several times, each time with a fresh Config.
func (d Daemon) Configure(f func(*Config) error) runtimeconfig.Edit {
	return d.edit(func(draft *runtimeconfig.Draft) error {
		if err := d.configureOutline(draft, f); err != nil {
			return err
		}
		l, err := d.launch(draft)
		if err != nil {
			return err
		}
		var changed [][]string
		s, err := l.solve(func(p *prediction) (*tree.Node, error) {
			changes, err := p.changesBy(f)
			if err != nil {
				return nil, err
			}
			changes = slices.DeleteFunc(changes, changesOutline)
			for _, c := range changes {
				for below := range c.New.Leaves() {
					changed = append(changed, slices.Concat(c.Path, below))
				}
			}
			return p.layout.apply(p.config, changes)
		}, runtimeconfig.NoCRI)
		if err != nil {
			return err
		}
		draft.Report(append(s.caveats(), s.after.faults...)...)
		return s.commit(draft, changed)
	})
}

// outlineLists are made of every file's items. With the version, they decide
// what is read at all, so they are changed first and where they stand.
var outlineLists = append([]string{"imports"}, pluginLists...)

func changesOutline(c tree.Change) bool {
	return changesVersion(c) || slices.Contains(outlineLists, c.Path[0])
}

// changesBy returns what f changes, in modelLayout. f sees the lists as the files spell them.
func (p *prediction) changesBy(f func(*Config) error) ([]tree.Change, error) {
	config := p.config
	for _, key := range outlineLists {
		var items []*tree.Node
		for _, l := range p.layers {
			items = append(items, getAnyCase(l.root, key).Items()...)
		}
		if items != nil {
			config = with(config, []string{key}, tree.NewArray(items...))
		}
	}
	return configChanges(config, p.layout, f)
}

func (d Daemon) configureOutline(draft *runtimeconfig.Draft, f func(*Config) error) error {
	p, err := d.predict(draft)
	if err != nil {
		return err
	}
	if p.unreadable {
		return p.refuseAsIs()
	}
	changes, err := p.changesBy(f)
	if err != nil {
		return err
	}
	edits := rewrites{}
	for _, c := range changes {
		if changesVersion(c) {
			if err := p.declareVersion(c.New, edits); err != nil {
				return err
			}
		}
	}
	for _, c := range changes {
		if slices.Contains(outlineLists, c.Path[0]) {
			p.rewriteList(c, edits)
		}
	}
	return (&solution{edits: edits, after: p}).commit(draft, nil)
}

// declareVersion gives the main file another version, if that changes no setting.
func (p *prediction) declareVersion(version *tree.Node, edits rewrites) error {
	main := p.layers[0]
	own, known, err := layoutOf(main.root)
	if err != nil {
		return err
	}
	if own, err = relabel(main.root, own, known, version); err != nil {
		return err
	}
	edits[main.file] = withVersion(main.root, own)
	t := target{p, p.config, p.outcome}
	after, err := t.predict(edits)
	if err != nil {
		return err
	}
	return t.check(after)
}

// rewriteList takes items out of the files that have them, and adds new ones to the main file.
func (p *prediction) rewriteList(c tree.Change, edits rewrites) {
	wanted, elsewhere := c.New.Strings(), []string(nil)
	for i, l := range slices.Backward(p.layers) {
		root := edits.root(l.file)
		path := asSpelt(root, c.Path...)
		own := root.Get(path...).Strings()
		items := slices.DeleteFunc(slices.Clone(own), func(item string) bool { return !slices.Contains(wanted, item) })
		if i == 0 {
			items = slices.DeleteFunc(slices.Clone(wanted), func(item string) bool {
				return slices.Contains(elsewhere, item) && !slices.Contains(own, item)
			})
		}
		switch elsewhere = append(elsewhere, items...); {
		case slices.Equal(items, own):
		case c.New == nil:
			edits[l.file] = with(root, path, nil)
		default:
			edits[l.file] = with(root, path, tree.NewStrings(items))
		}
	}
}
