package service

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// command returns nil if the manager has no such unit.
func (m manager) command(name string) (*Command, error) {
	file, id := m.locate(name)
	if file == "" {
		return nil, nil
	}
	content, err := m.read(file)
	if rootfs.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c, u := &Command{File: file}, &unit{manager: m, name: id, environment: map[string]text{}}
	if len(content) == 0 {
		c.refuse(tree.Position{File: file}, "%s%s is masked", id, unitSuffix)
		return c, nil
	}
	if at, err := u.load(content); err != nil {
		c.refuse(at, "systemd cannot load the unit: %v", err)
		return c, nil
	}
	dropIns, err := m.dropIns(id)
	if err != nil {
		return nil, err
	}
	for _, dropIn := range dropIns {
		if content, err = m.read(dropIn); err != nil && !rootfs.IsMissing(err) {
			return nil, err
		}
		if at, err := u.load(content); err != nil {
			c.doubt(at, "systemd ignores this drop-in from here on: %v", err)
		}
	}
	return c, u.start(c)
}

// start fills c with what systemd would run.
func (u *unit) start(c *Command) error {
	env := u.variables(c)
	c.setEnv(env)
	if folder := u.workingDirectory.String(); folder == "~" {
		c.WorkingDirectory = cmp.Or(u.home, systemSpecifiers['h'])
	} else {
		c.WorkingDirectory = cmp.Or(folder, u.home)
	}
	if len(u.starts) == 0 {
		c.refuse(tree.Position{File: c.File}, "the unit has no ExecStart")
		return nil
	}
	line := u.starts[len(u.starts)-1]
	at := line.program[0].position()
	if len(u.starts) > 1 && !u.oneshot {
		c.refuse(at, "the unit has a second ExecStart; an empty ExecStart= must come before it")
	}
	if c.Program = line.program.word(at); !line.program.isKnown() {
		c.Program.Text = path.Base(c.Program.Text)
	}
	var args []text
	room := maxText
	for _, word := range line.args {
		if strings.Contains(line.prefixes, ":") {
			args = append(args, word)
			continue
		}
		args = append(args, expand(word, func(name string) text {
			if room -= len(env[name]); room < 0 {
				return nil
			}
			return env[name]
		})...)
	}
	if room < 0 {
		return at.Errorf("the command is %v", errTooLong)
	}
	if strings.Contains(line.prefixes, "@") && len(args) > 0 {
		args = args[1:]
	}
	c.setArgs(args, at)
	return nil
}

// variables returns the environment, in which files beat Environment= whatever their order.
func (u *unit) variables(c *Command) map[string]text {
	env := maps.Clone(u.environment)
	for _, entry := range u.environmentFiles {
		pattern, optional := strings.CutPrefix(entry.String(), "-")
		at, files := entry[0].position(), u.matches(pattern)
		generated := strings.HasPrefix(pattern, "/run/") || strings.HasPrefix(pattern, "/var/run/")
		switch {
		case len(files) > 0:
		case !entry.isKnown():
			c.doubt(at, "the name of an environment file depends on something that only the running system knows")
		case generated && (u.prepares || !optional):
			c.doubt(at, "the environment file %s is made at run time and is not there yet", pattern)
		case !optional:
			c.refuse(at, "the environment file %s does not exist", pattern)
		}
		for _, file := range files {
			content, err := u.read(file)
			switch {
			case err != nil:
				c.doubt(at, "%v", err)
			case !isText(content) && !optional:
				c.refuse(at, "the environment file %s is not UTF-8 text", file)
			case isText(content):
				maps.Insert(env, assignments(content))
			}
		}
	}
	for _, entry := range u.unset {
		if name, value, exact := entry.assignment(); !exact {
			delete(env, entry.String())
		} else if env[name].String() == value.String() {
			delete(env, name)
		}
	}
	return env
}

// matches is glob(3), whose wildcards skip hidden files, without dangling links.
func (u *unit) matches(pattern string) []string {
	var files []string
	candidates, _ := rootfs.Glob(u.fsys, pattern)
	for _, file := range candidates {
		hidden := strings.HasPrefix(path.Base(file), ".") && !strings.HasPrefix(path.Base(pattern), ".")
		if !hidden && !isDangling(u.fsys, file) {
			files = append(files, file)
		}
	}
	return files
}

func isDangling(fsys fs.FS, file string) bool {
	target, _ := rootfs.Resolve(fsys, file)
	_, err := rootfs.Stat(fsys, file)
	return rootfs.IsMissing(err) && target != "/dev/null"
}

// isText reports whether systemd accepts an environment file. Comments may be in any encoding.
func isText(file text) bool {
	for _, value := range assignments(file) {
		if !utf8.ValidString(value.String()) {
			return false
		}
	}
	return !strings.Contains(file.String(), "\x00")
}
