package crio

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// applyFile lays a file over what has been read so far.
func (p *prediction) applyFile(f *engine.File) {
	if f.Fault != nil {
		fault := p.FaultOf(f)
		p.RefuseFile(fault.Do("%s Or move it to where CRI-O does not read it.", fault.Remedy))
		return
	}
	p.CheckQuirks(&p.Verdict, f, func(quirk tree.QuirkKind) bool { return syntaxSince[quirk].has(p.release) })
	decoder{p, f}.table(f.Doc.Root(), schema, nil)

	// This lookup, unlike decoding, minds the case of keys.
	if named := f.Doc.Root().Get(inFile(defaultPath)...); !keepsRunc.has(p.release) && named != nil && named.Str() != "runc" {
		delete(p.entries, tree.FormatPath(handlerPath("runc")))
	}
}

// decoder turns a file into entries. Without a file, it reads the defaults.
type decoder struct {
	*prediction
	file *engine.File
}

// table returns the members that the release reads, under their proper names. It
// assigns them too, unless they are part of a handler or a workload.
func (d decoder) table(table *tree.Node, k *key, path []string) *tree.Node {
	known := table.WithChildren(nil)
	for _, written := range table.Members() {
		member, name := k.member(written.Key)
		memberPath := append(slices.Clip(path), name)
		if member == nil || !member.existsIn(d.release) {
			d.ignored(written, k, memberPath)
			continue
		}
		value := d.value(written, member, memberPath)
		if value == nil {
			continue
		}
		if twin := known.Find(name); twin < 0 {
			known.Append(value.Named(name))
		} else if member.valueType != nil && !tree.Equal(known.Children[twin], value) {
			d.advise(engine.Problem(codeTwoSpellings, positionOf(written), "%s is also set in another spelling, and either may win",
				tree.FormatPath(memberPath)).See(known.Children[twin]).Do("Keep one.").Warning())
		}
		if !strings.Contains(k.id, anyName) && (member.valueType != nil || k.isMap()) {
			d.assignWritten(memberPath[1:], value, written)
		}
	}
	return known
}

// value returns nil for a value that CRI-O refuses or skips.
func (d decoder) value(written *tree.Node, k *key, path []string) *tree.Node {
	switch {
	case k.isMap() && !written.Is(tree.Table):
		d.advise(engine.Problem(codeUnknownKey, positionOf(written), "%s is ignored, since it is %s", tree.FormatPath(path), written.Kind).
			Do("Make it a table.").Warning())
	case k.valueType == nil && written.Is(tree.Table):
		return d.table(written, k, path)
	case !k.accepts(written):
		d.Exit(engine.Problem(codeWrongType, positionOf(written), "%s must be %s", tree.FormatPath(path), describeType(k.valueType)).
			Do("Correct the value."))
	default:
		d.retired(written, k, path)
		return written
	}
	return nil
}

func (k *key) accepts(value *tree.Node) bool {
	return k.valueType != nil && model.Decode(value, reflect.New(k.valueType).Interface()) == nil
}

func describeType(t reflect.Type) string {
	switch {
	case t == nil:
		return "a table"
	case t == reflect.TypeFor[Duration]():
		return `a duration such as "5s"`
	}
	return map[reflect.Kind]string{
		reflect.String: "a string", reflect.Bool: "true or false", reflect.Int64: "an integer",
		reflect.Slice: "a list of strings", reflect.Map: "a table of strings",
	}[t.Kind()]
}

func (d decoder) assignWritten(path []string, value, written *tree.Node) {
	e := &entry{path: path, value: value, written: written, file: d.file, origin: runtimeconfig.Origin{Kind: runtimeconfig.FromDefault}}
	if d.file != nil {
		e.origin = runtimeconfig.Origin{Kind: runtimeconfig.FromFile, Position: runtimeconfig.Position(positionOf(written))}
	}
	switch id := tree.FormatPath(path); id {
	case "root", "runroot", "storage_driver":
		if value.Str() == "" {
			return
		}
	case "storage_option":
		e.value = value.WithChildren(lastOfEach(slices.Concat(d.entries[id].get().Items(), value.Items())))
	}
	d.assign(e)
}

func lastOfEach(items []*tree.Node) []*tree.Node {
	last := map[string]*tree.Node{}
	for _, item := range items {
		last[item.Text] = item
	}
	return slices.DeleteFunc(items, func(item *tree.Node) bool { return last[item.Text] != item })
}

// ignored explains a key of the table k that this release does not read.
func (d decoder) ignored(written *tree.Node, k *key, path []string) {
	if d.file == nil {
		return
	}
	member, _ := k.member(written.Key)
	f := engine.Problem(codeUnknownKey, positionOf(written), "%s is ignored", tree.FormatPath(path)).Warning()
	elsewhere := slices.IndexFunc(allKeys, func(other *key) bool { return other.name() == written.Key })
	meant := suggest.Closest(written.Key, maps.Keys(k.members))
	switch {
	case member != nil && member.since.has(d.release):
		f.Code, f.Message = codeRemovedKey, f.Message+", since it has been removed from CRI-O"
		f = f.Do("%s", retirements[member.id].advice).Fixed(deletion(d.file.Name, path[1:]))
	case member != nil:
		f.Message += " before CRI-O " + member.since[len(member.since)-1].String()
		f = f.Do("Remove it, or upgrade CRI-O.")
	case elsewhere >= 0:
		f.Message += ", since it is in the wrong table"
		f = f.Do("Move it to %s.%s.", topTable, strings.ReplaceAll(allKeys[elsewhere].id, anyName, "NAME"))
	case meant != "":
		f.Message += fmt.Sprintf("; did you mean %q?", meant)
		f = f.Do("Rename it.")
		if target := k.members[meant]; target.existsIn(d.release) && target.accepts(written) {
			f = f.Fixed(d.Respell(written, meant))
		}
	case d.Release.Series() > newest:
		return
	default:
		f.Message += ", since it is not a setting of CRI-O"
		f = f.Do("Remove it.")
	}
	d.advise(f)
}

// retired reports a key that the release still reads, but should not be used.
func (d decoder) retired(written *tree.Node, k *key, path []string) {
	switch r := retirements[k.id]; {
	case d.file == nil, isBlank(written), r.harmless != "" && written.Text == r.harmless:
	case r.inert != nil && r.inert.has(d.release):
		d.advise(engine.Problem(codeRemovedKey, positionOf(written), "%s has no effect from CRI-O %s", tree.FormatPath(path), r.inert[0]).
			Do("%s", r.advice).Warning())
	case r.deprecated != nil && r.deprecated.has(d.release):
		d.advise(engine.Problem(codeDeprecatedKey, positionOf(written), "%s is deprecated", tree.FormatPath(path)).
			Do("%s", r.advice).Warning())
	}
}

// positionOf falls back on the first member, for a table that only longer headers imply.
func positionOf(n *tree.Node) tree.Position {
	if n.Position().File == "" && len(n.Members()) > 0 {
		return positionOf(n.Children[0])
	}
	return n.Position()
}

// isBlank reports whether a value is Go's zero value, which a handler cannot tell from none.
func isBlank(n *tree.Node) bool {
	return n == nil || len(n.Children) == 0 && (n.Text == "" || n.Is(tree.Bool) && !n.True() || n.Is(tree.Int) && n.Text == "0")
}
