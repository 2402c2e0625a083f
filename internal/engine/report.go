package engine

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Inspect predicts what the daemon loads from a node at its next start.
func (d Daemon) Inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	if err := argument.NotNil("node", node); err != nil {
		return nil, err
	}
	l, err := d.Launch(node)
	if err != nil {
		return nil, err
	}
	r, err := l.report()
	if err != nil {
		return nil, l.explainUnseen(err)
	}
	r.findings = append(r.findings, r.launch.strays(r.prediction)...)
	if r.prediction.Summary().IsPartial() {
		r.findings = certainOnly(r.findings)
	}
	r.Findings = l.withFixes(r.findings)
	l.warnOfOwners(r.Findings)
	return r.public(), nil
}

// inspect is Inspect on another state of the node, without fixes.
func (l *Launch) inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	r, err := l.On(node).report()
	if err != nil {
		return nil, err
	}
	return r.public(), nil
}

// report is what a daemon loads, with fixes that have not been judged yet.
type report struct {
	*runtimeconfig.Effective
	// launch is the one that the prediction was made on.
	launch     *Launch
	prediction Prediction
	findings   []Finding
	// relocate is set if the positions are in files that a provisioner has yet to write.
	relocate func(*runtimeconfig.Position)
}

// Upcoming returns the launch on the files that the node's provisioner will write next.
func (l *Launch) Upcoming() (*Launch, Provisioner, []Finding, error) {
	provisioner, err := l.provisioner()
	if provisioner == nil {
		return l, nil, nil, err
	}
	node, findings := provisioner.Upcoming()
	next := l.On(node)
	next.obstacles = nil
	var doubts []Finding
	for _, f := range findings {
		if f.Severity == runtimeconfig.SeverityError {
			next.obstacles = append(next.obstacles, f)
		} else {
			doubts = append(doubts, f)
		}
	}
	return next, provisioner, doubts, nil
}

func (l *Launch) report() (*report, error) {
	l, provisioner, doubts, err := l.Upcoming()
	if err != nil {
		return nil, err
	}
	all, err := l.predict()
	if err != nil {
		return nil, err
	}
	p := likeliest(all)
	loaded, advice := p.Describe()
	loaded.Daemon, loaded.Release, loaded.Outcome = l.Name, l.StatedRelease, p.Summary().Outcome
	loaded.Settings, loaded.CDI.SpecDirs = orNone(loaded.Settings), orNone(loaded.CDI.SpecDirs)
	loaded.Files = []string{}
	for _, f := range p.Files() {
		if f.Fault == nil {
			loaded.Files = append(loaded.Files, f.Name)
		}
	}

	r := &report{Effective: loaded, launch: l, prediction: p}
	r.findings = slices.Concat(p.Summary().Faults, advice, l.caveats([]Prediction{p}), l.otherReleases(p, all), doubts)
	loaded.Findings = Public(r.findings)
	if provisioner != nil {
		r.relocate = provisioner.Relocate(l.Node)
	}
	return r, nil
}

// orNone returns an empty list for nil, which JSON would show as null.
func orNone[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// caveats returns what limits the predictions of these releases.
func (l *Launch) caveats(predictions []Prediction) (findings []Finding) {
	at := inFile(l.MainFile)
	untested := func(relation string, nearest release.Number, remedy string) {
		f := Problem(l.Codes.UntestedRelease, at, "%s %s is %s than %s, whose rules are used",
			l.Title, l.Release, relation, nearest).Do("%s", remedy).Info()
		// The fault may be that of our rules.
		if predictions[0].Summary().Outcome != runtimeconfig.Runs {
			f = f.Warning()
		}
		findings = append(findings, f)
	}
	switch {
	case l.Release == 0:
		titles := make([]string, len(predictions))
		for i, p := range predictions {
			titles[i] = p.Summary().Title
		}
		const message = "the release is unknown, so this goes by the rules of %s"
		findings = append(findings, l.unknownRelease(at, message, strings.Join(titles, ", ")))
	case l.Release.Series() > l.Newest:
		untested("newer", l.Newest, "Update this library.")
	case l.Release < l.Oldest:
		untested("older", l.Oldest, "Upgrade the daemon.")
	}
	for _, doubt := range l.Command.Doubts {
		f := Problem(l.Codes.UnknownFlags, doubt.Position, "%s may get flags that are not known: %s",
			l.Title, doubt.Cause).Do("State the flags in the service's files, or give them as Daemon.Args.")
		if doubt.Unseen {
			f = f.Do(MountTheService)
		}
		if !doubt.Fatal {
			findings = append(findings, f.Warning())
		}
	}
	return append(findings, predictions[0].Summary().unseen...)
}

// otherReleases says what would go wrong on the other releases that can read the files.
func (l *Launch) otherReleases(shown Prediction, all []Prediction) (findings []Finding) {
	for _, other := range all {
		if fitness(other) == unfit || fitness(other) >= fitness(shown) {
			continue
		}
		v := other.Summary()
		for _, f := range v.Faults {
			if !slices.ContainsFunc(findings, func(earlier Finding) bool { return earlier.Position == f.Position }) {
				findings = append(findings, l.unknownRelease(f.At(), "if this is %s, %s", v.Title, f.Message))
			}
		}
	}
	return findings
}

// RemedyGiveRelease is the remedy for whatever an unknown release leaves open.
const RemedyGiveRelease = "Give the release, with -release or the field Release."

func (l *Launch) unknownRelease(at tree.Position, format string, args ...any) Finding {
	return Problem(l.Codes.UnknownRelease, at, format, args...).Do(RemedyGiveRelease).Info()
}

// public returns the report with its positions where a person can see them.
func (r *report) public() *runtimeconfig.Effective {
	if r.relocate != nil {
		eachPosition(r.Effective, r.relocate)
	}
	return r.Effective
}

func eachPosition(loaded *runtimeconfig.Effective, visit func(*runtimeconfig.Position)) {
	for name, runtime := range loaded.Runtimes {
		visit(&runtime.Position)
		loaded.Runtimes[name] = runtime
	}
	for i, setting := range loaded.Settings {
		visit(&loaded.Settings[i].Origin.Position)
		for j := range setting.Shadows {
			visit(&setting.Shadows[j].Origin.Position)
		}
	}
	for i, f := range loaded.Findings {
		if f.Code.Kind() == runtimeconfig.KindStale {
			continue // it is about the file as it is now
		}
		visit(&loaded.Findings[i].Position)
		for j := range f.Related {
			visit(&f.Related[j])
		}
	}
}

// CgroupDriver returns the driver that is, or is not, systemd.
func CgroupDriver(systemd bool) runtimeconfig.CgroupDriver {
	if systemd {
		return runtimeconfig.Systemd
	}
	return runtimeconfig.Cgroupfs
}
