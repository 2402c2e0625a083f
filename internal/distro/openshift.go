package distro

import (
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// openShift, like OKD, has the Machine Config Operator compare the files that it wrote with
// the node's, and mark the node degraded if one differs. Other files are free.
func openShift(n node) *Distribution {
	const current = "/etc/machine-config-daemon/currentconfig"
	if !n.has(current) {
		return nil
	}
	listed := sync.OnceValues(func() ([]string, error) { return machineConfigFiles(n, current) })
	return &Distribution{Name: "OpenShift", owns: func(e Edit) *Claim {
		const remedy = "Make the change with a MachineConfig or a ContainerRuntimeConfig, or in a drop-in of your own."
		files, err := listed()
		switch {
		case slices.ContainsFunc(files, func(name string) bool { return e.isAt(n, name) }):
			return &Claim{Forbidden, "OpenShift's Machine Config Operator owns this file, and degrades the node if it changes", remedy}
		case err != nil && e.Old != nil && !ledger.IsSigned(e.Old):
			return &Claim{Forbidden, "OpenShift's Machine Config Operator may own this file: " + err.Error(), remedy}
		}
		return nil
	}}
}

// machineConfigFiles returns the paths of the files and units in a MachineConfig.
func machineConfigFiles(n node, name string) (files []string, err error) {
	content, err := rootfs.ReadFile(n.FS, name)
	if err != nil {
		return nil, err
	}
	doc, err := document.ParseLenient(name, content, tree.JSON)
	if err != nil {
		return nil, err
	}
	ignition := doc.Root().Get("spec", "config")
	if ignition == nil {
		return nil, fmt.Errorf("%s has no spec.config", name)
	}
	for _, file := range ignition.Get("storage", "files").Items() {
		files = append(files, file.Get("path").Str())
	}
	for _, unit := range ignition.Get("systemd", "units").Items() {
		file := "/etc/systemd/system/" + unit.Get("name").Str()
		files = append(files, file)
		for _, dropIn := range unit.Get("dropins").Items() {
			files = append(files, file+".d/"+dropIn.Get("name").Str())
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !path.IsAbs(file) }), nil
}
