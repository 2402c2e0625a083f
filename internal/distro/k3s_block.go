package distro

import (
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// blockTag starts the comment at the end of each line that we add to a template.
// It tells our lines from the base's in the rendered file, and makes the lines of
// one block differ from any other's, which a revert by lines depends on.
const blockTag = "# runtimeconfig:"

// actionStart opens an action in a Go template.
const actionStart = "{{"

// block is one table that we append to a template.
type block struct {
	id    string
	lines []string
}

// cutBlocks separates our blocks from the rest of a text.
func cutBlocks(text string) (rest string, blocks []block) {
	var others strings.Builder
	for id, line := range blockLines(text) {
		if id == "" {
			others.WriteString(line)
			continue
		}
		i := indexOf(blocks, id)
		if i < 0 {
			i = len(blocks)
			blocks = append(blocks, block{id: id})
		}
		blocks[i].lines = append(blocks[i].lines, strings.TrimRight(line, "\r\n"))
	}
	return others.String(), blocks
}

// blockLines yields each line with the id of its block, or "". A person's line belongs to
// a block if it stands inside it, or is an entry of the block's last table.
func blockLines(text string) iter.Seq2[string, string] {
	lines := slices.Collect(strings.Lines(text))
	ids := make([]string, len(lines))
	open, last := "", 0
	for i, line := range lines {
		id, ours := blockID(line)
		switch {
		case ours && id != open:
			open, last = id, i
		case !ours && strings.HasPrefix(strings.TrimSpace(line), "["), !ours && strings.Contains(line, actionStart):
			open = ""
			continue
		case open == "", !ours && !isInTable(line, lines[last]):
			continue
		}
		for ; last <= i; last++ {
			ids[last] = open
		}
		last = i
	}
	return func(yield func(string, string) bool) {
		for i, line := range lines {
			if !yield(ids[i], line) {
				return
			}
		}
	}
}

// isInTable reports whether a line is an entry, or goes on with the list that the one before it left open.
func isInTable(line, previous string) bool {
	previous = strings.TrimSpace(previous)
	return tree.IsEntryLine(line) || strings.HasSuffix(previous, "[") || strings.HasSuffix(previous, ",")
}

// RuntimeLines returns the lines of a template that make up a runtime's block.
func RuntimeLines(template, runtime string) (lines []string) {
	for id, line := range blockLines(template) {
		if id == runtimeID(runtime) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// meansTheSame reports whether two blocks render as the same tables.
func (b block) meansTheSame(other block) bool {
	x, y := document.Guess(".toml", []byte(b.toml())), document.Guess(".toml", []byte(other.toml()))
	return x != nil && y != nil && tree.Equal(x.Root(), y.Root())
}

// blockID returns the id in a line's tag, and whether it has one. A tag that a
// quote follows is only text in someone's string.
func blockID(line string) (string, bool) {
	i := strings.LastIndex(line, blockTag)
	if i < 0 {
		return "", false
	}
	id := strings.TrimSpace(line[i+len(blockTag):])
	return id, !strings.ContainsAny(id, `"' `)
}

func indexOf(blocks []block, id string) int {
	return slices.IndexFunc(blocks, func(b block) bool { return b.id == id })
}

func runtimeID(name string) string { return url.PathEscape(name) }

// tableID differs from any runtimeID by its slash.
func tableID(path []string) string { return "/" + url.PathEscape(strings.Join(path, ".")) }

// newBlock writes a table, within a condition if one is given.
func newBlock(id string, path []string, table *tree.Node, condition string) (block, error) {
	empty, err := document.Parse(id, nil, tree.TOML)
	if err != nil {
		return block{}, err
	}
	text, err := Transfer(empty, []tree.Change{{Path: path, New: sorted(table)}}, []string{actionStart})
	if err != nil {
		return block{}, err
	}
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if condition != "" {
		lines = slices.Concat([]string{condition}, lines, []string{"{{ end }}"})
	}
	for i := range lines {
		lines[i] += " " + blockTag + id
	}
	return block{id, lines}, nil
}

// sorted makes a block's text depend only on its meaning.
func sorted(n *tree.Node) *tree.Node {
	if !n.Is(tree.Table) {
		return n
	}
	members := make([]*tree.Node, len(n.Children))
	for i, member := range n.Children {
		members[i] = sorted(member)
	}
	slices.SortFunc(members, func(a, b *tree.Node) int { return strings.Compare(a.Key, b.Key) })
	return n.WithChildren(members)
}

// unlessDetected returns a condition that holds while k3s does not declare the runtime itself.
func unlessDetected(runtime string) string {
	const condition = `{{ $add := true }}` +
		`{{ range $name, $_ := .ExtraRuntimes }}{{ if eq $name %q }}{{ $add = false }}{{ end }}{{ end }}` +
		`{{ if $add }}`
	return fmt.Sprintf(condition, runtime)
}

// unlessDefault holds while k3s does not name a default runtime itself.
const unlessDefault = "{{ if not .NodeConfig.DefaultRuntime }}"

// toml returns what the block renders as while its condition holds.
func (b block) toml() string {
	var text strings.Builder
	for _, line := range b.lines {
		if !strings.Contains(line, actionStart) {
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

// appendable reports whether text can follow doc without repeating a table.
func appendable(doc *document.Document, text string) bool {
	_, err := document.Parse("", []byte(endLine(doc.Source().Text)+text), tree.TOML)
	return err == nil
}

// endLine adds a final newline to text that lacks one.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// withBlocks returns a template whose blocks are these. Each stays where it
// stands, and new ones go to the end.
func withBlocks(template string, blocks []block) string {
	var text strings.Builder
	blocks = slices.Clone(blocks)
	write := func(b block) { text.WriteString(strings.Join(b.lines, "\n") + "\n") }
	for id, line := range blockLines(template) {
		if id == "" {
			text.WriteString(line)
			continue
		}
		// The whole block takes the place of its first old line.
		if i := indexOf(blocks, id); i >= 0 {
			write(blocks[i])
			blocks = slices.Delete(blocks, i, i+1)
		}
	}
	if len(blocks) > 0 && endLine(text.String()) != text.String() {
		text.WriteString("\n")
	}
	for _, b := range blocks {
		// A revert judges each paragraph by itself.
		text.WriteString("\n")
		write(b)
	}
	return text.String()
}
