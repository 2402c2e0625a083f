package service

import (
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Running returns the commands of the node's processes that run a program with
// the given base name. It leaves out those that it can tell are in a container.
func Running(fsys fs.FS, program string) []*Command {
	var commands []*Command
	nodeNamespace, _ := rootfs.ReadLink(fsys, "/proc/1/ns/pid")
	entries, _ := rootfs.ReadDir(fsys, "/proc")
	for _, entry := range entries {
		if isPID := strings.Trim(entry.Name(), digits) == ""; !isPID {
			continue
		}
		process := "/proc/" + entry.Name()
		argv := readList(fsys, process+"/cmdline")
		if len(argv) == 0 || path.Base(argv[0].Text) != program {
			continue
		}
		namespace, err := rootfs.ReadLink(fsys, process+"/ns/pid")
		inContainer := err == nil && nodeNamespace != "" && namespace != nodeNamespace
		if inContainer {
			continue
		}
		command := &Command{File: process + "/cmdline", Program: argv[0], Args: argv[1:], Env: map[string]Word{}}
		command.WorkingDirectory, _ = rootfs.ReadLink(fsys, process+"/cwd")
		for _, variable := range readList(fsys, process+"/environ") {
			name, value, _ := strings.Cut(variable.Text, "=")
			command.Env[name] = Word{value, variable.Position}
		}
		commands = append(commands, command)
	}
	return commands
}

// readList reads words that each end in a NUL. A process that has gone has none.
func readList(fsys fs.FS, file string) []Word {
	content, _ := rootfs.ReadFile(fsys, file)
	if len(content) == 0 {
		return nil
	}
	var words []Word
	for word := range strings.SplitSeq(strings.TrimSuffix(string(content), "\x00"), "\x00") {
		words = append(words, Word{word, tree.Position{File: file}})
	}
	return words
}
