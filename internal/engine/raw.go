package engine

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	// Error. A raw write would hide settings of another file, as a drop-in for containerd 1 hides the main
	// file's whole CRI table. It is a warning where the write leaves out settings of its own file, or
	// replaces one of CRI-O's handlers.
	codeLosesSettings runtimeconfig.Code = "plan.loses-settings"
)

// judgeRawWrites stands in for the goal that a caller's own write lacks: it must last, and
// must not take away settings unnoticed. It returns warnings, or a refusal.
func (l *Launch) judgeRawWrites(plan *review.Plan) (runtimeconfig.Findings, error) {
	isRaw := func(c *review.Change) bool { return plan.Written[c.Path] == review.Raw }
	if !slices.ContainsFunc(plan.Changes, isRaw) {
		return nil, nil
	}
	without := l.On(plan.After(slices.DeleteFunc(slices.Clone(plan.Changes), isRaw)))
	without.IsTransient = plan.Transient
	without, provisioner, _, err := without.Upcoming()
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, c := range plan.Changes {
		if provisioner != nil && isRaw(c) {
			findings = append(findings, provisioner.Overwrites(c.Path)...)
		}
	}
	with, _, _, err := l.On(plan.After(plan.Changes)).Upcoming()
	if err != nil {
		return nil, err
	}
	losses, err := lossesBetween(without, with)
	if err != nil {
		return nil, err
	}
	all := Public(append(findings, losses...))
	if faults := all.Errors(); len(faults) > 0 {
		return nil, &runtimeconfig.RefusedError{Reason: "a write would do more, or less, than it seems to", Findings: faults}
	}
	return all, nil
}

// lossesBetween returns a finding for each file whose settings some release no longer has in after.
func lossesBetween(before, after *Launch) ([]Finding, error) {
	targets, err := before.Targets()
	if err != nil {
		return nil, err
	}
	all, err := after.Predict(after)
	for _, now := range all {
		isSameRelease := func(p Prediction) bool { return p.Summary().Title == now.Summary().Title }
		if i := slices.IndexFunc(targets, isSameRelease); i >= 0 && fitness(now) != unfit {
			if findings := before.losses(targets[i], now); findings != nil {
				return findings, nil
			}
		}
	}
	return nil, err
}

// losses compares the launch's own prediction with that of the same release on other files.
func (l *Launch) losses(old, now Prediction) (findings []Finding) {
	lost := map[string][][]string{}
	for _, c := range Differences(old, now) {
		was, is := old.Setting(c.Path).Origin, now.Setting(c.Path).Origin
		if was.Kind == runtimeconfig.FromFile && is.Kind == runtimeconfig.FromDefault {
			lost[was.File] = append(lost[was.File], c.Path)
		}
	}
	// A file that is no longer read was removed, or dropped from the imports, on purpose.
	for _, f := range now.Files() {
		keys := lost[f.Name]
		if keys == nil {
			continue
		}
		text, _ := rootfs.ReadFile(l.Node, f.Name)
		isRewritten := f.Doc == nil || !bytes.Equal(text, f.Doc.Bytes())
		isOutsideRuntimes := func(key []string) bool { return !tree.HasPrefix(key, now.Summary().RuntimesKey) }
		isMeant := isRewritten || (l.ReplacesRuntimes && !slices.ContainsFunc(keys, isOutsideRuntimes))
		finding := Problem(codeLosesSettings, inFile(f.Name), "%s would lose these settings of this file: %s",
			old.Summary().Title, listOfKeys(old, keys)).
			Do("If they are to stay, repeat them in what is written, or make the change with Daemon.Overlay.")
		if isMeant {
			finding = finding.Warning()
		}
		findings = append(findings, finding)
	}
	return findings
}

func listOfKeys(p Prediction, keys [][]string) string {
	const most = 5
	var names []string
	for _, key := range keys[:min(len(keys), most)] {
		names = append(names, secret.Text(p.Setting(key).Name))
	}
	if len(keys) > most {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}
