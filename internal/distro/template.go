package distro

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	// The templates for config versions 2 and 3.
	template2 = "config.toml.tmpl"
	template3 = "config-v3.toml.tmpl"

	baseLine   = `{{ template "base" . }}`
	defaultKey = "default_runtime_name"
)

var (
	anyAction  = regexp.MustCompile(`\{\{.*?\}\}`)
	baseAction = regexp.MustCompile(`\{\{-?\s*template\s+"base"\s+[.$]\s*-?\}\}`)
)

// template is k3s's way: a Go template that may include a built-in base. The base
// is inside k3s, so what it yields is taken from the last rendering.
type template struct {
	*Distribution
	fsys       fs.FS
	containerd release.Number

	// name and text are those of the template file, which may not exist yet.
	name, text string
	// foreign is the text without our blocks.
	foreign string
	blocks  []block
	// lastBlocks are those that left a trace in the last rendering.
	lastBlocks []block
	// base is the next rendering without our blocks, and next the whole of it.
	base, next *document.Document
}

func (d *Distribution) readTemplate(fsys fs.FS, containerd release.Number) (Generator, error) {
	content, readErr := d.readGenerated(fsys)
	t := &template{Distribution: d, fsys: fsys, containerd: containerd}
	var base string
	base, t.lastBlocks = cutBlocks(string(content))
	// These errors wait: a template without actions needs no last rendering.
	last, parseErr := document.ParseLenient(d.ConfigPath, []byte(base), tree.TOML)
	var version int64
	if parseErr == nil {
		version = versionOf(last.Root())
	}
	if err := t.choose(version); err != nil {
		return nil, err
	}
	if !strings.Contains(t.text, actionStart) {
		return d.readSource(fsys, t.name, map[string]string{actionStart: actionStart})
	}
	if err := cmp.Or(readErr, parseErr, d.Options.Err); err != nil {
		return nil, err
	}
	sameVersion := (version >= 3) == (path.Base(t.name) == template3)
	if t.extendsBase() && !sameVersion {
		return nil, fmt.Errorf("it has not rendered %s yet", t.name)
	}
	return t, t.render(last, content)
}

// choose finds the template that k3s takes, or the one that keeps the config version.
func (t *template) choose(version int64) error {
	names := []string{template2}
	if version >= 3 || t.containerd >= release.Of(2, 0, 0) {
		names = []string{template3, template2}
	}
	// Without a template, k3s renders the base alone.
	t.text = baseLine + "\n"
	t.name = path.Join(t.Input, template2)
	if version >= 3 {
		t.name = path.Join(t.Input, template3)
	}
	for _, name := range names {
		name = path.Join(t.Input, name)
		content, err := rootfs.ReadFile(t.fsys, name)
		if rootfs.IsMissing(err) {
			continue
		}
		if err != nil {
			return err
		}
		t.name = name
		t.text = string(content)
		break
	}
	t.foreign, t.blocks = cutBlocks(t.text)
	return nil
}

func (t *template) extendsBase() bool { return baseAction.MatchString(t.foreign) }

// uses reports whether the template renders a field of k3s's data.
func (t *template) uses(field string) bool {
	return t.extendsBase() || strings.Contains(t.foreign, field)
}

// takesDefaultOption reports whether k3s's own option decides the default runtime.
func (t *template) takesDefaultOption() bool {
	overridden := t.extendsBase() && strings.Contains(t.foreign, defaultKey)
	return t.uses(".DefaultRuntime") && !overridden
}

// render predicts t.base and t.next. last is the last rendering without our blocks,
// and lastText the whole of it.
func (t *template) render(last *document.Document, lastText []byte) (err error) {
	t.base = last
	// Other people's tables and entries after the base are new if they can be appended. Once
	// rendered, they would repeat themselves.
	if tables := t.afterBase(); strings.ContainsAny(tables, "[=") && appendable(last, tables) {
		if t.base, err = t.followedBy(last, tables); err != nil {
			return err
		}
	}
	// An option that is out of sight is taken to be as it was at the last rendering.
	isUnknown := t.Options.isPartial && t.Options.Last(defaultOption).Text == ""
	if t.takesDefaultOption() && !isUnknown {
		if t.base, err = withDefault(t.base, t.Options.Last(defaultOption).Text); err != nil {
			return err
		}
	}
	var added strings.Builder
	for _, b := range t.blocks {
		if appendable(t.base, b.toml()) {
			added.WriteString(b.toml())
		}
	}
	if t.next, err = t.followedBy(t.base, added.String()); err != nil {
		return err
	}
	// Where nothing is pending, positions are those of the file as it is.
	onDisk, err := document.ParseLenient(t.ConfigPath, lastText, tree.TOML)
	if err == nil && tree.Equal(onDisk.Root(), t.next.Root()) {
		t.next = onDisk
	}
	return nil
}

// afterBase returns other people's text after the line that includes the base, or "".
func (t *template) afterBase() string {
	if span := baseAction.FindStringIndex(t.foreign); span != nil {
		return t.foreign[span[1]:]
	}
	return ""
}

func (t *template) followedBy(doc *document.Document, text string) (*document.Document, error) {
	return document.ParseLenient(t.ConfigPath, []byte(endLine(doc.Source().Text)+text), tree.TOML)
}

func (t *template) Render() map[string]*document.Document {
	return map[string]*document.Document{t.ConfigPath: t.next}
}

func (t *template) Carry(r Request) ([]Write, error) {
	writes, err := t.carryDefault(r)
	if err != nil {
		return nil, err
	}
	want := r.Want[t.ConfigPath]
	if writes != nil {
		// The option sets the default, so the template or drop-in must not.
		setting := runtimeSetting(want, defaultKey)
		asBefore := tree.Change{Path: setting, New: t.next.Root().Get(setting...)}
		if want, err = withChanges(want, []tree.Change{asBefore}); err != nil {
			return nil, err
		}
	}
	carry := t.carryBlocks
	if folder := importedFolder(want); folder != "" && mergesDeeply(want, t.containerd) {
		carry = (&dropIns{fsys: t.fsys, folder: folder, root: t.next, deep: true}).Carry
	}
	more, err := carry(Request{map[string]*tree.Node{t.ConfigPath: want}, r.Needs})
	return append(writes, more...), err
}

// carryBlocks appends what the base lacks. A table that the base has cannot be added to.
func (t *template) carryBlocks(r Request) ([]Write, error) {
	want := r.Want[t.ConfigPath]
	additions := slices.DeleteFunc(tree.Diff(t.base.Root(), want), func(c tree.Change) bool { return c.Old != nil })
	extra, err := withChanges(tree.NewTable(), additions)
	if err != nil {
		return nil, err
	}
	blocks, err := t.blocksOf(nil, extra)
	if err != nil {
		return nil, err
	}
	for _, b := range t.blocks {
		i := indexOf(blocks, b.id)
		switch {
		case !appendable(t.base, b.toml()):
			// A block whose runtime k3s now declares itself stays, in case that ends.
			blocks = append(blocks, b)
		case i >= 0 && b.meansTheSame(blocks[i]):
			blocks[i] = b // with whatever people have written in it
		}
	}
	write := Write{Path: t.name, Support: []string{baseLine}}
	for _, need := range r.Needs {
		id, isRuntime := t.blockFor(need)
		// A runtime that the owner needs keeps the block that it had in the last rendering.
		losesBlock := indexOf(t.lastBlocks, id) >= 0 && indexOf(blocks, id) < 0
		if table := want.Get(need...); isRuntime && table != nil && losesBlock {
			b, err := t.newBlock(need, table)
			if err != nil {
				return nil, err
			}
			blocks = append(blocks, b)
		}
		if i := indexOf(blocks, id); i >= 0 {
			for _, line := range blocks[i].lines {
				write.Needs = append(write.Needs, []string{strings.TrimSpace(line)})
			}
		}
	}
	if len(blocks)+len(t.blocks) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return strings.Compare(a.id, b.id) })
	write.Content = []byte(withBlocks(t.text, blocks))
	return []Write{write}, nil
}

// blockFor returns the id of the block that would hold a setting, and whether
// the setting is a whole runtime.
func (t *template) blockFor(setting []string) (id string, isRuntime bool) {
	runtimes := runtimeSetting(t.base.Root(), "runtimes")
	if len(setting) > len(runtimes) && tree.HasPrefix(setting, runtimes) {
		return runtimeID(setting[len(runtimes)]), len(setting) == len(runtimes)+1
	}
	return tableID(setting[:len(setting)-1]), false
}

// blocksOf makes a block of each runtime under table, and of each other table's values.
func (t *template) blocksOf(at []string, table *tree.Node) ([]block, error) {
	// own goes in this table's block, and the tables below get blocks of their own.
	own := table
	var below []*tree.Node
	if len(at) == 0 || !t.isRuntime(at) {
		isTable := func(n *tree.Node) bool { return n.Is(tree.Table) }
		own = table.WithChildren(slices.DeleteFunc(slices.Clone(table.Children), isTable))
		below = slices.DeleteFunc(slices.Clone(table.Children), func(n *tree.Node) bool { return !isTable(n) })
	}
	var blocks []block
	hasContent := len(at) > 0 && len(own.Children) > 0
	if hasContent && !t.declares(at) && !t.overrules(at, own) {
		b, err := t.newBlock(at, own)
		if err != nil {
			return nil, err
		}
		if appendable(t.base, b.toml()) {
			blocks = append(blocks, b)
		}
	}
	for _, member := range below {
		more, err := t.blocksOf(append(slices.Clip(at), member.Key), member)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, more...)
	}
	return blocks, nil
}

func (t *template) isRuntime(at []string) bool {
	return slices.Equal(at[:len(at)-1], runtimeSetting(t.base.Root(), "runtimes"))
}

// newBlock writes a table, under the condition that k3s does not write it too.
func (t *template) newBlock(at []string, table *tree.Node) (block, error) {
	name := at[len(at)-1]
	switch {
	case t.isRuntime(at) && t.uses(".ExtraRuntimes"):
		return newBlock(runtimeID(name), at, table, unlessDetected(name))
	case t.isRuntime(at):
		return newBlock(runtimeID(name), at, table, "")
	case slices.Equal(at, runtimeSetting(t.base.Root())) && t.uses(".DefaultRuntime"):
		return newBlock(tableID(at), at, table, unlessDefault)
	default:
		return newBlock(tableID(at), at, table, "")
	}
}

// declares reports whether other people's text has the table's header, even
// under a condition that did not hold last time.
func (t *template) declares(table []string) bool {
	for line := range strings.Lines(anyAction.ReplaceAllString(t.foreign, "")) {
		doc, err := document.Parse("", []byte(line), tree.TOML)
		if err != nil {
			continue
		}
		found := doc.Root().Get(table...)
		if !found.Is(tree.Table) {
			continue
		}
		// The header of a table below it declares a runtime, but no other table.
		if len(found.Children) == 0 || t.isRuntime(table) {
			return true
		}
	}
	return false
}
