package schema

import (
	"iter"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Field is a key that containerd knows. A nil field takes any value.
type Field struct {
	Name string
	// Kind is tree.Absent where several kinds are taken.
	Kind tree.Kind
	// Releases have the key. Fields of one name can split them, to differ in default.
	Releases Releases
	// Builtin is the default. A zero one is left out unless it is worth explaining.
	Builtin *tree.Node

	// Members are a table's fixed keys, which match in more than one spelling.
	Members []*Field
	byName  map[string][]*Field
	// bySlot finds the members that are spelt properly, faster than a map does.
	bySlot *[slots][]*Field
	// Each describes a list's items, or the entries of a table without fixed keys.
	Each *Field
	// Open marks a table that may have more keys than members lists.
	Open bool
	// exact marks a table whose members have one spelling only.
	exact bool
	// Unchecked marks a table whose types matter only once a pod starts.
	Unchecked bool

	// DeprecatedIn warn of the key, and Instead says what replaces it.
	DeprecatedIn Releases
	Instead      string
	// isRetired marks a key that a migration leaves out.
	isRetired bool
}

// These make the fields of keys.go, where text("root").is("/var/lib/containerd") is a string with a default.

func text(name string) *Field     { return &Field{Name: name, Kind: tree.String} }
func toggle(name string) *Field   { return &Field{Name: name, Kind: tree.Bool} }
func integer(name string) *Field  { return &Field{Name: name, Kind: tree.Int} }
func fraction(name string) *Field { return &Field{Name: name, Kind: tree.Float} }
func anything(name string) *Field { return &Field{Name: name} }
func texts(name string) *Field    { return listOf(name, text("")) }

func listOf(name string, each *Field) *Field { return &Field{Name: name, Kind: tree.Array, Each: each} }

func mapOf(name string, each *Field) *Field { return &Field{Name: name, Kind: tree.Table, Each: each} }

func group(name string, members ...*Field) *Field {
	f := &Field{Name: name, Kind: tree.Table, Members: members, byName: map[string][]*Field{}, bySlot: new([slots][]*Field)}
	for _, m := range members {
		f.bySlot[slotOf(m.Name)] = append(f.bySlot[slotOf(m.Name)], m)
		for _, key := range slices.Compact([]string{m.Name, strings.ToLower(m.Name)}) {
			f.byName[key] = append(f.byName[key], m)
		}
	}
	return f
}

const slots = 32

func slotOf(key string) int { return len(key) % slots }

func openGroup(name string, members ...*Field) *Field {
	f := group(name, members...)
	f.Open = true
	return f
}

func (f *Field) in(r Releases) *Field       { f.Releases = r; return f }
func (f *Field) is(s string) *Field         { return f.defaultsTo(tree.NewString(s)) }
func (f *Field) isTrue() *Field             { return f.defaultsTo(tree.NewBool(true)) }
func (f *Field) isFalse() *Field            { return f.defaultsTo(tree.NewBool(false)) }
func (f *Field) isNumber(i int64) *Field    { return f.defaultsTo(tree.NewInt(i)) }
func (f *Field) holds(all ...string) *Field { return f.defaultsTo(tree.NewStrings(all)) }

func (f *Field) defaultsTo(n *tree.Node) *Field {
	f.Builtin = n.Named(f.Name)
	return f
}

func (f *Field) deprecated(r Releases) *Field  { f.DeprecatedIn = r; return f }
func (f *Field) advises(instead string) *Field { f.Instead = instead; return f }

// retired marks a key of version 2 that has no place in later ones.
func (f *Field) retired(instead string) *Field {
	f.isRetired = true
	return f.in(Containerd1).advises(instead)
}

// legacy marks a retired key of which containerd 1 already warns.
func (f *Field) legacy(instead string) *Field { return f.retired(instead).deprecated(Containerd1) }

// IsGroup reports whether f is a table with fixed keys.
func (f *Field) IsGroup() bool { return f != nil && f.byName != nil }

// Member returns the field that release n reads a key of this table into.
func (f *Field) Member(key string, n release.Number) *Field {
	switch {
	case f == nil:
		return nil
	case !f.IsGroup():
		return f.Each
	}
	for _, m := range f.bySlot[slotOf(key)] {
		if m.Name == key && m.Releases.Has(n) {
			return m
		}
	}
	candidates, found := f.byName[key]
	if !found && !f.exact {
		candidates = f.byName[strings.ToLower(key)]
	}
	for _, m := range candidates {
		takesSpelling := key == m.Name || Containerd2.Has(n) || m.SpellingRank(key) >= 0
		if takesSpelling && m.Releases.Has(n) {
			return m
		}
	}
	return nil
}

// SpellingRank orders the spellings that containerd 1 tries. It is -1 for others.
func (f *Field) SpellingRank(key string) int {
	firstLowered := strings.ToLower(f.Name[:1]) + f.Name[1:]
	return slices.Index([]string{f.Name, strings.ToLower(f.Name), strings.ToUpper(f.Name), firstLowered}, key)
}

// At returns the field at a path below f.
func (f *Field) At(path []string, n release.Number) *Field {
	for _, key := range path {
		f = f.Member(key, n)
	}
	return f
}

// IsDeprecatedAt reports whether the field at a path below f, or one above it, is deprecated.
func (f *Field) IsDeprecatedAt(path []string, n release.Number) bool {
	return slices.ContainsFunc(path, func(key string) bool {
		f = f.Member(key, n)
		return f.IsDeprecated(n)
	})
}

// IsDeprecated reports whether release n warns of the key.
func (f *Field) IsDeprecated(n release.Number) bool {
	return f != nil && f.DeprecatedIn != nil && f.DeprecatedIn.Has(n)
}

// Names yields the keys that a table has in release n.
func (f *Field) Names(n release.Number) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, m := range f.Members {
			if m.Releases.Has(n) && !yield(m.Name) {
				return
			}
		}
	}
}

// IsDefault reports whether declaring value is the same as declaring nothing.
func (f *Field) IsDefault(value *tree.Node) bool {
	if f != nil && f.Builtin != nil {
		return value == nil || tree.Equal(value, f.Builtin)
	}
	return value.IsZero()
}

// IsLastDefault reports whether value is the default of a table's key in the newest release that gave it one.
func (f *Field) IsLastDefault(key string, value *tree.Node) bool {
	for _, m := range slices.Backward(f.byName[key]) {
		if m.Builtin != nil {
			return m.IsDefault(value)
		}
	}
	return false
}

// LastMember returns the member of this name in the newest release that has one.
func (f *Field) LastMember(name string) *Field {
	for _, m := range slices.Backward(f.byName[name]) {
		if m.Name == name && m.Releases != nil {
			return m
		}
	}
	return nil
}

// Find returns the path of a key among the fixed keys below f, or nil.
func (f *Field) Find(name string, n release.Number) []string {
	if f.Member(name, n) != nil {
		return []string{name}
	}
	for _, m := range f.Members {
		if m.IsGroup() && m.DeprecatedIn == nil {
			if below := m.Find(name, n); below != nil {
				return append([]string{m.Name}, below...)
			}
		}
	}
	return nil
}
