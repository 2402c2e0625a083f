package docker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/linediff"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// giveByFlag has the flags give a value, or for nil none.
func (e *editor) giveByFlag(path []string, value *tree.Node) {
	e.ofFlags = append(e.ofFlags, tree.Change{Path: path, New: value})
}

// withFlags adds to a goal what the flags are to give. Want is the file.
func (e *editor) withFlags(goal engine.Goal, want *tree.Node) engine.Goal {
	goal.OfFlags = e.ofFlags
	for _, c := range e.ofFlags {
		if want.Get(c.Path...) == nil {
			goal.Asked = append(goal.Asked, c)
		}
		goal.Open = append(goal.Open, c.Path)
	}
	return goal
}

// withWanted returns what an option's flags must give in order to supply what is wanted. An edit sees
// only the file, so their other items and members stay. It is nil where an empty list is wanted.
func withWanted(o *option, flag, wanted *tree.Node) *tree.Node {
	switch {
	case flag.Kind != wanted.Kind || wanted.Kind < tree.Array:
		return wanted
	case len(wanted.Children) == 0:
		return nil
	case wanted.Kind == tree.Table:
		return union(flag, wanted)
	case o.key == "cdi-spec-dirs":
		return wanted
	}
	items := slices.Clone(flag.Children)
	var added []*tree.Node
	for _, item := range wanted.Children {
		i := slices.IndexFunc(flag.Children, func(other *tree.Node) bool { return isSameSubject(o, item, other) })
		switch {
		case i < 0:
			added = append(added, item)
		case slices.Contains(namedItems, o.key):
			items[i] = item
		}
	}
	if o.key == "registry-mirrors" {
		return tree.NewArray(slices.Concat(added, items)...) // they are tried in order
	}
	return tree.NewArray(slices.Concat(items, added)...)
}

// namedItems are the lists of "name=value" in which a name has one value.
var namedItems = []string{"exec-opts", "storage-opts", "labels"}

// isSameSubject reports whether a list should have only one of two items.
func isSameSubject(o *option, a, b *tree.Node) bool {
	name := func(item *tree.Node) string {
		name, _, _ := strings.Cut(item.Text, "=")
		return strings.TrimSpace(name)
	}
	switch {
	case o.key == "labels":
		return name(a) == name(b)
	case slices.Contains(namedItems, o.key):
		return strings.EqualFold(name(a), name(b))
	case o.key == "registry-mirrors":
		return sameMirror(a.Text, b.Text)
	case o.key == "hosts":
		return sameListener(a.Text, b.Text)
	}
	return tree.Equal(a, b)
}

// reflag implements [engine.Driver.Reflag].
func reflag(now engine.Prediction, values []tree.Change) (changes []service.Change) {
	p := now.(*prediction)
	want := withValues(p.flags.values, values)
	done := map[*option]bool{}
	for _, use := range p.flags.uses {
		o := use.option
		if value := want.Get(o.path()...); !done[o] && !tree.Equal(value, p.flags.value(o)) {
			changes = append(changes, p.respellUses(o, flagTexts(o.shape, value))...)
		}
		done[o] = true
	}
	return changes
}

func withValues(flags *tree.Node, values []tree.Change) *tree.Node {
	for _, c := range values {
		flags = tree.Put(flags, c.Path, c.New)
	}
	return flags
}

// respellUses returns the changes after which an option's flags have these values, in turn.
func (p *prediction) respellUses(o *option, want []string) (changes []service.Change) {
	uses := slices.DeleteFunc(slices.Clone(p.flags.uses), func(use flagUse) bool { return use.option != o })
	have := make([]string, len(uses))
	// values[i] are those that take the place of uses[i].
	values := make([][]string, len(uses))
	for i, use := range uses {
		have[i] = strings.Join(flagTexts(o.shape, flagValue(o, use.text)), ",")
		values[i] = []string{have[i]}
	}
	for _, h := range linediff.Hunks(have, want) {
		added := want[h.ReplStart:h.ReplEnd]
		clear(values[h.Start:h.End])
		switch {
		case h.Start < h.End:
			values[h.Start] = added
		case h.Start > 0:
			values[h.Start-1] = slices.Concat(values[h.Start-1], added)
		default:
			values[0] = slices.Concat(added, values[0])
		}
	}
	for i, use := range uses {
		if slices.Equal(values[i], have[i:i+1]) {
			continue
		}
		if kept := slices.Index(values[i], have[i]); kept >= 0 {
			values[i] = slices.Clone(values[i])
			values[i][kept] = use.text
		}
		changes = append(changes, p.Command.Repeating(use.Use, o.flag, values[i]...))
	}
	return changes
}

// flagTexts is the reverse of flagValue. It returns a text for each use of the flag.
func flagTexts(s *shape, n *tree.Node) (texts []string) {
	each := cmp.Or(s.each, anything)
	switch {
	case n == nil:
	case s == runtimeEntry:
		texts = []string{entryOf(n).path.Str()}
	case s == ulimit:
		soft, hard := flagTexts(integer, field(n, "Soft")), flagTexts(integer, field(n, "Hard"))
		texts = []string{strings.Join(append(soft, hard...), ":")}
	case n.Kind == tree.Array:
		for _, item := range n.Children {
			texts = append(texts, strings.Join(flagTexts(each, item), ","))
		}
	case n.Kind == tree.Table:
		for _, member := range n.Children {
			for _, text := range flagTexts(each, member) {
				texts = append(texts, member.Key+"="+text)
			}
		}
	default:
		texts = []string{n.Text}
	}
	return texts
}
