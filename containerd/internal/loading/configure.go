package loading

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Configure returns the edit that carries out a callback. T is a struct that is arranged as schema.ModelLayout.
func Configure[T any](d engine.Daemon, change func(*T) error) runtimeconfig.Edit {
	blank := tree.Put(nil, runcTypeSetting, schema.BuiltinRunc.Get("runtime_type"))
	update := func(view *tree.Node) (*tree.Node, error) { return model.Update(view, change) }
	return engine.Configure(d, blank, change, func(l *engine.Launch, stated []tree.Change) (*engine.Result, error) {
		c := configurer{update, slices.DeleteFunc(slices.Clone(stated), schema.ChangesVersion)}
		return engine.InTurn(c.version, c.lists, c.settings)(l)
	})
}

var runcTypeSetting = slices.Concat(schema.RuntimesSetting[schema.ModelLayout], []string{schema.Runc, "runtime_type"})

// configurer carries out a callback's changes. The version and the structural lists
// decide what is read at all, so they are changed first and where they stand.
type configurer struct {
	// update runs the callback on settings in schema.ModelLayout.
	update func(*tree.Node) (*tree.Node, error)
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
			config = tree.Put(config, []string{key}, tree.NewArray(items...))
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
	result, err := l.Solve(runtimeconfig.Exits, func(targets []engine.Prediction) (*engine.Request, error) {
		p, edits := targets[0].(*Prediction), rewrites{}
		changes, _, err := c.changesOn(p)
		if i := slices.IndexFunc(changes, schema.ChangesVersion); err == nil && i >= 0 {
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
	own, known, err := schema.LayoutOf(root)
	if err == nil {
		own, err = schema.Relabel(root, own, known, version)
	}
	return schema.WithVersion(root, own), err
}

// lists is judged only with the whole plan, since what an import brings counts as asked for.
func (c configurer) lists(l *engine.Launch) (*engine.Result, error) {
	likeliest, err := l.Likeliest()
	if err != nil {
		return nil, err
	}
	p, edits := likeliest.(*Prediction), rewrites{}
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
		r, err := Request(targets, func(p *Prediction) (*tree.Node, error) {
			changes, final, err := c.changesOn(p)
			if err != nil {
				return nil, err
			}
			changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return schema.ChangesVersion(c) || changesList(c) })
			relies = engine.Needs(slices.Concat(c.stated, changes), final)
			return p.Layout.Apply(p.config, changes)
		})
		if err != nil {
			return nil, err
		}
		// On containerd 1, any runtime needs runc declared beside it.
		if r.Relies = relies; slices.ContainsFunc(relies, schema.IsInRuntimes) {
			r.Relies = append(relies, runcTypeSetting)
		}
		return r, nil
	})
}

// rewriteList takes items out of the files that have them, and adds new ones to the main file.
func (p *Prediction) rewriteList(c tree.Change, edits rewrites) {
	wanted, elsewhere := c.New.Strings(), []string(nil)
	for i, l := range slices.Backward(p.layers) {
		root := edits.root(l.File)
		path := schema.AsSpelt(root, c.Path...)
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
