// Package service works out the command line and the environment that a node's
// service manager gives a daemon. It reads systemd units, OpenRC and SysV scripts
// and /proc, and runs nothing. [Command.Rewrite] changes a command where it is set.
//
// Each byte keeps its position through quoting and expansion, so an argument is
// placed where a person would have to edit it. With
//
//	docker.service:       EnvironmentFile=/etc/default/docker
//	                      ExecStart=/usr/bin/dockerd $OPTIONS --label=host=%H
//	/etc/default/docker:  OPTIONS="--debug"
//
// the [Command] has the one argument "--debug", at /etc/default/docker:1:10. What
// the files do not settle, here the host name %H, is left out and becomes a [Doubt].
package service

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Word is an argument or a variable's value.
type Word struct {
	Text string
	// Position is where the text really starts, such as in an environment file.
	Position tree.Position
}

// Doubt says why a command cannot be fully known.
type Doubt struct {
	Position tree.Position
	// Cause never quotes an argument or a variable's value.
	Cause string
	// Fatal says that the service manager refuses to start the service.
	Fatal bool
	// Unseen says that the cause is a part of the node that is not mounted.
	Unseen bool
}

// Command is how a daemon is started.
type Command struct {
	// File is the unit, the init script or /proc/PID/cmdline.
	File    string
	Program Word
	// Args follow the program's name.
	Args []Word
	// Env holds the variables that the service's files set.
	Env map[string]Word
	// WorkingDirectory is "" if nothing sets it: a system service then runs in "/".
	WorkingDirectory string
	Doubts           []Doubt

	// The rest is for Rewrite. words are Args, and variables Env, with the place of each byte.
	words     []text
	variables map[string]text
	// unit is nil unless systemd starts the command.
	unit *unit
	// reread is Read on another state of the node.
	reread func(fs.FS) (*Command, error)
}

// Read returns the command of the service called name, such as "docker": that
// of its systemd unit, else of its OpenRC or SysV script. It returns nil if
// there is no such service.
//
// If programs are given, a Program with any other base name is a wrapper, which
// gives a Doubt and no Args.
func Read(fsys fs.FS, name string, programs ...string) (*Command, error) {
	name = strings.TrimSuffix(name, unitSuffix)
	command, err := systemManager(fsys).command(name)
	if command == nil && err == nil {
		command, err = readInitScript(fsys, name, programs)
	}
	if command != nil {
		command.reread = func(fsys fs.FS) (*Command, error) { return Read(fsys, name, programs...) }
	}
	if command != nil {
		command.DoubtUnseen(fsys)
	}
	return command.expecting(programs), err
}

// ReadUser is Read for a unit of the user whose home folder is home.
func ReadUser(fsys fs.FS, home, name string, programs ...string) (*Command, error) {
	command, err := userManager(fsys, home).command(strings.TrimSuffix(name, unitSuffix))
	return command.expecting(programs), err
}

// Given returns the command that has the caller's arguments.
func Given(args []string) *Command {
	command := &Command{Args: make([]Word, len(args))}
	for i, arg := range args {
		command.Args[i].Text = arg
	}
	return command
}

// Flag returns the last value given to an option, as "--name value" or
// "--name=value", with one dash or two. A nil Command has no flags.
func (c *Command) Flag(names ...string) (Word, bool) {
	values := c.Flags(names...)
	if len(values) == 0 {
		return Word{}, false
	}
	return values[len(values)-1], true
}

// Flags is Flag for an option that may be repeated.
func (c *Command) Flags(names ...string) []Word {
	if c == nil {
		return nil
	}
	var values []Word
	for _, use := range c.Uses(names...) {
		value := c.Args[use.To-1]
		if use.To-use.From == 1 {
			_, value.Text, _ = strings.Cut(value.Text, "=")
		}
		values = append(values, value)
	}
	return values
}

// Use is one occurrence of a flag: Args[From:To] are its name and its value.
type Use struct{ From, To int }

// Uses returns where [Command.Flags] finds its values.
func (c *Command) Uses(names ...string) (uses []Use) {
	for i := 0; i < len(c.Args) && c.Args[i].Text != "--"; i++ {
		flag, _, attached := strings.Cut(c.Args[i].Text, "=")
		isFlag := func(name string) bool { return strings.TrimLeft(name, "-") == strings.TrimLeft(flag, "-") }
		if !strings.HasPrefix(flag, "-") || !slices.ContainsFunc(names, isFlag) {
			continue
		}
		if attached {
			uses = append(uses, Use{i, i + 1})
		} else if i+1 < len(c.Args) {
			uses = append(uses, Use{i, i + 2})
			i++
		}
	}
	return uses
}

// expecting drops the arguments of a command that starts none of the programs, as
// they are those of a wrapper.
func (c *Command) expecting(programs []string) *Command {
	if c == nil || c.Program.Text == "" || len(programs) == 0 {
		return c
	}
	if !slices.Contains(programs, path.Base(c.Program.Text)) {
		c.Args = nil
		c.doubt(c.Program.Position, "the service starts %s, and what that passes to %s is not known",
			c.Program.Text, programs[0])
	}
	return c
}

func (c *Command) doubt(at tree.Position, format string, args ...any) {
	c.Doubts = append(c.Doubts, Doubt{Position: at, Cause: fmt.Sprintf(format, args...)})
}

// refuse adds a Doubt that is Fatal.
func (c *Command) refuse(at tree.Position, format string, args ...any) {
	c.Doubts = append(c.Doubts, Doubt{Position: at, Cause: fmt.Sprintf(format, args...), Fatal: true})
}

// setArgs keeps the words that are known, and doubts the others.
func (c *Command) setArgs(words []text, fallback tree.Position) {
	for _, word := range words {
		if i := word.unknownAt(); i >= 0 {
			c.doubt(word[i].position(), "an argument depends on something that only the running system knows")
		} else {
			c.Args, c.words = append(c.Args, word.word(fallback)), append(c.words, word)
		}
	}
}

// setEnv keeps the variables that are known.
func (c *Command) setEnv(env map[string]text) {
	c.Env, c.variables = map[string]Word{}, env
	for name, value := range env {
		if value.isKnown() {
			c.Env[name] = value.word(tree.Position{File: c.File})
		}
	}
}
