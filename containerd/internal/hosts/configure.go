package hosts

import (
	"errors"
	"path"
	"regexp"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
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

	write := engine.Write{Name: file.Name, Content: updated.Bytes()}
	for _, url := range mirrors {
		write.Needs = append(write.Needs, runtimeconfig.Path{"host", url})
	}
	var findings []engine.Finding
	if start != file.Doc {
		write.Mode = l.ModeLike(path.Join(inForce, fileName), file.Name)
		findings = append(findings, engine.Problem(codeInherited, tree.Position{File: file.Name},
			"the new file starts with the settings in %s, which it would otherwise hide", inForce).Info())
	}
	if isNew && inForce == "" {
		for _, root := range unseenAmong(l, roots) {
			findings = append(findings, engine.Unseen(root, "the new file may hide settings there for "+registry))
		}
	}
	return &engine.Result{Writes: []engine.Write{write}, Findings: findings}, nil
}
