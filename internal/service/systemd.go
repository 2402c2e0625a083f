package service

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// command loads a unit and its drop-ins. It returns nil if the manager has no such unit.
func (m manager) command(name string) (*Command, error) {
	file, id := m.locate(name)
	if file == "" {
		return nil, nil
	}
	content, err := m.read(file)
	c := &Command{File: file}
	switch {
	case rootfs.IsMissing(err):
		return nil, nil
	case rootfs.IsUnseen(err):
		c.doubtUnseen(tree.Position{File: file}, "the target of "+file)
		return c, nil
	case err != nil:
		return nil, err
	}
	u := &unit{manager: m, name: id, environment: map[string]text{}}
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
		content, err := m.read(dropIn)
		if rootfs.IsUnseen(err) {
			c.doubtUnseen(tree.Position{File: dropIn}, "the target of "+dropIn)
		} else if err != nil && !rootfs.IsMissing(err) {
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
	c.unit = u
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
	c.Program = line.program.word(at)
	if !line.program.isKnown() {
		c.Program.Text = path.Base(c.Program.Text)
	}
	args, err := line.expand(env)
	if err != nil {
		return at.Errorf("the command is %v", err)
	}
	c.setArgs(args, at)
	return nil
}

// expand returns the command's arguments, with its variables replaced.
func (line execLine) expand(env map[string]text) ([]text, error) {
	budget := maxText
	variable := func(name string) text {
		budget -= len(env[name])
		if budget < 0 {
			return nil
		}
		return env[name]
	}
	var args []text
	for _, word := range line.args {
		if line.has(prefixNoExpansion) {
			args = append(args, word)
		} else {
			args = append(args, expand(word, variable)...)
		}
	}
	if budget < 0 {
		return nil, errTooLong
	}
	if line.has(prefixOwnName) && len(args) > 0 {
		args = args[1:]
	}
	return args, nil
}

// variables returns the environment, in which files beat Environment= whatever their order.
func (u *unit) variables(c *Command) map[string]text {
	env := maps.Clone(u.environment)
	for _, entry := range u.environmentFiles {
		u.readEnvironmentFile(entry, env, c)
	}
	// UnsetEnvironment=A removes A, and UnsetEnvironment=A=1 only if it is 1.
	for _, entry := range u.unset {
		name, value, hasValue := entry.assignment()
		if !hasValue {
			delete(env, entry.String())
		} else if env[name].String() == value.String() {
			delete(env, name)
		}
	}
	return env
}

// readEnvironmentFile adds the variables of one EnvironmentFile= to env, and its doubts to c.
func (u *unit) readEnvironmentFile(entry text, env map[string]text, c *Command) {
	pattern, optional := strings.CutPrefix(entry.String(), "-")
	at := entry[0].position()
	files := u.matches(pattern)
	if entry.isKnown() && rootfs.HidesMatches(u.fsys, pattern) {
		c.doubtUnseen(at, pattern)
	} else if len(files) == 0 {
		inRun := strings.HasPrefix(pattern, "/run/") || strings.HasPrefix(pattern, "/var/run/")
		expected := u.hasStartPre || !optional
		switch {
		case !entry.isKnown():
			c.doubt(at, "the name of an environment file depends on something that only the running system knows")
		case inRun && expected:
			c.doubt(at, "the environment file %s is made at run time and is not there yet", pattern)
		case !optional:
			c.refuse(at, "the environment file %s does not exist", pattern)
		}
	}
	for _, file := range files {
		content, err := u.read(file)
		switch {
		case err != nil:
			c.doubt(at, "%v", err)
		case isText(content):
			maps.Insert(env, assignments(content))
			u.filesRead = append(u.filesRead, file)
		case !optional:
			c.refuse(at, "the environment file %s is not UTF-8 text", file)
		}
	}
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
