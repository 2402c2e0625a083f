package docker

import (
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const defaultConfigPath = "/etc/docker/daemon.json"

// launch is all that decides what dockerd loads, other than the text of its file.
// MainFile is "" if dockerd reads none.
type launch struct {
	*engine.Launch
	// possible are the releases that the node may run.
	possible releases
	flags    commandLine
	// faults are those of the command line.
	faults findingList
	// hasUnknownFlags is set where the command line may have flags that are not known.
	hasUnknownFlags bool
}

// predict returns one prediction, which answers for every release that is possible.
func predict(base *engine.Launch) ([]engine.Prediction, error) {
	if err := base.ReadService("docker", "dockerd", "dockerd-current", "dockerd-ce"); err != nil {
		return nil, err
	}
	l := &launch{Launch: base, possible: rangeOf(base.Release)}
	l.readFlags()
	if l.namesOwnFile() {
		// A rootless or snap daemon has nothing to do with the system's service.
		if l.Command.File != "" && !l.isSameFile(l.MainFile, l.StatedPath) {
			l.Command = &service.Command{}
			l.readFlags()
		}
		l.MainFile = l.StatedPath
	}
	l.hasUnknownFlags = slices.ContainsFunc(l.Command.Doubts, func(doubt service.Doubt) bool { return !doubt.Fatal })
	p, err := l.predict(nil)
	return []engine.Prediction{p}, err
}

func (l *launch) parseFlags() {
	l.faults = findingList{}
	l.flags = parseCommandLine(l.Command.Args, &l.faults)
}

func (l *launch) readFlags() {
	l.parseFlags()
	l.MainFile = defaultConfigPath
	if file := l.flags.values.Get("config-file"); file != nil {
		l.MainFile = l.Absolute(file.Text)
	}
}

func (l *launch) namesOwnFile() bool {
	return l.StatedPath != "" && path.Clean(l.StatedPath) != defaultConfigPath
}

func (l *launch) isSameFile(a, b string) bool {
	a, errA := rootfs.Resolve(l.Node, a)
	b, errB := rootfs.Resolve(l.Node, b)
	return errA == nil && errB == nil && a == b
}

// openMain returns dockerd's file, with an empty document if it has none or cannot read it.
func (l *launch) openMain() (*engine.File, error) {
	if l.MainFile == "" {
		return &engine.File{Doc: parseConstant(emptyObject), Fault: fs.ErrNotExist}, nil
	}
	f, err := l.Open(l.MainFile)
	if err == nil && f.Doc == nil {
		f = &engine.File{Name: f.Name, Resolved: f.Resolved, Doc: parseConstant(emptyObject), Fault: f.Fault}
	}
	return f, err
}

const emptyObject = "{}\n"

// parseConstant parses JSON that this package states, and that is valid.
func parseConstant(text string) *document.Document {
	doc, _ := document.Parse("", []byte(text), tree.JSON)
	return doc
}

// checkFile says why dockerd cannot read its file. Only one that a flag names has to exist.
func (p *prediction) checkFile() {
	flag := p.flags.values.Get("config-file")
	switch {
	case p.file.Fault == nil:
	case !p.file.IsMissing():
		p.exit(every, p.offeringPlainJSON(p.FaultOf(p.file)))
		p.Unreadable = true
	case flag != nil && p.MainFile != "":
		f := p.problem(codeMissingFile, flag, "--config-file names %s, which does not exist", p.MainFile)
		p.exit(every, f.Do(`Correct the flag, or create the file with the content "{}".`).Fixed(p.creating()))
	}
}
