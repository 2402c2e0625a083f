package engine

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// TypedStep is a step that is also given the changes that a callback states, whether
// or not the node has their values already.
type TypedStep func(l *Launch, stated []tree.Change) (*Result, error)

// Configure returns the edit for a typed update.
//
// A callback that finds its value set leaves no trace of wanting it, yet the value must
// stay when the owner who wrote it leaves. So for an owner, the callback is first run on
// blank, which is the model of a node without files.
func Configure[C any](d Daemon, blank *tree.Node, change func(*C) error, step TypedStep) runtimeconfig.Edit {
	return d.Run(func(l *Launch) (*Result, error) {
		if err := argument.NotNil("change", change); err != nil {
			return nil, err
		}
		var stated []tree.Change
		var failure error
		if l.Owner != "" {
			stated, failure = StatedBy(blank, change)
		}
		result, err := Lasting(func(l *Launch) (*Result, error) { return step(l, stated) })(l)
		if result != nil && failure != nil {
			f := Problem(codeNeedsUnknown, inFile(l.MainFile),
				"the callback fails on a node without files, so a value that it found set may leave with another owner")
			result.Findings = append(result.Findings, f.Do("Have it set its values whatever it finds.").Info())
		}
		return result, err
	})
}

// ConfigureFiles is Configure for a daemon whose Config is what its files declare, under the same keys.
func ConfigureFiles[C any](d Daemon, change func(*C) error) runtimeconfig.Edit {
	return Configure(d, tree.NewTable(), change, func(l *Launch, stated []tree.Change) (*Result, error) {
		return l.SolveFor(runtimeconfig.Runs, func(_ Prediction, declared *tree.Node) (*tree.Node, [][]string, error) {
			want, err := model.Update(declared, change)
			if err != nil {
				return nil, nil, err
			}
			return want, l.Needs(slices.Concat(stated, tree.Diff(declared, want)), want), nil
		})
	})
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
