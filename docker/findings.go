package docker

import (
	"strconv"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// releaseFinding is a finding that holds for some releases.
type releaseFinding struct {
	engine.Finding
	when releases
	// mayBeFatal marks a warning on which dockerd exits, unless a flag that is not known settles it.
	mayBeFatal bool
}

// findingList collects the findings of all releases at once.
type findingList struct {
	findings []releaseFinding
	// exiting are the releases that do not start.
	exiting releases
}

func (list *findingList) add(when releases, f engine.Finding) {
	if when.meets(every) {
		list.findings = append(list.findings, releaseFinding{Finding: f, when: when & every})
	}
}

func (list *findingList) warn(when releases, f engine.Finding) { list.add(when, f.Warning()) }

// exit records a reason for some releases not to start.
func (list *findingList) exit(when releases, f engine.Finding) {
	list.exiting |= when & every
	list.add(when, f)
}

// on returns the findings that hold for any of the releases.
func (list *findingList) on(targets releases) (findings []engine.Finding) {
	for _, f := range list.findings {
		if f.when.meets(targets) {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}

// exitUnlessFlagged is exit for a setting that needs another, which an unknown flag could supply.
func (p *prediction) exitUnlessFlagged(when releases, f engine.Finding) {
	if !p.hasUnknownFlags {
		p.exit(when, f)
		return
	}
	f.Message += "; dockerd exits unless the flags that are not known settle that"
	p.findings = append(p.findings, releaseFinding{f.Warning(), when & every, true})
}

// badValue records that an option's value, or an item of it, is not what dockerd wants.
func (p *prediction) badValue(when releases, n *tree.Node, want string, path ...string) {
	if when.meets(every) && !p.hasEnough(when) {
		f := p.problem(codeBadValue, n, "dockerd rejects %s in %s", show(n, path...), tree.FormatPath(path))
		p.exit(when, f.Do("Make it %s.", want))
	}
}

// hasEnough reports whether some releases exit on so many faults that one more need not be named.
func (p *prediction) hasEnough(when releases) bool {
	return len(p.findings) >= engine.ManyFaults && when&^p.exiting == 0
}

// clash records two settings that some releases refuse together.
func (p *prediction) clash(when releases, n, other *tree.Node, message, remedy string) {
	p.exit(when, p.problem(codeIncompatible, n, "%s", message).SeeAt(p.at(other)).Do("%s", remedy))
}

// lack records a setting that some releases refuse unless the option needed is set too.
func (p *prediction) lack(when releases, n *tree.Node, needed, remedy string) {
	p.exitUnlessFlagged(when, p.problem(codeIncompatible, n, "%q needs %q", n.Key, needed).Do("%s", remedy))
}

// problem starts a finding on a value of the file or of a flag. A nil one has no position.
func (l *launch) problem(code runtimeconfig.Code, n *tree.Node, format string, args ...any) engine.Finding {
	return engine.Problem(code, l.at(n), format, args...)
}

func (l *launch) at(n *tree.Node) tree.Position { return tree.Position(l.flags.origin(n).Position) }

// show returns a value for a message, without its secrets.
func show(n *tree.Node, path ...string) string { return engine.Show(path, n) }

// quote returns other people's text for a message, without its secrets.
func quote(s string) string { return strconv.Quote(secret.Text(s)) }
