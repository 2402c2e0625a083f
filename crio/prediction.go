package crio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	defaultPath  = []string{"runtime", "default_runtime"}
	specDirsPath = []string{"runtime", "cdi_spec_dirs"}
	handlersPath = []string{"runtime", "runtimes"}
)

func handlerPath(name string, keys ...string) []string {
	return slices.Concat(handlersPath, []string{name}, keys)
}

// prediction is what one release makes of a setup.
type prediction struct {
	*setup
	release release.Number
	// entries holds the last entry for each dotted path.
	entries map[string]*entry
	// handlers are all that are declared, dropped ones included.
	handlers map[string]*handler
	findings runtimeconfig.Findings
	// fatal numbers the findings that stop the daemon.
	fatal []int
}

func (s *setup) predict(n release.Number) *prediction {
	p := &prediction{setup: s, release: n, entries: map[string]*entry{}, handlers: map[string]*handler{}}
	for _, doubt := range s.command.Doubts {
		if at := runtimeconfig.Position(doubt.Position); doubt.Fatal {
			p.fail(codeServiceRefused, at, "Correct the service.", "%s", doubt.Cause)
		} else {
			p.note(finding(codeUnknownFlags, runtimeconfig.SeverityWarning, at, "%s", doubt.Cause), "State the flags in the service's files, or give them as Daemon.Args.")
		}
	}
	p.applyDefaults()
	for _, f := range s.files {
		p.applyFile(f)
	}
	p.applyFlags()
	p.checkValues()
	p.loadHandlers()
	return p
}

func (p *prediction) applyDefaults() {
	// Neither call can fail on these values.
	defaults, _ := model.Encode(builtIn(p.release))
	defaults, _ = defaults.With(inFile([]string{"api", "listen"}), tree.NewString(defaultSocket))
	decoder{prediction: p}.table(defaults, schema, nil)
}

// predictions returns one for the stated release. For an unknown one, it returns
// the guesses under which the daemon starts, or else the newest.
func (s *setup) predictions() []*prediction {
	if s.stated != 0 {
		return []*prediction{s.predict(max(s.stated, oldest))}
	}
	var all []*prediction
	for _, n := range guesses {
		all = append(all, s.predict(n))
	}
	if running := slices.DeleteFunc(slices.Clone(all), (*prediction).exits); len(running) > 0 {
		return running
	}
	return all[:1]
}

// releaseFinding says which rules stand in for those of the release, if any.
func (p *prediction) releaseFinding() runtimeconfig.Findings {
	var f runtimeconfig.Finding
	switch {
	case p.stated == 0:
		f = finding(codeUnknownRelease, runtimeconfig.SeverityInfo, f.Position, "the release of CRI-O is not known, so the rules of %s are used", p.release)
		f.Remedy = "State the release."
	case p.stated < oldest || p.stated.Series() > newest:
		f = finding(codeUnknownRelease, runtimeconfig.SeverityInfo, f.Position, "the rules of CRI-O %s are not known, so those of %s are used", p.stated, min(p.release, newest))
	default:
		return nil
	}
	return runtimeconfig.Findings{f}
}

func (p *prediction) assign(e *entry) {
	id := tree.FormatPath(e.path)
	e.replaced, p.entries[id] = p.entries[id], e
}

func (p *prediction) entry(path ...string) *entry { return p.entries[tree.FormatPath(path)] }

// sorted returns the entries in effect, by path.
func (p *prediction) sorted() []*entry {
	return slices.SortedFunc(maps.Values(p.entries), func(a, b *entry) int { return slices.Compare(a.path, b.path) })
}

func (p *prediction) defaultName() string {
	return cmp.Or(p.entry(defaultPath...).get().Str(), builtInRuntime(p.release))
}

func (p *prediction) usesSystemd() bool {
	return p.entry("runtime", "cgroup_manager").get().Str() == "systemd"
}

func (p *prediction) exits() bool { return len(p.fatal) > 0 }

func (p *prediction) fatalFindings() (fatal runtimeconfig.Findings) {
	for _, i := range p.fatal {
		fatal = append(fatal, p.findings[i])
	}
	return fatal
}

func finding(code runtimeconfig.Code, severity runtimeconfig.Severity, at runtimeconfig.Position, format string, args ...any) runtimeconfig.Finding {
	return runtimeconfig.Finding{Code: code, Severity: severity, Position: at, Message: secret.Text(fmt.Sprintf(format, args...))}
}

func (p *prediction) note(f runtimeconfig.Finding, remedy string) {
	f.Remedy = remedy
	p.findings = append(p.findings, f)
}

// fail notes something that makes the daemon exit.
func (p *prediction) fail(code runtimeconfig.Code, at runtimeconfig.Position, remedy, format string, args ...any) {
	p.fatal = append(p.fatal, len(p.findings))
	p.note(finding(code, runtimeconfig.SeverityError, at, "CRI-O does not start: "+format, args...), remedy)
}

// offer gives the latest finding its fix.
func (p *prediction) offer(fix runtimeconfig.Edit) { p.findings[len(p.findings)-1].Fix = fix }

// relate adds a place to the latest finding.
func (p *prediction) relate(at runtimeconfig.Position) {
	if latest := &p.findings[len(p.findings)-1]; at.File != "" {
		latest.Related = append(latest.Related, at)
	}
}
