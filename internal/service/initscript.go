package service

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// readInitScript returns nil if the node has no OpenRC or SysV script of that name.
func readInitScript(fsys fs.FS, name string, programs []string) (*Command, error) {
	file := "/etc/init.d/" + name
	if !rootfs.Exists(fsys, file) {
		file = "/etc/rc.d/init.d/" + name
	}
	script, err := readText(fsys, file)
	if err != nil && !rootfs.IsMissing(err) && !rootfs.IsUnseen(err) {
		return nil, err
	}
	if len(script) == 0 {
		return nil, nil
	}
	sh := newShell(fsys)
	var argv []text
	if interpreter, _ := script.until("\n"); strings.Contains(interpreter.String(), "openrc-run") {
		argv, err = openRC(sh, name, file, script[0])
	} else {
		err = sh.source(file)
		argv = sysV(sh.commands, append(slices.Clip(programs), name))
	}
	if err != nil {
		return nil, err
	}
	c := &Command{File: file}
	at := tree.Position{File: file}
	for _, command := range sh.opaque {
		c.doubt(command.position(), "only running this command would tell which options it sets")
	}
	for _, name := range sh.unseen {
		c.doubtUnseen(at, name)
	}
	c.setEnv(sh.environment())
	if len(argv) > 0 && argv[0].isKnown() {
		c.Program = argv[0].word(at)
	} else {
		c.doubt(at, "only running the script would tell all of how it starts %s", name)
	}
	c.setArgs(argv[min(1, len(argv)):], at)
	return c, nil
}

// openRC reads the service's conf.d file and then its script, and evaluates the
// command and command_args that they set. Text that we make up gets the position of start.
func openRC(sh *shell, name, script string, start char) ([]text, error) {
	sh.variables["RC_SVCNAME"] = start.replacedBy(name)
	sh.variables["SVCNAME"] = start.replacedBy(name)
	for _, file := range []string{"/etc/conf.d/" + name, script} {
		if err := sh.source(file); err != nil {
			return nil, err
		}
	}
	program, args := sh.variables["command"], sh.variables["command_args"]
	if len(program) == 0 {
		// The script starts the daemon itself. Its conf.d file still states the options.
		program = start.asUnknown()
		args = sh.variables[strings.ToUpper(name)+"_OPTS"]
	}
	// The values are unquoted where OpenRC evaluates them, so line ends count as spaces.
	line := slices.Concat(program, start.replacedBy(" "), args)
	for i, c := range line {
		if c.b == '\n' {
			line[i].b = ' '
		}
	}
	words, _ := splitCommand(line)
	return sh.fields(words), nil
}

// sysV finds the command that starts one of programs, directly or through a usual launcher.
func sysV(commands [][]text, programs []string) []text {
	for _, command := range commands {
		index := func(match ...string) int {
			matches := func(word text) bool { return slices.Contains(match, path.Base(word.String())) }
			return slices.IndexFunc(command, matches)
		}
		program := index(programs...)
		if program < 0 {
			continue
		}
		if index("start-stop-daemon") == 0 && index("--start", "-S") > 0 {
			// start-stop-daemon --start --exec /usr/bin/dockerd -- --debug
			if dashes := index("--"); dashes > program {
				return append([]text{command[program]}, command[dashes+1:]...)
			}
			return command[program : program+1]
		}
		hasLauncher := index("daemon", "exec", "nohup", "unshare") == 0
		isDirect := program == 0 && command[0].hasPrefix("/")
		if hasLauncher || isDirect {
			return command[program:]
		}
	}
	return nil
}
