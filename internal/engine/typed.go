package engine

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// ModelChange returns what a daemon's model should be, given what it is.
type ModelChange func(model *tree.Node) (*tree.Node, error)

// Configure returns the edit for a typed update.
//
// A callback that finds its value set leaves no trace of wanting it, yet the value must
// stay when the owner who wrote it leaves. So for an owner, the callback is first run on
// blank, which is the model of a node without files.
func Configure[C any](d Daemon, blank *tree.Node, change func(*C) error) runtimeconfig.Edit {
	update := func(view *tree.Node) (*tree.Node, error) { return model.Update(view, change) }
	return d.Run(func(l *Launch) (*Result, error) {
		if err := argument.NotNil("change", change); err != nil {
			return nil, err
		}
		var stated []tree.Change
		var failure error
		if l.Owner != "" {
			stated, failure = StatedBy(blank, change)
		}
		result, err := Lasting(func(l *Launch) (*Result, error) { return l.update(update, stated) })(l)
		if result != nil && failure != nil {
			f := Problem(codeNeedsUnknown, inFile(l.MainFile),
				"the callback fails on a node without files, so a value that it found set may leave with another owner")
			result.Findings = append(result.Findings, f.Do("Have it set its values whatever it finds.").Info())
		}
		return result, err
	})
}

// update carries out a typed update or an overlay. Stated are the changes that it makes to a node
// without files, which its owner needs whether or not the node has their values already.
func (l *Launch) update(update ModelChange, stated []tree.Change) (*Result, error) {
	if l.Update != nil {
		return l.Update(l, update, stated)
	}
	return l.SolveFor(runtimeconfig.Runs, func(p Prediction, declared *tree.Node) (*tree.Node, [][]string, error) {
		want, err := update(declared)
		if err != nil {
			return nil, nil, err
		}
		return want, l.Needs(slices.Concat(stated, tree.Diff(declared, want)), withoutFlagged(p, want)), nil
	})
}

// InEffect returns all that the daemon loads from a node at its next start, as its Config.
func InEffect[C any](d Daemon, node fs.FS) (*C, error) {
	if err := argument.NotNil("node", node); err != nil {
		return nil, err
	}
	l, err := d.Launch(node)
	if err != nil {
		return nil, err
	}
	next, _, _, err := l.Upcoming()
	if err != nil {
		return nil, err
	}
	p, err := next.Likeliest()
	if err != nil {
		return nil, err
	}
	if p.Summary().Outcome == runtimeconfig.Exits {
		return nil, l.PublishError(next.RefuseAsIs(p))
	}
	loaded, err := p.Model()
	if err != nil {
		return nil, err
	}
	return model.DecodeNew[C](loaded)
}

// SolveFor is Solve for a change of any settings.
func (l *Launch) SolveFor(least runtimeconfig.Outcome, change Change) (*Result, error) {
	return l.Solve(least, func(targets []Prediction) (*Request, error) { return l.Set(targets, change) })
}

// StatedBy returns what a callback sets in blank. That Config is our invention, so
// a callback that counts on what its real node has is not at fault if it panics here.
func StatedBy[C any](blank *tree.Node, change func(*C) error) (stated []tree.Change, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	want, err := model.Update(blank, change)
	if err != nil {
		return nil, err
	}
	return tree.Diff(blank, want), nil
}

// Needs returns the path of each value that the changes set, and notes it as asked for.
// Of a list that has other items too in final, the model after the edit, only the added
// items are needed.
func (l *Launch) Needs(changes []tree.Change, final *tree.Node) (needs [][]string) {
	for _, c := range changes {
		wasThere := func(item string) bool { return slices.Contains(c.Old.Strings(), item) }
		for below, value := range c.New.Leaves() {
			key := slices.Concat(c.Path, below)
			added := slices.DeleteFunc(value.Strings(), wasThere)
			isWhole := len(value.Strings()) == 0 || slices.Equal(added, final.Get(key...).Strings())
			if isWhole {
				needs = append(needs, key)
				continue
			}
			for _, item := range added {
				needs = append(needs, append(slices.Clip(key), item))
			}
		}
	}
	l.Ask(needs...)
	return needs
}

// Parse reads a file in any syntax that some release of a daemon takes.
func Parse(name string, src []byte, format tree.Format) (*runtimeconfig.Document, error) {
	doc, err := document.ParseLenient(name, src, format)
	return (*runtimeconfig.Document)(doc), err
}

// Read returns what read makes of a caller's document.
func Read[T any](doc *runtimeconfig.Document, read func(*document.Document) (*T, error)) (*T, error) {
	inner := (*document.Document)(doc)
	if err := argument.Parsed("doc", inner); err != nil {
		return nil, err
	}
	return read(inner)
}

// Update returns what update makes of a caller's document.
func Update(doc *runtimeconfig.Document,
	update func(*document.Document) (*document.Document, error)) (*runtimeconfig.Document, error) {
	updated, err := Read(doc, update)
	return (*runtimeconfig.Document)(updated), err
}
