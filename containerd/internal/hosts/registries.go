package hosts

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// NameOf returns the name of a registry's folder.
func NameOf(r engine.Registry) string {
	if r.IsForAll() {
		return fallbackRegistry
	}
	return r.Host
}

// FolderOf returns the folder in which [Configure] edits a registry's file.
func FolderOf(l *engine.Launch, registry string) (string, error) {
	roots, _, err := findRoots(l)
	if err != nil {
		return "", err
	}
	own, _ := foldersOf(l.Node, roots, registry)
	return own, nil
}

// ReportOwnFolders returns the step that names the registries which the settings for all do not reach,
// and which the caller has not named.
func ReportOwnFolders(named []engine.Registry) engine.Step {
	return func(l *engine.Launch) (*engine.Result, error) {
		if !slices.ContainsFunc(named, engine.Registry.IsForAll) {
			return nil, nil
		}
		roots, _, err := findRoots(l)
		if err != nil {
			return nil, err
		}
		isNamed := map[string]bool{}
		for _, r := range named {
			own, _ := foldersOf(l.Node, roots, NameOf(r))
			isNamed[own] = true
		}
		var others []string
		for _, name := range filesIn(l, roots, "*") {
			if folder := path.Dir(name); !isNamed[folder] {
				others = append(others, path.Base(folder))
			}
		}
		if others == nil {
			return nil, nil
		}
		f := engine.Problem(codeOverridden, tree.Position{File: roots[0]},
			"the settings for all registries do not reach these, which have folders of their own: %s",
			strings.Join(slices.Compact(others), ", ")).Do("Name them too.")
		return &engine.Result{Findings: []engine.Finding{f.Warning()}}, nil
	}
}
