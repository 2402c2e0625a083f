package distro

import (
	"cmp"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// nodeConfigWriter gives each owner a drop-in, since the settings are one text that owners could not share.
type nodeConfigWriter struct {
	folder  string
	fsys    fs.FS
	dropIns []*document.Document
	// lasting are the settings that are known to stay without any drop-in, and next all of them.
	lasting, next *tree.Node
	// inferred is the user data, if only the cache tells it.
	inferred *tree.Node
}

func (w nodeConfigWriter) carry(r Request) ([]Write, error) {
	want := r.Want[stockConfig]
	isRemoval := func(c tree.Change) bool { return c.New == nil }
	changes := slices.DeleteFunc(tree.Moved(w.next, want), isRemoval)
	// The owner repeats what it needs of other drop-ins, which may go.
	for _, need := range r.Needs {
		// A part of another's runtime would be left behind as a runtime without a type.
		name := runtimeAt(want, need)
		isPartOfAnothers := name != "" && !isRuntime(want, need) && w.lasting.Get(runtimeSetting(want, "runtimes", name)...) == nil
		if r.Owner == "" || isPartOfAnothers {
			continue
		}
		for _, c := range tree.Moved(tree.Put(nil, need, w.lasting.Get(need...)), tree.Put(nil, need, want.Get(need...))) {
			if !isRemoval(c) {
				changes = append(changes, c)
			}
		}
	}
	if len(changes) == 0 {
		return nil, nil
	}
	name, own := w.winningName(r.Owner, changes)
	settings, err := withChanges(own, changes)
	if err != nil {
		return nil, err
	}
	// Without one of its tables in the input, nodeadm would fall back to version 2.
	if versionOf(w.next) >= 3 && !namesVersion3(settings) {
		settings = tree.Put(settings, criTable3, tree.NewTable())
	}
	doc, err := newTOML(name, sorted(settings))
	if err != nil {
		return nil, err
	}
	content := withBlock(ledger.Signature+".\n"+w.noteHidden(settings)+nodeConfigEnvelope, doc.Source().Text)
	return []Write{{Path: name, Content: []byte(content)}}, nil
}

// EditOwnNodeConfig returns a drop-in of this library's with its settings changed. Any other file stays as it is.
func EditOwnNodeConfig(name string, content []byte, change func(*tree.Node) *tree.Node) []byte {
	comments, _, isOurs := strings.Cut(string(content), nodeConfigEnvelope)
	old, err := parseNodeConfig(name, content)
	if err != nil || !isOurs || !ledger.IsSigned(content) {
		return content
	}
	settings := change(old.Root())
	doc, err := newTOML(name, sorted(settings))
	if err != nil || tree.Equal(settings, old.Root()) {
		return content
	}
	return []byte(withBlock(comments+nodeConfigEnvelope, doc.Source().Text))
}

// hiddenNote starts the comment with those values of the user data that a drop-in repeats or
// replaces. Once nodeadm has merged the two, its cache no longer shows them.
const hiddenNote = "# Laid over the user data's "

func (w nodeConfigWriter) noteHidden(settings *tree.Node) string {
	if w.inferred == nil {
		return ""
	}
	hidden := keeping(w.inferred, nil, func(key []string) bool {
		value := w.inferred.Get(key...)
		return settings.Get(key...) != nil && tree.Equal(secret.Redact(key, value), value)
	})
	if len(hidden.Children) == 0 {
		return ""
	}
	return hiddenNote + sorted(hidden).JSON() + "\n"
}

// hiddenBy returns the values that a drop-in has noted.
func hiddenBy(fsys fs.FS, name string) *tree.Node {
	content, _ := rootfs.ReadFile(fsys, name)
	_, rest, _ := strings.Cut(string(content), "\n"+hiddenNote)
	note, _, _ := strings.Cut(rest, "\n")
	doc, err := document.Parse(name, []byte(note), tree.JSON)
	if err != nil || !doc.Root().Is(tree.Table) {
		return tree.NewTable()
	}
	return marked(doc.Root(), nil)
}

// winningName names the owner's drop-in so that nodeadm reads it after those that say otherwise.
// It also returns what that file has.
func (w nodeConfigWriter) winningName(owner string, changes []tree.Change) (name string, own *tree.Node) {
	const maxPrefix = 32
	base := strings.TrimSuffix("-runtimeconfig-"+url.QueryEscape(owner), "-") + ".yaml"
	overrides := func(doc *document.Document) bool {
		return doc.Source().Name > name && slices.ContainsFunc(changes, func(c tree.Change) bool {
			theirs := doc.Root().Get(c.Path...)
			return theirs != nil && !tree.Equal(theirs, c.New)
		})
	}
	for length := 2; length <= maxPrefix && (name == "" || slices.ContainsFunc(w.dropIns, overrides)); length++ {
		name = path.Join(w.folder, strings.Repeat("z", length)+base)
	}
	own, _ = readNodeConfig(w.fsys, name)
	return name, cmp.Or(own, tree.NewTable())
}
