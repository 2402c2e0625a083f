package podman

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// dropInBase ends the name of the drop-in that all owners share.
const dropInBase = "-runtimeconfig.conf"

// set implements [engine.Driver.Set].
func set(targets []engine.Prediction, change engine.Change) (*engine.Request, error) {
	want, needs, err := change(targets[0], targets[0].Settings())
	if err != nil {
		return nil, err
	}
	return request(targets, want, needs), nil
}

// request asks for the edit that makes the newest target declare want. The others only check it.
func request(targets []engine.Prediction, want *tree.Node, needs [][]string) *engine.Request {
	p := targets[0].(*prediction)
	asked := tree.Moved(p.declared, want)
	r := &engine.Request{Options: func(after engine.Prediction) map[string]runtimeconfig.WriteOptions {
		return after.(*prediction).optionsFor(needs)
	}}
	for _, target := range targets {
		r.Goals = append(r.Goals, engine.Goal{Before: target, Asked: asked})
	}
	r.Goals[0].Propose = engine.Only(p.propose(asked))
	return r
}

func (p *prediction) propose(changes []tree.Change) (proposal engine.Proposal, err error) {
	if len(changes) == 0 {
		return proposal, nil
	}
	dropIn, err := p.dropInFor(changes)
	if err != nil {
		return proposal, err
	}
	roots, copies := engine.Rewrites{}, []engine.Copy{}
	write := func(f *engine.File, setting []string, value, attribute *tree.Node) {
		roots[f] = with(roots.Root(f), setting, value, attribute)
	}
	for _, c := range changes {
		last, to := p.lastOf(c.Path), dropIn
		if c.New == nil {
			for _, f := range slices.DeleteFunc(slices.Clone(p.files), p.isOffLimits) {
				write(f, c.Path, nil, nil)
			}
			continue
		}
		// What a revert corrects, it corrects where it stands.
		if p.IsMidway && last.file != nil && !p.isOffLimits(last.file) {
			to = last.file
		}
		value, attribute := last.replacedBy(c.New.Detached(), to)
		write(to, c.Path, value, attribute)
		if repeats := last.value.Is(tree.Array) && last.file != to; repeats {
			copies = append(copies, engine.Copy{Key: tree.FormatPath(keyOf(c.Path)), From: last.value.Position(), To: to.Name})
		}
	}
	return roots.Proposal(copies...)
}

// replacedBy returns what a file has to say so that a setting becomes wanted, after this assignment or
// in its place. Where lists append, that is only the new items, or else all with {append = false}.
func (a assignment) replacedBy(wanted *tree.Node, in *engine.File) (value, attribute *tree.Node) {
	kept := a.value.Items()
	if a.file == in {
		kept = a.kept
	}
	switch {
	case !a.appends:
		return wanted, nil
	case tree.HasPrefix(wanted.Strings(), tree.NewArray(kept...).Strings()):
		return wanted.WithChildren(wanted.Items()[len(kept):]), nil
	}
	return wanted, tree.NewTable(tree.NewBool(false).Named("append"))
}

// isOffLimits reports whether a file is the vendor's, the system's to a user, or not the caller's drop-in.
func (p *prediction) isOffLimits(f *engine.File) bool {
	isSystems := p.Home != "" && strings.HasPrefix(f.Name, path.Dir(systemFile)+"/")
	return f.Fault != nil || f.Name == vendorFile || isSystems || !p.MayWrite(f)
}

// dropInFor returns the file for new values, which is read after those that have their settings now.
func (p *prediction) dropInFor(changes []tree.Change) (*engine.File, error) {
	folder, rival := p.dropInFolder(), ""
	for _, f := range p.files {
		decides := func(c tree.Change) bool { return p.lastOf(c.Path).file == f }
		if path.Dir(f.Name) == folder && (strings.HasSuffix(f.Name, dropInBase) || slices.ContainsFunc(changes, decides)) {
			rival = f.Name
		}
	}
	name := cmp.Or(p.DropIn, containerlibs.NameAfter(rival, folder, dropInBase))
	if folder == "" {
		name = p.MainFile
	} else if path.Dir(name) == folder && p.skips(folder) {
		return nil, containerlibs.RefuseLink(p.Launch, folder)
	}
	if i := slices.IndexFunc(p.files, func(f *engine.File) bool { return f.Name == name }); i >= 0 {
		return p.files[i], nil
	}
	if isRead := name == p.MainFile || (path.Dir(name) == folder && path.Ext(name) == ".conf"); !isRead {
		return nil, p.RefuseDropIn("Name such a file.", "Podman reads the drop-ins in %s that end in .conf", folder)
	}
	return p.Create(name, ledger.Signature+".\n")
}

// optionsFor records where the files hold the settings that the owner relies on. One may end in a list's item.
func (p *prediction) optionsFor(needs [][]string) map[string]runtimeconfig.WriteOptions {
	options := map[string]runtimeconfig.WriteOptions{}
	for _, need := range needs {
		setting, item := need, []string(nil)
		if p.lastOf(need).file == nil {
			setting, item = need[:len(need)-1], need[len(need)-1:]
		}
		if f := p.lastOf(setting).file; f != nil && f.Name != vendorFile {
			key := append(spelling(f.Doc.Root(), setting), item...)
			options[f.Name] = runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart, Needs: append(options[f.Name].Needs, key)}
		}
	}
	return options
}
