package docker

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// dockerd keeps images either with a storage driver of its own, under its data folder, or in
// containerd. Each store, each driver and each folder sees only its own images.

const (
	containerdRoot   = "/var/lib/containerd"
	containerdFile   = "/etc/containerd/config.toml"
	containerdSocket = "/run/containerd/containerd.sock"
)

// adviseOnImageStore finds images that are not where the settings seem to put them.
func (p *prediction) adviseOnImageStore() {
	root := p.dataRoot()
	if root == "" {
		return
	}
	inContainerd := p.keepsImagesInContainerd(root)
	isMoved := root != defaultDataRoot && !strings.HasPrefix(root, defaultDataRoot+"/")
	if isMoved && inContainerd != 0 && p.usesSystemContainerd() && p.containerdKeepsItsRoot() {
		f := p.problem(codeImagesElsewhere, p.value("data-root"),
			`"data-root" does not hold images and layers: the containerd image store keeps them in %s`, containerdRoot)
		p.warn(inContainerd, f.Do(`Set root in %s too, and move that folder while both daemons are stopped.`, containerdFile))
	}
	leftBehind := func(when releases, at *tree.Node, folder, cause string) {
		f := p.problem(codeImagesLeft, at, "dockerd does not see the images in %s, which still take space, since %s", folder, cause)
		p.warn(when, f.Do("Undo the setting to get them back, and save or remove them. Then set it again."))
	}
	drivers, chosen := p.driversWithImages(root), p.value("storage-driver")
	for _, driver := range drivers {
		folder := path.Join(root, "image", driver)
		leftBehind(inContainerd, p.value("features").Get("containerd-snapshotter"), folder, "it uses the containerd image store")
		if chosen.Str() != "" && !slices.Contains(drivers, chosen.Text) {
			leftBehind(^inContainerd, chosen, folder, `"storage-driver" is `+show(chosen))
		}
	}
	if isMoved && len(drivers) == 0 && !p.namesOwnFile() && !rootfs.Hides(p.Node, root) && p.isReadable(root) {
		for _, driver := range p.driversWithImages(defaultDataRoot) {
			leftBehind(every, p.value("data-root"), path.Join(defaultDataRoot, "image", driver), `"data-root" is `+root)
		}
	}
}

// isReadable reports whether a folder's content, or its absence, is known.
func (p *prediction) isReadable(folder string) bool {
	_, err := rootfs.ReadDir(p.Node, folder)
	return err == nil || rootfs.IsMissing(err)
}

// keepsImagesInContainerd returns the releases that are known to use the containerd image store.
// By default they do so only on a data folder that no storage driver has used.
func (p *prediction) keepsImagesInContainerd(root string) releases {
	when, explicit := p.snapshotters()
	if explicit {
		return when
	}
	entries, _ := rootfs.ReadDir(p.Node, root)
	for _, entry := range entries {
		if entry.Name() == "image" || storageDrivers[entry.Name()] != 0 {
			return 0
		}
	}
	namesDriver := storageDrivers[p.value("storage-driver").Str()] != 0
	return when.only(p.isReadable(root) && p.Release != 0 && !namesDriver && p.value("userns-remap").Str() == "")
}

// driversWithImages returns the storage drivers that have an image in a data folder.
func (p *prediction) driversWithImages(root string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(storageDrivers)), func(driver string) bool {
		folder := path.Join(root, "image", driver)
		images, _ := rootfs.ReadDir(p.Node, folder+"/imagedb/content/sha256")
		tags, _ := rootfs.ReadFile(p.Node, folder+"/repositories.json")
		return len(images) == 0 && !strings.Contains(string(tags), "sha256:")
	})
}

// usesSystemContainerd is false where dockerd starts a containerd of its own, under its data folder.
func (p *prediction) usesSystemContainerd() bool {
	address := strings.TrimPrefix(p.value("containerd").Str(), "unix://")
	switch {
	case p.value("features").Get("embedded-containerd").True(), p.namesOwnFile():
		return false
	case address == "":
		return p.stat(containerdSocket) != nil
	}
	return address == containerdSocket || address == "/var"+containerdSocket
}

// containerdKeepsItsRoot is true only where nothing may have moved that folder: no setting, import,
// flag, link or mount.
func (p *prediction) containerdKeepsItsRoot() bool {
	command, err := service.Read(p.Node, "containerd", "containerd")
	if err != nil || (command != nil && len(command.Args)+len(command.Doubts) > 0) {
		return false
	}
	text, err := rootfs.ReadFile(p.Node, containerdFile)
	if err != nil && !rootfs.IsMissing(err) {
		return false
	}
	doc, err := document.ParseLenient(containerdFile, text, tree.TOML)
	if err != nil || p.mayImportAFile(doc.Root().Get("imports").Strings()) {
		return false
	}
	if root := doc.Root().Get("root").Str(); root != "" && path.Clean(root) != containerdRoot {
		return false
	}
	resolved, err := rootfs.Resolve(p.Node, containerdRoot)
	return err == nil && resolved == containerdRoot && !p.isMountPoint(containerdRoot)
}

func (p *prediction) mayImportAFile(imports []string) bool {
	return slices.ContainsFunc(imports, func(pattern string) bool {
		matches, err := rootfs.Glob(p.Node, pattern)
		return !path.IsAbs(pattern) || err != nil || len(matches) > 0
	})
}

func (p *prediction) isMountPoint(folder string) bool {
	for _, table := range [...]string{"/etc/fstab", "/proc/1/mounts"} {
		text, _ := rootfs.ReadFile(p.Node, table)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 1 && line[0] != '#' && path.Clean(fields[1]) == folder {
				return true
			}
		}
	}
	unit := strings.ReplaceAll(strings.TrimPrefix(folder, "/"), "/", "-") + ".mount"
	return rootfs.Exists(p.Node, "/etc/systemd/system/"+unit)
}
