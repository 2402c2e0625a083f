package host

import (
	"context"
	"net"
	"path"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Dial connects to the Unix socket that has this path on the node, such as
// "/var/run/docker.sock". It needs Linux.
func (r *Root) Dial(ctx context.Context, socket string) (net.Conn, error) {
	if err := r.checkCall(ctx); err != nil {
		return nil, err
	}
	resolved, err := rootfs.Resolve(r, socket)
	if err != nil {
		return nil, err
	}
	// The socket may be mounted without its folder.
	dir, inner, err := r.dir.find(rootfs.Name(resolved))
	if err != nil {
		return nil, naming("dial", socket, err)
	}
	folder, err := openPlain(mounts{{name: ".", dir: dir}}, path.Dir(inner))
	if err != nil {
		return nil, naming("dial", socket, err)
	}
	defer func() { _ = folder.Close() }()
	conn, err := dialIn(ctx, folder, path.Base(inner))
	return conn, naming("dial", socket, err)
}
