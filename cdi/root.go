package cdi

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// MoveRoot returns doc with the host paths under the folder from moved under the
// folder to, as when a spec made inside a driver container is for the host.
//
// Mount sources, device nodes and hook programs move, and so do the arguments of
// hooks that run on the host's mounts. Paths in the container stay. The version
// rises if a device node gains a hostPath.
func MoveRoot(doc *runtimeconfig.Document, from, to string) (*runtimeconfig.Document, error) {
	if err := argument.Parsed("doc", unwrap(doc)); err != nil {
		return nil, err
	}
	if !path.IsAbs(from) || !path.IsAbs(to) {
		return nil, fmt.Errorf("%s: cannot move from %q to %q: both must be absolute paths", doc.Name(), from, to)
	}
	m := move{from: strings.TrimSuffix(path.Clean(from), "/"), to: strings.TrimSuffix(path.Clean(to), "/")}
	return Update(doc, func(spec *Spec) error {
		before := spec.MinimumVersion()
		m.applyTo(&spec.ContainerEdits)
		for i := range spec.Devices {
			m.applyTo(&spec.Devices[i].ContainerEdits)
		}
		if after := spec.MinimumVersion(); after != before && parseVersion(after) > parseVersion(spec.Version) {
			spec.Version = after
		}
		return nil
	})
}

// move holds two folders without their final slashes.
type move struct{ from, to string }

// path returns where name moves to. A name outside the folder stays as it is.
func (m move) path(name string) string {
	if !path.IsAbs(name) || !strings.HasPrefix(name+"/", m.from+"/") {
		return name
	}
	return cmp.Or(m.to+name[len(m.from):], "/")
}

// applyTo moves the host paths in edits.
func (m move) applyTo(edits *ContainerEdits) {
	for i, node := range edits.DeviceNodes {
		if old := cmp.Or(node.HostPath, node.Path); m.path(old) != old {
			edits.DeviceNodes[i].HostPath = m.path(old)
		}
	}
	for i, mount := range edits.Mounts {
		if isBind(mount.Type, mount.Options) {
			edits.Mounts[i].HostPath = m.path(mount.HostPath)
		}
	}
	for i, hook := range edits.Hooks {
		if hook.HookName == hookInContainer {
			continue
		}
		edits.Hooks[i].Path = m.path(hook.Path)
		if hook.HookName == "createContainer" {
			// Its arguments name paths in the container.
			continue
		}
		for j, arg := range hook.Args {
			hook.Args[j] = m.path(arg)
		}
	}
}
