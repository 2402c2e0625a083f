package docker

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// This file has what stops dockerd though its settings are right: what is already on the disk.

const defaultDataRoot = "/var/lib/docker"

// dataRoot returns the folder of dockerd's data, or "" if that is not known or there is no node.
func (p *prediction) dataRoot() string {
	root := cmp.Or(p.value("data-root").Str(), p.value("graph").Str())
	mayBeElsewhere := root == "" && (p.namesOwnFile() || p.hasUnknownFlags)
	if p.Node == nil || mayBeElsewhere {
		return ""
	}
	return p.Absolute(cmp.Or(root, defaultDataRoot))
}

// checkSwarm follows dockerd, which takes the node for a member of a swarm if it has both files.
func (p *prediction) checkSwarm() {
	liveRestore := p.value("live-restore")
	if !liveRestore.True() || p.dataRoot() == "" {
		return
	}
	folder := path.Join(p.dataRoot(), "swarm")
	if rootfs.Exists(p.Node, folder+"/docker-state.json") && rootfs.Exists(p.Node, folder+"/certificates/swarm-node.crt") {
		f := p.problem(codeIncompatible, liveRestore, `"live-restore" is on, and %s shows that the node is in a swarm`, folder)
		p.exit(every, f.Do(`Switch "live-restore" off. To keep it, leave the swarm first.`))
	}
}

// checkPaths finds a folder where dockerd makes a file or a socket, and a file where it makes a folder.
func (p *prediction) checkPaths() {
	if p.Node == nil {
		return
	}
	for _, key := range [...]string{"data-root", "exec-root"} {
		if n := p.value(key); n.Str() != "" && p.stat(n.Text) != nil && !p.isFolder(n.Text) {
			f := p.problem(codePathTaken, n, "a file stands at %s, where the folder of %q belongs", n.Text, key)
			p.exit(every, f.Do("Move it away, or choose another path."))
		}
	}
	refuseFolder := func(at *tree.Node, name, what string) {
		if p.isFolder(name) {
			f := p.problem(codePathTaken, at, "a folder stands at %s, where dockerd's %s belongs", name, what)
			p.exit(every, f.Do("Remove the folder. A bind mount makes one if it starts while the path is absent."))
		}
	}
	if pidfile := p.value("pidfile"); pidfile.Str() != "" {
		refuseFolder(pidfile, pidfile.Text, "pidfile")
	}
	hosts := p.value("hosts").Items()
	if len(hosts) == 0 && !p.hasUnknownFlags && p.socket() != "" {
		refuseFolder(nil, p.socket(), "socket")
	}
	for _, host := range hosts {
		switch scheme, address := splitHost(host.Text); scheme {
		case "unix":
			refuseFolder(host, cmp.Or(address, "/var/run/docker.sock"), "socket")
		case "fd":
			if socket := "/run/docker.sock"; p.isFolder(socket) {
				f := p.problem(codePathTaken, host, "a folder stands at %s, where docker.socket usually listens", socket)
				p.warn(every, f.Do("Remove the folder, and restart docker.socket."))
			}
		}
	}
}

func (p *prediction) isFolder(name string) bool {
	info := p.stat(name)
	return info != nil && info.IsDir()
}

// stat returns nil unless the node shows something at a path.
func (p *prediction) stat(name string) fs.FileInfo {
	name = p.Absolute(name)
	// A copy of a node often lacks the link that every system has.
	if rest, found := strings.CutPrefix(name, "/var/run/"); found && p.Lacks("/var/run") {
		name = "/run/" + rest
	}
	info, err := rootfs.Stat(p.Node, name)
	if err != nil {
		return nil
	}
	return info
}
