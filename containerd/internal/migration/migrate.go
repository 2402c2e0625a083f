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
	to, inner := schema.Layout(version), (*document.Document)(doc)
	if err := argument.Parsed("doc", inner); err != nil {
		return nil, nil, err
	}
	if to < 2 || to > schema.NewestLayout {
		return nil, nil, fmt.Errorf("cannot migrate to config version %d: choose from 2 to %d", version, schema.NewestLayout)
	}
	m, err := startMigration(inner)
	if err != nil {
		return nil, nil, err
	}
	if declared, _ := schema.GetAnyCase(m.root, "version").Int(); declared == int64(to) {
		return doc, nil, nil
	}
	m.moveTo(to)
	m.fitWholeFile()
	if m.err != nil {
		return nil, nil, m.err
	}
	migrated, err := becomeWithComments(inner, m.root)
	if err != nil {
		return nil, nil, err
	}
	if migrated, err = m.fitSyntax(migrated); err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(m.findings, func(a, b runtimeconfig.Finding) int { return cmp.Compare(a.Line, b.Line) })
	return (*runtimeconfig.Document)(migrated), m.findings, nil
}

// migration is a file's tree on its way from one layout to another.
type migration struct {
	// from is the file's own layout, and layout the one that root has reached.
	from, layout schema.Layout
	root         *tree.Node
	findings     runtimeconfig.Findings
	// err is the first fault. Later steps may run, but their result is not used.
	err error
}

func startMigration(doc *document.Document) (*migration, error) {
	if source := doc.Source(); source.Format != tree.TOML {
		return nil, tree.Position{File: source.Name}.Errorf("containerd's configuration is TOML, and this is not")
	}
	l, _, err := schema.LayoutOf(doc.Root())
	if err != nil {
		return nil, err
	}
	return &migration{from: l, layout: l, root: doc.Root()}, nil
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
func (m *migration) get(setting ...string) *tree.Node {
	return schema.GetAnyCase(m.root, m.layout.Path(setting...)...)
}

// set puts a value at a path in the tree, or with nil removes what is there.
func (m *migration) set(path []string, value *tree.Node) {
	root, err := m.root.With(schema.AsSpelt(m.root, path...), value)
	m.root, m.err = schema.WithoutEmptied(m.root, root), cmp.Or(m.err, err)
}

func (m *migration) rearrange(l schema.Layout, place schema.PlaceFunc) {
	root, err := l.Rearrange(m.root, place)
	if m.err = cmp.Or(m.err, err); err == nil {
		m.root = root
	}
}

// report adds a warning about n, and returns it to be completed.
func (m *migration) report(code runtimeconfig.Code, n *tree.Node, remedy, format string, args ...any) *runtimeconfig.Finding {
	m.findings = append(m.findings, runtimeconfig.Finding{
		Code: code, Severity: runtimeconfig.SeverityWarning, Position: runtimeconfig.Position(n.Position()),
		Message: fmt.Sprintf(format, args...), Remedy: remedy,
	})
	return &m.findings[len(m.findings)-1]
}

// adjusted notes a change that keeps the meaning.
func (m *migration) adjusted(n *tree.Node, format string, args ...any) {
	m.report(codeMigrateAdjusted, n, "", format, args...).Severity = runtimeconfig.SeverityInfo
}

// leftOut reports a setting that version l has no place for.
func (m *migration) leftOut(n *tree.Node, l schema.Layout, instead string) {
	remedy := ""
	if instead != "" {
		remedy = "Instead, " + instead + "."
	}
	finding := m.report(codeNoEquivalent, n, remedy, "%s has no equivalent in version %d, and is left out", keyOf(n), l)
	if n.IsZero() {
		finding.Severity, finding.Remedy = runtimeconfig.SeverityInfo, ""
	}
}

func keyOf(n *tree.Node) string { return tree.FormatPath([]string{n.Key}) }

// fitWholeFile does what is right for a file that containerd reads, and not for
// a fragment that is still to be merged.
func (m *migration) fitWholeFile() {
	if m.layout == 2 && m.from > 2 {
		m.declareRunc()
	}
	if cdi := m.get("cri", "enable_cdi"); m.layout == 4 && cdi.True() {
		m.set(m.layout.Path("cri", "enable_cdi"), nil)
		m.adjusted(cdi, "enable_cdi is left out: CDI is on in every release that reads version 4")
	} else if m.layout == 4 && cdi != nil {
		m.report(codeMigrateNotPortable, cdi, "", "containerd 2.4 ignores enable_cdi, and always has CDI on")
	}
	if imports := m.get("imports"); len(imports.Items()) > 0 && m.from != m.layout && m.layout != 4 {
		m.report(codeMigrateImports, imports, fmt.Sprintf("Migrate each imported file to version %d too.", m.layout),
			"imported files are not migrated, and before containerd 2.3 a mix of versions loses settings")
	}
	for _, plugin := range schema.GetAnyCase(m.root, "plugins").Members() {
		if schema.IsShortPluginID(plugin.Key) {
			m.report(codeMigrateNotPortable, plugin, "Name it "+schema.Version1PluginID(plugin.Key)+" and migrate again.",
				"only version 1 reads a plugin named %s, so its settings are not migrated", keyOf(plugin))
		}
	}
}

// fitSyntax deals with what containerd 1 parses and containerd 2 does not.
func (m *migration) fitSyntax(doc *document.Document) (*document.Document, error) {
	source := doc.Source()
	for _, quirk := range source.Quirks {
		if quirk.Kind == tree.ByteOrderMark {
			m.adjusted(m.root, "the byte-order mark is removed, since containerd 2 refuses it")
		} else {
			m.report(codeMigrateNotPortable, m.root, "Write it as plain TOML 1.0.", "the file has %s, which some releases refuse", quirk.Kind)
		}
	}
	if !source.Has(tree.ByteOrderMark) {
		return doc, nil
	}
	return document.ParseLenient(source.Name, []byte(source.Text), tree.TOML)
}
