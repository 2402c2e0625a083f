package containerd

import (
	"cmp"
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

type sealed = seal.Mark

// Daemon is containerd on a node. The zero value works out what it can from the
// node's files.
type Daemon struct {
	// Release is containerd's own, such as "1.7.35". If it is empty, Inspect uses
	// the newest rules that can read the files, and an edit must be right on every
	// release that can.
	Release string
	// ConfigPath is the main file. The default is that of the --config flag, of the
	// node's distribution, or /etc/containerd/config.toml.
	ConfigPath string
	// Args are the daemon's arguments. If nil, they come from the node's service.
	Args []string

	sealed
}

var _ runtimeconfig.Daemon = Daemon{}

// Name returns [runtimeconfig.Containerd].
func (Daemon) Name() runtimeconfig.DaemonName { return runtimeconfig.Containerd }

// Inspect predicts what containerd loads from the node at its next start. Settings
// are keyed as in the release's newest config version.
func (d Daemon) Inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	upcoming, unknown := d.upcoming(node)
	p, err := d.predict(upcoming)
	if err != nil {
		return nil, err
	}
	effective := &runtimeconfig.Effective{
		Daemon:   runtimeconfig.Containerd,
		Release:  d.Release,
		Outcome:  p.outcome,
		Default:  p.get(defaultSetting).Str(),
		Runtimes: map[string]runtimeconfig.LoadedRuntime{},
		CDI:      p.cdi(),
		Socket:   p.absolute(cmp.Or(p.get(socketSetting).Str(), defaultSocket)),
		Files:    []string{},
	}
	if _, isTrial := node.(overlay.Trial); !isTrial {
		declared := p.declarations()
		effective.Settings, effective.Findings = p.settings(declared), append(p.advise(declared), append(p.adviseOtherReleases(), unknown...)...)
	}
	for _, runtime := range p.runtimes().Members() {
		effective.Runtimes[runtime.Key] = runtimeconfig.LoadedRuntime{
			Type:          runtime.Get("runtime_type").Str(),
			Binary:        runtime.Get("options", "BinaryName").Str(),
			SystemdCgroup: runtime.Get("options", "SystemdCgroup").True(),
			Position:      runtimeconfig.Position(runtime.Position()),
		}
	}
	for _, l := range p.layers {
		if l.fault == nil {
			effective.Files = append(effective.Files, l.name)
		}
	}
	d.relocate(effective, node, upcoming)
	return effective, nil
}

// predict returns the prediction of the newest release that can start on the node's files.
func (d Daemon) predict(node fs.FS) (*prediction, error) {
	l, err := d.launch(node)
	if err != nil {
		return nil, err
	}
	var best *prediction
	for _, number := range slices.Backward(l.candidates()) {
		p, err := l.predict(number, nil)
		if err != nil || p.fitness() >= health(runtimeconfig.NoCRI) {
			return p, err
		}
		if best == nil || p.fitness() > best.fitness() {
			best = p
		}
	}
	return best, nil
}

// Ensure returns the smallest edit that puts the intent into effect, in the file
// and table that the daemon really uses. It never adds an import.
//
// A new runtime starts from the settings of the default one, or of runc where the
// default has another type. If neither has its type, it takes only SystemdCgroup.
func (d Daemon) Ensure(in runtimeconfig.Intent) runtimeconfig.Edit {
	return d.edit(func(draft *runtimeconfig.Draft) error {
		l, err := d.launch(draft)
		if err != nil {
			return err
		}
		s, err := l.ensure(in)
		if err != nil {
			return err
		}
		if err := s.commit(draft, reliedOn(in)); err != nil {
			return err
		}
		caveats := s.caveats()
		// Only the text that was written has lines for the findings to name.
		after, err := d.predict(draft)
		if err != nil {
			return err
		}
		draft.Report(append(caveats, after.adviseOn(in)...)...)
		return nil
	}, reliedOn(in)...)
}

// Rewrite is [Daemon.Ensure] for the text of the main file, with no node at hand.
// It cannot see imports, the service or binaries.
func (d Daemon) Rewrite(src []byte, in runtimeconfig.Intent) ([]byte, runtimeconfig.Findings, error) {
	l, err := d.launch(nil)
	if err != nil {
		return nil, nil, err
	}
	main := parseFile(l.configPath, src)
	l.read[main.name] = main
	s, err := l.ensure(in)
	if err != nil {
		return nil, nil, err
	}
	doc, err := main.doc.Become(s.edits.root(main))
	if err != nil {
		return nil, nil, err
	}
	findings := append(s.caveats(), s.after.adviseOn(in)...)
	if imports := s.after.config.Get("imports"); !isZero(imports) {
		findings = append(findings, problem(codeImportsUnseen, imports.Position(), "the imported files, which can override this one, were not seen").
			remedy("Where the node is at hand, plan the edit with Ensure.").as(runtimeconfig.SeverityInfo))
	}
	return doc.Bytes(), findings, nil
}

// edit wraps every edit of the daemon's files.
func (d Daemon) edit(edit runtimeconfig.Edit, reliedOn ...[]string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		draft.Guard(d)
		return d.lasting(edit, reliedOn)(draft)
	}
}

// caveats returns what limits the predictions of these releases, the newest last.
func caveats(readers ...*prediction) (findings runtimeconfig.Findings) {
	oldest, newest := readers[0], readers[len(readers)-1]
	at := tree.Position{File: newest.configPath}
	switch given := newest.launch.release; {
	case given == 0:
		names := oldest.name()
		for _, p := range readers[1:] {
			names += ", " + p.release.String()
		}
		findings = append(findings, problem(codeUnknownRelease, at, "the release is unknown, so this goes by the rules of %s", names).
			remedy("Give the release.").as(runtimeconfig.SeverityInfo))
	case given.Series() > newestKnown:
		findings = append(findings, problem(codeUntestedRelease, at, "containerd %s is newer than %s, whose rules are used", given, newestKnown).
			remedy("Update this library.").as(runtimeconfig.SeverityWarning))
	case given < v1_6:
		findings = append(findings, problem(codeUntestedRelease, at, "containerd %s is older than %s, whose rules are used", given, v1_6).
			remedy("Upgrade containerd.").as(runtimeconfig.SeverityWarning))
	}
	for _, doubt := range newest.command.Doubts {
		if !doubt.Fatal {
			findings = append(findings, problem(codeUnknownFlags, doubt.Position, "containerd's flags cannot be known: %s", doubt.Cause).
				remedy("Give the arguments in Daemon.Args.").as(runtimeconfig.SeverityWarning))
		}
	}
	return findings
}
