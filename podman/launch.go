package podman

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
)

const (
	vendorFile   = "/usr/share/containers/containers.conf"
	systemFile   = "/etc/containers/containers.conf"
	rootlessFile = "/etc/containers/containers.rootless.conf"
)

// launch is who runs Podman, and in what environment.
type launch struct {
	*engine.Launch
	// home and uid are "" for root.
	home, uid string
	env       map[string]string
	shared    *containerlibs.Files
}

func newLaunch(base *engine.Launch) (*launch, error) {
	d := base.Public.(Daemon)
	l := &launch{Launch: base, env: map[string]string{}}
	l.Command = service.Given(nil)
	entries := d.Env
	if entries == nil {
		entries = l.linesOf("/etc/environment")
	}
	for _, entry := range entries {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(entry), "export "), "=")
		l.env[name] = strings.Trim(value, `"'`)
	}
	if err := l.findUser(d.User); err != nil {
		return nil, err
	}
	l.MainFile = systemFile
	if l.home != "" {
		l.MainFile = l.userFile()
	}
	l.MainFile = cmp.Or(l.named("CONTAINERS_CONF"), l.MainFile)
	l.shared = containerlibs.Read(base, containerlibs.Setup{
		Home: l.home, HasOwnDriver: l.env["STORAGE_DRIVER"] != "", Storage: l.named("CONTAINERS_STORAGE_CONF"),
		Registries: cmp.Or(l.named("CONTAINERS_REGISTRIES_CONF"), l.named("REGISTRIES_CONFIG_PATH")),
	})
	return l, nil
}

func readShared(base *engine.Launch) (*containerlibs.Files, release.Number, error) {
	l, err := newLaunch(base)
	if err != nil {
		return nil, 0, err
	}
	return l.shared, cmp.Or(l.Release, newest), nil
}

// linesOf returns none for a file that cannot be read.
func (l *launch) linesOf(name string) []string {
	if l.Node == nil {
		return nil
	}
	text, _ := rootfs.ReadFile(l.Node, name)
	return strings.Split(string(text), "\n")
}

func (l *launch) findUser(name string) error {
	const uidField, homeField = 2, 5
	if name == "" || name == "root" || l.Node == nil {
		return nil
	}
	for _, line := range l.linesOf("/etc/passwd") {
		if fields := strings.Split(line, ":"); len(fields) > homeField && fields[0] == name {
			l.uid, l.home = fields[uidField], l.Absolute(fields[homeField])
			return nil
		}
	}
	return fmt.Errorf("the node's /etc/passwd does not show the user %q", name)
}

// named returns the path that a variable holds, or "".
func (l *launch) named(variable string) string { return l.Absolute(l.env[variable]) }

func (l *launch) userFile() string {
	return cmp.Or(l.named("XDG_CONFIG_HOME"), cmp.Or(l.home, "/root")+"/.config") + "/containers/containers.conf"
}

// dropInFolder returns where edits go, or "" if Podman reads one file.
func (l *launch) dropInFolder() string {
	if l.Node == nil || l.named("CONTAINERS_CONF") != "" {
		return ""
	}
	return l.MainFile + ".d"
}

// places returns the files and the folders of drop-ins that a release reads, in order. A folder's name ends in a slash.
func (l *launch) places(n release.Number) []string {
	places := []string{vendorFile, systemFile, systemFile + ".d/"}
	if l.home != "" && n >= readsRootlessFiles {
		places = append(places, rootlessFile, rootlessFile+".d/", rootlessFile+".d/"+l.uid+"/")
	}
	if l.home != "" || n >= readsRootsHome {
		places = append(places, l.userFile(), l.userFile()+".d/")
	}
	if l.dropInFolder() == "" {
		places = []string{l.MainFile}
	}
	if override := l.named("CONTAINERS_CONF_OVERRIDE"); override != "" && n >= readsOverride && l.Node != nil {
		places = append(places, override)
	}
	return places
}

// readFiles reads those that exist, and those that a proposal creates.
func (p *prediction) readFiles() error {
	for _, place := range p.places(p.release) {
		names, err := p.namesIn(place)
		for i := 0; err == nil && i < len(names); i++ {
			var f *engine.File
			if f, err = p.Open(names[i]); err == nil && (!f.IsMissing() || p.isRequired(f)) {
				p.files = append(p.files, f)
			}
		}
		// Edits of the system's files do not need the vendor's, or root's home.
		isOptional := !strings.HasPrefix(place, p.MainFile)
		switch {
		case isOptional && rootfs.IsUnseen(err):
			p.SkipImport(&p.Verdict, place, nil)
		case isOptional && errors.Is(err, fs.ErrPermission) && strings.HasPrefix(place, "/root/"):
		case err != nil:
			return err
		}
	}
	return nil
}

// isRequired reports whether Podman fails without a file.
func (p *prediction) isRequired(f *engine.File) bool {
	isDanglingDropIn := path.Ext(path.Dir(f.Name)) == ".d" && p.release < skipsDanglingLinks
	isOverride := f.Name == p.named("CONTAINERS_CONF_OVERRIDE") && p.release < skipsMissingOverride
	return f.Name == p.named("CONTAINERS_CONF") || isDanglingDropIn || isOverride
}

func (l *launch) namesIn(place string) ([]string, error) {
	folder, isFolder := strings.CutSuffix(place, "/")
	if !isFolder {
		return []string{place}, nil
	}
	names, err := containerlibs.DropIns(l.Node, folder)
	for _, f := range l.Rewritten() {
		if path.Dir(f.Name) == folder && path.Ext(f.Name) == ".conf" {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
