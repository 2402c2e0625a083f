package nvidia

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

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
	if command == nil || !canStart(command) {
		return refreshService{}, false
	}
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
	return refresh, triggersRefresh(node) && isInstalled && hasHostDriver && refresh.output.Text != ""
}

// triggersRefresh reports whether something starts the service: a target, its path unit, or from
// v1.20.1 a udev rule, which does so as the module loads even if the service is disabled.
func triggersRefresh(node fs.FS) bool {
	// A rule file hides one of its name under an earlier top.
	tops := []string{"/lib", "/usr/lib", "/run", "/etc"}
	rules := map[string]string{}
	for _, top := range tops {
		if glob(node, top+"/systemd/system/*.wants/"+refreshUnit+".*") != nil {
			return true
		}
		entries, _ := rootfs.ReadDir(node, top+"/udev/rules.d")
		for _, entry := range entries {
			if name := entry.Name(); isNamedNVIDIA(name) && path.Ext(name) == ".rules" {
				rules[name] = top + "/udev/rules.d/" + name
			}
		}
	}
	startsIt := func(l line) bool { return strings.Contains(l.text, refreshUnit+".service") }
	for _, file := range rules {
		if slices.ContainsFunc(readLines(node, file), startsIt) {
			return true
		}
	}
	return false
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
			"run systemctl mask --now %[1]s.path %[1]s.service and remove that file.", refreshUnit),
	}
	apart := path.Dir(ours) != path.Dir(theirs)
	holdsTheirs := func(dir string) bool { return resolve(g.node, dir) == path.Dir(theirs) }
	isRead := slices.ContainsFunc(g.specDirs, holdsTheirs)
	if apart && (g.Path != "" || !isRead) {
		f.Severity = runtimeconfig.SeverityWarning
		g.findings = append(g.findings, f)
		return nil
	}
	const reason = "the toolkit would overwrite, hide or cancel the CDI spec"
	return &runtimeconfig.RefusedError{Reason: reason, Findings: runtimeconfig.Findings{f}}
}
