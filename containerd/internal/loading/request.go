package loading

import (
	"iter"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Request asks the engine to bring each target to the settings that want returns for it.
// The oldest comes first, since newer releases read its layout too.
func Request(targets []engine.Prediction, want func(*Prediction) (*tree.Node, error)) (*engine.Request, error) {
	r := &engine.Request{}
	for _, target := range slices.Backward(targets) {
		before := target.(*Prediction)
		wanted, err := want(before)
		if err != nil {
			return nil, err
		}
		asked := before.appendChanges(nil, make([]string, 0, 10), before.schema, before.config, wanted, false)
		r.Goals = append(r.Goals, engine.Goal{
			Before: before, Asked: asked,
			Propose: func(now engine.Prediction) iter.Seq2[engine.Proposal, error] {
				return now.(*Prediction).proposals(asked)
			},
			Objections: func(after engine.Prediction) []engine.Finding { return after.(*Prediction).adviseChance() },
		})
	}
	r.Options = func(after engine.Prediction) map[string]runtimeconfig.WriteOptions {
		return after.(*Prediction).writeOptions(targets[0].(*Prediction), r.Relies)
	}
	return r, nil
}

// appendChanges adds what turns old into want, which are at key and of the field f. Values
// change one by one, except that an entry of a map, such as a runtime, goes as a whole.
func (p *Prediction) appendChanges(changes []tree.Change, key []string, f *schema.Field, old, want *tree.Node, isEntry bool) []tree.Change {
	keepsTable := want.Is(tree.Table) || (want == nil && !isEntry)
	switch {
	case old == want:
	case len(want.Members()) > 0, old.Is(tree.Table) && keepsTable:
		for _, member := range slices.Concat(want.Members(), old.Members()) {
			name := member.Key
			if kept := want.Get(name); kept == nil || (kept == member && old.Get(name) != member) {
				changes = p.appendChanges(changes, append(key, name), f.Member(name, p.release), old.Get(name), kept, !f.IsGroup())
			}
		}
	case want.Is(tree.Table) && !isEntry:
	case !tree.Equal(old, want):
		changes = append(changes, tree.Change{Path: slices.Clone(key), Old: old, New: want})
	}
	return changes
}

// writeOptions records where the files hold the settings relied on, which are in schema.ModelLayout.
func (p *Prediction) writeOptions(before *Prediction, reliedOn [][]string) map[string]runtimeconfig.WriteOptions {
	needs := map[*engine.File][]runtimeconfig.Path{}
	if len(reliedOn) > 0 {
		reliedOn = append(slices.Clip(reliedOn), []string{"version"})
	}
	for _, setting := range reliedOn {
		for f, path := range p.declaring(setting, nil) {
			needs[f] = append(needs[f], path)
		}
	}
	options := map[string]runtimeconfig.WriteOptions{}
	for _, l := range p.layers {
		if old, err := before.Open(l.Name); err == nil && (old.Doc != l.Doc || needs[l.File] != nil) {
			// containerd reloads nothing, and SIGHUP kills it.
			options[l.Name] = runtimeconfig.WriteOptions{
				Activation: runtimeconfig.Restart, Needs: needs[l.File], Supports: supports(old.Doc.Root(), l.root),
			}
		}
	}
	return options
}

// supports returns the additions to a file on which other people's may come to rest.
func supports(old, edited *tree.Node) (list []runtimeconfig.Support) {
	add := func(path []string, under ...string) {
		if schema.GetAnyCase(old, path...) == nil && schema.GetAnyCase(edited, path...) != nil {
			list = append(list, runtimeconfig.Support{Path: schema.AsSpelt(edited, path...), For: schema.AsSpelt(edited, under...)})
		}
	}
	add([]string{"version"}, "plugins")
	for _, runtimes := range schema.RuntimesSetting[1:3] {
		add(append(runtimes, schema.Runc, "runtime_type"), runtimes...)
	}
	return list
}
