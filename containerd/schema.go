package containerd

import (
	"iter"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// field is a key that containerd knows. A nil field takes any value.
type field struct {
	name string
	// kind is tree.Absent where several kinds are taken.
	kind tree.Kind
	// releases have the key. Fields of one name can split them, to differ in default.
	releases releases
	// builtin is the default. A zero one is left out unless it is worth explaining.
	builtin *tree.Node

	// members are a table's fixed keys, which match in more than one spelling.
	members []*field
	byName  map[string][]*field
	// each describes a list's items, or the entries of a table without fixed keys.
	each *field
	// open marks a table that may have more keys than members lists.
	open bool
	// exact marks a table whose members have one spelling only.
	exact bool
	// unchecked marks a table whose types matter only once a pod starts.
	unchecked bool

	// deprecatedIn still read the key, and instead says what replaces it.
	deprecatedIn releases
	instead      string
	// isRetired marks a key that a migration leaves out.
	isRetired bool
}

func text(name string) *field     { return &field{name: name, kind: tree.String} }
func toggle(name string) *field   { return &field{name: name, kind: tree.Bool} }
func integer(name string) *field  { return &field{name: name, kind: tree.Int} }
func anything(name string) *field { return &field{name: name} }
func texts(name string) *field    { return &field{name: name, kind: tree.Array, each: text("")} }

func mapOf(name string, each *field) *field { return &field{name: name, kind: tree.Table, each: each} }

func group(name string, members ...*field) *field {
	f := &field{name: name, kind: tree.Table, members: members, byName: map[string][]*field{}}
	for _, m := range members {
		for _, key := range slices.Compact([]string{m.name, strings.ToLower(m.name)}) {
			f.byName[key] = append(f.byName[key], m)
		}
	}
	return f
}

func openGroup(name string, members ...*field) *field {
	f := group(name, members...)
	f.open = true
	return f
}

func (f *field) in(r releases) *field       { f.releases = r; return f }
func (f *field) is(s string) *field         { return f.defaultsTo(tree.NewString(s)) }
func (f *field) isTrue() *field             { return f.defaultsTo(tree.NewBool(true)) }
func (f *field) isFalse() *field            { return f.defaultsTo(tree.NewBool(false)) }
func (f *field) isNumber(i int64) *field    { return f.defaultsTo(tree.NewInt(i)) }
func (f *field) holds(all ...string) *field { return f.defaultsTo(tree.NewStrings(all)) }

func (f *field) defaultsTo(n *tree.Node) *field {
	f.builtin = n.Named(f.name)
	return f
}

func (f *field) deprecated(r releases) *field  { f.deprecatedIn = r; return f }
func (f *field) advises(instead string) *field { f.instead = instead; return f }

// retired marks a key of version 2 that has no place in later ones.
func (f *field) retired(instead string) *field {
	f.isRetired = true
	return f.in(containerd1).advises(instead)
}

// isGroup reports whether f is a table with fixed keys.
func (f *field) isGroup() bool { return f != nil && f.byName != nil }

// member returns the field that release n reads a key of this table into.
func (f *field) member(key string, n release.Number) *field {
	switch {
	case f == nil:
		return nil
	case !f.isGroup():
		return f.each
	}
	candidates, found := f.byName[key]
	if !found && !f.exact {
		candidates = f.byName[strings.ToLower(key)]
	}
	for _, m := range candidates {
		if m.releases.has(n) && (key == m.name || containerd2.has(n) || m.spellingRank(key) >= 0) {
			return m
		}
	}
	return nil
}

// spellingRank orders the spellings that containerd 1 tries. It is -1 for others.
func (f *field) spellingRank(key string) int {
	return slices.Index([]string{f.name, strings.ToLower(f.name), strings.ToUpper(f.name), strings.ToLower(f.name[:1]) + f.name[1:]}, key)
}

// at returns the field at a path below f.
func (f *field) at(path []string, n release.Number) *field {
	for _, key := range path {
		f = f.member(key, n)
	}
	return f
}

// isDeprecatedAt reports whether the field at a path below f, or one above it, is deprecated.
func (f *field) isDeprecatedAt(path []string, n release.Number) bool {
	return slices.ContainsFunc(path, func(key string) bool {
		f = f.member(key, n)
		return f.isDeprecated(n)
	})
}

func (f *field) isDeprecated(n release.Number) bool {
	return f != nil && f.deprecatedIn != nil && f.deprecatedIn.has(n)
}

// names yields the keys that a table has in release n.
func (f *field) names(n release.Number) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, m := range f.members {
			if m.releases.has(n) && !yield(m.name) {
				return
			}
		}
	}
}

// isDefault reports whether declaring value is the same as declaring nothing.
func (f *field) isDefault(value *tree.Node) bool {
	if f != nil && f.builtin != nil {
		return value == nil || tree.Equal(value, f.builtin)
	}
	return value.IsZero()
}

// lastMember returns the member of this name in the newest release that has one.
func (f *field) lastMember(name string) *field {
	for _, m := range slices.Backward(f.byName[name]) {
		if m.name == name && m.releases != nil {
			return m
		}
	}
	return nil
}

// find returns the path of a key among the fixed keys below f, or nil.
func (f *field) find(name string, n release.Number) []string {
	if f.member(name, n) != nil {
		return []string{name}
	}
	for _, m := range f.members {
		if m.isGroup() && m.deprecatedIn == nil {
			if below := m.find(name, n); below != nil {
				return append([]string{m.name}, below...)
			}
		}
	}
	return nil
}
