package migration

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Migrate is the body of containerd.Migrate, which documents it.
func Migrate(doc *runtimeconfig.Document, version int) (*runtimeconfig.Document, runtimeconfig.Findings, error) {
	m, err := start("doc", doc)
	if err != nil {
		return nil, nil, err
	}
	to := schema.Layout(version)
	if to < 2 || to > schema.NewestLayout {
		return nil, nil, fmt.Errorf("cannot migrate to config version %d: choose from 2 to %d", to, schema.NewestLayout)
	}
	if declared, _ := m.at("version").Int(); declared == int64(to) {
		return doc, nil, nil
	}
	m.moveTo(to)
	m.finishWholeFile()
	migrated, err := m.written()
	if err == nil {
		migrated, err = m.withPortableSyntax(migrated)
	}
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(m.findings, func(a, b runtimeconfig.Finding) int { return cmp.Compare(a.Line, b.Line) })
	return (*runtimeconfig.Document)(migrated), m.findings, nil
}

// migration is a file's tree on its way from one layout to another.
type migration struct {
	doc *document.Document
	// from is the file's own layout, and layout the one that root has reached.
	from, layout schema.Layout
	root         *tree.Node
	findings     runtimeconfig.Findings
	// err is the first fault. Later steps may run, but their result is not used.
	err error
}

// start begins the migration of a caller's argument.
func start(argumentName string, public *runtimeconfig.Document) (*migration, error) {
	doc := (*document.Document)(public)
	if err := argument.Parsed(argumentName, doc); err != nil {
		return nil, err
	}
	if source := doc.Source(); source.Format != tree.TOML {
		return nil, tree.Position{File: source.Name}.Errorf("containerd's configuration is TOML, and this is not")
	}
	l, _, err := schema.LayoutOf(doc.Root())
	return &migration{doc: doc, from: l, layout: l, root: doc.Root()}, err
}

// written returns the file with the migrated tree, or the migration's first fault.
func (m *migration) written() (*document.Document, error) {
	if m.err != nil {
		return nil, m.err
	}
	return becomeWithComments(m.doc, m.root)
}

// moveTo takes the tree to another layout, one version at a time.
func (m *migration) moveTo(to schema.Layout) {
	if m.layout == 3 && to != 3 {
		m.gatherVersion3()
	}
	for ; m.layout < to; m.layout++ {
		[...]func(){1: m.upTo2, 2: m.upTo3, 3: m.upTo4}[m.layout]()
	}
	for ; m.layout > to; m.layout-- {
		[...]func(){3: m.downTo2, 4: m.downTo3}[m.layout]()
	}
	m.root = schema.WithVersion(m.root, to)
}

// get returns a setting, named as in schema.ModelLayout.
func (m *migration) get(setting ...string) *tree.Node { return m.at(m.layout.Path(setting...)...) }

// at returns the value at a path in the tree.
func (m *migration) at(path ...string) *tree.Node { return schema.GetAnyCase(m.root, path...) }

// set puts a value at a path in the tree, or with nil removes what is there.
func (m *migration) set(path []string, value *tree.Node) {
	root, err := m.root.With(schema.AsSpelt(m.root, path...), value)
	m.root = schema.WithoutEmptied(m.root, root)
	m.err = cmp.Or(m.err, err)
}

func (m *migration) rearrange(l schema.Layout, place schema.PlaceFunc) {
	root, err := l.Rearrange(m.root, place)
	m.err = cmp.Or(m.err, err)
	if err == nil {
		m.root = root
	}
}

// report adds a warning about n, and returns it so that the caller can give it a remedy.
func (m *migration) report(code runtimeconfig.Code, n *tree.Node, format string, args ...any) *runtimeconfig.Finding {
	m.findings = append(m.findings, runtimeconfig.Finding{
		Code: code, Severity: runtimeconfig.SeverityWarning, Position: runtimeconfig.Position(n.Position()),
		Message: fmt.Sprintf(format, args...),
	})
	return &m.findings[len(m.findings)-1]
}

// adjusted notes a change that keeps the meaning.
func (m *migration) adjusted(n *tree.Node, format string, args ...any) {
	m.report(codeAdjusted, n, format, args...).Severity = runtimeconfig.SeverityInfo
}

// leftOut reports a setting that version l has no place for.
func (m *migration) leftOut(n *tree.Node, l schema.Layout, instead string) {
	finding := m.report(codeNoEquivalent, n, "%s has no equivalent in version %d, and is left out", keyOf(n), l)
	if n.IsZero() {
		finding.Severity = runtimeconfig.SeverityInfo
	} else if instead != "" {
		finding.Remedy = "Instead, " + instead + "."
	}
}

func keyOf(n *tree.Node) string { return tree.FormatPath([]string{n.Key}) }

// finishWholeFile does what is right for a file that containerd reads, and not for
// a fragment that is still to be merged.
func (m *migration) finishWholeFile() {
	if m.layout == 2 && m.from > 2 {
		m.declareRunc()
	}
	if cdi := m.get("cri", "enable_cdi"); m.layout == 4 && cdi.True() {
		m.set(m.layout.Path("cri", "enable_cdi"), nil)
		m.adjusted(cdi, "enable_cdi is left out: CDI is on in every release that reads version 4")
	} else if m.layout == 4 && cdi != nil {
		m.report(codeNotPortable, cdi, "containerd 2.4 ignores enable_cdi, and always has CDI on")
	}
	if imports := m.get("imports"); len(imports.Items()) > 0 && m.from != m.layout && m.layout != 4 {
		m.report(codeImports, imports,
			"imported files are not migrated, and before containerd 2.3 a mix of versions loses settings").
			Remedy = fmt.Sprintf("Migrate each imported file to version %d too.", m.layout)
	}
	for _, plugin := range m.at("plugins").Members() {
		if schema.IsShortPluginID(plugin.Key) {
			m.report(codeNotPortable, plugin,
				"only version 1 reads a plugin named %s, so its settings are not migrated", keyOf(plugin)).
				Remedy = "Name it " + schema.Version1PluginID(plugin.Key) + " and migrate again."
		}
	}
}

// withPortableSyntax deals with what containerd 1 parses and containerd 2 does not.
func (m *migration) withPortableSyntax(doc *document.Document) (*document.Document, error) {
	source := doc.Source()
	for _, quirk := range source.Quirks {
		switch quirk.Kind {
		case tree.ByteOrderMark:
			m.adjusted(m.root, "the byte-order mark is removed, since containerd 2 refuses it")
		case tree.InvalidUTF8:
			m.report(codeNotPortable, m.root, "the file has %s, which containerd 2 refuses", quirk.Kind).
				Remedy = "Save it as UTF-8."
		default:
			m.report(codeNotPortable, m.root, "the file has %s, which some releases refuse", quirk.Kind).
				Remedy = "Write it as plain TOML 1.0."
		}
	}
	if !source.Has(tree.ByteOrderMark) {
		return doc, nil
	}
	return document.ParseLenient(source.Name, []byte(source.Text), tree.TOML)
}
