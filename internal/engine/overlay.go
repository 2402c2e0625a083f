package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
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
		key, value, fault := l.Locate(given.Path, given.New)
		if fault != nil && !slices.ContainsFunc(unknown, func(f Finding) bool { return f.Message == fault.Message }) {
			unknown = append(unknown, *fault)
		}
		if key == nil || l.Concedes(key) {
			continue
		}
		if other := settings.Get(key...); other != nil && !tree.Equal(other, value) {
			return nil, given.New.Position().Errorf(
				"%s is also given in another layout or spelling, with another value", tree.FormatPath(given.Path))
		}
		if err := settings.Set(key, value.Detached()); err != nil {
			return nil, err
		}
	}
	if unknown != nil {
		return nil, Refuse("no release of "+l.Title+" reads what is asked", unknown...)
	}
	return settings.Done(), nil
}

// valuesIn returns the values and the deletions in a table of a fragment.
func valuesIn(table *tree.Node, at []string) (values []tree.Change) {
	for _, member := range table.Members() {
		key := append(slices.Clip(at), member.Key)
		if member.Is(tree.Table) && !merge.IsDeletion(member) {
			values = append(values, valuesIn(member, key)...)
		} else {
			values = append(values, tree.Change{Path: key, New: member})
		}
	}
	return values
}

// UnknownKey returns the finding for a key of a fragment that no release reads. The hint ends its message.
func UnknownKey(code runtimeconfig.Code, key []string, value *tree.Node, hint string) *Finding {
	f := Problem(code, value.Position(), "no release reads the key %s%s", secret.Path(key), hint).
		Do("Correct the key, or leave it out.")
	return &f
}
