package nvidia

import (
	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// The first releases of the toolkit whose runtime understands a part of a spec.
var (
	readsAdditionalGIDs = release.Of(1, 15, 0)
	readsVoidMount      = release.Of(1, 20, 2)
)

// suitToolkit fits the spec to the NVIDIA runtimes that will read it, or run after the daemon has applied it.
func (g *generator) suitToolkit(spec *cdi.Spec) {
	mountsVoid := rootfs.Exists(g.node, "/dev/null")
	for _, binary := range g.runtimeBinaries() {
		config := newView(g.node, g.daemon).runtimeConfigOf(binary)
		number := config.release
		if number == 0 {
			// An old runtime takes the mount for a GPU named "void" only with that setting.
			mountsVoid = mountsVoid && !isTrue(config.AcceptVolumeMounts)
			continue
		}
		mountsVoid = mountsVoid && number >= readsVoidMount
		if number < readsAdditionalGIDs {
			dropAdditionalGIDs(spec)
		}
	}
	// A container can also ask an NVIDIA runtime for GPUs, by a variable or by a mount.
	// Saying "void" in both ways keeps the runtime from adding more.
	edits := &spec.ContainerEdits
	edits.Env = append(edits.Env, "NVIDIA_VISIBLE_DEVICES=void")
	if mountsVoid {
		edits.Mounts = append(edits.Mounts, cdi.Mount{
			HostPath:      "/dev/null",
			ContainerPath: "/var/run/nvidia-container-devices/void",
			Options:       []string{"ro", "nosuid", "nodev", "bind"},
		})
	}
}

// runtimeBinaries returns the NVIDIA runtimes that the daemon has, and the one that [Ensure] would give it.
func (g *generator) runtimeBinaries() []string {
	programs := []string{autoProgram}
	for _, r := range newView(g.node, g.daemon).toolkitRuntimes() {
		programs = append(programs, r.binary)
	}
	var binaries []string
	for _, program := range programs {
		if binary, found := rootfs.LookPath(g.node, program, toolkitPath); found {
			binaries = append(binaries, binary)
		}
	}
	return binaries
}

func dropAdditionalGIDs(spec *cdi.Spec) {
	spec.ContainerEdits.AdditionalGIDs = nil
	for i := range spec.Devices {
		spec.Devices[i].ContainerEdits.AdditionalGIDs = nil
	}
}
