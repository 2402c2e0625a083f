package docker

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func (p *prediction) checkSyntax() {
	source, root := p.file.Doc.Source(), p.file.Doc.Root()
	for _, quirk := range source.Quirks {
		when := refusedSyntax[quirk.Kind]
		followsValue := !source.Has(tree.NoValue) && quirk.Offset >= int(root.Value.End)
		if quirk.Kind == tree.Comment && followsValue {
			when = refusedSyntax[tree.TrailingText]
		}
		f := engine.Problem(codeSyntax, source.Position(quirk.Offset), "dockerd does not accept %s", quirk.Kind).
			Do("Make the file one JSON object in plain UTF-8, without comments.")
		switch quirk.Kind {
		case tree.NoValue:
			f = f.Fixed(fillEmpty(p.MainFile))
		case tree.ByteOrderMark, tree.UTF16:
			f = f.Fixed(engine.Recode(p.MainFile))
		case tree.Comment, tree.TrailingComma, tree.TrailingText:
			f = p.offeringPlainJSON(f)
		}
		p.exit(when, f)
	}
	if !root.Is(tree.Table) && !root.Is(tree.Null) {
		f := p.problem(codeWrongType, root, "the file holds %s, not an object", root.Kind)
		p.exit(every, f.Do(`Make it an object, such as "{}".`))
	}
}

// mergeRepeats returns the file's value as dockerd decodes it: each occurrence of
// a key in turn, into the same variable.
func mergeRepeats(doc *document.Document) *tree.Node {
	if !doc.Source().Has(tree.RepeatedKey) {
		return doc.Root()
	}
	return doc.Root().Map(mergeOccurrences)
}

func mergeOccurrences(n *tree.Node) *tree.Node {
	for n.Shadowed != nil && keepsEarlier(n, n.Shadowed) {
		n = n.Shadowed
	}
	if n.Is(tree.Array) && n.Shadowed.Is(tree.Array) {
		return withEarlierItems(n)
	}
	if !n.Is(tree.Table) || !n.Shadowed.Is(tree.Table) {
		return n
	}
	merged := n.WithChildren(n.Children)
	for earlier := n.Shadowed; earlier.Is(tree.Table); earlier = earlier.Shadowed {
		for _, member := range earlier.Children {
			if i := merged.Find(member.Key); i < 0 {
				merged.Append(member)
			} else if later := *merged.Children[i]; later.Shadowed == nil {
				later.Shadowed = member
				merged.Children[i] = &later
			}
		}
	}
	return merged
}

// withEarlierItems follows Go's decoder, which fills a list in place and leaves an item as it is for a null.
func withEarlierItems(list *tree.Node) *tree.Node {
	merged := *list
	merged.Children = slices.Clone(list.Children)
	for i, earlier := range mergeOccurrences(list.Shadowed).Items() {
		if i < len(merged.Children) && merged.Children[i].Is(tree.Null) {
			merged.Children[i] = earlier
		}
	}
	return &merged
}

// checkOption checks a member of the file as dockerd does, which replaces most objects
// by their members before it compares the keys with its flags.
func (p *prediction) checkOption(n *tree.Node) {
	o := options.byKey[n.Key]
	flattened := every.only(n.Is(tree.Table))
	if o != nil && o.whole {
		flattened &= o.absent
	}
	p.checkKey(nil, n, o, every&^flattened)
	p.checkMembers(n, o, flattened)
	// Go's decoder takes a key in any case; only an object gets that far.
	if o == nil && flattened != 0 {
		o = options.byKey[strings.ToLower(n.Key)]
	}
	if o != nil {
		// Even a key that no release accepts is decoded, if it is an empty object.
		decoding := o.decoded() | every.only(o.absent == every)
		p.checkType(append(make([]string, 0, 8), n.Key), n, o.shape, decoding)
	}
}

func (p *prediction) checkMembers(parent *tree.Node, o *option, when releases) {
	if when == 0 {
		return
	}
	var refusing releases
	for _, member := range parent.Children {
		refusing |= when &^ accepting(member.Key)
	}
	// dockerd names a member, but where it does not know the object, that is the fault.
	if o != nil {
		refusing &= o.absent
	}
	p.refuseKey(nil, parent, refusing)
	for _, member := range parent.Children {
		p.checkKey(parent, member, options.byKey[member.Key], when&^refusing)
	}
}

// accepting returns the releases that take a key: an option's, or a long flag's name.
func accepting(key string) releases {
	if o := options.byKey[key]; o != nil {
		return (every &^ o.absent).only(!o.container)
	}
	return options.flagged("--" + key)
}

func (p *prediction) checkKey(parent, n *tree.Node, o *option, when releases) {
	if when == 0 {
		return
	}
	if o == nil || o.absent != 0 {
		p.refuseKey(parent, n, when&^accepting(n.Key))
	}
	if o == nil || o.key == "runtimes" {
		return
	}
	if o.key == "validate" && n.True() {
		f := p.problem(codeBadValue, n, `with "validate", dockerd checks its settings and exits`)
		p.exit(when&o.flagged(), f.Do("Remove the key.").Fixed(p.Replace(n, nil)))
	}
	// dockerd has used these three flags before it reads the file.
	isReadEarly := o.key == "debug" || o.key == "tls" || o.key == "tlsverify"
	if parent != nil && n.Is(tree.Bool) && o.shape == boolean && !isReadEarly {
		p.nestedSwitches, _ = p.nestedSwitches.With([]string{o.key}, n)
	}
	if flag := p.flags.value(o); flag != nil {
		f := p.problem(codeFlagConflict, n,
			"%q is set both here and by the %s, and dockerd refuses that whatever the values", n.Key, p.flags.origin(flag))
		f = f.SeeAt(p.at(flag)).Do("Remove the key or the flag.").Fixed(p.yielding(n, flag))
		if o.key == hostsKey[0] {
			f = adviseOnHosts(f)
		}
		p.exit(when&o.flagged(), f)
	}
}

// refuseKey says why some releases do not take a key.
func (p *prediction) refuseKey(parent, n *tree.Node, when releases) {
	if when == 0 || p.hasEnough(when) {
		return
	}
	o, have := options.byKey[n.Key], accepting(n.Key)
	if o != nil && o.container && n.Is(tree.Table) {
		have = o.decoded()
	}
	f := p.problem(codeRemovedKey, n, "only %s has the option %q", have, n.Key)
	switch {
	case o != nil && o.container && have == 0:
		f = p.problem(codeWrongType, n, "%q is %s, not an object", n.Key, n.Kind).Do("Make it an object, or remove it.")
	case have == 0 || have.meets(when):
		meant, hint := meantKey(n.Key)
		f = p.problem(codeUnknownKey, n, "dockerd has no option %q%s", n.Key, hint).
			Do("Correct or remove the key.").Fixed(p.respelling(parent, n, meant))
	case have.newest() > when.newest():
		f.Code = codeFutureKey
		f = f.Do("Remove the key, or upgrade Docker.")
	case o != nil && o.successor != "":
		f = f.Do("Use %q.", o.successor).Fixed(p.renaming(parent, n, o.successor))
	default:
		f = f.Do("Remove the key.").Fixed(p.Replace(n, nil))
	}
	p.exit(when, f)
}

// meantKey returns the option that a key may stand for, and the end of a message that asks so.
func meantKey(key string) (meant, hint string) {
	meant = spellings[key]
	if meant == "" {
		meant = spellings[suggest.Closest(key, maps.Keys(spellings))]
	}
	if meant == "" || meant == key {
		return "", ""
	}
	return meant, fmt.Sprintf("; did you mean %q?", meant)
}

// spellings leads from each key that has an effect, and from its flag's name, to that key.
var spellings = func() map[string]string {
	keys := map[string]string{}
	for key, o := range options.byKey {
		if o.decoded() != 0 || o.within != "" {
			keys[key] = key
			if name := o.flag[len("--"):]; options.byKey[name] == nil {
				keys[name] = key
			}
		}
	}
	return keys
}()

// checkType finds what Go's JSON decoder refuses, in every occurrence of a key.
func (p *prediction) checkType(path []string, n *tree.Node, s *shape, when releases) {
	for ; n != nil && when != 0 && s != anything; n = n.Shadowed {
		switch {
		case n.Kind == tree.Null && s != size:
		case n.Kind != s.kind || overflows(n):
			f := p.problem(codeWrongType, n, "%s is %s, and dockerd needs %s", tree.FormatPath(path), describe(n), s.kind)
			p.exit(when, f.Do("Make it %s.", s.kind).Fixed(p.requoting(n, s)))
		case s.valid != nil && !s.valid(n.Text):
			p.badValue(when, n, s.want, path...)
		default:
			p.checkChildren(path, n, s, when)
		}
	}
}

func (p *prediction) checkChildren(path []string, n *tree.Node, s *shape, when releases) {
	for i, child := range n.Children {
		member := s.member(child.Key)
		switch {
		case p.hasEnough(when):
			return
		case s.each != nil:
			p.checkType(append(path, keyOrIndex(n, i)), child, s.each, when)
		case member != nil:
			p.checkType(append(path, child.Key), child, member.shape, when&member.decoded())
		case s.closed:
			f := p.problem(codeUnknownKey, child, "%s has no member %q%s", tree.FormatPath(path), child.Key, s.hint(child.Key))
			p.exit(when, f.Do("Correct or remove the key."))
		}
	}
}

// keyOrIndex names the ith child of an object or a list in a path.
func keyOrIndex(n *tree.Node, i int) string {
	if n.Kind == tree.Array {
		return strconv.Itoa(i)
	}
	return n.Children[i].Key
}

func overflows(n *tree.Node) bool {
	_, fits := n.Int()
	return n.Kind == tree.Int && !fits
}

func describe(n *tree.Node) string {
	if overflows(n) {
		return "a number beyond 64 bits"
	}
	return n.Kind.String()
}

// hint suggests the member that a key was meant to be.
func (s *shape) hint(key string) string {
	keys := make([]string, len(s.members))
	for i, member := range s.members {
		keys[i] = member.key
	}
	return suggest.Hint(key, slices.Values(keys))
}
