package docker

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// prediction is what every release makes of one file and one command line.
type prediction struct {
	*launch
	doc *document.Document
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
func (l *launch) predict(doc *document.Document) *prediction {
	p := l.predictRuntimes(doc)
	p.checkSettings()
	return p
}

// predictEdit is predict for p's file after an edit. Settings that passed are not checked twice.
func (p *prediction) predictEdit(doc *document.Document, want *tree.Node) *prediction {
	after := p.predictRuntimes(doc)
	if !p.settingsPass || !sameSettings(p.declared, want) {
		after.checkSettings()
	}
	return after
}

// sameSettings reports whether an edited tree shares all but its runtimes with the original.
func sameSettings(original, edited *tree.Node) bool {
	shared := 0
	for i, n := range edited.Members() {
		isRuntimes := n.Key == "runtimes" || n.Key == "default-runtime"
		if i < len(original.Children) && (n == original.Children[i] || isRuntimes && n.Key == original.Children[i].Key) {
			shared++
		} else if !isRuntimes {
			return false
		}
	}
	return shared == len(original.Children)
}

// predictRuntimes checks the file's text, keys and runtimes.
func (l *launch) predictRuntimes(doc *document.Document) *prediction {
	p := &prediction{launch: l, doc: doc, declared: mergeRepeats(doc)}
	p.notebook = notebook{slices.Clip(l.faults.notes), l.faults.exiting}
	p.runtimes = p.value("runtimes")
	p.checkSyntax()
	p.checkKeys()
	p.checkRuntimes()
	return p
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
	fix      repair
	// edit is a fix that needs more than the file's document.
	edit runtimeconfig.Edit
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
	if !p.blind {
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
func (l *launch) findings(notes []note, asked releases) runtimeconfig.Findings {
	findings := runtimeconfig.Findings{}
	for _, n := range notes {
		if !n.when.meets(asked) {
			continue
		}
		f := runtimeconfig.Finding{
			Code: n.code, Severity: n.severity, Position: runtimeconfig.Position(n.position),
			Message: n.message, Remedy: n.remedy, Fix: l.fix(n),
		}
		if n.at != nil {
			f.Position = l.origin(n.at).Position
		}
		for _, other := range n.related {
			if position := l.origin(other).Position; position.File != "" {
				f.Related = append(f.Related, position)
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// origin tells where a value of the file or of a flag stands.
func (l *launch) origin(n *tree.Node) runtimeconfig.Origin {
	if n == nil {
		return runtimeconfig.Origin{}
	}
	if given, ok := l.flags.source(n); ok {
		return runtimeconfig.Origin{Kind: runtimeconfig.FromFlag, Name: given.option.flag, Position: runtimeconfig.Position(given.position)}
	}
	return runtimeconfig.Origin{Kind: runtimeconfig.FromFile, Position: runtimeconfig.Position(n.Position())}
}

// show returns a value for a message, without its secrets.
func show(n *tree.Node, path ...string) string { return secret.Redact(path, n).JSON() }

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
