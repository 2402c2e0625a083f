package loading

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// launch is what containerd is started with, whatever its release.
type launch struct {
	*engine.Launch
	// distribution is zero on a plain node.
	distribution distro.Distribution
	adviser      Adviser
}

// settingFlags are the flags that beat a setting, which is named as in schema.ModelLayout.
var settingFlags = []struct{ names, setting []string }{
	{[]string{"root"}, []string{"root"}},
	{[]string{"state"}, []string{"state"}},
	{[]string{"address", "a"}, []string{"grpc", "address"}},
	{[]string{"log-level", "l"}, []string{"debug", "level"}},
}

var configFlag = []string{"config", "c"}

// daemonFlags are all that containerd takes without a subcommand. Each has a value.
var daemonFlags = []string{"config", "c", "root", "state", "address", "a", "log-level", "l"}

// Prepare finds the daemon's command line and main file, and records them in l. It
// returns the node's distribution, which is zero on a plain node.
func Prepare(l *engine.Launch) (distribution distro.Distribution, err error) {
	distribution = l.Distribution()
	// k3s and its like start containerd themselves, so it has no service to read.
	isTheHosts := l.StatedPath == schema.DefaultConfigPath && l.StatedPath != distribution.ConfigPath
	if distribution.Socket != "" && !isTheHosts && l.Args == nil {
		l.Command = distribution.Command()
		l.Command.DoubtUnseen(l.Node)
	} else if err := l.ReadService("containerd", "containerd"); err != nil {
		return distribution, err
	}
	flag, _ := l.Command.Flag(configFlag...)
	l.MainFile = l.Absolute(cmp.Or(l.StatedPath, flag.Text, distribution.ConfigPath, schema.DefaultConfigPath))
	return distribution, nil
}

// searchPath returns the folders in which the daemon and its shims look for programs.
func (p *Prediction) searchPath() string {
	optional := p.value("plugins", schema.PluginOpt, "path").Str() + "/bin"
	folders := slices.Concat([]string{optional}, p.distribution.BinDirs, []string{p.SearchPath()})
	if program := p.Command.Program.Text; path.IsAbs(program) {
		folders = append(folders, path.Dir(program))
	}
	return strings.Join(folders, ":")
}

// checkCommand finds the first argument that keeps the command from starting a daemon.
func (p *Prediction) checkCommand() {
	for args := p.Command.Args; len(args) > 0; args = args[1:] {
		name, _, hasValue := strings.Cut(args[0].Text, "=")
		isFlag := strings.HasPrefix(name, "-")
		var cause string
		switch {
		case name == "--" || name == "":
			return
		case !isFlag && !p.Follows(schema.RefusesStrayArguments):
			return
		case !isFlag:
			cause = "containerd takes no argument that is not a flag"
		case !slices.Contains(daemonFlags, strings.TrimLeft(name, "-")):
			cause = fmt.Sprintf("containerd has no flag %s for running as a daemon", name)
		case hasValue:
			continue
		case len(args) > 1:
			args = args[1:] // The next argument is the value.
			continue
		default:
			cause = fmt.Sprintf("the flag %s has no value", name)
		}
		p.Exit(engine.Problem(codeBadFlag, args[0].Position, "%s", cause).Do("Correct the daemon's command line."))
		return
	}
}

// applyFlags lets the flags beat the files.
func (p *Prediction) applyFlags() {
	for _, flag := range settingFlags {
		word, _ := p.Command.Flag(flag.names...)
		if word.Text == "" {
			continue
		}
		key := p.Layout.Path(flag.setting...)
		origin := engine.OriginIn(runtimeconfig.FromFlag, "--"+flag.names[0], word)
		if isFolder := key[0] == "root" || key[0] == "state"; isFolder {
			word.Text = p.Absolute(word.Text)
		}
		p.config = tree.Put(p.config, key, tree.NewString(word.Text))
		p.flags = append(p.flags, flagSetting{key, origin})
	}
}

// flagSetting is a setting that a flag decides.
type flagSetting struct {
	key    []string
	origin runtimeconfig.Origin
}

// originOf returns what supplies the effective value at key.
func (p *Prediction) originOf(key []string) runtimeconfig.Origin {
	if i := slices.IndexFunc(p.flags, func(f flagSetting) bool { return slices.Equal(f.key, key) }); i >= 0 {
		return p.flags[i].origin
	}
	return engine.OriginOf(p.config.Get(key...))
}
