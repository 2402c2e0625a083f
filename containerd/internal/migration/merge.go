package migration

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Merge is the body of containerd.Merge, which documents it.
func Merge(base, overlay *runtimeconfig.Document) (*runtimeconfig.Document, runtimeconfig.Findings, error) {
	if err := cmp.Or(
		argument.Parsed("base", (*document.Document)(base)), argument.Parsed("overlay", (*document.Document)(overlay)),
	); err != nil {
		return nil, nil, err
	}
	doc := (*document.Document)(base)
	lower, err := startMigration(doc)
	if err != nil {
		return nil, nil, err
	}
	upper, err := startMigration((*document.Document)(overlay))
	if err != nil {
		return nil, nil, err
	}
	to := commonLayout(*lower, *upper)
	for _, m := range []*migration{lower, upper} {
		if m.layout != to && to > 1 {
			m.moveTo(to)
		}
	}
	if err := cmp.Or(lower.err, upper.err); err != nil {
		return nil, nil, err
	}
	if lower.from != to {
		if doc, err = becomeWithComments(doc, lower.root); err != nil {
			return nil, nil, err
		}
	}
	merged := migration{layout: to, root: merge.Overlay(doc.Root(), upper.root), findings: slices.Concat(lower.findings, upper.findings)}
	if schema.GetAnyCase(doc.Root(), "version") == nil && upper.get("version") != nil {
		merged.root = schema.WithVersion(merged.root.Without(schema.AsSpelt(merged.root, "version")...), to)
	}
	merged.fitMerged(lower, upper)
	if merged.err != nil {
		return nil, nil, merged.err
	}
	if doc, err = doc.Become(merged.root); err != nil {
		return nil, nil, err
	}
	return (*runtimeconfig.Document)(doc), merged.findings, nil
}

// commonLayout chooses the version of a merge. It takes copies, to try one out.
func commonLayout(base, overlay migration) schema.Layout {
	_, baseKnown, _ := schema.LayoutOf(base.root)
	_, overlayKnown, _ := schema.LayoutOf(overlay.root)
	switch {
	case !baseKnown && (overlay.layout > 1 || len(schema.PluginIDsIn(base.root)) == 0):
		return overlay.layout
	case !overlayKnown && len(schema.PluginIDsIn(overlay.root)) == 0 || base.layout >= overlay.layout:
		return base.layout
	case base.layout == 1:
		return overlay.layout
	}
	to := overlay.layout
	overlay.moveTo(base.layout)
	if slices.ContainsFunc(overlay.findings, func(f runtimeconfig.Finding) bool {
		return f.Code == codeNoEquivalent && f.Severity != runtimeconfig.SeverityInfo
	}) {
		return to
	}
	return base.layout
}

// fitMerged settles what neither side can know without the other.
func (m *migration) fitMerged(base, overlay *migration) {
	if base.from != m.layout && m.layout > 2 && len(schema.PluginIDsIn(base.root)) > 0 {
		m.report(codeMigrateNotPortable, base.root, "Check that the node's release reads that version.",
			"the result has version %d, since version %d cannot hold the overlay", m.layout, base.from)
	}
	// containerd refuses both spellings of the CNI folder together, so the overlay's wins.
	if m.layout == 3 {
		for key, other := range map[string]string{"bin_dir": "bin_dirs", "bin_dirs": "bin_dir"} {
			if cni := overlay.get("cri", "cni"); !cni.Get(key).IsZero() && cni.Get(other) == nil {
				m.set(append(m.layout.Path("cri", "cni"), other), nil)
			}
		}
	}
	switch runtimes := overlay.get("cri", "runtimes"); {
	case m.layout > 2 || base.get("cri", "runtimes") != nil:
	case overlay.from > 2:
		m.declareRunc()
	case runtimes != nil && schema.GetAnyCase(runtimes, "runc", "runtime_type") == nil:
		m.report(codeMigrateNotPortable, runtimes, `Declare the runtime runc, with runtime_type = "io.containerd.runc.v2".`,
			"containerd 1 loses its built-in runc once a file declares runtimes")
	}
}
