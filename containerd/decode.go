package containerd

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// decode returns what the daemon takes from n: the keys that it knows, in their
// proper spelling. parent is the path of the table that n is in.
func (p *prediction) decode(n *tree.Node, f *field, parent []string) *tree.Node {
	switch {
	case f == nil || f.kind == tree.Absent:
		return n
	case n.Kind != f.kind:
		p.failType(n, f.kind, parent)
		return nil
	case len(n.Children) == 0 && f.builtin == nil, n.Kind != tree.Table && n.Kind != tree.Array:
		return n
	case parent == nil:
		parent = make([]string, 0, 10)
	default:
		parent = append(parent, n.Key)
	}
	if n.Kind == tree.Table && f.builtin != nil && containerd2.has(p.release) {
		n = tree.DeepMerge(f.builtin, n).Named(n.Key)
	}
	if !f.isGroup() {
		return n.Map(func(child *tree.Node) *tree.Node { return p.decode(child, f.each, parent) })
	}
	respelt := false
	n = n.Map(func(member *tree.Node) *tree.Node {
		known := f.member(member.Key, p.release)
		respelt = respelt || known != nil && known.name != member.Key
		switch {
		case known == nil && !f.open:
			return nil
		case known == nil || f.unchecked:
			return member
		}
		return p.decode(member, known, parent)
	})

	if respelt {
		return p.respell(n, f)
	}
	return n
}

// respell gives the members of a table their proper spelling. Where several have
// the same, containerd 1 takes its favourite. containerd 2 reads them in turn: in
// the file's order at the top level, and sorted within a plugin's table.
func (p *prediction) respell(n *tree.Node, f *field) *tree.Node {
	spellings := map[*field][]*tree.Node{}
	for _, member := range n.Children {
		known := f.member(member.Key, p.release)
		spellings[known] = append(spellings[known], member)
	}
	return n.Map(func(member *tree.Node) *tree.Node {
		known := f.member(member.Key, p.release)
		rivals := slices.Clone(spellings[known])
		switch {
		case known == nil:
			return member
		case member != rivals[0]:
			return nil
		case containerd1.has(p.release):
			slices.SortFunc(rivals, func(a, b *tree.Node) int { return known.spellingRank(b.Key) - known.spellingRank(a.Key) })
		case f != fileKeys && !slices.Contains(fileKeys.members, f):
			slices.SortFunc(rivals, func(a, b *tree.Node) int { return strings.Compare(a.Key, b.Key) })
		}
		winner := rivals[len(rivals)-1]
		if winner.Is(tree.Table) && containerd2.has(p.release) {
			return tree.DeepMerge(rivals...).Named(known.name)
		}
		for _, loser := range rivals[:len(rivals)-1] {
			p.displaced = append(p.displaced, displacement{loser, winner, byOtherSpelling})
		}
		return winner.Named(known.name)
	})

}

func (p *prediction) failType(n *tree.Node, want tree.Kind, parent []string) {
	name := shortKey(append(slices.Clip(parent), n.Key))
	if n.Key == "" {
		name = "an item of " + shortKey(parent)
	}
	p.Exit(p.wrongType(codeWrongType, n, want, name))
}

func (p *prediction) wrongType(code runtimeconfig.Code, n *tree.Node, want tree.Kind, name string) engine.Finding {
	f := engine.Problem(code, n.Position(), "%s is %s, not %s", name, n.Kind, want).Do("Make it %s.", want)
	if meant := retyped(n, want); meant != nil && n.Key != "" {
		f = f.Fixed(p.Replace(n, meant))
	}
	return f
}

// retyped returns the one value of another kind that n can be meant as, or nil.
func retyped(n *tree.Node, want tree.Kind) *tree.Node {
	switch number, isNumber := (&tree.Node{Kind: tree.Int, Text: n.Str()}).Int(); {
	case want == tree.Bool && (n.Str() == "true" || n.Str() == "false"):
		return tree.NewBool(n.Text == "true")
	case want == tree.Int && isNumber:
		return tree.NewInt(number)
	case want == tree.String && n.Is(tree.Int):
		return tree.NewString(n.Text)
	case want == tree.Array && n.Str() != "":
		return tree.NewStrings([]string{n.Text})
	}
	return nil
}

// startPlugins gives each plugin its table, as the daemon does when it starts one.
func (p *prediction) startPlugins(config *tree.Node) *tree.Node {
	known := p.schema.member("plugins", p.release)
	parent := append(make([]string, 0, 10), "plugins")
	plugins := config.Get("plugins").Map(func(table *tree.Node) *tree.Node {
		switch f := known.member(table.Key, p.release); {
		case f == nil && (known.member(table.Key, anyRelease) != nil || isCRIPlugin(table.Key) || !strings.Contains(table.Key, ".")):
			return nil
		case p.disabler(table.Key) != nil:

			return p.quietly().decode(table, f, parent)
		default:
			return p.decode(table, f, parent)
		}
	})

	return p.adoptLegacyRuntimes(tree.Put(config, []string{"plugins"}, plugins))
}

func isCRIPlugin(id string) bool {
	return id == pluginCRI || id == pluginCRIRuntime || id == pluginCRIImages
}

// adoptLegacyRuntimes adds the built-in runtime where no table replaces it, and
// those that containerd 1 makes of two deprecated tables.
func (p *prediction) adoptLegacyRuntimes(config *tree.Node) *tree.Node {
	key := p.key(runtimesSetting)
	if config.Get(key...) == nil {
		config = tree.Put(config, key, p.schema.at(key, p.release).builtin)
	}
	table := config.Get(key[:len(key)-1]...)
	if legacy := table.Get("untrusted_workload_runtime"); legacy.Get("runtime_type").Str() != "" {
		if rival := table.Get("runtimes", "untrusted"); rival != nil {
			p.failCRI(engine.Problem(codeConflict, legacy.Position(), `untrusted_workload_runtime and the runtime "untrusted" are both declared`).
				See(rival).Do("Remove untrusted_workload_runtime."))
		}
		config = tree.Put(config, p.key(runtimesSetting, "untrusted"), legacy)
	}
	if legacy := table.Get("default_runtime"); legacy.Get("runtime_type").Str() != "" {
		name := *legacy.Get("runtime_type")
		name.Text = "default"
		p.displaced = append(p.displaced, displacement{table.Get("default_runtime_name"), legacy, byOtherLayout})
		config = tree.Put(tree.Put(config, p.key(runtimesSetting, name.Text), legacy), p.key(defaultSetting), &name)
	}
	return config
}
