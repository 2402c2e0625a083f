package service

import (
	"io/fs"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// OfLogin returns the command that a person runs, with NAME=value entries for its environment.
// If those are nil, they come from /etc/environment. The node may be nil.
func OfLogin(node fs.FS, entries []string) *Command {
	if entries == nil && node != nil {
		content, _ := rootfs.ReadFile(node, "/etc/environment")
		entries = strings.Split(string(content), "\n")
	}
	command := &Command{Env: map[string]Word{}}
	for _, entry := range entries {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(entry), "export "), "=")
		command.Env[name] = Word{Text: strings.Trim(value, `"'`)}
	}
	return command
}
