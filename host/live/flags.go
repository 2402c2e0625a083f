package live

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// compareFlags compares the running daemon's arguments with those of its service,
// if both are known for certain. It names options and never their values, which
// may be secret.
func compareFlags(root fs.FS, node *host.Node) runtimeconfig.Findings {
	program := string(node.Daemon.Name())
	if node.Daemon.Name() == runtimeconfig.Docker {
		program = "dockerd"
	}
	if node.Unit == "" || node.User != "" {
		return nil
	}
	next, err := service.Read(root, distro.DaemonUnit(node.Unit), program)
	if err != nil || next == nil || len(next.Doubts) > 0 {
		return nil
	}
	// Several may run, as when Docker has a containerd of its own. One must be the service's.
	var nearest *service.Command
	var options []string
	for _, now := range service.Running(root, program) {
		differing := differingOptions(now, next)
		if nearest == nil || len(differing) < len(options) {
			nearest, options = now, differing
		}
	}
	if len(options) == 0 {
		return nil
	}
	return runtimeconfig.Findings{{
		Code: codeFlagsDiffer, Severity: runtimeconfig.SeverityWarning,
		Position: runtimeconfig.Position(next.Program.Position),
		Related:  []runtimeconfig.Position{{File: nearest.File}},
		Message:  fmt.Sprintf("the running %s and its service differ in %s", program, strings.Join(options, ", ")),
		Remedy:   "If the service is right, have the service manager reread its files, and restart " + node.Unit + ".",
	}}
}

func differingOptions(a, b *service.Command) []string {
	differing := optionValues(a)
	for name, values := range optionValues(b) {
		if other, ok := differing[name]; ok && slices.Equal(values, other) {
			delete(differing, name)
		} else {
			differing[name] = values
		}
	}
	return slices.Sorted(maps.Keys(differing))
}

// optionValues groups the words by option, so that neither order nor "=" counts.
// "--label=a -Hfd:// --label b" becomes {"--label": [a b], "-H": [fd://]}.
func optionValues(command *service.Command) map[string][]string {
	values := map[string][]string{}
	name := "their arguments"
	for _, word := range command.Args {
		value := word.Text
		switch {
		case strings.HasPrefix(value, "--"):
			name, value, _ = strings.Cut(value, "=")
		case strings.HasPrefix(value, "-") && len(value) > 1:
			name, value = value[:2], strings.TrimPrefix(value[2:], "=")
		}
		values[name] = append(values[name], strings.Fields(value)...)
	}
	return values
}
