package distro

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
)

// node is what a finder looks at.
type node struct {
	fs.FS
	// os holds the variables of os-release, such as ID.
	os map[string]string
}

func readOSRelease(fsys fs.FS) map[string]string {
	content, err := rootfs.ReadFile(fsys, "/etc/os-release")
	if err != nil {
		content, _ = rootfs.ReadFile(fsys, "/usr/lib/os-release")
	}
	variables := map[string]string{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		variables[name] = strings.Trim(value, `"'`)
	}
	return variables
}

// has reports whether any of the files exists.
func (n node) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return rootfs.Exists(n.FS, name) })
}

// hasLink is has for a link, wherever that leads.
func (n node) hasLink(name string) bool {
	_, err := rootfs.Lstat(n.FS, name)
	return err == nil
}

// unitFolders are where installers and packages put units.
var unitFolders = []string{
	"/etc/systemd/system", "/usr/local/lib/systemd/system", "/lib/systemd/system", "/usr/lib/systemd/system",
}

// hasUnit reports whether any of the services has a unit file. It is much cheaper than reading one.
func (n node) hasUnit(names ...string) bool {
	for _, folder := range unitFolders {
		for _, name := range names {
			if n.has(path.Join(folder, name+".service")) {
				return true
			}
		}
	}
	return false
}

// serviceState is how much a service is in use. The values are ordered.
type serviceState int

const (
	absent serviceState = iota
	present
	enabled
	active
)

// unit is a service of the node.
type unit struct {
	name  string
	state serviceState
	// command is empty if it is not known.
	command *service.Command
}

func (n node) unit(name string) unit {
	// A unit that cannot be read is there all the same.
	command, err := service.Read(n.FS, name)
	u := unit{name + ".service", present, cmp.Or(command, &service.Command{})}
	target, _ := rootfs.Resolve(n.FS, u.command.File)
	switch {
	case command == nil && err == nil, target == "/dev/null":
		u.state = absent
	case n.hasLink("/run/systemd/units/invocation:" + u.name):
		u.state = active
	case n.hasLink("/etc/systemd/system/multi-user.target.wants/" + u.name):
		u.state = enabled
	}
	return u
}

// mostUsed returns the one of several services that the node relies on, such as
// k3s-agent beside k3s. Among equals it is the first.
func (n node) mostUsed(names ...string) unit {
	var units []unit
	for _, name := range names {
		units = append(units, n.unit(name))
	}
	return slices.MaxFunc(units, func(a, b unit) int { return cmp.Compare(a.state, b.state) })
}

// startedBy completes a distribution whose unit starts containerd and the kubelet. It returns
// nil for files that were left behind, as on a node that now runs a plain kubelet.
func (d *Distribution) startedBy(n node, u unit) *Distribution {
	isSuperseded := u.state < n.unit("kubelet").state
	isRemnant := u.state == absent && !n.has(d.ConfigPath, d.Input)
	if isSuperseded || isRemnant {
		return nil
	}
	d.Unit, d.StartsKubelet = u.name, true
	return d
}
