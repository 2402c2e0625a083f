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
	source, root := p.doc.Source(), p.doc.Root()
	for _, quirk := range source.Quirks {
		when := refusedSyntax[quirk.Kind]
		if quirk.Kind == tree.Comment && !source.Has(tree.NoValue) && quirk.Offset >= int(root.Value.End) {
			when = refusedSyntax[tree.TrailingText]
		}
		n := note{
			code: codeSyntax, position: source.Position(quirk.Offset), message: "dockerd does not accept " + string(quirk.Kind),
			remedy: "Make the file one JSON object in plain UTF-8, without comments.",
		}
		switch quirk.Kind {
		case tree.NoValue:
			n.fix = fillEmpty(p.MainFile)
		case tree.ByteOrderMark, tree.UTF16:
			n.fix = engine.Recode(p.MainFile)
		case tree.Comment, tree.TrailingComma, tree.TrailingText:
			n = p.offeringPlainJSON(n)
		}
		p.exit(when, n)
	}
	if !root.Is(tree.Table) && !root.Is(tree.Null) {
		p.exit(every, note{code: codeWrongType, at: root, message: "the file holds " + root.Kind.String() + ", not an object", remedy: `Make it an object, such as "{}".`})
	}
}

// mergeRepeats returns the file's value as dockerd decodes it: each occurrence of
// a key in turn, into the same variable.
func mergeRepeats(doc *document.Document) *tree.Node {
	root := doc.Root()
	if !doc.Source().Has(tree.RepeatedKey) || !root.Is(tree.Table) {
		return root
	}
	members := make([]*tree.Node, len(root.Children))
	for i, member := range root.Children {
		members[i] = mergeOccurrences(member)
	}
	return root.WithChildren(members)
}

func mergeOccurrences(n *tree.Node) *tree.Node {
	for n.Shadowed != nil && keepsEarlier(n, n.Shadowed) {
		n = n.Shadowed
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
				later.Shadowed, merged.Children[i] = member, &later
			}
		}
	}
	return merged
}

// checkKeys follows dockerd, which replaces most objects by their members before
// it compares the keys with its flags.
func (p *prediction) checkKeys() {
	path := make([]string, 1, 8)
	for _, n := range p.doc.Root().Members() {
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
			path[0] = n.Key
			p.checkType(path, n, o.shape, o.decoded()|o.absent.only(o.absent == every))
		}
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
		p.exit(when&o.flagged(), note{
			code: codeBadValue, at: n, message: `with "validate", dockerd checks its settings and exits`,
			remedy: "Remove the key.", fix: p.Replace(n, nil),
		})
	}
	// dockerd has read these three flags by then.
	if parent != nil && n.Is(tree.Bool) && o.shape == boolean && !slices.Contains([]string{"debug", "tls", "tlsverify"}, o.key) {
		p.smuggled, _ = p.smuggled.With([]string{o.key}, n)
	}
	if flag := p.flags.value(o); flag != nil {
		p.exit(when&o.flagged(), note{
			code: codeFlagConflict, at: n, related: []*tree.Node{flag},
			message: fmt.Sprintf("%q is set both here and by the %s, and dockerd refuses that whatever the values", n.Key, p.origin(flag)),
			remedy:  "Remove the key or the flag.", fix: p.Replace(n, nil),
		})
	}
}

func keyPath(parent, n *tree.Node) []string {
	if parent == nil {
		return []string{n.Key}
	}
	return []string{parent.Key, n.Key}
}

// refuseKey says why some releases do not take a key.
func (p *prediction) refuseKey(parent, n *tree.Node, when releases) {
	if when == 0 {
		return
	}
	o, have := options.byKey[n.Key], accepting(n.Key)
	if o != nil && o.container && n.Is(tree.Table) {
		have = o.decoded()
	}
	switch {
	case o != nil && o.container && have == 0:
		p.exit(when, note{code: codeWrongType, at: n, message: fmt.Sprintf("%q is %s, not an object", n.Key, n.Kind), remedy: "Make it an object, or remove it."})
	case have == 0 || have.meets(when):
		meant, hint := meantKey(n.Key)
		p.exit(when, note{
			code: codeUnknownKey, at: n, message: fmt.Sprintf("dockerd has no option %q%s", n.Key, hint),
			remedy: "Correct or remove the key.", fix: p.respelling(parent, n, meant),
		})
	case have.newest() > when.newest():
		p.exit(when, note{code: codeFutureKey, at: n, message: fmt.Sprintf("only %s has the option %q", have, n.Key), remedy: "Remove the key, or upgrade Docker."})
	default:
		removed := note{code: codeRemovedKey, at: n, message: fmt.Sprintf("only %s has the option %q", have, n.Key), remedy: "Remove the key.", fix: p.Replace(n, nil)}
		if o != nil && o.successor != "" {
			removed.remedy, removed.fix = fmt.Sprintf("Use %q.", o.successor), p.renaming(parent, n, o.successor)
		}
		p.exit(when, removed)
	}
}

// meantKey returns the option that a key may stand for, and the end of a message that asks so.
func meantKey(key string) (meant, hint string) {
	if meant = spellings[key]; meant == "" {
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

// checkType notes what Go's JSON decoder refuses, in every occurrence of a key.
func (p *prediction) checkType(path []string, n *tree.Node, s *shape, when releases) {
	for ; n != nil && when != 0 && s != anything; n = n.Shadowed {
		switch {
		case n.Kind == tree.Null && s != size:
		case n.Kind != s.kind || overflows(n):
			fault := note{
				code: codeWrongType, at: n, remedy: fmt.Sprintf("Make it %s.", s.kind),
				message: fmt.Sprintf("%s is %s, and dockerd needs %s", tree.FormatPath(path), describe(n), s.kind),
			}
			if meant := converted(n, s); meant != nil {
				fault.fix = p.Replace(n, meant)
			}
			p.exit(when, fault)
		case s.valid != nil && !s.valid(n.Text):
			p.badValue(when, n, s.want, path...)
		default:
			p.checkChildren(path, n, s, when)
		}
	}
}

func (p *prediction) checkChildren(path []string, n *tree.Node, s *shape, when releases) {
	for i, child := range n.Children {
		if n.Kind == tree.Array {
			p.checkType(append(path, strconv.Itoa(i)), child, s.each, when)
		} else if s.each != nil {
			p.checkType(append(path, child.Key), child, s.each, when)
		} else if member := s.member(child.Key); member != nil {
			p.checkType(append(path, child.Key), child, member.shape, when&member.decoded())
		} else if s.closed {
			p.exit(when, note{
				code: codeUnknownKey, at: child, remedy: "Correct or remove the key.",
				message: fmt.Sprintf("%s has no member %q%s", tree.FormatPath(path), child.Key, s.hint(child.Key)),
			})
		}
	}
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
