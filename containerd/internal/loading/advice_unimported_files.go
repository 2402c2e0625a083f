package loading

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// adviseUnread finds the files that look like drop-ins and that nothing imports.
func (p *Prediction) adviseUnread() (findings []engine.Finding) {
	// An import that cannot be seen may be the one.
	if p.Unreadable {
		return nil
	}
	read := map[string]bool{}
	var globs []*tree.Node
	folders := []string{path.Dir(p.MainFile) + "/*.d", path.Dir(schema.DefaultConfigPath) + "/*.d"}
	for _, l := range p.layers {
		read[l.Resolved] = true
		for _, entry := range l.settings.Get("imports").Items() {
			if strings.Contains(entry.Text, "*") {
				globs = append(globs, entry)
				folders = append(folders, path.Dir(p.importPattern(l.Name, entry)))
			}
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		names, _ := rootfs.Glob(p.Node, folder+"/*")
		for _, name := range names {
			if !p.resemblesDropIn(name) {
				continue
			}
			// Only a file that holds containerd's settings was meant for it.
			if f, err := p.Open(name); err == nil && !read[f.Resolved] && f.Fault == nil && declaresSettings(f.Doc.Root()) {
				read[f.Resolved], findings = true, append(findings, p.unreadDropIn(name, globs).Warning())
			}
		}
	}
	return findings
}

func (p *Prediction) resemblesDropIn(name string) bool {
	return slices.Contains([]string{".toml", ".conf", ".tml", ".cfg", ""}, strings.ToLower(path.Ext(name))) &&
		path.Dir(name) != p.distribution.Input && name != schema.DefaultConfigPath
}

func declaresSettings(root *tree.Node) bool {
	return slices.ContainsFunc(root.Members(), func(m *tree.Node) bool {
		known := schema.FileKeys.Member(m.Key, schema.NewestRelease)
		return known != nil && known.Name != "version"
	})
}

func (p *Prediction) unreadDropIn(name string, globs []*tree.Node) engine.Finding {
	at := tree.Position{File: name, Line: 1}
	if len(globs) == 0 {
		return engine.Problem(codeNotImported, at, "no file imports %s, so containerd never reads it", name).See(p.layers[0].root).
			Do("Check what it would change, then add %q to imports in %s; or delete it.", path.Dir(name)+"/*"+path.Ext(name), p.MainFile)
	}
	entry := globs[0]
	f := engine.Problem(codeWrongFolder, at, "containerd never reads %s: the import is %q", name, entry.Text).See(entry)
	if !path.IsAbs(entry.Text) && p.Follows(schema.GlobsFromWorkingDirectory) {
		return f.Do("Make the import absolute: %s starts a relative pattern at its working directory.", p.Title)
	}
	return f.Do("Check what it would change, then move or rename it to match the import; or delete it.")
}
