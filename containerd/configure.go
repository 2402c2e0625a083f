package containerd

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Configure is [Update] on a node. f sees the declared settings that are in effect,
// and the built-in runc. Each change goes to the file and table that decide it,
// and is refused if it would not take effect or anything else would move. What a
// change to Imports brings or takes away counts as asked for.
//
// f is called several times, each time with a fresh Config. The first is that of a
// node without files: what f sets there stays while this owner does, whoever wrote it.
// The plan has a warning for each problem that the change brings about.
func (d Daemon) Configure(f func(*Config) error) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		stated := statedBy(f)
		return d.edit(func(draft *runtimeconfig.Draft) error { return d.configure(draft, f, stated) }, stated...)(draft)
	}
}

func (d Daemon) configure(draft *runtimeconfig.Draft, f func(*Config) error, reliedOn [][]string) error {
	before, err := d.predict(draft)
	if err != nil {
		return err
	}
	if err := before.configureOutline(draft, f); err != nil {
		return err
	}
	l, err := d.launch(draft)
	if err != nil {
		return err
	}
	s, err := l.solve(func(p *prediction) (*tree.Node, error) {
		changes, err := p.changesBy(f)
		if err != nil {
			return nil, err
		}
		changes = slices.DeleteFunc(changes, changesOutline)
		reliedOn = slices.Concat(reliedOn, settingsIn(changes))
		return p.layout.apply(p.config, changes)
	}, runtimeconfig.NoCRI)
	if err != nil {
		return err
	}
	if err := s.commit(draft, reliedOn); err != nil {
		return err
	}
	// Only the text that was written has lines for the findings to name.
	after, err := d.predict(draft)
	if err != nil {
		return err
	}
	draft.Report(slices.Concat(s.caveats(), after.faults, after.adviseSince(before))...)
	return nil
}

// statedBy returns the settings, in modelLayout, that f sets on a node without files.
// On a node that has their values already, f leaves no trace of wanting them.
func statedBy(f func(*Config) error) (settings [][]string) {
	// f may count on what its real node has. If it fails here, it states nothing.
	defer func() { _ = recover() }()
	runc := slices.Concat(runtimesSetting[modelLayout], []string{runcName})
	changes, _ := configChanges(with(nil, runc, tree.NewTable(builtinRunc.Get("runtime_type"))), modelLayout, f)
	settings = settingsIn(slices.DeleteFunc(changes, changesOutline))
	if slices.ContainsFunc(settings, func(s []string) bool { return tree.HasPrefix(s, runtimesSetting[modelLayout]) }) {
		settings = append(settings, append(runc, "runtime_type"))
	}
	return settings
}

// settingsIn returns the path of each value that the changes set.
func settingsIn(changes []tree.Change) (settings [][]string) {
	for _, c := range changes {
		for below := range c.New.Leaves() {
			settings = append(settings, slices.Concat(c.Path, below))
		}
	}
	return settings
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

func (p *prediction) configureOutline(draft *runtimeconfig.Draft, f func(*Config) error) error {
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
