package docker

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	defaultConfigPath = "/etc/docker/daemon.json"
	emptyObject       = "{}\n"
)

// launch is all that decides what dockerd loads, other than the text of its file.
type launch struct {
	daemon Daemon
	// node is nil in a Rewrite.
	node   fs.FS
	number release.Number
	// possible are the eras that the release may belong to.
	possible releases
	command  *service.Command
	flags    commandLine
	// path is the file that dockerd reads, or "" if it reads none.
	path string
	// faults are those of the service and the command line.
	faults notebook
	// blind is set where the command line may have flags that are not known.
	blind bool
}

func (d Daemon) launch(node fs.FS) (*launch, error) {
	number, err := release.Parse(d.Release)
	if err != nil {
		return nil, err
	}
	l := &launch{daemon: d, node: node, number: number, possible: eraOf(number)}
	if d.Args != nil || node == nil {
		l.use(service.Given(d.Args))
	} else if err := l.useService(); err != nil {
		return nil, err
	}
	if d.namesOwnFile() {
		l.path = d.ConfigPath
	}
	return l, nil
}

func (d Daemon) namesOwnFile() bool {
	return d.ConfigPath != "" && path.Clean(d.ConfigPath) != defaultConfigPath
}

func (l *launch) use(command *service.Command) {
	l.command, l.faults, l.path = command, notebook{}, defaultConfigPath
	l.flags = parseCommandLine(command.Args, &l.faults)
	if file := l.flags.values.Get("config-file"); file != nil {
		l.path = l.resolve(file.Text)
	}
}

// resolve returns the node's path for a name that dockerd opens.
func (l *launch) resolve(name string) string {
	if name == "" || path.IsAbs(name) {
		return name
	}
	return path.Join("/", l.command.WorkingDirectory, name)
}

func (l *launch) useService() error {
	command, err := service.Read(l.node, "docker", "dockerd", "dockerd-current", "dockerd-ce")
	if err != nil {
		return err
	}
	l.use(cmp.Or(command, &service.Command{}))
	// A rootless or snap daemon has nothing to do with the system's service.
	if l.daemon.namesOwnFile() && !l.sameFile(l.path, l.daemon.ConfigPath) {
		l.use(&service.Command{})
	}
	for _, doubt := range l.command.Doubts {
		if doubt.Fatal {
			l.faults.exit(every, note{code: codeBrokenService, position: doubt.Position, message: doubt.Cause, remedy: "Correct the service."})
			continue
		}
		l.blind = true
		l.faults.warn(every, note{
			code: codeUnknownFlags, position: doubt.Position,
			message: "dockerd may get flags that conflict with its file: " + doubt.Cause,
			remedy:  "State the flags in the service's files, or give them as Daemon.Args.",
		})
	}
	return nil
}

func (l *launch) sameFile(a, b string) bool {
	a, errA := rootfs.Resolve(l.node, a)
	b, errB := rootfs.Resolve(l.node, b)
	return errA == nil && errB == nil && a == b
}

// read returns the file's content, which is nil if there is no file.
func (l *launch) read(node fs.FS) ([]byte, error) {
	if l.path == "" {
		return nil, nil
	}
	src, err := rootfs.ReadFile(node, l.path)
	if rootfs.IsMissing(err) {
		return nil, nil
	}
	return append([]byte{}, src...), err
}

// parse takes nil for a missing file, which means the same as an empty object.
// An empty file does not, to every release.
func (l *launch) parse(src []byte) (*document.Document, error) {
	if src == nil {
		src = []byte(emptyObject)
	}
	return document.ParseLenient(l.path, src, tree.JSON)
}

// predictText returns a *tree.Error for text that is not JSON.
func (l *launch) predictText(src []byte) (*prediction, error) {
	doc, err := l.parse(src)
	if err != nil {
		return nil, err
	}
	return l.predict(doc), nil
}

// predictFile is predictText for the node's own file.
func (l *launch) predictFile() (p *prediction, exists bool, err error) {
	src, err := l.read(l.node)
	if err != nil {
		return nil, false, err
	}
	if p, err = l.predictText(src); err != nil || src != nil {
		return p, true, err
	}
	if file := l.flags.values.Get("config-file"); file != nil && l.path != "" {
		p.exit(every, note{
			code: codeMissingFile, at: file, message: fmt.Sprintf("--config-file names %s, which does not exist", l.path),
			remedy: `Create the file with the content "{}".`, fix: fillEmpty,
		})
	}
	return p, false, nil
}
