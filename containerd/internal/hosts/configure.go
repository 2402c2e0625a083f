package hosts

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Editor changes the text of a hosts.toml.
type Editor struct {
	// Fill returns an empty file with the settings that it inherits.
	Fill func(empty *document.Document, inherited *tree.Node) (*document.Document, error)
	// Change makes the caller's changes, and returns the URLs of the mirrors that those rely on.
	Change func(*document.Document) (updated *document.Document, mirrors []string, err error)
}

var registryNamePattern = regexp.MustCompile(`^(\w[\w.-]*|\[[0-9A-Fa-f:.]+\])(:\d+)?$`)

// Configure edits the hosts.toml of a registry, and sees to it that the daemon reads that file.
func Configure(l *engine.Launch, registry string, editor Editor) (*engine.Result, error) {
	if !registryNamePattern.MatchString(registry) {
		return nil, errors.New(`a registry is named by its host and port alone, such as "docker.io"`)
	}
	roots, enable, err := findRoots(l)
	if err != nil {
		return nil, err
	}
	write := func(l *engine.Launch) (*engine.Result, error) { return writeFile(l, roots, registry, editor) }
	if !rootfs.Hides(l.Node, l.MainFile) {
		enable = engine.Lasting(enable)
	}
	return engine.InTurn(enable, write)(l)
}

func writeFile(l *engine.Launch, roots []string, registry string, editor Editor) (*engine.Result, error) {
	own, inForce := foldersOf(l.Node, roots, registry)
	file, err := l.Open(path.Join(own, fileName))
	if err != nil {
		return nil, err
	}
	if file.Doc == nil {
		return nil, file.Fault
	}
	start := file.Doc
	isNew := start.Source().Text == ""
	if isNew && inForce != "" {
		inherited, err := settingsIn(l.Node, inForce)
		if err != nil {
			return nil, err
		}
		if start, err = editor.Fill(start, inherited); err != nil {
			return nil, err
		}
	}
	updated, mirrors, err := editor.Change(start)
	if err != nil || (isNew && updated == start) {
		return nil, err
	}

	if updated, err = withHostTable(l, updated); err != nil {
		return nil, err
	}

	write := engine.Write{Name: file.Name, Content: updated.Bytes()}
	if err := checkLasts(l, file, write); err != nil {
		return nil, err
	}
	for _, url := range mirrors {
		write.Needs = append(write.Needs, runtimeconfig.Path{"host", url})
	}
	if schema.NeedsHostTable.Has(l.Release) {
		write.Supports = []runtimeconfig.Support{{Path: ledger.HostTable.Path}}
	}
	var findings []engine.Finding
	if start != file.Doc {
		write.Mode = l.ModeLike(path.Join(inForce, fileName), file.Name)
		findings = append(findings, engine.Problem(codeInherited, tree.Position{File: file.Name},
			"the new file starts with the settings in %s, which it would otherwise hide", inForce).Info())
	}
	if l.Adopts && !isNew && !makesAgain(editor, updated, mirrors) {
		write.IsNotAdoptable = true
		findings = append(findings, engine.Problem(codeNotAdopted, tree.Position{File: file.Name},
			"the mirrors in this file are not adopted, since they have settings that the next run would drop").
			Do("Ask for those settings too, or remove them.").Warning())
	}
	if isNew && inForce == "" {
		for _, root := range unseenAmong(l, roots) {
			findings = append(findings, engine.Unseen(root, "the new file may hide settings there for "+registry))
		}
	}
	return &engine.Result{Writes: []engine.Write{write}, Findings: findings}, nil
}

// checkLasts refuses to change a hosts.toml that a distribution writes.
func checkLasts(l *engine.Launch, file *engine.File, write engine.Write) error {
	source := file.Doc.Source()
	if bytes.Equal(file.Doc.Bytes(), write.Content) {
		return nil
	}
	if err := l.RefuseClaimed(codeGenerated, write); err != nil {
		return err
	}
	// The file tells, even where the distribution is out of sight.
	if first, _, _ := strings.Cut(source.Text, "\n"); strings.Contains(first, distro.GeneratedMark) {
		return engine.Refuse("the edit would not last", engine.Problem(codeGenerated, source.Position(0),
			"the node's distribution writes this file at every start").
			Do("Add the setting to the distribution's registries.yaml."))
	}
	return nil
}

// makesAgain reports whether an editor would write these mirrors of a file as they are if the file lacked
// them. That is what each later run of their owner does.
func makesAgain(editor Editor, doc *document.Document, mirrors []string) bool {
	root := doc.Root()
	for _, url := range mirrors {
		root = root.Without("host", url)
	}
	bare, err := doc.Become(root)
	if err != nil {
		return false
	}
	again, urls, err := editor.Change(bare)
	isSame := func(url, other string) bool {
		return tree.Equal(doc.Root().Get("host", url), again.Root().Get("host", other))
	}
	return err == nil && slices.EqualFunc(mirrors, urls, isSame)
}

// withHostTable adds an empty [host] where a release may pass over a file that has none.
func withHostTable(l *engine.Launch, doc *document.Document) (*document.Document, error) {
	root := doc.Root()
	if root.Has("host") || len(root.Members()) == 0 || !schema.NeedsHostTable.Has(l.Release) {
		return doc, nil
	}
	return doc.Become(tree.Put(root, []string{"host"}, tree.NewTable()))
}
