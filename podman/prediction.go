package podman

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// prediction is what one release makes of a launch.
type prediction struct {
	*launch
	engine.Verdict
	release release.Number
	files   []*engine.File
	// declared is what the files say between them, and defaults what counts where they say nothing.
	declared, defaults *tree.Node
	// history has each setting's assignments, in order.
	history map[string][]assignment
	advice  []engine.Finding
	// isExplained holds the unknown keys that have their advice.
	isExplained map[*tree.Node]bool
}

// assignment is what one file says of a setting.
type assignment struct {
	file  *engine.File
	value *tree.Node
	// appends is set from a list's {append = true} on, also for later files, until one says false.
	appends bool
	// kept are the earlier items that the file's own come after.
	kept []*tree.Node
}

func predict(base *engine.Launch) ([]engine.Prediction, error) {
	l, err := newLaunch(base)
	if err != nil {
		return nil, err
	}
	return engine.PredictEach(base, guesses, l.predict)
}

func (l *launch) predict(n release.Number) (*prediction, error) {
	p := &prediction{launch: l, release: n, history: map[string][]assignment{}, isExplained: map[*tree.Node]bool{}}
	p.Verdict = l.NewVerdict("Podman "+n.String(), runtimesKey, defaultKey)
	if err := p.readFiles(); err != nil {
		return nil, err
	}
	declared := tree.NewTable().Edit()
	for _, f := range p.files {
		if f.Fault != nil {
			p.RefuseFile(p.FaultOf(f))
			continue
		}
		p.CheckQuirks(&p.Verdict, f, func(quirk tree.QuirkKind) bool { return containerlibs.Accepts(n, quirk) })
		for key, value := range f.Doc.Root().LeavesTo(entryDepth) {
			p.assign(declared, f, key, value)
		}
	}
	p.declared = declared.Done()
	p.findDefaults()
	p.checkValues()
	p.checkPrograms()
	p.advice = slices.Concat(p.advice, l.shared.Check(&p.Verdict, n), l.shared.CheckReaders(&p.Verdict, p.files))
	return p, nil
}

// Again implements [engine.Prediction].
func (p *prediction) Again(l *engine.Launch) (engine.Prediction, error) {
	after := *p.launch
	after.Launch = l
	return after.predict(p.release)
}

// assign lays one value of a file over what has been read so far.
func (p *prediction) assign(declared *tree.Builder, f *engine.File, key []string, written *tree.Node) {
	setting, value := settingAt(key), written
	if !p.isRead(f, key, written) {
		return
	}
	a := assignment{file: f, appends: p.lastOf(setting).appends}
	if p.release >= appendsToLists && len(setting) == 2 {
		var attribute *tree.Node
		if value, attribute = cutAttribute(written); attribute != nil {
			a.appends = attribute.Get("append").True()
		}
	}
	if !p.fits(setting, value) {
		return
	}
	if a.appends {
		a.kept = declared.Get(setting...).Items()
		value = value.WithChildren(slices.Concat(a.kept, value.Items()))
	}
	a.value = value
	if tree.FormatPath(setting) == tree.FormatPath(specDirsKey) && p.release < readsSpecDirs {
		p.ignore(written, "Put the specs in /etc/cdi, or upgrade to 5.5.", "%s accepts cdi_spec_dirs, and never opens its folders", p.Title)
		return
	}
	declared.Put(setting, value)
	p.history[tree.FormatPath(setting)] = append(p.history[tree.FormatPath(setting)], a)
}

// lastOf returns the assignment that decides a setting. It may be zero.
func (p *prediction) lastOf(setting []string) assignment {
	if all := p.history[tree.FormatPath(setting)]; len(all) > 0 {
		return all[len(all)-1]
	}
	return assignment{}
}

func (p *prediction) ignore(written *tree.Node, remedy, format string, args ...any) {
	f := engine.Problem(codeUnknownKey, engine.PositionOf(written), format, args...)
	p.advice = append(p.advice, f.Do("%s", remedy).Warning())
}

// isRead reports whether the release has a key, and says what there is to say of it.
func (p *prediction) isRead(f *engine.File, key []string, written *tree.Node) bool {
	setting := settingAt(key)
	name := tree.FormatPath(keyOf(setting))
	depth, known := model.Stray[Config](setting)
	switch {
	case known != nil:
		p.explainStray(f.Doc.Root(), key[:min(depth+1, len(key))], known)
	case firstWith(keyOf(setting)) > p.release:
		p.ignore(written, "Remove it, or upgrade Podman.", "%s is ignored before Podman %s", name, firstWith(keyOf(setting)))
	case successors[name] != "" && !written.IsZero():
		deprecated := engine.Problem(codeDeprecatedKey, written.Position(), "%s is deprecated", name)
		p.advice = append(p.advice, deprecated.Do("%s", successors[name]).Warning())
		return true
	default:
		return true
	}
	return false
}

// explainStray reports a key of a file that no release has. An unknown table is met once for each of its values.
func (p *prediction) explainStray(root *tree.Node, key []string, known iter.Seq[string]) {
	stray := root.Get(key...)
	if p.isExplained[stray] || p.Release.Series() > newest || len(p.advice) >= tree.ManyStrays {
		return
	}
	p.isExplained[stray] = true
	f := engine.Problem(codeUnknownKey, engine.PositionOf(stray), "%s is ignored", tree.FormatPath(key)).
		Do("Correct it, move it to its table, or remove it.").Warning()
	if meant := suggest.Closest(stray.Key, known); meant != "" {
		f.Message += fmt.Sprintf("; did you mean %q?", meant)
		if f.File != vendorFile {
			f = f.Fixed(p.Respell(stray, meant))
		}
	}
	p.advice = append(p.advice, f)
}

// fits reports whether a value has its setting's type. Podman fails on any other, except where it wants a map.
func (p *prediction) fits(setting []string, value *tree.Node) bool {
	for _, fault := range model.Check[Config](tree.Put(nil, setting, value)) {
		wantsMap := len(setting) == 2 && strings.Contains(fault.Cause, "must be "+tree.Table.String()) && len(fault.Path) == 2
		switch {
		case fault.Unknown:
			continue
		case wantsMap:
			p.ignore(value, "Make it a table.", "%s is ignored, since it is %s", tree.FormatPath(setting), value.Kind)
		default:
			cause := strings.Replace(fault.Cause, tree.FormatPath(setting), tree.FormatPath(keyOf(setting)), 1)
			p.RefuseFile(engine.Problem(codeWrongType, engine.PositionOf(value), "%s", cause).Do("Correct the value."))
		}
		return false
	}
	return true
}
