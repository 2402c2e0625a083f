package containerlibs

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// CheckReaders finds the system's files, among the daemon's own and the shared ones, that a user may not read.
// Podman reads them as that user, and fails on such a file. For root's Podman, a user counts who has a store.
func (f *Files) CheckReaders(v *engine.Verdict, own []*engine.File) (advice []engine.Finding) {
	const groupReads = 0o040
	for _, file := range slices.Concat(own, f.registries, f.storage) {
		name, mode := f.barrierTo(file)
		if name == "" {
			continue
		}
		user := f.rootlessUser()
		if user == "" {
			break
		}
		finding := engine.Problem(codeUnreadable, tree.Position{File: name}, "the user %s may not read this (mode %04o)", user, mode).
			Do("Let every user read it. A secret belongs in ~/.config/containers of the user who needs it.")
		switch {
		case mode&groupReads != 0:
			finding.Message += " unless as a member of its group, and Podman then fails without root"
			advice = append(advice, finding.Warning())
		case f.Home != "":
			v.Exit(finding)
		default:
			finding.Message += ", so Podman fails for that user"
			advice = append(advice, finding)
		}
	}
	return advice
}

// barrierTo returns a file of the system's, or its folder, if that is for its owner and not for everyone.
func (f *Files) barrierTo(file *engine.File) (string, fs.FileMode) {
	const ownerReads, othersRead = 0o400, 0o004
	if f.launch.Node == nil || file.IsMissing() || !strings.HasPrefix(file.Name, systemFolder+"/") {
		return "", 0
	}
	names := []string{file.Name}
	if folder := path.Dir(file.Name); folder != systemFolder {
		names = append(names, folder)
	}
	for _, name := range names {
		if info, err := rootfs.Stat(f.launch.Node, name); err == nil && info.Mode()&(ownerReads|othersRead) == ownerReads {
			return name, info.Mode().Perm()
		}
	}
	return "", 0
}

// rootlessUser returns the name of someone who runs Podman without root, or "".
func (f *Files) rootlessUser() string {
	if f.Home != "" {
		return f.Name
	}
	for _, user := range rootfs.Homes(f.launch.Node) {
		if user.ID != "0" && rootfs.Exists(f.launch.Node, path.Join(user.Home, ".local/share/containers/storage")) {
			return user.Name
		}
	}
	return ""
}
