package service

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const unitSuffix = ".service"

// manager is one systemd instance.
type manager struct {
	fsys fs.FS
	// folders hold units; the first has the highest priority.
	folders []string
	// home is "" for the system's instance.
	home string
}

// systemManager leaves out generator.late, whose units only call init scripts.
func systemManager(fsys fs.FS) manager {
	return manager{fsys: fsys, folders: []string{
		"/etc/systemd/system.control", "/run/systemd/system.control",
		"/run/systemd/transient", "/run/systemd/generator.early",
		"/etc/systemd/system", "/etc/systemd/system.attached", "/run/systemd/system", "/run/systemd/system.attached",
		"/run/systemd/generator", "/usr/local/lib/systemd/system", "/lib/systemd/system", "/usr/lib/systemd/system",
	}}
}

func userManager(fsys fs.FS, home string) manager {
	return manager{fsys: fsys, home: home, folders: []string{
		path.Join(home, ".config/systemd/user.control"), path.Join(home, ".config/systemd/user"),
		"/etc/xdg/systemd/user", "/etc/systemd/user", "/run/systemd/user",
		path.Join(home, ".local/share/systemd/user"),
		"/usr/local/share/systemd/user", "/usr/share/systemd/user",
		"/usr/local/lib/systemd/user", "/usr/lib/systemd/user",
	}}
}

// locate returns the file that defines a unit, or "", and the unit's own name,
// which differs if name is an alias.
func (m manager) locate(name string) (file, id string) {
	for seen := map[string]bool{}; !seen[name]; {
		seen[name] = true
		file = m.first(name)
		if file == "" && template(name) != name {
			file = m.first(template(name))
		}
		if target := m.aliased(file); target != "" && target != template(name) {
			name = target
		}
	}
	return file, name
}

// first returns the first file of a unit on the search path, or "". A link to the
// same name in a later folder does not count.
func (m manager) first(name string) string {
	for _, folder := range m.folders {
		file := path.Join(folder, name+unitSuffix)
		_, err := rootfs.Lstat(m.fsys, file)
		if !rootfs.IsMissing(err) && !rootfs.IsUnseen(err) && m.aliased(file) != name {
			return file
		}
	}
	return ""
}

// aliased returns the unit that file names if it is a link into the search
// path. Such a link counts by name only, so an override of its target applies.
func (m manager) aliased(file string) string {
	target, err := rootfs.ReadLink(m.fsys, file)
	if err != nil {
		return ""
	}
	if !path.IsAbs(target) {
		target = path.Join(path.Dir(file), target)
	}
	name, isService := strings.CutSuffix(path.Base(target), unitSuffix)
	if isService && slices.Contains(m.folders, path.Dir(target)) {
		return name
	}
	return ""
}

// aliases returns the other names of a unit. It leaves out /run, whose listings
// change with every container and would make plans stale.
func (m manager) aliases(id string) []string {
	var names []string
	for _, folder := range m.folders {
		if strings.HasPrefix(folder, "/run/") {
			continue
		}
		entries, _ := rootfs.ReadDir(m.fsys, folder)
		for _, entry := range entries {
			name, isService := strings.CutSuffix(entry.Name(), unitSuffix)
			isLink := entry.Type()&fs.ModeSymlink != 0
			if isService && isLink && name != id && m.aliased(path.Join(folder, entry.Name())) == id {
				names = append(names, name)
			}
		}
	}
	return names
}

// dropIns returns a unit's drop-ins in the order in which they apply, which is that
// of their base names. Of those with one name, only the first found counts.
func (m manager) dropIns(id string) ([]string, error) {
	byName := map[string]string{}
	for _, folder := range m.dropInFolders(id) {
		entries, err := rootfs.ReadDir(m.fsys, folder)
		if err != nil && !rootfs.IsMissing(err) && !rootfs.IsUnseen(err) {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			isDropIn := path.Ext(name) == ".conf" && name[0] != '.' && !entry.IsDir()
			if isDropIn && byName[name] == "" {
				byName[name] = path.Join(folder, name)
			}
		}
	}
	var files []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		files = append(files, byName[name])
	}
	return files, nil
}

// dropInFolders lists where a unit's drop-ins may be, from the highest priority.
func (m manager) dropInFolders(id string) []string {
	var folders []string
	for _, name := range append([]string{id}, m.aliases(id)...) {
		for _, folder := range m.folders {
			for _, prefix := range withPrefixes(name) {
				folders = append(folders, path.Join(folder, prefix+unitSuffix+".d"))
			}
		}
	}
	for _, folder := range m.folders {
		folders = append(folders, path.Join(folder, "service.d"))
	}
	return folders
}

// read takes a link to /dev/null for an empty file, since a node's tree may have no /dev.
func (m manager) read(file string) (text, error) {
	if target, _ := rootfs.Resolve(m.fsys, file); target == "/dev/null" {
		return nil, nil
	}
	return readText(m.fsys, file)
}

// template returns "a@" for the instance "a@b", and any other name as it is.
func template(name string) string {
	if i := strings.IndexByte(name, '@'); i >= 0 {
		return name[:i+1]
	}
	return name
}

// withPrefixes returns the names whose drop-ins apply to "a-b-c": itself, "a-b-" and "a-".
func withPrefixes(name string) []string {
	names := slices.Compact([]string{name, template(name)})
	for i := len(template(name)) - 2; i > 0; i-- {
		if name[i] == '-' {
			names = append(names, name[:i+1])
		}
	}
	return names
}
