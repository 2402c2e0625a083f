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
	if p.deletesRunc(f.Doc.Root()) {
		delete(p.entries, tree.FormatPath(handlerPath("runc")))
	}
}

// deletesRunc reports whether the release deletes the handler runc after it has read a
// file, because that names another default. Unlike decoding, this minds the case of keys.
func (p *prediction) deletesRunc(root *tree.Node) bool {
	named := root.Get(inFile(defaultPath)...)
	return !keepsRunc.has(p.release) && named != nil && named.Str() != "runc"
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
			d.ignored(table, written, k, memberPath)
			continue
		}
		value := d.value(written, member, memberPath)
		if value == nil {
			continue
		}
		if twin := known.Find(name); twin < 0 {
			known.Append(value.Named(name))
		} else if member.valueType != nil && !tree.Equal(known.Children[twin], value) {
			d.warn(problem(codeTwoSpellings, written, memberPath, "is also set in another spelling, and either may win").
				See(known.Children[twin]).Do("Keep one."))
		}
		if !k.isNamed() && (member.valueType != nil || k.isMap()) {
			d.assignWritten(memberPath[1:], value, written)
		}
	}
	return known
}

// value returns nil for a value that CRI-O refuses or skips.
func (d decoder) value(written *tree.Node, k *key, path []string) *tree.Node {
	switch {
	case k.isMap() && !written.Is(tree.Table):
		d.warn(problem(codeUnknownKey, written, path, "is ignored, since it is "+written.Kind.String()).
			Do("Make it a table."))
	case k.valueType == nil && written.Is(tree.Table):
		return d.table(written, k, path)
	case !k.accepts(written):
		d.Exit(problem(codeWrongType, written, path, "must be "+describeType(k.valueType)).Do("Correct the value."))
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
	e := &entry{path: path, value: value, written: written, file: d.file, origin: engine.OriginOf(locatable(written))}
	// The storage settings keep their values if a file empties them, and the options add up.
	switch tree.FormatPath(path) {
	case "root", "runroot", "storage_driver":
		if value.Str() == "" {
			return
		}
	case "storage_option":
		e.value = value.WithChildren(lastOfEach(slices.Concat(d.entry(path...).get().Items(), value.Items())))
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

// ignored explains a member of a table, whose key is k, that this release does not read.
func (d decoder) ignored(table, written *tree.Node, k *key, path []string) {
	if d.file == nil || len(d.advice) >= tree.ManyStrays {
		return
	}
	member, _ := k.member(written.Key)
	f := problem(codeUnknownKey, written, path, "is ignored")
	elsewhere := slices.IndexFunc(allKeys, func(other *key) bool { return other.name() == written.Key })
	meant := suggest.Closest(written.Key, maps.Keys(k.members))
	switch {
	case member != nil && member.since.has(d.release):
		f.Code = codeRemovedKey
		f.Message += ", since it has been removed from CRI-O"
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
		isTaken := len(namesOf(table, k, meant)) > 0
		if target := k.members[meant]; target.existsIn(d.release) && target.accepts(written) && !isTaken {
			f = f.Fixed(d.Respell(written, meant))
		}
	case d.Release.Series() > newest:
		return
	default:
		f.Message += ", since it is not a setting of CRI-O"
		f = f.Do("Remove it.")
	}
	d.warn(f)
}

// retired reports a key that the release still reads, but should not be used.
func (d decoder) retired(written *tree.Node, k *key, path []string) {
	r := retirements[k.id]
	switch {
	case d.file == nil, isBlank(written), r.harmless != "" && written.Text == r.harmless:
	case r.inert != nil && r.inert.has(d.release):
		d.warn(problem(codeRemovedKey, written, path, "has no effect from CRI-O "+r.inert[0].String()).Do("%s", r.advice))
	case r.deprecated != nil && r.deprecated.has(d.release):
		d.warn(problem(codeDeprecatedKey, written, path, "is deprecated").Do("%s", r.advice))
	}
}

// problem starts a finding on a key of a file. The message is its path, then the predicate.
func problem(code runtimeconfig.Code, written *tree.Node, path []string, predicate string) engine.Finding {
	return engine.Problem(code, locatable(written).Position(), "%s %s", tree.FormatPath(path), predicate)
}

// locatable returns n, or its first member if n is a table that only longer headers imply.
func locatable(n *tree.Node) *tree.Node {
	if n.Position().File == "" && len(n.Members()) > 0 {
		return locatable(n.Children[0])
	}
	return n
}

// isBlank reports whether a value is Go's zero value, which a handler cannot tell from none.
func isBlank(n *tree.Node) bool { return n.IsZero() && len(n.Members()) == 0 }
