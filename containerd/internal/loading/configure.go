package loading

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Configure returns the edit that carries out a callback. T is a struct that is arranged as schema.ModelLayout.
func Configure[T any](d engine.Daemon, change func(*T) error) runtimeconfig.Edit {
	return engine.Configure(d, tree.Put(nil, runcTypeSetting, schema.BuiltinRunc.Get("runtime_type")), change)
}

// Update implements [engine.Driver.Update].
func Update(l *engine.Launch, update engine.ModelChange, stated []tree.Change) (*engine.Result, error) {
	c := configurer{update, slices.DeleteFunc(slices.Clone(stated), schema.ChangesVersion)}
	return engine.InTurn(c.version, c.lists, c.settings)(l)
}

var runcTypeSetting = slices.Concat(schema.RuntimesSetting[schema.ModelLayout], []string{schema.Runc, "runtime_type"})

// configurer carries out a callback's changes. The version and the structural lists
// decide what is read at all, so they are changed first and where they stand.
type configurer struct {
	// update runs the callback on settings in schema.ModelLayout.
	update engine.ModelChange
	// stated is what the callback sets on a node without files.
	stated []tree.Change
}

// structuralLists are made of every file's items.
var structuralLists = append([]string{"imports"}, schema.PluginLists...)

func changesList(c tree.Change) bool { return slices.Contains(structuralLists, c.Path[0]) }

// changesOn returns what the callback changes, and the result, in schema.ModelLayout. It sees
// the lists as the files spell them.
func (c configurer) changesOn(p *Prediction) ([]tree.Change, *tree.Node, error) {
	config := p.config
	for _, key := range structuralLists {
		var items []*tree.Node
		for _, l := range p.layers {
			items = append(items, schema.GetAnyCase(l.root, key).Items()...)
		}
		if items != nil {
			config = with(config, key, tree.NewArray(items...))
		}
	}
	view, err := p.Layout.ModelView(config)
	if err != nil {
		return nil, nil, err
	}
	updated, err := c.update(view)
	return tree.Diff(view, updated), updated, err
}

// version gives the main file another version, if that changes no setting.
func (c configurer) version(l *engine.Launch) (*engine.Result, error) {
	result, err := l.Solve(exits, func(targets []engine.Prediction) (*engine.Request, error) {
		p := targets[0].(*Prediction)
		changes, _, err := c.changesOn(p)
		if err != nil {
			return nil, err
		}
		edits := engine.Rewrites{}
		if i := slices.IndexFunc(changes, schema.ChangesVersion); i >= 0 {
			layout, err := schema.Relabel(p.MainRoot(), changes[i].New)
			if err != nil {
				return nil, err
			}
			edits[p.layers[0].File] = schema.WithVersion(p.MainRoot(), layout)
		}
		return &engine.Request{Goals: []engine.Goal{{Before: p, Propose: engine.Only(edits.Proposal())}}}, nil
	})
	if err != nil {
		return nil, err
	}
	for i := range result.Writes {
		result.Writes[i].IsPredicted = false // the settings do not show the version
	}
	return &engine.Result{Writes: result.Writes}, nil
}

// lists changes the structural lists. That is judged only with the whole plan, since
// what an import brings counts as asked for.
func (c configurer) lists(l *engine.Launch) (*engine.Result, error) {
	likeliest, err := l.Likeliest()
	if err != nil {
		return nil, err
	}
	p := likeliest.(*Prediction)
	changes, _, err := c.changesOn(p)
	if err != nil {
		return nil, err
	}
	edits := engine.Rewrites{}
	for _, change := range changes {
		if changesList(change) {
			p.rewriteList(change, edits)
		}
	}
	if len(edits) > 0 && l.DropIn != "" {
		return nil, l.RefuseDropIn("Make this change without naming a drop-in.",
			"imports and the lists of plugins change only where they stand, or in the main file")
	}
	proposal, err := edits.Proposal()
	result := &engine.Result{}
	for _, f := range proposal.Files {
		write := engine.Restarting(f.Name, f.Doc.Bytes())
		write.IsPredicted = p.distribution.Method == distro.InPlace // see Portable
		result.Writes = append(result.Writes, write)
	}
	slices.SortFunc(result.Writes, func(a, b engine.Write) int { return strings.Compare(a.Name, b.Name) })
	return result, err
}

// settings makes all other changes.
func (c configurer) settings(l *engine.Launch) (*engine.Result, error) {
	return l.Solve(noCRI, func(targets []engine.Prediction) (*engine.Request, error) {
		var relies [][]string
		r, err := request(targets, func(p *Prediction) (*tree.Node, error) {
			changes, final, err := c.changesOn(p)
			if err != nil {
				return nil, err
			}
			changes = slices.DeleteFunc(slices.DeleteFunc(changes, schema.ChangesVersion), changesList)
			relies = l.Needs(slices.Concat(c.stated, changes), final)
			return p.apply(p.config, changes)
		})
		if err != nil {
			return nil, err
		}
		// On containerd 1, any runtime needs runc declared beside it.
		if slices.ContainsFunc(relies, schema.IsInRuntimes) {
			relies = append(relies, runcTypeSetting)
		}
		r.Relies = relies
		return r, nil
	})
}

// rewriteList takes items out of the files that have them, and adds new ones to the main file.
func (p *Prediction) rewriteList(c tree.Change, edits engine.Rewrites) {
	wanted := c.New.Strings()
	var elsewhere []string
	for i, l := range slices.Backward(p.layers) {
		root := edits.Root(l.File)
		path := schema.AsSpelt(root, c.Path...)
		own := root.Get(path...).Strings()
		items := slices.DeleteFunc(slices.Clone(own), func(item string) bool { return !slices.Contains(wanted, item) })
		if isMain := i == 0; isMain {
			items = slices.DeleteFunc(slices.Clone(wanted), func(item string) bool {
				return slices.Contains(elsewhere, item) && !slices.Contains(own, item)
			})
		}
		elsewhere = append(elsewhere, items...)
		switch {
		case slices.Equal(items, own):
		case c.New == nil:
			edits[l.File] = tree.Put(root, path, nil)
		default:
			edits[l.File] = tree.Put(root, path, tree.NewStrings(items))
		}
	}
}
