package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/bundle"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var errBundle = fmt.Errorf("%w: a bundle can only be read", errors.ErrUnsupported)

// view is a node that is read through something else than its mounts, and never written.
type view struct {
	// files takes only names that are free of links.
	files fs.FS
	// header has what the first Discover was told, which those of a saved bundle take for granted.
	header  bundle.Header
	isSaved bool
	once    sync.Once
}

// Bundle calls look with a read-only copy of the root, and returns what it has read as a txtar archive, which
// [OpenBundle] makes a node again. Passwords, tokens and private keys are masked, and of a program only its
// release is kept. Names of hosts, users and files stay, so have a person read it before it is sent.
//
// If look fails, Bundle returns its error along with the archive, which then shows that failure.
func (r *Root) Bundle(look func(*Root) error) ([]byte, error) {
	if r.isZero() {
		return nil, errNoRoot
	}
	if err := argument.NotNil("look", look); err != nil {
		return nil, err
	}
	recorder := bundle.Record(r)
	v := &view{files: recorder, header: bundle.Header{State: r.state}}
	if r.view != nil {
		v.header, v.isSaved = r.view.header, r.view.isSaved
	}
	for _, m := range r.dir {
		v.header.Mounts = append(v.header.Mounts, nodePath(m.name))
	}
	err := look(&Root{dir: mounts{}, state: r.state, view: v})
	return recorder.Bundle(v.header).Bytes(), err
}

// OpenBundle opens what [Root.Bundle] has saved, or any txtar archive of a node's files, in memory. It can be
// diagnosed and planned on, and not written. What was not read when it was saved is absent. name is for errors.
func OpenBundle(name string, archive []byte) (*Root, error) {
	b, err := bundle.Parse(name, archive)
	if err != nil {
		return nil, err
	}
	v := &view{files: b, header: b.Header, isSaved: true}
	return &Root{dir: mounts{}, state: cmp.Or(b.State, rootfs.DefaultStateFolder), view: v}, nil
}

// complete returns the options of a discovery, with what a bundle's maker has said of the node.
func (v *view) complete(asked DiscoverOptions) DiscoverOptions {
	switch {
	case v == nil:
	case !v.isSaved:
		v.once.Do(func() { v.header.Daemon, v.header.Release = string(asked.Daemon), asked.Release })
	case asked.Daemon == "" || v.header.Daemon == "" || string(asked.Daemon) == v.header.Daemon:
		asked.Daemon = cmp.Or(asked.Daemon, runtimeconfig.DaemonName(v.header.Daemon))
		asked.Release = cmp.Or(asked.Release, v.header.Release)
	}
	return asked
}

// inView calls do on the file that name leads to, after all its links.
func inView[T any](r *Root, op, name string, do func(fs.FS, string) (T, error)) (T, error) {
	return access(r, op, name, nil, func(files fs.FS, name string) (result T, err error) {
		resolved, err := rootfs.Resolve(files, name)
		if err != nil {
			return result, err
		}
		return do(files, rootfs.Name(resolved))
	})
}
