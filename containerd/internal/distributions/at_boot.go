package distributions

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// These distributions write containerd's file when the node boots or joins, so
// until then it is the file on the node that counts.

// treesOf returns a file's tree on a node, and after a write.
func treesOf(node fs.FS, w engine.Write) (old, edited *tree.Node) {
	root := func(content []byte) *tree.Node {
		if doc, err := document.ParseLenient(w.Name, content, tree.TOML); err == nil {
			return doc.Root()
		}
		return nil
	}
	content, _ := rootfs.ReadFile(node, w.Name)
	return root(content), root(w.Content)
}

// carryToSource edits both the file and the source that a boot script copies over
// it. Before the script has run the two may have little in common, so each gets
// an edit of its own.
func (p provisioner) carryToSource(step engine.Step) (*engine.Result, error) {
	input, err := p.Open(p.distribution.Input)
	if err != nil {
		return nil, err
	}
	if input.Fault != nil {
		return nil, input.Fault
	}
	result, err := engine.InTurn(step)(p.Launch)
	if err != nil {
		return nil, err
	}
	copied := p.showing(map[string]*document.Document{p.MainFile: input.Doc})
	launch := p.On(copied)
	launch.Source = input.Name
	onceCopied, err := step(launch)
	if err != nil {
		return nil, engine.Explain(fmt.Sprintf("once %s is copied to %s", input.Name, p.MainFile), err)
	}
	placeholders := slices.Collect(maps.Keys(p.distribution.Placeholders))
	isInInput := func(placeholder string) bool { return strings.Contains(input.Doc.Source().Text, placeholder) }
	if slices.ContainsFunc(placeholders, isInInput) {
		p.keepDifferent(result)
	}
	source := distro.Write{Path: input.Name, Content: input.Doc.Bytes()}
	source.Needs = pathsIn(input.Doc.Root(), result.Relies)
	for _, w := range onceCopied.Changes(copied) {
		if w.Name != p.MainFile {
			result.Writes = append(result.Writes, p.inputWrite(distro.Write{Path: w.Name, Content: w.Content}))
			continue
		}
		source.Content, err = distro.Transfer(input.Doc, tree.Diff(treesOf(copied, w)), placeholders)
		if err != nil {
			return nil, err
		}
	}
	result.Writes = append(result.Writes, p.inputWrite(source))
	return result, nil
}

const differenceComment = "# runtimeconfig: this line makes the boot script restart containerd."

// keepDifferent marks the main file if it changes. The boot script restarts
// containerd only where that file differs from its source.
func (p provisioner) keepDifferent(result *engine.Result) {
	for _, w := range result.Changes(p.Node) {
		if w.Name != p.MainFile || bytes.Contains(w.Content, []byte(differenceComment)) {
			continue
		}
		line := differenceComment + "\n"
		if bytes.Contains(w.Content, []byte("\r\n")) {
			line = differenceComment + "\r\n"
		}
		start := len(w.Content) - len(bytes.TrimPrefix(w.Content, []byte("\ufeff")))
		marked := slices.Concat(w.Content[:start], []byte(line), w.Content[start:])
		result.Writes = append(result.Writes, engine.Restarting(w.Name, marked))
	}
}
