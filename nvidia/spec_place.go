package nvidia

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// defaultSpecDirs are the folder that lasts and the one that a reboot empties.
var defaultSpecDirs = []string{"/etc/cdi", "/var/run/cdi"}

// place returns the spec's file, or refuses one that the refresh service would fight over.
func (g *generator) place() (string, error) {
	file := cmp.Or(g.Path, g.defaultPath())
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

// defaultPath prefers a spec that exists, since a second one would clash with it or be hidden by it.
func (g *generator) defaultPath() string {
	if present := g.specsOfKind(g.node); len(present) > 0 {
		return present[len(present)-1].Path
	}
	name := "nvidia.yaml"
	if g.Kind != specKind {
		name = strings.ReplaceAll(g.Kind, "/", "-") + ".yaml"
	}
	dirs := g.specDirs()
	if g.Driver.Source == FromContainer {
		return path.Join(dirs[len(dirs)-1], name)
	}
	return path.Join(dirs[0], name)
}

// specsOfKind returns the specs that have the generated one's kind, from the lowest priority.
func (g *generator) specsOfKind(node fs.FS) []*cdi.File {
	return slices.DeleteFunc(cdi.Load(node, g.daemon).Files, func(file *cdi.File) bool {
		return file.Spec == nil || file.Spec.Kind != g.Kind
	})
}

const refreshUnit = "nvidia-cdi-refresh"

// refreshService is the toolkit's own generator, which runs at each boot and driver upgrade from v1.18.
type refreshService struct {
	// output is the file that it writes, and kind that of its spec.
	output service.Word
	kind   string
}

// findRefreshService returns the service, if systemd will run it and it writes a file.
func findRefreshService(node fs.FS) (refreshService, bool) {
	command, _ := service.Read(node, refreshUnit)
	if command == nil || slices.ContainsFunc(command.Doubts, func(d service.Doubt) bool { return d.Fatal }) {
		return refreshService{}, false
	}
	// Either its .service or its .path unit starts it.
	const links = "/systemd/system/*.wants/" + refreshUnit + ".*"
	enabled := slices.ContainsFunc([]string{"/etc", "/run", "/usr/lib"}, func(top string) bool {
		return len(glob(node, top+links)) > 0
	})
	// The unit's conditions ask for a driver on the host.
	hasHostDriver := len(locate(node, []string{"/usr/bin", "/usr/sbin", wslLibraries}, "nvidia-smi")) > 0
	setting := func(flag, variable string) service.Word {
		if word, given := command.Flag(flag); given {
			return word
		}
		return command.Env[variable]
	}
	vendor := cmp.Or(setting("vendor", "NVIDIA_CTK_CDI_GENERATE_VENDOR").Text, path.Dir(specKind))
	class := cmp.Or(setting("class", "NVIDIA_CTK_CDI_GENERATE_CLASS").Text, path.Base(specKind))
	refresh := refreshService{setting("output", "NVIDIA_CTK_CDI_OUTPUT_FILE_PATH"), vendor + "/" + class}
	isInstalled := rootfs.Exists(node, path.Join(packageDir, ctkProgram))
	return refresh, enabled && isInstalled && hasHostDriver && refresh.output.Text != ""
}

// yieldTo refuses a file that the service overwrites, and a second spec of its kind. A caller
// who names a file in another folder, or whose daemon does not read the service's, gets a warning.
func (g *generator) yieldTo(refresh refreshService, file string) error {
	ours, theirs := resolve(g.node, file), resolve(g.node, refresh.output.Text)
	if ours != theirs && refresh.kind != g.Kind {
		return nil
	}
	f := runtimeconfig.Finding{
		Code: codeSpecRefreshed, Severity: runtimeconfig.SeverityError,
		Position: runtimeconfig.Position(refresh.output.Position),
		Message: fmt.Sprintf("%s.service writes the %s spec to %s at each boot and driver upgrade",
			refreshUnit, refresh.kind, refresh.output.Text),
		Remedy: fmt.Sprintf("To renew its spec, run systemctl restart %[1]s.service. To take its place, "+
			"run systemctl disable --now %[1]s.path %[1]s.service and remove that file.", refreshUnit),
	}
	apart := path.Dir(ours) != path.Dir(theirs)
	holdsTheirs := func(dir string) bool { return resolve(g.node, dir) == path.Dir(theirs) }
	isRead := slices.ContainsFunc(g.specDirs(), holdsTheirs)
	if apart && (g.Path != "" || !isRead) {
		f.Severity = runtimeconfig.SeverityWarning
		g.findings = append(g.findings, f)
		return nil
	}
	const reason = "the toolkit would overwrite, hide or cancel the CDI spec"
	return &runtimeconfig.RefusedError{Reason: reason, Findings: runtimeconfig.Findings{f}}
}

// specDirs returns the folders that the daemon reads, from the lowest priority.
func (g *generator) specDirs() []string {
	if g.daemon != nil && len(g.daemon.CDI.SpecDirs) > 0 {
		return g.daemon.CDI.SpecDirs
	}
	return defaultSpecDirs
}
