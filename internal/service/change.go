package service

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Text reaches a command through up to three layers of quoting. So a change is not derived but
// tried: the likely edits are made in turn, the smallest first, and the service is read again
// after each. The first that gives just the wanted command is kept.

// Change replaces Args[From:To], which is never empty, with Words. If Variable is set, it gives
// that variable the value Words[0] instead, or with no words unsets it.
type Change struct {
	From, To int
	Variable string
	Words    []string
}

// Repeating returns the change that puts, in the place of a use of a flag, one for each value. They
// are spelt like that use, or else with the flag's name.
func (c *Command) Repeating(use Use, name string, values ...string) Change {
	first := c.Args[use.From].Text
	const shortFlag = len("-x")
	spelt, _, _ := strings.Cut(first, "=")
	if len(spelt) == shortFlag || strings.HasSuffix(name, spelt) {
		name = spelt
	}
	change := Change{From: use.From, To: use.To}
	for _, value := range values {
		if use.To-use.From > 1 {
			change.Words = append(change.Words, first, value)
		} else {
			change.Words = append(change.Words, name+"="+value)
		}
	}
	return change
}

// Write is the new content of one of a service's files. Nil content removes it.
type Write struct {
	Name    string
	Content []byte
	// CopiedFrom names the file whose text it repeats, if any.
	CopiedFrom string
}

// Rewrite works out the writes that make changes, which do not overlap, to a command that Read has
// returned for the node. It writes to environment files and drop-ins, and never to a unit or a script.
func (c *Command) Rewrite(fsys fs.FS, changes []Change) (after *Command, writes []Write, err error) {
	if c.reread == nil {
		return nil, nil, errors.New("the flags were not read from a system service's files")
	}
	if i := slices.IndexFunc(c.Doubts, func(d Doubt) bool { return d.Unseen }); i >= 0 {
		return nil, nil, errors.New(c.Doubts[i].Cause)
	}
	r := &rewriter{Command: c, node: fsys}
	// From the last to the first, so that the others keep their places.
	order := func(a, b Change) int { return cmp.Or(b.From-a.From, cmp.Compare(a.Variable, b.Variable)) }
	for _, change := range slices.SortedFunc(slices.Values(changes), order) {
		if err := r.change(change); err != nil {
			return nil, nil, err
		}
	}
	r.dropIdleDropIns()
	return r.Command, r.writes, nil
}

// rewriter has the command and the node as the writes so far leave them.
type rewriter struct {
	*Command
	node   fs.FS
	writes []Write
}

func (r *rewriter) change(change Change) error {
	for _, word := range change.Words {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return errors.New("the new value has a control character, or is not UTF-8")
		}
	}
	old, args := r.words[change.From:change.To], texts(r.Args)
	if change.Variable == "" {
		args = slices.Replace(args, change.From, change.To, change.Words...)
	} else {
		old = []text{r.variables[change.Variable]}
	}
	if file := r.foreignEnvironmentFile(slices.Concat(old...)); file != "" {
		return fmt.Errorf("%s belongs to a package, or is made at run time", file)
	}
	isWanted := func(c *Command) bool {
		value, isSet := c.Env[change.Variable]
		hasVariable := isSet == (len(change.Words) > 0) && value.Text == strings.Join(change.Words, "")
		return slices.Equal(texts(c.Args), args) && (change.Variable == "" || hasVariable)
	}
	for _, write := range r.candidates(change, old) {
		if r.keep(write, isWanted) {
			return nil
		}
	}
	if r.unit == nil {
		return errors.New("of an init script's flags, only plain words in its settings file can be changed")
	}
	return errors.New("no environment file or drop-in brings about just that change")
}

// candidates returns the edits that may make a change. Old is the text that it replaces.
func (r *rewriter) candidates(change Change, old []text) (writes []Write) {
	unsets := change.Variable != "" && len(change.Words) == 0
	if !unsets {
		writes = r.splice(old, change.Words)
	}
	switch {
	case r.unit == nil:
		return writes
	case change.Variable != "":
		return append(writes, r.assign(change.Variable, change.Words...)...)
	}
	return append(writes, r.respell(change)...)
}

// keep makes a write if the command is then the wanted one, and no less certain.
func (r *rewriter) keep(write Write, isWanted func(*Command) bool) bool {
	resolved, err := rootfs.Resolve(r.node, write.Name)
	if err != nil {
		return false
	}
	node := overlay.New(r.node)
	node.Set(resolved, write.Content, rootfs.ModeOf(r.node, resolved))
	after, err := r.reread(node)
	if err != nil || after == nil || after.Program.Text != r.Program.Text {
		return false
	}
	if len(after.Doubts) != len(r.Doubts) || !isWanted(after) {
		return false
	}
	r.Command, r.node, r.writes = after, node, append(r.writes, write)
	return true
}

// dropIdleDropIns removes a drop-in of ours that the changes have left with nothing to override.
func (r *rewriter) dropIdleDropIns() {
	isSame := func(c *Command) bool {
		sameText := func(a, b Word) bool { return a.Text == b.Text }
		return slices.EqualFunc(c.Args, r.Args, sameText) && maps.EqualFunc(c.Env, r.Env, sameText)
	}
	for _, write := range slices.Clone(r.writes) {
		if content, err := rootfs.ReadFile(r.node, write.Name); err == nil && hasOnlyOurLines(string(content)) {
			r.keep(Write{Name: write.Name}, isSame)
		}
	}
}

// foreignEnvironmentFile returns an environment file that gives some of the text and is not the node's to edit, or "".
func (r *rewriter) foreignEnvironmentFile(t text) string {
	for i, c := range t {
		isChecked := i > 0 && c.file == t[i-1].file
		if !isChecked && r.isEnvironmentFile(*c.file) && !r.isLocal(*c.file) {
			return *c.file
		}
	}
	return ""
}

// isEnvironmentFile tells the files of variables from the unit, its drop-ins and the script.
func (r *rewriter) isEnvironmentFile(file string) bool {
	return file != r.File && !strings.Contains(file, "service.d/")
}

// foreignFolders hold files that an upgrade or a boot replaces.
var foreignFolders = []string{"/usr/", "/lib/", "/nix/", "/snap/", "/run/", "/var/run/", "/dev/"}

func (r *rewriter) isLocal(file string) bool {
	resolved, err := rootfs.Resolve(r.node, file)
	isIn := func(folder string) bool { return strings.HasPrefix(resolved, folder) }
	return err == nil && (isIn("/usr/local/") || !slices.ContainsFunc(foreignFolders, isIn))
}

func texts(words []Word) []string {
	list := make([]string, len(words))
	for i, word := range words {
		list[i] = word.Text
	}
	return list
}
