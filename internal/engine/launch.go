package engine

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
)

// Launch is how a daemon is started on one state of a node, whatever its release: a
// command, and the files within its reach.
type Launch struct {
	Daemon
	// Node is nil in a Rewrite, which has only the main file's text.
	Node fs.FS
	// Owner is the plan's, in an edit.
	Owner string
	// Release is 0 if it is unknown.
	Release release.Number
	// Command and MainFile are set by the driver when it predicts.
	Command  *service.Command
	MainFile string
	// IsMidway is set for a change that later edits build on, and that may so break the daemon.
	IsMidway bool
	// IsTransient is set if the caller accepts an edit that the provisioner undoes at the next boot.
	IsTransient bool
	// DropIn is set if the caller has named the one file to write.
	DropIn string
	// Disk is set in an edit. It is the node without the plan, and so with the owner's earlier changes.
	Disk fs.FS
	// Adopts is set if the owner takes over what the edit names and the node has.
	Adopts bool
	// EditsFlags is set if the caller lets an edit change the command.
	EditsFlags bool
	// Source is set while the main file shows what a provisioner will copy over it, and names that file.
	Source string

	// obstacles are what stops the provisioner before it starts the daemon.
	obstacles []Finding
	// tenure is set in an edit.
	tenure Tenure
	// text is the main file's content in a Rewrite.
	text []byte
	// opened holds the files read so far, by their paths without links.
	opened map[string]*File
	// parsed is set in a plan, and is shared by all its launches.
	parsed *parsedFiles
	// distribution is set once the node has been searched for one.
	distribution *distro.Distribution
	// rewritten are the files that a proposal has changed.
	rewritten []*File
}

// Launch starts to look at a node.
func (d Daemon) Launch(node fs.FS) (*Launch, error) {
	number, err := release.Parse(d.StatedRelease)
	return &Launch{Daemon: d, Node: node, Release: number, opened: map[string]*File{}}, err
}

// JoinPlan gives the launch a plan's owner and disk, and has it share the plan's parsed files.
func (l *Launch) JoinPlan(plan *review.Plan) {
	l.Owner, l.Disk, l.parsed = plan.Owner, plan.Node, review.Keep[parsedFiles](plan)
}

// On returns the same launch on another state of the node.
func (l *Launch) On(node fs.FS) *Launch {
	other := *l
	other.Node, other.opened, other.distribution, other.rewritten = node, map[string]*File{}, nil, nil
	return &other
}

// Distribution returns the node's Kubernetes distribution, which is zero on a plain node.
func (l *Launch) Distribution() distro.Distribution {
	if l.distribution == nil && l.Node != nil {
		l.distribution = cmp.Or(distro.Detect(l.Node), &distro.Distribution{})
	}
	return *cmp.Or(l.distribution, &distro.Distribution{})
}

// ReadService sets the command: the caller's arguments, or else those of the node's
// service. A service that starts none of the programs is a wrapper, whose flags are in doubt.
func (l *Launch) ReadService(name string, programs ...string) error {
	l.Command = service.Given(l.Args)
	if l.Args != nil || l.Node == nil {
		return nil
	}
	command, err := service.Read(l.Node, name, programs...)
	if command == nil {
		l.Command.DoubtUnseen(l.Node)
	}
	l.Command = cmp.Or(command, l.Command)
	return err
}

// Absolute resolves a path as the daemon's process would. An empty one stays empty.
func (l *Launch) Absolute(name string) string {
	switch {
	case name == "":
		return ""
	case path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join("/", l.Command.WorkingDirectory, name)
}

// PathIn returns the path that a variable of the daemon's environment holds, or "".
func (l *Launch) PathIn(variable string) string { return l.Absolute(l.Command.Env[variable].Text) }

// Lacks reports whether the node is known not to have a file.
func (l *Launch) Lacks(name string) bool {
	if l.Node == nil {
		return false
	}
	_, err := rootfs.Stat(l.Node, l.Absolute(name))
	return rootfs.IsMissing(err)
}

// MayReturn reports whether a missing file looks to be away only for now, as on a disk that is not
// mounted: it is a dangling link, or its folder is missing too and is not under the main file's.
// What it holds is unknown, so no fix does without it.
func (l *Launch) MayReturn(name string) bool {
	if l.Node == nil {
		return false
	}
	_, err := rootfs.Lstat(l.Node, name)
	isNearMain := name != l.MainFile && strings.HasPrefix(name, path.Dir(l.MainFile)+"/")
	return err == nil || (l.Lacks(path.Dir(name)) && !isNearMain)
}

// SearchPath returns the PATH of the daemon's service.
func (l *Launch) SearchPath() string { return cmp.Or(l.Command.Env["PATH"].Text, rootfs.DefaultPath) }
