package containerd

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// adviseUnread finds the files that look like drop-ins and that nothing imports.
func (p *prediction) adviseUnread() (findings runtimeconfig.Findings) {
	// An import that cannot be seen may be the one.
	if p.unreadable {
		return nil
	}
	read := map[*file]bool{}
	var globs []*tree.Node
	folders := []string{path.Dir(p.configPath) + "/*.d", path.Dir(defaultConfigPath) + "/*.d"}
	for _, l := range p.layers {
		read[l.file] = true
		for _, entry := range l.settings.Get("imports").Items() {
			if strings.Contains(entry.Text, "*") {
				globs = append(globs, entry)
				folders = append(folders, path.Dir(p.importPattern(l.name, entry)))
			}
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		names, _ := rootfs.Glob(p.node, folder+"/*")
		for _, name := range names {
			if !p.resemblesDropIn(name) {
				continue
			}
			// Only a file that holds containerd's settings was meant for it.
			if f, err := p.open(name); err == nil && !read[f] && f.doc != nil && declaresSettings(f.doc.Root()) {
				read[f], findings = true, append(findings, p.unreadDropIn(name, globs).as(runtimeconfig.SeverityWarning))
			}
		}
	}
	return findings
}

func (p *prediction) resemblesDropIn(name string) bool {
	return slices.Contains([]string{".toml", ".conf", ".tml", ".cfg", ""}, strings.ToLower(path.Ext(name))) &&
		path.Dir(name) != p.distribution.Input && name != defaultConfigPath
}

func declaresSettings(root *tree.Node) bool {
	return slices.ContainsFunc(root.Members(), func(m *tree.Node) bool {
		known := fileKeys.member(m.Key, newestKnown)
		return known != nil && known.name != "version"
	})
}

func (p *prediction) unreadDropIn(name string, globs []*tree.Node) finding {
	at := tree.Position{File: name, Line: 1}
	if len(globs) == 0 {
		return problem(codeNotImported, at, "no file imports %s, so containerd never reads it", name).see(p.layers[0].root).
			remedy("Check what it would change, then add %q to imports in %s; or delete it.", path.Dir(name)+"/*"+path.Ext(name), p.configPath)
	}
	entry := globs[0]
	f := problem(codeWrongFolder, at, "containerd never reads %s: the import is %q", name, entry.Text).see(entry)
	if !path.IsAbs(entry.Text) && globsFromWorkingDirectory.has(p.release) {
		return f.remedy("Make the import absolute: %s starts a relative pattern at its working directory.", p.name())
	}
	return f.remedy("Check what it would change, then move or rename it to match the import; or delete it.")
}
