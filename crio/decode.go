package crio

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// applyFile lays a file over what has been read so far.
func (p *prediction) applyFile(f *file) {
	var syntax *tree.Error
	switch {
	case errors.As(f.fault, &syntax):
		p.fail(codeSyntax, runtimeconfig.Position(syntax.Position()), "Correct the file, or move it to where CRI-O does not read it.", "%s", syntax.Cause)
		return
	case f.fault != nil:
		p.fail(codeUnreadableFile, runtimeconfig.Position{File: f.name}, "Make it a regular file, or a link to one.", "%v", f.fault)
		return
	}
	source := f.doc.Source()
	for _, quirk := range source.Quirks {
		if quirk.Kind == tree.UTF16 || !syntaxSince[quirk.Kind].has(p.release) {
			p.fail(codeSyntax, runtimeconfig.Position(source.Position(quirk.Offset)), "Write the file as TOML 1.0 in plain UTF-8.", "this release refuses %s", quirk.Kind)
			if quirk.Kind == tree.UTF16 || quirk.Kind == tree.ByteOrderMark {
				p.offer(p.daemon.fixEncoding(f.name))
			}
		}
	}
	decoder{p, f}.table(f.doc.Root(), schema, nil)

	// This lookup, unlike decoding, minds the case of keys.
	if named := f.doc.Root().Get(inFile(defaultPath)...); !keepsRunc.has(p.release) && named != nil && named.Str() != "runc" {
		delete(p.entries, tree.FormatPath(handlerPath("runc")))
	}
}

// decoder turns a file into entries. Without a file, it reads the defaults.
type decoder struct {
	*prediction
	file *file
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
			d.warn(codeTwoSpellings, written, "Keep one.", "%s is also set in another spelling, and either may win", tree.FormatPath(memberPath))
			d.relate(runtimeconfig.Position(known.Children[twin].Position()))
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
		d.warn(codeUnknownKey, written, "Make it a table.", "%s is ignored, since it is %s", tree.FormatPath(path), written.Kind)
	case k.valueType == nil && written.Is(tree.Table):
		return d.table(written, k, path)
	case !k.accepts(written):
		d.fail(codeWrongType, positionOf(written), "Correct the value.", "%s must be %s", tree.FormatPath(path), describeType(k.valueType))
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
		e.origin = runtimeconfig.Origin{Kind: runtimeconfig.FromFile, Position: positionOf(written)}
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
	shown := tree.FormatPath(path)
	elsewhere := slices.IndexFunc(allKeys, func(other *key) bool { return other.name() == written.Key })
	meant := suggest.Closest(written.Key, maps.Keys(k.members))
	switch {
	case member != nil && member.since.has(d.release):
		d.warn(codeRemovedKey, written, retirements[member.id].advice, "%s has been removed from CRI-O, and is ignored", shown)
		d.offer(d.daemon.fixDelete(d.file.name, path[1:]))
	case member != nil:
		d.warn(codeUnknownKey, written, "Remove it, or upgrade CRI-O.", "%s is ignored before CRI-O %s", shown, member.since[len(member.since)-1])
	case elsewhere >= 0:
		d.warn(codeUnknownKey, written, fmt.Sprintf("Move it to %s.%s.", topTable, strings.ReplaceAll(allKeys[elsewhere].id, anyName, "NAME")),
			"%s is ignored, since it is in the wrong table", shown)
	case meant != "":
		d.warn(codeUnknownKey, written, "Rename it.", "%s is ignored; did you mean %q?", shown, meant)
		if target := k.members[meant]; target.existsIn(d.release) && target.accepts(written) {
			d.offer(d.daemon.fixRename(d.file.name, path[1:], meant))
		}
	case d.stated.Series() <= newest:
		d.warn(codeUnknownKey, written, "Remove it.", "%s is not a setting of CRI-O, and is ignored", shown)
	}
}

// retired reports a key that the release still reads, but should not be used.
func (d decoder) retired(written *tree.Node, k *key, path []string) {
	switch r := retirements[k.id]; {
	case d.file == nil || isBlank(written):
	case r.inert != nil && r.inert.has(d.release):
		d.warn(codeRemovedKey, written, r.advice, "%s has no effect from CRI-O %s", tree.FormatPath(path), r.inert[0])
	case r.deprecated != nil && r.deprecated.has(d.release):
		d.note(finding(codeDeprecatedKey, runtimeconfig.SeverityInfo, positionOf(written), "%s is deprecated", tree.FormatPath(path)), r.advice)
	}
}

func (d decoder) warn(code runtimeconfig.Code, at *tree.Node, remedy, format string, args ...any) {
	d.note(finding(code, runtimeconfig.SeverityWarning, positionOf(at), format, args...), remedy)
}

// positionOf falls back on the first member, for a table that only longer headers imply.
func positionOf(n *tree.Node) runtimeconfig.Position {
	if n.Position().File == "" && len(n.Members()) > 0 {
		return positionOf(n.Children[0])
	}
	return runtimeconfig.Position(n.Position())
}

// isBlank reports whether a value is Go's zero value, which a handler cannot tell from none.
func isBlank(n *tree.Node) bool {
	return n == nil || len(n.Children) == 0 && (n.Text == "" || n.Is(tree.Bool) && !n.True() || n.Is(tree.Int) && n.Text == "0")
}
