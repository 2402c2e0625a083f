package podman

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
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
	containerlibs.Setup
	shared *containerlibs.Files
}

func newLaunch(base *engine.Launch) (*launch, error) {
	d := base.Public.(Daemon)
	base.Command = service.OfLogin(base.Node, d.Env)
	setup, err := containerlibs.SetupFor(base, d.User)
	if err != nil {
		return nil, err
	}
	setup.Registries = cmp.Or(base.PathIn("CONTAINERS_REGISTRIES_CONF"), base.PathIn("REGISTRIES_CONFIG_PATH"))
	l := &launch{Launch: base, Setup: setup, shared: containerlibs.Read(base, setup)}
	l.MainFile = systemFile
	if l.Home != "" {
		l.MainFile = l.userFile()
	}
	l.MainFile = cmp.Or(l.PathIn("CONTAINERS_CONF"), l.MainFile)
	return l, nil
}

func readShared(base *engine.Launch) (*containerlibs.Files, release.Number, error) {
	l, err := newLaunch(base)
	if err != nil {
		return nil, 0, err
	}
	return l.shared, cmp.Or(l.Release, newest), nil
}

func (l *launch) userFile() string { return l.ConfigHome + "/containers/containers.conf" }

// dropInFolder returns where edits go, or "" if Podman reads one file.
func (l *launch) dropInFolder() string {
	if l.Node == nil || l.PathIn("CONTAINERS_CONF") != "" {
		return ""
	}
	return l.MainFile + ".d"
}

// places returns the files and the folders of drop-ins that a release reads, in order. A folder's name ends in a slash.
func (l *launch) places(n release.Number) []string {
	places := []string{vendorFile, systemFile, systemFile + ".d/"}
	if l.Home != "" && n >= readsRootlessFiles {
		places = append(places, rootlessFile, rootlessFile+".d/", rootlessFile+".d/"+l.ID+"/")
	}
	if l.Home != "" || n >= readsRootsHome {
		places = append(places, l.userFile(), l.userFile()+".d/")
	}
	if l.dropInFolder() == "" {
		places = []string{l.MainFile}
	}
	if override := l.PathIn("CONTAINERS_CONF_OVERRIDE"); override != "" && n >= readsOverride && l.Node != nil {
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
	isOverride := f.Name == p.PathIn("CONTAINERS_CONF_OVERRIDE") && p.release < skipsMissingOverride
	return f.Name == p.PathIn("CONTAINERS_CONF") || isDanglingDropIn || isOverride
}

func (p *prediction) namesIn(place string) ([]string, error) {
	folder, isFolder := strings.CutSuffix(place, "/")
	switch {
	case !isFolder:
		return []string{place}, nil
	case p.skips(folder):
		p.advice = append(p.advice, containerlibs.CheckLink(p.Launch, folder)...)
		return nil, nil
	}
	return containerlibs.DropIns(p.Launch, folder)
}

func (p *prediction) skips(folder string) bool {
	return p.release < entersLinkedFolders && containerlibs.IsLink(p.Launch, folder)
}
