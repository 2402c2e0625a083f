package nvidia

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/installed"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// The packaged toolkit has one config.toml for all of a node's daemons, so a change
// to its list of low-level runtimes reaches their containers too.

// otherDaemons returns the views of the node's other installed daemons.
func (v *view) otherDaemons() []*view {
	var others []*view
	for _, other := range []struct {
		runtimeconfig.Daemon
		program string
	}{
		{containerd.Daemon{}, installed.Containerd.Name},
		{docker.Daemon{}, installed.Dockerd.Name},
		{crio.Daemon{}, installed.CRIO.Name},
		{podman.Daemon{}, installed.Podman.Name},
	} {
		if other.Name() == v.daemon.Daemon || !v.isInstalled(other.Name(), other.program) {
			continue
		}
		if seen, err := inspect(other.Daemon, v.node); err == nil && seen.daemon.Outcome == runtimeconfig.Runs {
			others = append(others, seen)
		}
	}
	return others
}

// isInstalled is false for a daemon that is masked, or of which only configuration is left.
func (v *view) isInstalled(daemon runtimeconfig.DaemonName, program string) bool {
	if daemon == runtimeconfig.Containerd && distro.Detect(v.node) != nil {
		return true
	}
	if command, _ := service.Read(v.node, string(daemon)); command != nil {
		return canStart(command)
	}
	return hasProgram(v.node, program, rootfs.DefaultPath)
}

// canStart is false for a unit that is masked or broken.
func canStart(command *service.Command) bool {
	return !slices.ContainsFunc(command.Doubts, func(d service.Doubt) bool { return d.Fatal })
}

// keepForOtherDaemons makes the view of a draft show what the owner wrote for other daemons.
// A draft starts without those changes, but its plan leaves them unless it writes the file.
func (v *view) keepForOtherDaemons(plan *review.Plan) {
	if plan.Owner == "" {
		return
	}
	v.kept = map[string]fs.FS{}
	for _, record := range plan.Book.Records(plan.Owner) {
		_, isWritten := plan.Written[record.Path]
		isForOthers := len(record.Daemons) > 0 && !slices.Contains(record.Daemons, string(v.daemon.Daemon))
		if isForOthers && !isWritten {
			v.kept[record.Path] = plan.Node
		}
	}
}

// rewrappedElsewhere reports the runtimes of other daemons that a change of a config.toml gives
// another low-level runtime. That is an error for a default, which runs all of its daemon's containers.
func (v *view) rewrappedElsewhere(before, after *toolkitConfig) runtimeconfig.Findings {
	if slices.Equal(before.candidates(), after.candidates()) {
		return nil
	}
	var findings runtimeconfig.Findings
	for _, other := range v.otherDaemons() {
		from, worked := other.wrapped(before)
		to, _ := other.wrapped(after)
		// Another copy of runc reads the same state.
		if !worked || path.Base(from) == path.Base(to) || other.isSameProgram(from, to) {
			continue
		}
		for _, r := range other.toolkitRuntimes() {
			if !r.reads(after) {
				continue
			}
			subject := fmt.Sprintf("%s's %s shares this file, and", other.daemon.Daemon, r.subject)
			f := rewrapped(subject, after, lowLevel{program: from}, lowLevel{program: to})
			f.Related = []runtimeconfig.Position{r.position}
			if r.name == other.daemon.Default {
				f.Severity = runtimeconfig.SeverityError
			}
			findings = append(findings, f)
		}
	}
	return findings
}
