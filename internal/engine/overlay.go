package engine

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// ListsOf returns a caller's list policies.
func ListsOf(opts *runtimeconfig.MergeOptions) merge.Lists {
	opts = cmp.Or(opts, &runtimeconfig.MergeOptions{})
	return merge.Choosing(opts.Lists, opts.ListsByKey)
}

// Overlay returns the edit that lays a fragment over the daemon's settings.
func (d Daemon) Overlay(fragment runtimeconfig.Value, opts *runtimeconfig.MergeOptions) runtimeconfig.Edit {
	lists := ListsOf(opts)
	return d.Run(Lasting(func(l *Launch) (*Result, error) {
		settings, err := l.portable(tree.Ref(fragment).Node())
		if err != nil {
			return nil, err
		}
		update := func(model *tree.Node) (*tree.Node, error) { return merge.Overlay(model, settings, lists), nil }
		return l.update(update, tree.Diff(tree.NewTable(), merge.Overlay(tree.NewTable(), settings, lists)))
	}))
}

// portable returns a fragment under portable keys, without what the owner concedes to others.
func (l *Launch) portable(fragment *tree.Node) (*tree.Node, error) {
	switch {
	case fragment == nil:
		return nil, errors.New("the fragment is absent")
	case !fragment.Is(tree.Table):
		return nil, fragment.Position().Errorf("the fragment is %s, not a table of settings", fragment.Kind)
	}
	settings := tree.NewTable().Edit()
	var unknown []Finding
	for _, given := range valuesIn(fragment, nil) {
		key, value, stray := l.Locate(given.Path, given.New)
		if stray != nil {
			at := given.Path[:stray.Depth+1]
			unknown = append(unknown, l.UnknownKey(fragment.Get(at...).Position(), at, stray.Meant))
		}
		if key == nil {
			continue
		}
		for _, c := range valuesIn(value, key) {
			if l.Concedes(c.Path) {
				continue
			}
			if other := settings.Get(c.Path...); other != nil && !tree.Equal(other, c.New) {
				return nil, given.New.Position().Errorf(
					"%s is also given in another layout or spelling, with another value", secret.Path(given.Path))
			}
			if err := settings.Set(c.Path, c.New.Detached()); err != nil {
				return nil, err
			}
		}
	}
	if unknown != nil {
		// An unknown table is met once for each of its values.
		unknown = slices.CompactFunc(unknown, func(a, b Finding) bool { return a.Message == b.Message })
		return nil, Refuse("no release of "+l.Title+" reads what is asked", unknown...)
	}
	return settings.Done(), nil
}

// valuesIn returns the values and the deletions in a part of a fragment.
func valuesIn(n *tree.Node, at []string) (values []tree.Change) {
	if !n.Is(tree.Table) || (len(at) > 0 && merge.IsDeletion(n)) {
		return []tree.Change{{Path: at, New: n}}
	}
	for _, member := range n.Members() {
		values = append(values, valuesIn(member, append(slices.Clip(at), member.Key))...)
	}
	return values
}

// Stray is a key that no release reads.
type Stray struct {
	// Depth is the key's index in its path.
	Depth int
	// Meant is the key that it may stand for, or its whole path if that is in another table. It may be empty.
	Meant []string
}

// StrayAt returns the stray for a key that may be a misspelling of one of the names.
func StrayAt(depth int, key string, names iter.Seq[string]) *Stray {
	return &Stray{depth, strings.Fields(suggest.Closest(key, names))}
}

// UnknownKey returns the finding for a key of a request that no release reads.
func (l *Launch) UnknownKey(at tree.Position, key, meant []string) Finding {
	f := Problem(l.Codes.UnknownKey, at, "no release reads the key %s", secret.Path(key))
	if len(meant) == 1 {
		f.Message += fmt.Sprintf("; did you mean %q?", meant[0])
	} else if len(meant) > 1 {
		f.Message += "; did you mean " + tree.FormatPath(meant) + "?"
	}
	return f.Do("Correct the key, or leave it out.")
}
