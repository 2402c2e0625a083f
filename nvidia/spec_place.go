package nvidia

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// defaultSpecDirs are the folder that lasts and the one that a reboot empties.
var defaultSpecDirs = []string{"/etc/cdi", "/var/run/cdi"}

// place returns the spec's file, or refuses a spec that is another program's to write.
func (g *generator) place() (string, error) {
	file := cmp.Or(g.Path, g.defaultPath())
	if err := g.yieldToSnap(); err != nil {
		return "", err
	}
	if refresh, runs := findRefreshService(g.node); runs {
		if err := g.yieldTo(refresh, file); err != nil {
			return "", err
		}
	}
	lostAtReboot := strings.HasPrefix(file, "/run/") || strings.HasPrefix(file, "/var/run/")
	// A driver container's files go at a reboot too.
	if lostAtReboot && g.Path == "" && g.Driver.Source != FromContainer {
		g.findings = append(g.findings, runtimeconfig.Finding{
			Code: codeNotLasting, Severity: runtimeconfig.SeverityWarning,
			Position: runtimeconfig.Position{File: file},
			Message:  "the CDI spec is in a folder that a reboot empties",
			Remedy:   "Generate it at each boot, or remove this file and generate it again.",
		})
	}
	return file, nil
}

// yieldToSnap refuses a spec for Docker's snap. A caller who names a file may mean it for another reader.
func (g *generator) yieldToSnap() error {
	v := newView(g.node, g.daemon)
	if !v.isSnap || g.Kind != specKind {
		return nil
	}
	f := problem(codeOutsideSnap, v.mainFile(),
		"Docker's snap cannot use the host's libraries and hooks by their paths, and writes its own spec at each start",
		"To renew that one, run snap restart docker. For a spec that other programs read, name its file.")
	if g.Path == "" {
		return &runtimeconfig.RefusedError{Reason: "Docker is a confined snap", Findings: runtimeconfig.Findings{f}}
	}
	g.findings = append(g.findings, asWarnings(runtimeconfig.Findings{f})...)
	return nil
}

// defaultPath prefers a spec that exists, since a second one would clash with it or be hidden by it.
func (g *generator) defaultPath() string {
	if present := g.specsOfKind(g.node); len(present) > 0 {
		return present[len(present)-1].Path
	}
	dirs := g.specDirs
	dir := dirs[0]
	if g.Driver.Source == FromContainer {
		dir = dirs[len(dirs)-1]
	}
	usual := path.Join(dir, "nvidia.yaml")
	holdsOtherKind := func(file *cdi.File) bool { return file.Path == usual && file.Spec != nil }
	if g.Kind == specKind && !slices.ContainsFunc(g.specs(g.node).Files, holdsOtherKind) {
		return usual
	}
	return path.Join(dir, strings.ReplaceAll(g.Kind, "/", "-")+".yaml")
}

// specsOfKind returns the specs that have the generated one's kind, from the lowest priority.
func (g *generator) specsOfKind(node fs.FS) []*cdi.File {
	return slices.DeleteFunc(g.specs(node).Files, func(file *cdi.File) bool {
		return file.Spec == nil || file.Spec.Kind != g.Kind
	})
}

// specs returns those in the folders of specDirs.
func (g *generator) specs(node fs.FS) *cdi.Registry {
	if slices.Equal(g.specDirs, g.daemonSpecDirs()) {
		return cdi.Load(node, g.daemon)
	}
	return loadSpecs(node, g.specDirs)
}

func (g *generator) daemonSpecDirs() []string {
	if g.daemon != nil && len(g.daemon.CDI.SpecDirs) > 0 {
		return g.daemon.CDI.SpecDirs
	}
	return defaultSpecDirs
}

// findSpecDirs returns the folders in which a spec serves both the daemon and an NVIDIA runtime in
// the mode cdi, from the lowest priority. Where they share none, a daemon with CDI on comes first.
func (g *generator) findSpecDirs() []string {
	dirs := g.daemonSpecDirs()
	for _, r := range newView(g.node, g.daemon).toolkitRuntimes() {
		if r.program != autoProgram || !r.readsSpecs() {
			continue
		}
		shared := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
			isSame := func(other string) bool { return resolve(g.node, other) == resolve(g.node, dir) }
			return !slices.ContainsFunc(r.config.specDirs(), isSame)
		})
		switch {
		case len(shared) > 0:
			dirs = shared
		case !g.daemon.CDI.Enabled:
			dirs = r.config.specDirs()
		}
	}
	return dirs
}
