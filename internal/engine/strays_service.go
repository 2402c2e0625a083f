package engine

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

var (
	// shellAssignment matches a line of a file such as /etc/default/docker.
	shellAssignment = regexp.MustCompile(`^\s*(?:export\s+)?(\w+)=(.*)`)
	flagsVariable   = regexp.MustCompile(`(OPTS|OPTIONS|ARGS|FLAGS)$`)
	proxyVariable   = regexp.MustCompile(`(?i)^https?_proxy$`)
	flagName        = regexp.MustCompile(`(?:^|[\s"'])(--?[A-Za-z][\w-]*)`)
)

// isSystemdService reports whether a unit starts the daemon. A script can use a variable in any way.
func (l *Launch) isSystemdService() bool { return path.Ext(l.Command.File) == ".service" }

// unreadVariables finds flags and proxies in variables that never reach the daemon.
func (l *Launch) unreadVariables() (findings []Finding) {
	if !l.isSystemdService() {
		return nil
	}
	report := func(name string, at tree.Position, remedy string) {
		f := Problem(l.Strays.UnreadVariable, at, "%s does not pass this %s to %s", path.Base(l.Command.File), name, l.Title)
		findings = append(findings, f.SeeAt(l.Command.Program.Position).Do("%s", remedy).Warning())
	}
	forFlags := "Check what it would change, then put that in " + l.MainFile + "; or delete it."
	for _, name := range slices.Sorted(maps.Keys(l.Command.Env)) {
		if value := l.Command.Env[name]; l.losesFlags(name, value.Text) {
			report(name, value.Position, forFlags)
		}
	}
	for _, folder := range []string{"/etc/default/", "/etc/sysconfig/"} {
		file := folder + string(l.Name)
		text, _ := rootfs.ReadFile(l.Node, file)
		for i, line := range strings.Split(string(text), "\n") {
			match, at := shellAssignment.FindStringSubmatch(line), tree.Position{File: file, Line: i + 1}
			// What the unit loads from this file has been looked at above.
			if match == nil || l.Command.Env[match[1]].Position.File == file {
				continue
			}
			name, value := match[1], strings.Trim(match[2], "\"' \t\r")
			switch {
			case l.losesFlags(name, match[2]):
				report(name, at, forFlags)
			case proxyVariable.MatchString(name) && value != "" && !l.hasVariable(name):
				report(name, at, "Set it with Environment= in a drop-in of the unit; or delete it.")
			}
		}
	}
	return findings
}

func (l *Launch) hasVariable(name string) bool {
	return l.Command.Env[strings.ToLower(name)].Text+l.Command.Env[strings.ToUpper(name)].Text != ""
}

// losesFlags reports whether a variable holds a flag that the command lacks.
func (l *Launch) losesFlags(name, value string) bool {
	value, _, _ = strings.Cut(value, " #")
	isLost := func(match []string) bool {
		hasIt := func(arg service.Word) bool { return strings.Contains(arg.Text, match[1]) }
		return !slices.ContainsFunc(l.Command.Args, hasIt)
	}
	return flagsVariable.MatchString(name) && slices.ContainsFunc(flagName.FindAllStringSubmatch(value, -1), isLost)
}

// unreadUnitDropIns finds those of the unit that systemd passes over for their names.
func (l *Launch) unreadUnitDropIns() (findings []Finding) {
	if !l.isSystemdService() {
		return nil
	}
	names, _ := rootfs.Glob(l.Node, "/etc/systemd/system/"+path.Base(l.Command.File)+".d/*")
	for _, name := range names {
		extension := path.Ext(name)
		isMisnamed := slices.Contains([]string{"", ".txt", ".cfg", ".config", ".service"}, extension)
		if text, _ := rootfs.ReadFile(l.Node, name); isMisnamed && strings.Contains(string(text), "[Service]") {
			f := Problem(l.Strays.UnreadFile, tree.Position{File: name, Line: 1}, "systemd reads only drop-ins that end in .conf")
			findings = append(findings, f.Do("Check what it would change, then rename it; or delete it.").Warning())
		}
	}
	return findings
}
