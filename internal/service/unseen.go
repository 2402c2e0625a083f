package service

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// unitFolders are where packages, people and boot scripts put units and their drop-ins.
var unitFolders = []string{"/etc/systemd/system", "/run/systemd/system", "/usr/lib/systemd/system"}

// HidesUnits reports whether a node's mounts leave out a folder that may hold a unit or a drop-in.
func HidesUnits(fsys fs.FS) bool { return len(unseenFolders(fsys)) > 0 }

func unseenFolders(fsys fs.FS) []string {
	return slices.DeleteFunc(slices.Clone(unitFolders), func(folder string) bool {
		return !rootfs.HidesMatches(fsys, folder+"/*")
	})
}

// DoubtUnseen adds a doubt if the node's mounts leave out some of the units. What is not
// mounted may mend whatever is wrong with the rest, so no doubt stays fatal.
func (c *Command) DoubtUnseen(fsys fs.FS) {
	folders := unseenFolders(fsys)
	if len(folders) == 0 {
		return
	}
	c.Doubts = slices.DeleteFunc(c.Doubts, func(d Doubt) bool { return d.Fatal })
	c.doubtUnseen(tree.Position{File: folders[0]}, strings.Join(folders, ", "))
}

// doubtUnseen adds the doubt that some paths are not mounted.
func (c *Command) doubtUnseen(at tree.Position, paths string) {
	c.Doubts = append(c.Doubts, Doubt{Position: at, Cause: "the node's mounts leave out " + paths, Unseen: true})
}
