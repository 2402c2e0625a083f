package containerd

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	hostsFileName = "hosts.toml"
	// fallbackRegistry is the folder for every registry that has none of its own.
	fallbackRegistry = "_default"
)

var registryNamePattern = regexp.MustCompile(`^(\w[\w.-]*|\[[0-9A-Fa-f:.]+\])(:\d+)?$`)

// ConfigureHosts returns an edit that is [UpdateHosts] for the hosts.toml that the
// daemon reads for a registry, such as "docker.io" or "registry.example:5000", or
// "_default" for all that have none. A new file starts with the mirrors and
// certificates that applied to the registry until then.
//
// containerd reads the file at each pull. Only if config_path must first be set
// does the plan need a restart. A node on which the file would have no effect is refused.
func (d Daemon) ConfigureHosts(registry string, change func(*Hosts) error) runtimeconfig.Edit {
	return d.engine().Run(func(l *engine.Launch) (*engine.Result, error) {
		if err := argument.NotNil("change", change); err != nil {
			return nil, err
		}
		if !registryNamePattern.MatchString(registry) {
			return nil, errors.New(`a registry is named by its host and port alone, such as "docker.io"`)
		}
		roots, enable, err := hostsRoots(l)
		if err != nil {
			return nil, err
		}
		write := func(l *engine.Launch) (*engine.Result, error) { return writeHosts(l, roots, registry, change) }
		return engine.InTurn(engine.Lasting(enable), write)(l)
	})
}

func writeHosts(l *engine.Launch, roots []string, registry string, change func(*Hosts) error) (*engine.Result, error) {
	own, inForce := hostsFolders(l.Node, roots, registry)
	file, err := l.Open(path.Join(own, hostsFileName))
	if err != nil {
		return nil, err
	}
	if file.Doc == nil {
		return nil, file.Fault
	}
	result, write, start := &engine.Result{}, engine.Write{Name: file.Name}, file.Doc
	isNew := start.Source().Text == ""
	if isNew && inForce != "" {
		if start, err = updateHosts(start, func(h *Hosts) error { return h.inherit(l.Node, inForce) }); err != nil {
			return nil, err
		}
	}
	if start != file.Doc {
		write.Mode = l.ModeLike(path.Join(inForce, hostsFileName), file.Name)
		result.Findings = append(result.Findings, engine.Problem(codeHostsInherited, tree.Position{File: file.Name},
			"the new file starts with the settings in %s, which it would otherwise hide", inForce).Info())
	}
	updated, err := updateHosts(start, func(h *Hosts) error {
		err := change(h)
		for _, url := range h.asked {
			write.Needs = append(write.Needs, runtimeconfig.Path{"host", url})
		}
		return err
	})
	if err != nil || (isNew && updated == start) {
		return nil, err
	}
	write.Content = updated.Bytes()
	result.Writes = append(result.Writes, write)
	return result, nil
}

// hostsFolders returns the folder that is or would be a registry's own, and the one
// that containerd now reads for it, if any.
func hostsFolders(node fs.FS, roots []string, registry string) (own, inForce string) {
	names := []string{registry, fallbackRegistry}
	if i := strings.LastIndexByte(registry, ':'); i > 0 {
		names = slices.Insert(names, 0, registry[:i]+"_"+registry[i+1:]+"_")
	}
	for _, root := range roots {
		for _, name := range names {
			dir := path.Join("/", root, name)
			entries, err := rootfs.ReadDir(node, dir)
			switch {
			case rootfs.IsMissing(err):
				continue
			case name == fallbackRegistry:
				own = cmp.Or(own, path.Join("/", root, registry))
			default:
				own = cmp.Or(own, dir)
			}
			// An empty folder is what taking back this edit leaves in a draft.
			if len(entries) > 0 {
				return own, dir
			}
		}
	}
	return cmp.Or(own, path.Join("/", roots[0], registry)), ""
}

// inherit sets h to what containerd takes from a folder, with absolute paths.
func (h *Hosts) inherit(node fs.FS, dir string) error {
	name := path.Join(dir, hostsFileName)
	src, err := rootfs.ReadFile(node, name)
	if err != nil && !rootfs.IsMissing(err) {
		return err
	}
	if len(src) == 0 {
		return h.Server.inheritCertificates(node, dir)
	}
	doc, err := Parse(name, src)
	if err != nil {
		return err
	}
	inherited, err := DecodeHosts(doc)
	if err != nil {
		return err
	}
	*h = *inherited
	anchor := func(file *string) {
		if *file != "" && !path.IsAbs(*file) {
			*file = path.Join(dir, *file)
		}
	}
	for _, host := range h.all() {
		for i := range host.CA {
			anchor(&host.CA[i])
		}
		for i := range host.Client {
			anchor(&host.Client[i].Cert)
			anchor(&host.Client[i].Key)
		}
	}
	return nil
}

// inheritCertificates takes the files of a folder in Docker's layout, which
// containerd reads only while there is no hosts.toml.
func (h *Host) inheritCertificates(node fs.FS, dir string) error {
	entries, err := rootfs.ReadDir(node, dir)
	for _, entry := range entries {
		switch file := path.Join(dir, entry.Name()); {
		case entry.IsDir():
		case path.Ext(file) == ".crt":
			h.CA = append(h.CA, file)
		case path.Ext(file) == ".cert":
			pair := KeyPair{Cert: file}
			if key := strings.TrimSuffix(file, ".cert") + ".key"; rootfs.Exists(node, key) {
				pair.Key = key
			}
			h.Client = append(h.Client, pair)
		}
	}
	return err
}
