package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Conflict is a value that one owner has lost to another, in a file that no daemon's claims cover.
type Conflict struct {
	Loser, Winner string
	// Name says which value, without secrets.
	Name     string
	Position tree.Position
}

// IsByText reports whether the record alone says what its owner has in the file. In a daemon's
// own configuration the claims do.
func (r Record) IsByText() bool { return !r.Activates || len(r.Daemons) == 0 || hasMirrors(r.Path) }

// Taken returns what an owner takes from others by changing a file's content.
func (b *Book) Taken(owner, name string, old, content []byte) (conflicts []Conflict) {
	if len(b.records[name]) == 0 {
		return nil
	}
	was, now := readText(name, old), readText(name, content)
	for _, loser := range slices.Sorted(maps.Keys(b.records[name])) {
		if loser == owner {
			continue
		}
		for _, s := range b.records[name][loser].stakes().lostIn(now) {
			if s.holdsIn(was) {
				conflicts = append(conflicts, Conflict{loser, owner, s.name(), tree.Position{File: name}})
			}
		}
	}
	return conflicts
}

// Lost returns what other owners have taken from an owner, and still have, in a file's current content.
func (b *Book) Lost(owner, name string, current []byte) (conflicts []Conflict) {
	stack := b.records[name]
	own, hasRecord := stack[owner]
	if !hasRecord || len(stack) == 1 {
		return nil
	}
	now := readText(name, current)
	for _, winner := range slices.Sorted(maps.Keys(stack)) {
		if winner == owner {
			continue
		}
		before, after := readText(name, stack[winner].Before), readText(name, stack[winner].After)
		for _, s := range own.stakes().lostIn(now) {
			value := s.valueIn(now)
			if tree.Equal(value, s.valueIn(after)) && !tree.Equal(value, s.valueIn(before)) {
				at := tree.Position{File: name, Line: value.Position().Line}
				conflicts = append(conflicts, Conflict{owner, winner, s.name(), at})
			}
		}
	}
	return conflicts
}

// text is a file's content, with a nil root if it is no document.
type text struct {
	root  *tree.Node
	lines map[string]bool
}

func readText(name string, content []byte) text {
	t := text{rootOf(name, content), map[string]bool{}}
	for _, line := range splitLines(content) {
		t.lines[strings.TrimSpace(line)] = true
	}
	return t
}

// stake is one thing that a record wrote or needs: a value that it took from old to value, or,
// if both are nil, the presence of a table, of a list's item or of a line.
type stake struct {
	path       []string
	old, value *tree.Node
	isLine     bool
}

type stakes []stake

func (r Record) stakes() (list stakes) {
	if !r.IsByText() {
		return nil
	}
	before, after := readText(r.Path, r.Before), readText(r.Path, r.After)
	if after.root == nil {
		list = r.stakesInLines(before, after)
	} else {
		list = r.stakesInValues(before.root, after.root)
	}
	return slices.DeleteFunc(list, func(s stake) bool { return hasPath(r.Inherited, s.path) })
}

func (r Record) stakesInLines(before, after text) (list stakes) {
	for _, line := range slices.Sorted(maps.Keys(after.lines)) {
		path := []string{line}
		if line != "" && (!before.lines[line] || hasPath(r.Needs, path)) {
			list = append(list, stake{path: path, isLine: true})
		}
	}
	return list
}

func (r Record) stakesInValues(before, after *tree.Node) (list stakes) {
	var sharedLists [][]string
	for _, need := range r.Needs {
		value := after.Get(need...)
		isItem := value == nil && after.Has(need...)
		if isItem {
			sharedLists = append(sharedLists, need[:len(need)-1])
		}
		if isItem || value.Is(tree.Table) {
			list = append(list, stake{path: need})
		}
	}
	statesAll := r.isOneUnit()
	for path, value := range after.Leaves() {
		s := stake{path: slices.Clone(path), value: value}
		switch old := before.Get(path...); {
		case hasPath(sharedLists, path):
		case statesAll || hasPath(r.Needs, path):
			list = append(list, s)
		case !tree.Equal(old, value):
			s.old = old
			list = append(list, s)
		}
	}
	for path, old := range before.Leaves() {
		if after.Get(path...) == nil {
			list = append(list, stake{path: slices.Clone(path), old: old})
		}
	}
	return list
}

// inheritedSince returns the paths of what a rewritten record has only because an earlier owner left.
func (r Record) inheritedSince(original Record) [][]string {
	own, inherited := original.stakes(), slices.Clone(original.Inherited)
	for _, s := range r.stakes() {
		if !slices.ContainsFunc(own, func(o stake) bool { return slices.Equal(o.path, s.path) }) {
			inherited = append(inherited, s.path)
		}
	}
	return inherited
}

func hasPath(paths [][]string, path []string) bool {
	return slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(other, path) })
}

// lostIn returns the stakes that do not hold, leaving out those in a table that is lost whole.
func (list stakes) lostIn(t text) (lost stakes) {
	for _, s := range list {
		isKnown := func(other stake) bool { return tree.HasPrefix(s.path, other.path) }
		if !s.holdsIn(t) && !slices.ContainsFunc(lost, isKnown) {
			lost = append(lost, s)
		}
	}
	return lost
}

func (s stake) isPresence() bool { return s.old == nil && s.value == nil }

func (s stake) valueIn(t text) *tree.Node {
	switch {
	case s.isLine:
		return tree.NewBool(t.lines[s.path[0]])
	case s.isPresence():
		return tree.NewBool(t.root.Has(s.path...))
	}
	return t.root.Get(s.path...)
}

// holdsIn reports whether making the change again would do nothing. Others may so add to a list
// whose items have identities.
func (s stake) holdsIn(t text) bool {
	now := s.valueIn(t)
	if s.isPresence() {
		return now.True()
	}
	alone := func(value *tree.Node) *tree.Node { return tree.Put(tree.NewTable(), s.path[len(s.path)-1:], value) }
	merged, conflicts := merge.ThreeWay(alone(s.old), alone(now), alone(s.value))
	return len(conflicts) == 0 && tree.Equal(merged, alone(now))
}

func (s stake) name() string {
	if s.isLine {
		return "a line" // its text may hold a secret
	}
	return secret.Path(s.path)
}
