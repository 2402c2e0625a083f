package containerd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// launch is what containerd is started with, whatever its release: a command and
// the files within its reach.
type launch struct {
	daemon Daemon
	// node is nil when there is only the main file's text.
	node    fs.FS
	release release.Number
	command *service.Command
	// distribution is zero on a plain node.
	distribution distro.Distribution
	// configPath must exist if a flag names it.
	configPath string
	// read holds the files read so far, by every name that leads to them.
	read map[string]*file
}

// file is a configuration file. One that the daemon cannot read has a fault and no document.
type file struct {
	name  string
	doc   *document.Document
	fault error
}

// rewrites holds the new content of files, for a prediction of what an edit would do.
type rewrites map[*file]*tree.Node

func (r rewrites) root(f *file) *tree.Node { return cmp.Or(r[f], f.doc.Root()) }

// settingFlags are the flags that beat a setting, which is named as in modelLayout.
var settingFlags = []struct{ names, setting []string }{
	{[]string{"root"}, []string{"root"}},
	{[]string{"state"}, []string{"state"}},
	{[]string{"address", "a"}, []string{"grpc", "address"}},
	{[]string{"log-level", "l"}, []string{"debug", "level"}},
}

var configFlag = []string{"config", "c"}

func (d Daemon) launch(node fs.FS) (*launch, error) {
	number, err := release.Parse(d.Release)
	if err != nil {
		return nil, err
	}
	l := &launch{daemon: d, node: node, release: number, read: map[string]*file{}}
	if node != nil {
		if found := distro.Detect(node); found != nil {
			l.distribution = *found
		}
	}
	if l.command, err = l.readCommand(); err != nil {
		return nil, err
	}
	flag, _ := l.command.Flag(configFlag...)
	l.configPath = l.absolute(cmp.Or(d.ConfigPath, flag.Text, l.distribution.ConfigPath, defaultConfigPath))
	return l, nil
}

func (l *launch) readCommand() (*service.Command, error) {
	switch {
	case l.daemon.Args != nil || l.node == nil:
		return service.Given(l.daemon.Args), nil
	case l.distribution.Socket != "" && l.daemon.ConfigPath != defaultConfigPath:
		return service.Given([]string{"--address", l.distribution.Socket}), nil
	}
	command, err := service.Read(l.node, "containerd", "containerd")
	return cmp.Or(command, service.Given(nil)), err
}

func (l *launch) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", l.command.WorkingDirectory, name)
}

// open reads a file once. The error is ours, where a file's fault is the daemon's.
func (l *launch) open(name string) (*file, error) {
	if f := l.read[name]; f != nil {
		return f, nil
	}
	resolved, err := rootfs.Resolve(l.node, name)
	if f := l.read[resolved]; f != nil {
		return f, nil
	}
	var content []byte
	if err == nil {
		content, err = rootfs.ReadFile(l.node, name)
	}
	f := &file{name: name, fault: err}
	switch missing := rootfs.IsMissing(err); {
	case err == nil:
		f = parseFile(name, content)
	case missing && name == l.configPath:
		f.doc = parseFile(name, nil).doc
	case !missing && !errors.Is(err, syscall.EISDIR) && !errors.Is(err, rootfs.ErrLinkLoop):
		return nil, err
	}
	l.read[name], l.read[cmp.Or(resolved, name)] = f, f
	return f, nil
}

func parseFile(name string, content []byte) *file {
	doc, err := document.ParseLenient(name, content, tree.TOML)
	return &file{name, doc, err}
}

// searchPath returns the folders in which the daemon and its shims look for programs.
func (p *prediction) searchPath() string {
	folders := slices.Concat([]string{p.value("plugins", pluginOpt, "path").Str() + "/bin"}, p.distribution.BinDirs,
		[]string{cmp.Or(p.command.Env["PATH"].Text, rootfs.DefaultPath)})
	if program := p.command.Program.Text; path.IsAbs(program) {
		folders = append(folders, path.Dir(program))
	}
	return strings.Join(folders, ":")
}

// checkCommand finds what keeps the command from starting a daemon.
func (p *prediction) checkCommand() {
	for _, doubt := range p.command.Doubts {
		if doubt.Fatal {
			p.fail(runtimeconfig.Exits, problem(codeServiceBroken, doubt.Position, "%s", doubt.Cause).remedy("Correct the service's files."))
		}
	}
	known := slices.Clone(configFlag)
	for _, flag := range settingFlags {
		known = append(known, flag.names...)
	}
	for args := p.command.Args; len(args) > 0; args = args[1:] {
		name, _, hasValue := strings.Cut(args[0].Text, "=")
		var cause string
		switch isFlag := strings.HasPrefix(name, "-") && name != "--"; {
		case !isFlag && (name == "--" || name == "" || !refusesStrayArguments.has(p.release)):
			return
		case !isFlag:
			cause = "containerd takes no argument that is not a flag"
		case !slices.Contains(known, strings.TrimLeft(name, "-")):
			cause = fmt.Sprintf("containerd has no flag %s for running as a daemon", name)
		case hasValue:
			continue
		case len(args) > 1:
			args = args[1:]
			continue
		default:
			cause = fmt.Sprintf("the flag %s has no value", name)
		}
		p.fail(runtimeconfig.Exits, problem(codeBadFlag, args[0].Position, "%s", cause).remedy("Correct the daemon's command line."))
		return
	}
}

// applyFlags lets the flags beat the files.
func (p *prediction) applyFlags() {
	for _, flag := range settingFlags {
		word, _ := p.command.Flag(flag.names...)
		if word.Text == "" {
			continue
		}
		value, key := word.Text, p.layout.path(flag.setting...)
		if len(key) == 1 {
			value = p.absolute(value)
		}
		p.config = with(p.config, key, tree.NewString(value))
		p.flags = append(p.flags, flagSetting{key, runtimeconfig.Origin{
			Kind: runtimeconfig.FromFlag, Name: "--" + flag.names[0], Position: runtimeconfig.Position(word.Position),
		}})
	}
}

// flagSetting is a setting that a flag decides.
type flagSetting struct {
	key    []string
	origin runtimeconfig.Origin
}

// originOf returns what supplies the effective value at key.
func (p *prediction) originOf(key []string) runtimeconfig.Origin {
	if i := slices.IndexFunc(p.flags, func(f flagSetting) bool { return slices.Equal(f.key, key) }); i >= 0 {
		return p.flags[i].origin
	}
	return fileOrigin(p.config.Get(key...))
}

func fileOrigin(n *tree.Node) runtimeconfig.Origin {
	if n == nil || n.Source == nil {
		return runtimeconfig.Origin{Kind: runtimeconfig.FromDefault}
	}
	return runtimeconfig.Origin{Kind: runtimeconfig.FromFile, Position: runtimeconfig.Position(n.Position())}
}
