package loading

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// onUnimportedFiles finds the files that look like drop-ins and that nothing imports.
func (a *advice) onUnimportedFiles() {
	// A file that cannot be read may be the one that imports them.
	if a.Unreadable {
		return
	}
	seen := map[string]bool{}
	var firstGlob *tree.Node
	folders := []string{path.Dir(a.MainFile) + "/*.d", path.Dir(schema.DefaultConfigPath) + "/*.d"}
	for _, l := range a.layers {
		seen[l.Resolved] = true
		for _, entry := range l.settings.Get("imports").Items() {
			if isGlob(entry.Text) {
				firstGlob = cmp.Or(firstGlob, entry)
				folders = append(folders, path.Dir(a.importPattern(l.Name, entry)))
			}
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		names, _ := rootfs.Glob(a.Node, folder+"/*")
		for _, name := range names {
			if !a.resemblesDropIn(name) {
				continue
			}
			if f, err := a.Open(name); err == nil && !seen[f.Resolved] && holdsSettings(f) {
				seen[f.Resolved] = true
				a.warn(a.unimportedFile(name, firstGlob))
			}
		}
	}
}

func (p *Prediction) resemblesDropIn(name string) bool {
	return slices.Contains([]string{".toml", ".conf", ".tml", ".cfg", ""}, strings.ToLower(path.Ext(name))) &&
		path.Dir(name) != p.distribution.Input && name != schema.DefaultConfigPath
}

// holdsSettings reports whether a file has a key of containerd's, and so was meant for it.
func holdsSettings(f *engine.File) bool {
	return f.Fault == nil && slices.ContainsFunc(slices.Collect(f.Doc.Root().Keys()), isSetting)
}

func isSetting(key string) bool {
	known := schema.FileKeys.Member(key, schema.NewestRelease)
	return known != nil && known.Name != "version"
}

// unimportedFile explains a file that is not read. glob is the first pattern among the imports, or nil.
func (p *Prediction) unimportedFile(name string, glob *tree.Node) engine.Finding {
	at := tree.Position{File: name, Line: 1}
	if glob == nil {
		pattern := path.Dir(name) + "/*" + path.Ext(name)
		return engine.Problem(codeNotImported, at, "no file imports %s, so containerd never reads it", name).
			See(p.MainRoot()).
			Do("Check what it would change, then add %q to imports in %s; or delete it.", pattern, p.MainFile)
	}
	f := engine.Problem(codeWrongFolder, at, "containerd never reads %s: the import is %q", name, glob.Text).See(glob)
	if !path.IsAbs(glob.Text) && p.Follows(schema.GlobsFromWorkingDirectory) {
		return f.Do("Make the import absolute: %s starts a relative pattern at its working directory.", p.Title)
	}
	return f.Do("Check what it would change, then move or rename it to match the import; or delete it.")
}

// Strays implements [engine.Driver.Strays].
var Strays = &engine.Strays{
	Usual: schema.DefaultConfigPath, Elsewhere: []string{"/usr/local/etc/containerd/config.toml"},
	// Docker's packages leave a file that only disables CRI, which nobody has edited.
	IsSetting:  func(key string) bool { return isSetting(key) && key != "disabled_plugins" },
	UnreadFile: codeUnreadFile, UnreadVariable: codeUnreadVariable,
}
