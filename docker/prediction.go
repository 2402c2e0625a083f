package docker

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// prediction is what every release makes of one file and one command line.
type prediction struct {
	*launch
	engine.Verdict
	file *engine.File
	doc  *document.Document
	// targets are the releases that the verdict is about: those that start, if any does.
	targets releases
	// declared is the file's value, with repeated keys merged as dockerd does.
	declared *tree.Node
	// runtimes are those of the flags and the file.
	runtimes *tree.Node
	// smuggled are switches inside objects that are no options. They take effect,
	// since dockerd hands every switch that it comes across to the flag of that name.
	smuggled *tree.Node
	// settingsPass is set if checkSettings had nothing to note.
	settingsPass bool
	notebook
}

// predict does only what decides whether dockerd starts, since every edit needs it.
// After an edit, earlier is the prediction before it.
func (l *launch) predict(earlier *prediction) (*prediction, error) {
	file, err := l.openMain()
	if err != nil {
		return nil, err
	}
	p := &prediction{launch: l, file: file, doc: file.Doc, declared: mergeRepeats(file.Doc)}
	p.Verdict = l.NewVerdict("", runtimesKey, defaultKey)
	p.notebook = notebook{slices.Clip(l.faults.notes), l.faults.exiting}
	p.runtimes = p.value("runtimes")
	p.checkFile()
	p.checkSyntax()
	p.checkKeys()
	p.checkRuntimes()
	if earlier == nil || !earlier.settingsPass || !sameSettings(earlier.declared, p.declared) {
		p.checkSettings()
	}
	p.conclude(earlier)
	return p, nil
}

var runtimesKey, defaultKey = []string{"runtimes"}, []string{"default-runtime"}

// conclude sums up the notes as a verdict. After an edit, every release that started before must still.
func (p *prediction) conclude(earlier *prediction) {
	asked := cmp.Or(p.starting(), p.possible)
	switch {
	case earlier != nil:
		asked = earlier.targets
	case p.Release == 0 && p.doc.Source().Has(tree.TrailingText):
		// A second object is far more likely a mistake than a sign of an old release.
		asked = refusedSyntax[tree.TrailingText]
	}
	p.targets = cmp.Or(asked&^p.exiting, asked)
	if asked&^p.exiting == 0 {
		p.Outcome = runtimeconfig.Exits
	}
	if p.Title = "Docker " + p.StatedRelease; p.Release == 0 {
		p.Title = p.targets.String()
	}
	for _, n := range p.notes {
		if n.when.meets(asked) && (n.severity == runtimeconfig.SeverityError || n.unsure) {
			if asked.meets(^n.when) {
				n.remedy = fmt.Sprintf("This holds for %s; if the release is another, state it. %s", n.when, n.remedy)
			}
			p.Faults = append(p.Faults, p.finding(n))
			// An edit might replace such a value, and so lose it.
			p.Unreadable = p.Unreadable || n.code == codeWrongType
		}
	}
}

// starting returns the possible releases that start.
func (p *prediction) starting() releases { return p.possible &^ p.exiting }

// Again implements [engine.Prediction].
func (p *prediction) Again(l *engine.Launch) (engine.Prediction, error) {
	after := *p.launch
	after.Launch = l
	return after.predict(p)
}

// sameSettings reports whether two files differ in nothing but their runtimes.
func sameSettings(a, b *tree.Node) bool {
	return !slices.ContainsFunc(tree.Diff(a, b), func(c tree.Change) bool {
		return !tree.HasPrefix(c.Path, runtimesKey) && !slices.Equal(c.Path, defaultKey)
	})
}

// checkSettings checks the other options' values. It never looks at the runtimes.
func (p *prediction) checkSettings() {
	earlier := len(p.notes)
	p.checkValues()
	p.checkLogging()
	p.checkCombinations()
	p.settingsPass = len(p.notes) == earlier
}

// value returns an option's value, or nil if neither a flag nor the file gives one.
func (p *prediction) value(key string) *tree.Node {
	flagged, filed := p.flags.values.Get(key), p.declared.Get(key)
	switch {
	case filed.Is(tree.Null) || filed.Is(tree.String) && filed.Text == "":
		return flagged
	case flagged.Is(tree.Table) && filed.Is(tree.Table):
		return union(flagged, filed)
	}
	return cmp.Or(filed, flagged, p.smuggled.Get(key))
}

// isOff tells false from unset.
func isOff(n *tree.Node) bool { return n.Is(tree.Bool) && !n.True() }

// union returns the members of two tables. A later one replaces an earlier one whole.
func union(earlier, later *tree.Node) *tree.Node {
	kept := slices.DeleteFunc(slices.Clone(earlier.Children), func(n *tree.Node) bool { return later.Get(n.Key) != nil })
	return later.WithChildren(append(kept, later.Children...))
}

// note is a finding that holds for some releases.
type note struct {
	when     releases
	code     runtimeconfig.Code
	severity runtimeconfig.Severity
	// at is the value concerned. Without one, position says where to look.
	at       *tree.Node
	position tree.Position
	related  []*tree.Node
	message  string
	remedy   string
	fix      engine.Step
	// unsure marks a warning that is fatal unless flags that are not known settle it.
	unsure bool
}

type notebook struct {
	notes []note
	// exiting are the releases that do not start.
	exiting releases
}

// exit notes a reason for some releases not to start.
func (b *notebook) exit(when releases, n note) {
	b.exiting |= when & every
	b.add(when, runtimeconfig.SeverityError, n)
}

// exitForLack is exit for a setting that needs another, which a flag could supply.
func (p *prediction) exitForLack(when releases, n note) {
	if !p.hasUnknownFlags {
		p.exit(when, n)
		return
	}
	n.message, n.unsure = n.message+"; dockerd exits unless the flags that are not known settle that", true
	p.warn(when, n)
}

func (b *notebook) warn(when releases, n note) { b.add(when, runtimeconfig.SeverityWarning, n) }

func (b *notebook) add(when releases, severity runtimeconfig.Severity, n note) {
	if n.when, n.severity = when&every, severity; n.when != 0 {
		b.notes = append(b.notes, n)
	}
}

// findings returns the notes that hold for any of the releases.
func (l *launch) findings(notes []note, asked releases) (findings []engine.Finding) {
	for _, n := range notes {
		if n.when.meets(asked) {
			findings = append(findings, l.finding(n))
		}
	}
	return findings
}

func (l *launch) finding(n note) engine.Finding {
	if n.at != nil {
		n.position = tree.Position(l.origin(n.at).Position)
	}
	f := engine.Problem(n.code, n.position, "%s", n.message).Do("%s", n.remedy).As(n.severity).Fixed(n.fix)
	for _, other := range n.related {
		f = f.SeeAt(tree.Position(l.origin(other).Position))
	}
	return f
}

// origin tells where a value of the file or of a flag stands.
func (l *launch) origin(n *tree.Node) runtimeconfig.Origin {
	if given, ok := l.flags.source(n); ok {
		return engine.OriginIn(runtimeconfig.FromFlag, given.option.flag, service.Word{Position: given.position})
	}
	return engine.OriginOf(n)
}

// show returns a value for a message, without its secrets.
func show(n *tree.Node, path ...string) string { return engine.Show(path, n) }

// quote returns other people's text for a message, without its secrets.
func quote(s string) string { return strconv.Quote(secret.Text(s)) }

// badValue notes that an option's value, or an item of it, is not what dockerd wants.
func (b *notebook) badValue(when releases, at *tree.Node, want string, path ...string) {
	if !when.meets(every) {
		return
	}
	b.exit(when, note{
		code: codeBadValue, at: at,
		message: fmt.Sprintf("dockerd rejects %s in %s", show(at, path...), tree.FormatPath(path)),
		remedy:  "Make it " + want + ".",
	})
}
