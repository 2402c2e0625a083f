package loading

import (
	"iter"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// request asks the engine to bring each target to the settings that want returns for it.
// The oldest comes first, since newer releases read its layout too.
func request(targets []engine.Prediction, want func(*Prediction) (*tree.Node, error)) (*engine.Request, error) {
	r := &engine.Request{}
	var restated []string
	for _, target := range slices.Backward(targets) {
		before := target.(*Prediction)
		wanted, err := want(before)
		if err != nil {
			return nil, err
		}
		var open [][]string
		if before.DropIn != "" {
			open = [][]string{{"imports"}}
		}
		// A newer release did not read the old keys, and does read what takes their place.
		if before.Follows(schema.Containerd2) {
			for _, name := range restated {
				open = append(open, before.key(schema.RuntimesSetting, name))
			}
		}
		wanted, names := before.clearingWayForDefault(wanted)
		restated = append(restated, names...)
		asked := before.changesTo(wanted)
		ofFlags, ofFiles := before.SplitByFlags(before, asked)
		r.Goals = append(r.Goals, engine.Goal{
			Before: before, Asked: asked, OfFlags: ofFlags, Open: open,
			Propose: func(now engine.Prediction) iter.Seq2[engine.Proposal, error] {
				return now.(*Prediction).proposals(ofFiles)
			},
			Objections: func(after engine.Prediction) []engine.Finding {
				return append(after.(*Prediction).randomChoices(), after.(*Prediction).newlyMixedNames(before)...)
			},
		})
	}
	r.Options = func(after engine.Prediction) map[string]runtimeconfig.WriteOptions {
		return after.(*Prediction).writeOptions(targets[0].(*Prediction), r.Relies)
	}
	return r, nil
}

// Want returns the step that puts into effect what want returns for each release. The step
// relies on the given settings, whoever wrote them, and adds the remarks to its findings.
func Want(want func(*Prediction) *tree.Node, relies [][]string, remarks []engine.Finding) engine.Step {
	return func(l *engine.Launch) (*engine.Result, error) {
		return l.Solve(exits, func(targets []engine.Prediction) (*engine.Request, error) {
			r, err := request(targets, func(p *Prediction) (*tree.Node, error) { return want(p), nil })
			if err == nil {
				r.Relies = relies
				r.Remarks = func(engine.Prediction) []engine.Finding { return remarks }
			}
			return r, err
		})
	}
}

// changesTo returns what turns the settings in effect into wanted. Values change one by
// one, except that an entry of a map, such as a runtime, is removed as a whole.
func (p *Prediction) changesTo(wanted *tree.Node) (changes []tree.Change) {
	var compare func(key []string, f *schema.Field, old, want *tree.Node, isEntry bool)
	compare = func(key []string, f *schema.Field, old, want *tree.Node, isEntry bool) {
		keepsTable := want.Is(tree.Table) || (want == nil && !isEntry)
		switch {
		case old == want:
		case len(want.Members()) > 0, old.Is(tree.Table) && keepsTable:
			for i, member := range want.Members() {
				if earlier := old.Counterpart(i, member.Key); earlier != member {
					compare(append(key, member.Key), f.Member(member.Key, p.release), earlier, member, !f.IsGroup())
				}
			}
			for i, member := range old.Members() {
				if want.Counterpart(i, member.Key) == nil {
					compare(append(key, member.Key), f.Member(member.Key, p.release), member, nil, !f.IsGroup())
				}
			}
		case want.Is(tree.Table) && !isEntry:
			// An empty table says nothing, unless it is an entry.
		case !tree.Equal(old, want):
			changes = append(changes, tree.Change{Path: slices.Clone(key), Old: old, New: want})
		}
	}
	compare(make([]string, 0, usualDepth), p.schema, p.config, wanted, false)
	return changes
}

// writeOptions records where the files hold the settings relied on, which are in schema.ModelLayout.
func (p *Prediction) writeOptions(before *Prediction, reliedOn [][]string) map[string]runtimeconfig.WriteOptions {
	needs := map[*engine.File][]runtimeconfig.Path{}
	need := func(setting []string) {
		for f, path := range p.declaring(setting, nil) {
			needs[f] = append(needs[f], path)
		}
	}
	needImport := func(name string) {
		if importer, entry := p.importOf(name); importer != nil {
			needs[importer] = append(needs[importer], append(schema.AsSpelt(importer.Doc.Root(), "imports"), entry.Text))
			p.Ask([]string{"imports", entry.Text})
		}
	}
	for _, setting := range reliedOn {
		need(setting)
	}
	// A value in another owner's drop-in counts only while that is imported.
	for _, l := range p.layers[1:] {
		if needs[l.File] != nil && ledger.IsSigned(l.Doc.Bytes()) && !p.IsDropIn(l.File) {
			needImport(l.Name)
		}
	}
	if len(reliedOn) > 0 {
		need([]string{"version"})
		needImport(p.DropIn)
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

// supports returns the additions that must outlive their owner while others depend on them: a
// version while the file has plugins or imports, and runc while it has runtimes.
func supports(old, edited *tree.Node) (list []runtimeconfig.Support) {
	add := func(path []string, under ...string) {
		if schema.GetAnyCase(old, path...) == nil && schema.GetAnyCase(edited, path...) != nil {
			path, under = schema.AsSpelt(edited, path...), schema.AsSpelt(edited, under...)
			list = append(list, runtimeconfig.Support{Path: path, For: under})
		}
	}
	add([]string{"version"}, "plugins")
	add([]string{"version"}, "imports")
	for _, runtimes := range schema.RuntimesSetting[1:3] {
		add(append(runtimes, schema.Runc, "runtime_type"), runtimes...)
	}
	return list
}
