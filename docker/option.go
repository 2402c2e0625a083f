package docker

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// releases is a set of release ranges, one bit for each range whose releases share
// their rules. Every rule says which releases it holds for, so that one pass over a
// configuration answers for all of them.
type releases uint32

// rangeOf returns the range of a release, or every range for an unknown one.
func rangeOf(number release.Number) releases {
	if number == 0 {
		return every
	}
	started, _ := slices.BinarySearch(rangeStarts[:], number+1)
	return 1 << max(started-1, 0)
}

func (r releases) meets(other releases) bool { return r&other != 0 }

// newest returns the last range of a set that is not empty.
func (r releases) newest() releases { return 1 << (bits.Len32(uint32(r&every)) - 1) }

// String describes the span of r: "Docker 23.0 and later".
func (r releases) String() string {
	name := func(i int) string { return strings.TrimSuffix(rangeStarts[i].String(), ".0") }
	first, end := bits.TrailingZeros32(uint32(r)), bits.Len32(uint32(r&every))
	switch {
	case end == 0:
		return "no release of Docker"
	case end == len(rangeStarts):
		return "Docker " + name(first) + " and later"
	case first == 0:
		return "Docker before " + name(end)
	}
	return "Docker from " + name(first) + " to before " + name(end)
}

// only returns r if the condition holds, and else no release.
func (r releases) only(condition bool) releases {
	if condition {
		return r
	}
	return 0
}

// option is a key of daemon.json with its flag, or a member of an object there.
type option struct {
	key string
	// flag is the long flag's name, if it differs from the key.
	flag  string
	short byte
	shape *shape

	// The releases that do not know the key, that take it and do nothing, that have
	// no flag for it, and that advise against it.
	absent, ignored, flagless, deprecated releases
	successor                             string

	// whole marks an object that dockerd does not replace by its members when it
	// checks the keys, and container one that is valid only by being replaced.
	whole, container bool
	// within names the object where the file must put the value.
	within string
	reload reloading
}

// reloading is what SIGHUP does with an option.
type reloading uint8

const (
	_       reloading = iota // nothing
	applies                  // takes the file's value, if there is one
	resets                   // takes the file's value, or else the default, whatever a flag said
)

// decoded returns the releases on which the key has an effect.
func (o *option) decoded() releases { return every &^ o.absent &^ o.ignored }

// flagged returns the releases that have the flag.
func (o *option) flagged() releases { return every &^ o.absent &^ o.flagless }

// path returns where the file holds the option's value.
func (o *option) path() []string {
	if o.within != "" {
		return []string{o.within, o.key}
	}
	return []string{o.key}
}

type optionIndex struct {
	byKey map[string]*option
	// byFlag is keyed by "--long" and "-s". One flag may feed an old key and its successor.
	byFlag map[string][]*option
}

func indexOptions(list []option) optionIndex {
	index := optionIndex{map[string]*option{}, map[string][]*option{}}
	for i := range list {
		o := &list[i]
		o.flag = "--" + cmp.Or(o.flag, o.key)
		index.byKey[o.key] = o
		if o.flagged() != 0 {
			index.byFlag[o.flag] = append(index.byFlag[o.flag], o)
		}
		if o.short != 0 {
			index.byFlag["-"+string(o.short)] = []*option{o}
		}
	}
	return index
}

// flagged returns the releases that have a flag.
func (index optionIndex) flagged(flag string) (when releases) {
	for _, o := range index.byFlag[flag] {
		when |= o.flagged()
	}
	return when
}

// shape is the type that dockerd decodes a value into.
type shape struct {
	// kind is Absent for a value of any kind.
	kind tree.Kind
	// each is the shape of a list's items or a map's values.
	each *shape
	// members are an object's. Others are ignored, unless it is closed.
	members []option
	closed  bool
	// valid, if set, is what a string must satisfy, and want says it in words.
	valid func(string) bool
	want  string
}

var (
	anything = &shape{}
	boolean  = &shape{kind: tree.Bool}
	integer  = &shape{kind: tree.Int}
	text     = &shape{kind: tree.String}
	texts    = listOf(text)
	textMap  = mapOf(text)
	address  = &shape{kind: tree.String, valid: orEmpty(isIP), want: "an IP address"}
	size     = &shape{kind: tree.String, valid: isSize, want: `a size such as "64M"`}
)

func listOf(item *shape) *shape      { return &shape{kind: tree.Array, each: item} }
func mapOf(value *shape) *shape      { return &shape{kind: tree.Table, each: value} }
func object(members []option) *shape { return &shape{kind: tree.Table, members: members} }

// member finds an object's member as Go's JSON decoder does: in any case.
func (s *shape) member(key string) *option {
	for i := range s.members {
		if strings.EqualFold(s.members[i].key, key) {
			return &s.members[i]
		}
	}
	return nil
}

// field returns the value that Go's JSON decoder takes for an object's member: the
// last one of that name, in any case.
func field(object *tree.Node, name string) (value *tree.Node) {
	for _, member := range object.Members() {
		if strings.EqualFold(member.Key, name) && (value == nil || !keepsEarlier(member, value)) {
			value = mergeOccurrences(member)
		}
	}
	return value
}

// keepsEarlier reports whether a later occurrence of a key has no effect: null
// clears a list or a map, and leaves a scalar alone.
func keepsEarlier(later, earlier *tree.Node) bool {
	return later.Is(tree.Null) && earlier.Kind < tree.Array
}
