package loading

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// usualDepth is room for a path, so that a walk can append to one without allocating.
const usualDepth = 10

// decode returns what the daemon takes from n: the keys that it knows, in their
// proper spelling. parent is the path of the table that n is in.
func (p *Prediction) decode(n *tree.Node, f *schema.Field, parent []string) *tree.Node {
	switch {
	case f == nil || f.Kind == tree.Absent:
		return n
	case f.Kind == tree.Float && n.Kind == tree.Int && p.Follows(schema.Containerd2):
		return n
	case n.Kind != f.Kind:
		p.failType(n, f.Kind, parent)
		return nil
	case n.Is(tree.Array) && len(n.Children) == 0 && f.Each.IsGroup() && p.Follows(schema.Containerd1):
		p.Exit(problem(codeWrongType, n, "%s is an empty list, and not one of tables", n.Key).Do("Remove it."))
		return nil
	case n.Kind != tree.Table && n.Kind != tree.Array, len(n.Children) == 0 && f.Builtin == nil:
		return n
	case parent == nil:
		parent = make([]string, 0, usualDepth)
	default:
		parent = append(parent, n.Key)
	}
	if n.Kind == tree.Table && f.Builtin != nil && p.Follows(schema.Containerd2) {
		n = tree.DeepMerge(f.Builtin, n).Named(n.Key)
	}
	if !f.IsGroup() {
		return n.Map(func(child *tree.Node) *tree.Node { return p.decode(child, f.Each, parent) })
	}
	respelt := false
	n = n.Map(func(member *tree.Node) *tree.Node {
		known := f.Member(member.Key, p.release)
		respelt = respelt || (known != nil && known.Name != member.Key)
		switch {
		case known == nil && !f.Open:
			return nil
		case known == nil || f.Unchecked:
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
func (p *Prediction) respell(n *tree.Node, f *schema.Field) *tree.Node {
	isInPlugin := f != schema.FileKeys && !slices.Contains(schema.FileKeys.Members, f)
	spellings := map[*schema.Field][]*tree.Node{}
	for _, member := range n.Children {
		known := f.Member(member.Key, p.release)
		spellings[known] = append(spellings[known], member)
	}
	return n.Map(func(member *tree.Node) *tree.Node {
		known := f.Member(member.Key, p.release)
		rivals := slices.Clone(spellings[known])
		switch {
		case known == nil:
			return member
		case member != rivals[0]:
			return nil
		case p.Follows(schema.Containerd1):
			rank := known.SpellingRank
			slices.SortFunc(rivals, func(a, b *tree.Node) int { return rank(b.Key) - rank(a.Key) })
		case isInPlugin:
			slices.SortFunc(rivals, func(a, b *tree.Node) int { return strings.Compare(a.Key, b.Key) })
		}
		winner := rivals[len(rivals)-1]
		if winner.Is(tree.Table) && p.Follows(schema.Containerd2) {
			return tree.DeepMerge(rivals...).Named(known.Name)
		}
		for _, loser := range rivals[:len(rivals)-1] {
			p.displace(loser, winner, byOtherSpelling)
		}
		return winner.Named(known.Name)
	})
}

func (p *Prediction) failType(n *tree.Node, want tree.Kind, parent []string) {
	if p.Outcome == runtimeconfig.Exits && len(p.Faults) >= engine.ManyFaults {
		return
	}
	name := schema.ShortKey(append(slices.Clip(parent), n.Key))
	if n.Key == "" {
		name = "an item of " + schema.ShortKey(parent)
	}
	p.Exit(p.wrongType(codeWrongType, n, want, name))
}

func (p *Prediction) wrongType(code runtimeconfig.Code, n *tree.Node, want tree.Kind, name string) engine.Finding {
	f := problem(code, n, "%s is %s, not %s", name, n.Kind, want).Do("Make it %s.", want)
	if meant := retyped(n, want); meant != nil && n.Key != "" {
		f = f.Fixed(p.Replace(n, meant))
	}
	return f
}

// retyped returns the one value of another kind that n can be meant as, or nil.
func retyped(n *tree.Node, want tree.Kind) *tree.Node {
	number, isNumber := (&tree.Node{Kind: tree.Int, Text: n.Str()}).Int()
	switch {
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
func (p *Prediction) startPlugins(config *tree.Node) *tree.Node {
	known := p.knownPlugins()
	parent := append(make([]string, 0, usualDepth), "plugins")
	plugins := config.Get("plugins").Map(func(table *tree.Node) *tree.Node {
		f := known.Member(table.Key, p.release)
		switch {
		case f == nil && !mayBeCustomPlugin(table.Key, known):
			return nil
		case p.disabledBy(table.Key) != nil:
			// The daemon never reads this table, so a fault in it does no harm.
			return p.scratch().decode(table, f, parent)
		}
		return p.decode(table, f, parent)
	})
	return p.adoptLegacyRuntimes(with(config, "plugins", plugins))
}

// mayBeCustomPlugin reports whether id is a full one, and that of no release's built-in plugin.
func mayBeCustomPlugin(id string, known *schema.Field) bool {
	return known.Member(id, schema.AnyRelease) == nil && !schema.IsCRIPlugin(id) && !schema.IsShortPluginID(id)
}

// adoptLegacyRuntimes adds the built-in runtime where no table replaces it, and
// those that containerd 1 makes of two deprecated tables.
func (p *Prediction) adoptLegacyRuntimes(config *tree.Node) *tree.Node {
	key := p.key(schema.RuntimesSetting)
	if config.Get(key...) == nil {
		config = tree.Put(config, key, p.fieldAt(key).Builtin)
	}
	table := config.Get(key[:len(key)-1]...)
	if legacy := table.Get("untrusted_workload_runtime"); schema.ShimOf(legacy) != "" {
		if rival := table.Get("runtimes", "untrusted"); rival != nil {
			p.failCRI(problem(codeConflict, legacy,
				`untrusted_workload_runtime and the runtime "untrusted" are both declared`).
				See(rival).Do("Remove untrusted_workload_runtime."))
		}
		config = tree.Put(config, p.key(schema.RuntimesSetting, "untrusted"), legacy)
	}
	if legacy := table.Get("default_runtime"); schema.ShimOf(legacy) != "" {
		name := *legacy.Get("runtime_type")
		name.Text = schema.LegacyDefault
		p.displace(table.Get("default_runtime_name"), legacy, byOtherLayout)
		config = tree.Put(config, p.key(schema.RuntimesSetting, name.Text), legacy)
		config = tree.Put(config, p.key(schema.DefaultRuntimeSetting), &name)
	}
	return config
}
