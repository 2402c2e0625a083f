package containerlibs

import (
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// DropIns returns the files of a folder that end in .conf, in order, with those that a proposal creates.
func DropIns(l *engine.Launch, folder string) (names []string, err error) {
	entries, err := rootfs.ReadDir(l.Node, folder)
	if rootfs.IsMissing(err) {
		err = nil
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	for _, f := range l.Rewritten() {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	isOther := func(name string) bool { return path.Dir(name) != folder || path.Ext(name) != ".conf" }
	return slices.DeleteFunc(slices.Compact(names), isOther), err
}

// IsLink reports whether a folder of drop-ins is a symbolic link, which the libraries' walk does not enter.
func IsLink(l *engine.Launch, folder string) bool {
	if l.Node == nil {
		return false
	}
	info, err := rootfs.Lstat(l.Node, folder)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func linked(folder string) engine.Finding {
	return engine.Problem(codeIgnored, tree.Position{File: folder}, "this folder is a symbolic link, so no drop-in in it is read").
		Do("Make it a folder. The files in it may be links.")
}

// CheckLink returns a warning for a folder of drop-ins that is a link and has some.
func CheckLink(l *engine.Launch, folder string) []engine.Finding {
	if names, _ := DropIns(l, folder); len(names) == 0 || !IsLink(l, folder) {
		return nil
	}
	return []engine.Finding{linked(folder).Warning()}
}

// RefuseLink refuses to write a drop-in to a folder that is a link.
func RefuseLink(l *engine.Launch, folder string) error {
	f := linked(folder)
	f.Code = l.Codes.NoEffect
	return engine.Refuse("the change would not take effect", f)
}
