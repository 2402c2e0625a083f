package containerd

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Configure is [Update] on a node. change sees the declared settings that are in effect,
// and the built-in runc. Each change goes to the file and table that decide it,
// and is refused if it would not take effect or anything else would move. What a
// change to Imports brings or takes away counts as asked for.
//
// change is called several times, each time with a fresh Config. For an owner, the first is that of
// a node without files: what change sets there stays while this owner does, whoever wrote it.
// The plan has a warning for each problem that the change brings about.
func (d Daemon) Configure(change func(*Config) error) runtimeconfig.Edit {
	blank := tree.Put(nil, runcTypeSetting, builtinRunc.Get("runtime_type"))
	return engine.Configure(d.engine(), blank, change, func(l *engine.Launch, stated []tree.Change) (*engine.Result, error) {
		c := configurer{change, slices.DeleteFunc(slices.Clone(stated), changesVersion)}
		return engine.InTurn(c.version, c.lists, c.settings)(l)
	})
}

var runcTypeSetting = slices.Concat(runtimesSetting[modelLayout], []string{runcName, "runtime_type"})

// configurer carries out a callback's changes. The version and the structural lists
// decide what is read at all, so they are changed first and where they stand.
type configurer struct {
	change func(*Config) error
	// stated is what the callback sets on a node without files.
	stated []tree.Change
}

// structuralLists are made of every file's items.
var structuralLists = append([]string{"imports"}, pluginLists...)

func changesList(c tree.Change) bool { return slices.Contains(structuralLists, c.Path[0]) }

// changesOn returns what the callback changes, and the result, in modelLayout. It sees
// the lists as the files spell them.
func (c configurer) changesOn(p *prediction) ([]tree.Change, *tree.Node, error) {
	config := p.config
	for _, key := range structuralLists {
		var items []*tree.Node
		for _, l := range p.layers {
			items = append(items, getAnyCase(l.root, key).Items()...)
		}
		if items != nil {
			config = tree.Put(config, []string{key}, tree.NewArray(items...))
		}
	}
	return configChanges(config, p.layout, c.change)
}

// version gives the main file another version, if that changes no setting.
func (c configurer) version(l *engine.Launch) (*engine.Result, error) {
	result, err := l.Solve(runtimeconfig.Exits, func(targets []engine.Prediction) (*engine.Request, error) {
		p, edits := targets[0].(*prediction), rewrites{}
		changes, _, err := c.changesOn(p)
		if i := slices.IndexFunc(changes, changesVersion); err == nil && i >= 0 {
			edits[p.layers[0].File], err = withOtherVersion(p.layers[0].root, changes[i].New)
		}
		if err != nil {
			return nil, err
		}
		return &engine.Request{Goals: []engine.Goal{{Before: p, Propose: engine.Only(edits.proposal())}}}, nil
	})
	if err != nil {
		return nil, err
	}
	return &engine.Result{Writes: result.Writes}, nil
}

func withOtherVersion(root, version *tree.Node) (*tree.Node, error) {
	own, known, err := layoutOf(root)
	if err == nil {
		own, err = relabel(root, own, known, version)
	}
	return withVersion(root, own), err
}

// lists is judged only with the whole plan, since what an import brings counts as asked for.
func (c configurer) lists(l *engine.Launch) (*engine.Result, error) {
	likeliest, err := l.Likeliest()
	if err != nil {
		return nil, err
	}
	p, edits := likeliest.(*prediction), rewrites{}
	changes, _, err := c.changesOn(p)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if changesList(change) {
			p.rewriteList(change, edits)
		}
	}
	proposal, err := edits.proposal()
	result := &engine.Result{}
	for _, f := range proposal.Files {
		result.Writes = append(result.Writes, engine.Restarting(f.Name, f.Doc.Bytes()))
	}
	slices.SortFunc(result.Writes, func(a, b engine.Write) int { return strings.Compare(a.Name, b.Name) })
	return result, err
}

func (c configurer) settings(l *engine.Launch) (*engine.Result, error) {
	return l.Solve(runtimeconfig.NoCRI, func(targets []engine.Prediction) (*engine.Request, error) {
		var relies [][]string
		r, err := request(targets, func(p *prediction) (*tree.Node, error) {
			changes, final, err := c.changesOn(p)
			if err != nil {
				return nil, err
			}
			changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return changesVersion(c) || changesList(c) })
			relies = engine.Needs(slices.Concat(c.stated, changes), final)
			return p.layout.apply(p.config, changes)
		})
		if err != nil {
			return nil, err
		}
		// On containerd 1, any runtime needs runc declared beside it.
		if r.Relies = relies; slices.ContainsFunc(relies, isInRuntimes) {
			r.Relies = append(relies, runcTypeSetting)
		}
		return r, nil
	})
}

func isInRuntimes(setting []string) bool {
	return tree.HasPrefix(setting, runtimesSetting[modelLayout])
}

// rewriteList takes items out of the files that have them, and adds new ones to the main file.
func (p *prediction) rewriteList(c tree.Change, edits rewrites) {
	wanted, elsewhere := c.New.Strings(), []string(nil)
	for i, l := range slices.Backward(p.layers) {
		root := edits.root(l.File)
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
			edits[l.File] = tree.Put(root, path, nil)
		default:
			edits[l.File] = tree.Put(root, path, tree.NewStrings(items))
		}
	}
}
