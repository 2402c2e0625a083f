package distro

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/yamledit"
)

// Options are what a distribution's program is told: by its environment, then its
// files, then its command line.
type Options struct {
	// isPartial is set if a file that may give options is not mounted.
	isPartial bool
	// File is the YAML file of options, whose drop-ins are in File+".d".
	File string
	// Err says why some options could not be read.
	Err error

	// command has every option as a flag, the one that wins last.
	command service.Command
}

// Last returns the value of an option, whose text is empty if it is not set.
func (o *Options) Last(names ...string) service.Word {
	word, _ := o.command.Flag(names...)
	return word
}

// oldYAMLTruths are true in YAML 1.1, which is what k3s reads.
var oldYAMLTruths = []string{"y", "yes", "on"}

// Switch reports whether a boolean option is on, and where it is set.
func (o *Options) Switch(name string) (at tree.Position, on bool) {
	for _, word := range o.command.Args {
		if flag, value, attached := strings.Cut(word.Text, "="); flag == "--"+name {
			isTrue, _ := strconv.ParseBool(value)
			on = isTrue || !attached || slices.Contains(oldYAMLTruths, strings.ToLower(value))
			at = word.Position
		}
	}
	return at, on
}

// with returns the options with those of a command line on top.
func (o Options) with(n node, command *service.Command) Options {
	o.command.Args = slices.Concat(o.command.Args, command.Args)
	o.command.Env = command.Env
	o.isPartial = o.isPartial || service.HidesUnits(n.FS)
	return o
}

// readFlags returns the options in a file of flags.
func readFlags(n node, file string) (o Options) {
	o.readWords(n.FS, file)
	return o
}

// expanded returns the options with the variables in them replaced.
func (o Options) expanded(variables *strings.Replacer) Options {
	o.command.Args = slices.Clone(o.command.Args)
	for i, word := range o.command.Args {
		o.command.Args[i].Text = variables.Replace(word.Text)
	}
	return o
}

// endpointBesides returns a kubelet's CRI endpoint, unless that is the socket.
func (o *Options) endpointBesides(socket string) service.Word {
	endpoint := o.Last("container-runtime-endpoint")
	short := func(name string) string { return strings.Replace(name, "/var/run/", "/run/", 1) }
	if short(strings.TrimPrefix(endpoint.Text, "unix://")) == short(socket) {
		return service.Word{}
	}
	return endpoint
}

// isOn reports whether any of the boolean options is on.
func (o *Options) isOn(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, on := o.Switch(name)
		return on
	})
}

// dataDir returns the folder that the option "data-dir" names, or else the usual one.
func (o *Options) dataDir(usual string) string {
	if moved := o.Last("data-dir", "d").Text; path.IsAbs(moved) {
		return path.Clean(moved)
	}
	return usual
}

func (o *Options) add(name string, value service.Word) {
	flag := service.Word{Text: "--" + name + "=" + value.Text, Position: value.Position}
	o.command.Args = append(o.command.Args, flag)
}

// read takes a missing file for an empty one, and adds any other failure to o.Err.
func (o *Options) read(fsys fs.FS, file string) []byte {
	content, err := rootfs.ReadFile(fsys, file)
	if rootfs.IsUnseen(err) {
		o.isPartial = true
	} else if !rootfs.IsMissing(err) {
		o.Err = errors.Join(o.Err, err)
	}
	return content
}

// readYAML follows k3s: a later file replaces an option, or with "name+" adds to it.
func (o *Options) readYAML(fsys fs.FS) {
	files := []string{o.File}
	entries, _ := rootfs.ReadDir(fsys, o.File+".d")
	for _, entry := range entries {
		if !entry.IsDir() && document.FormatOf(entry.Name()) == tree.YAML {
			files = append(files, path.Join(o.File+".d", entry.Name()))
		}
	}
	values := map[string][]*tree.Node{}
	for _, file := range files {
		options, err := optionsIn(file, string(o.read(fsys, file)))
		o.Err = errors.Join(o.Err, err)
		for _, option := range options {
			name, adds := strings.CutSuffix(option.Key, "+")
			if !adds {
				values[name] = nil
			}
			if option.Is(tree.Array) {
				values[name] = append(values[name], option.Items()...)
			} else {
				values[name] = append(values[name], option)
			}
		}
	}
	for name, nodes := range values {
		for _, node := range slices.DeleteFunc(nodes, func(n *tree.Node) bool { return n.Is(tree.Null) }) {
			o.add(name, service.Word{Text: node.Text, Position: node.Position()})
		}
	}
}

// optionsIn returns a YAML file's options in order. k3s takes one that is repeated, as after "echo >> config.yaml".
func optionsIn(file, text string) ([]*tree.Node, error) {
	doc, err := document.ParseLenient(file, []byte(text), tree.YAML)
	if err == nil {
		return doc.Root().Members(), nil
	}
	fault, _ := errs.As[*tree.Error](err)
	if fault == nil || fault.Column != 1 || !yamledit.IsRepeatedKey(fault) {
		return nil, err
	}
	parts := strings.SplitAfterN(text, "\n", fault.Line)
	if len(parts) < fault.Line {
		return nil, err // its lines end in something else
	}
	rest := parts[len(parts)-1]
	earlier, earlierErr := optionsIn(file, strings.TrimSuffix(text, rest))
	later, laterErr := optionsIn(file, strings.Repeat("\n", fault.Line-1)+rest)
	return slices.Concat(earlier, later), cmp.Or(earlierErr, laterErr)
}

// readWords reads a file of flags.
func (o *Options) readWords(fsys fs.FS, file string) {
	unquote := strings.NewReplacer(`"`, "", "'", "")
	for i, line := range strings.Split(string(o.read(fsys, file)), "\n") {
		line, _, _ = strings.Cut(line, "#")
		at := tree.Position{File: file, Line: i + 1}
		for _, word := range strings.Fields(unquote.Replace(line)) {
			o.command.Args = append(o.command.Args, service.Word{Text: word, Position: at})
		}
	}
}
