package containerd

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// These distributions write containerd's file when the node boots or joins, so
// until then it is the file on the node that counts.

// rehearse returns what an edit would do to a node.
func rehearse(node fs.FS, edit runtimeconfig.Edit) ([]runtimeconfig.FileChange, error) {
	plan, err := runtimeconfig.NewPlan(node, "", edit)
	if err != nil {
		return nil, err
	}
	return plan.Files(), nil
}

func changesIn(c runtimeconfig.FileChange) (old, edited *tree.Node) {
	root := func(content []byte) *tree.Node {
		if f := parseFile(c.Path, content); f.doc != nil {
			return f.doc.Root()
		}
		return nil
	}
	return root(c.Old), root(c.New)
}

// editWithSource edits both the file and the source that a boot script copies over
// it. Before the script has run the two may have little in common, so each gets
// an edit of its own.
func (l *launch) editWithSource(draft *runtimeconfig.Draft, edit runtimeconfig.Edit, reliedOn [][]string) error {
	input, err := l.open(l.distribution.Input)
	if err != nil {
		return err
	}
	if input.fault != nil {
		return input.fault
	}
	copied := overlay.New(draft)
	showFile(copied, l.configPath, input.doc.Bytes())
	changes, failure := rehearse(copied, edit)
	live, _ := rootfs.ReadFile(draft, l.configPath)
	if err := edit(draft); err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("once %s is copied to %s: %w", input.name, l.configPath, failure)
	}

	placeholders := slices.Collect(maps.Keys(l.distribution.Placeholders))
	write := distro.Write{Path: input.name, Content: input.doc.Bytes(), Needs: pathsIn(input.doc.Root(), reliedOn)}
	main, _ := rootfs.Resolve(draft, l.configPath)
	for _, c := range changes {
		if c.Path == main {
			write.Content, err = distro.Transfer(input.doc, tree.Diff(changesIn(c)), placeholders)
		} else {
			err = l.writeInput(draft, distro.Write{Path: c.Path, Content: c.New})
		}
		if err != nil {
			return err
		}
	}
	if err := l.writeInput(draft, write); err != nil {
		return err
	}
	if slices.ContainsFunc(placeholders, func(p string) bool { return strings.Contains(input.doc.Source().Text, p) }) {
		return l.keepDifferent(draft, live)
	}
	return nil
}

const differenceComment = "# runtimeconfig: this line makes the boot script restart containerd."

// keepDifferent marks the main file if it has changed. The boot script restarts
// containerd only where that file differs from its source.
func (l *launch) keepDifferent(draft *runtimeconfig.Draft, before []byte) error {
	now, _ := rootfs.ReadFile(draft, l.configPath)
	if bytes.Equal(now, before) || bytes.Contains(now, []byte(differenceComment)) {
		return nil
	}
	line := differenceComment + "\n"
	if bytes.Contains(now, []byte("\r\n")) {
		line = differenceComment + "\r\n"
	}
	start := len(now) - len(bytes.TrimPrefix(now, []byte("\ufeff")))
	return draft.Write(l.configPath, slices.Insert(now, start, []byte(line)...), runtimeconfig.WriteOptions{})
}

// refuseForeign lets an edit pass only if it changes nothing.
func (l *launch) refuseForeign(draft *runtimeconfig.Draft, edit runtimeconfig.Edit) error {
	changes, err := rehearse(draft, edit)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		return edit(draft)
	}
	snippet, err := l.snippet(changes)
	if err != nil {
		return err
	}
	d := l.distribution
	return refusal("no edit on this node would last",
		problem(codeOwnedElsewhere, tree.Position{File: l.configPath}, "%s owns this file, and writes it from an input that is not on the node", d.Name).
			remedy("Put this in %s:\n\n%s", d.Input, snippet).as(runtimeconfig.SeverityError))
}

// snippet spells the changes for the distribution's input, secrets masked.
func (l *launch) snippet(changes []runtimeconfig.FileChange) (string, error) {
	var text strings.Builder
	var settings []tree.Change
	for _, file := range changes {
		for _, c := range tree.Moved(changesIn(file)) {
			if c.New == nil {
				fmt.Fprintf(&text, "# Leave out %s.\n", secret.Path(c.Path))
			} else {
				settings = append(settings, tree.Change{Path: c.Path, New: secret.Redact(c.Path, c.New)})
			}
		}
	}
	tables, err := distro.Transfer(parseFile(l.configPath, nil).doc, settings, nil)
	text.Write(tables)
	envelope := l.distribution.Envelope
	indent := envelope[strings.LastIndexByte(envelope, '\n')+1:]
	lines := strings.FieldsFunc(text.String(), func(r rune) bool { return r == '\n' })
	return envelope + strings.Join(lines, "\n"+indent) + "\n", err
}
