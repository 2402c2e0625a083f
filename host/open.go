package host

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// OpenOptions say which parts of a node the caller can see, and where its state goes.
type OpenOptions struct {
	// Mounts gives, for a path of the node, where the caller has that folder or file:
	// {"/etc/containerd": "/host/etc/containerd"}. The whole node is "/". Where mounts
	// nest, the innermost counts.
	//
	// What no mount covers is unknown, not absent. Reading it fails with
	// [runtimeconfig.ErrUnseen], and a plan that needs it is refused.
	Mounts map[string]string
	// State is the node's folder for ledgers and the journal, in place of
	// /var/lib/runtimeconfig. Owners know of each other only if they share it.
	State string
}

// Open opens the node whose root folder is dir: "/" on the node itself, or where
// a container has it mounted, such as "/host".
func Open(dir string) (*Root, error) {
	if dir == "" {
		return nil, fmt.Errorf("the node's root folder is not named: %w", fs.ErrInvalid)
	}
	return OpenWith(OpenOptions{Mounts: map[string]string{"/": dir}})
}

// OpenWith opens a node of which only parts are mounted, or whose state is kept elsewhere.
func OpenWith(opts OpenOptions) (*Root, error) {
	if len(opts.Mounts) == 0 {
		return nil, fmt.Errorf(`no part of the node is mounted; the whole of it is "/": %w`, fs.ErrInvalid)
	}
	r := &Root{state: path.Clean(cmp.Or(opts.State, rootfs.DefaultStateFolder))}
	err := r.addMounts(opts.Mounts)
	if err == nil && opts.State != "" {
		err = r.checkState()
	}
	if err != nil {
		_ = r.dir.Close()
		return nil, err
	}
	return r, nil
}

// addMounts goes from the outermost inwards, so that a mount's path is resolved through those around it.
func (r *Root) addMounts(places map[string]string) error {
	depth := func(name string) int { return strings.Count(strings.TrimSuffix(path.Clean(name), "/"), "/") }
	outermostFirst := func(a, b string) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(places), outermostFirst) {
		if !path.IsAbs(name) || places[name] == "" {
			return fmt.Errorf("the mount %q at %q needs an absolute path of the node, and a place: %w",
				name, places[name], fs.ErrInvalid)
		}
		resolved, err := rootfs.Resolve(r.dir, name)
		if err != nil {
			return err
		}
		if r.dir.isMountPoint(rootfs.Name(resolved)) {
			return fmt.Errorf("%s is mounted twice: %w", resolved, fs.ErrInvalid)
		}
		m, err := openMount(rootfs.Name(resolved), places[name])
		if err != nil {
			return naming("open", places[name], err)
		}
		r.dir = r.dir.with(m)
		if resolved == "/" {
			r.path = m.place
		}
	}
	return nil
}

// checkState refuses a chosen state folder that could never be written.
func (r *Root) checkState() error {
	if !isNodePath(r.state) {
		return fmt.Errorf("the state folder %q is not an absolute path below the node's root: %w", r.state, fs.ErrInvalid)
	}
	if _, err := rootfs.ReadDir(r, r.state); rootfs.IsUnseen(err) {
		return fmt.Errorf("the state folder %s is %w: mount it, or choose one inside a mount", r.state, rootfs.ErrUnseen)
	}
	if info, err := rootfs.Stat(r, r.state); err == nil && !info.IsDir() {
		return fmt.Errorf("the state folder %s is a file: %w", r.state, fs.ErrInvalid)
	}
	return nil
}

// StateFolder returns the node's folder for ledgers and the journal. Plans ask their
// fs.FS for it, so a type that wraps a Root should have this method too.
func (r *Root) StateFolder() string {
	if r.isZero() {
		return rootfs.DefaultStateFolder
	}
	return r.state
}
