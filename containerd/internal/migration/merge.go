package migration

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Merge is the body of containerd.MergeWith, which documents it.
func Merge(base, overlay *runtimeconfig.Document,
	lists merge.Lists) (*runtimeconfig.Document, runtimeconfig.Findings, error) {
	lower, baseErr := start("base", base)
	upper, overlayErr := start("overlay", overlay)
	if err := cmp.Or(baseErr, overlayErr); err != nil {
		return nil, nil, err
	}
	to := commonLayout(*lower, *upper)
	for _, m := range []*migration{lower, upper} {
		if m.layout != to && to > 1 {
			m.moveTo(to)
		}
	}
	doc, err := lower.doc, cmp.Or(lower.err, upper.err)
	if err == nil && lower.from != to {
		doc, err = lower.written()
	}
	if err != nil {
		return nil, nil, err
	}
	merged := migration{layout: to, root: merge.Overlay(doc.Root(), upper.root, lists)}
	merged.findings = slices.Concat(lower.findings, upper.findings)
	// A version that only the overlay declares goes to the top.
	if schema.GetAnyCase(doc.Root(), "version") == nil && upper.get("version") != nil {
		merged.root = schema.WithVersion(merged.root.Without(schema.AsSpelt(merged.root, "version")...), to)
	}
	merged.finishMerged(lower, upper)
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
	case !baseKnown && (overlay.layout > 1 || !base.namesPlugins()):
		return overlay.layout
	case !overlayKnown && !overlay.namesPlugins(), base.layout >= overlay.layout:
		return base.layout
	case base.layout == 1:
		return overlay.layout
	}
	overlay.moveTo(base.layout)
	if slices.ContainsFunc(overlay.findings, losesSetting) {
		return overlay.from
	}
	return base.layout
}

func (m *migration) namesPlugins() bool { return len(schema.PluginIDsIn(m.root)) > 0 }

func losesSetting(f runtimeconfig.Finding) bool {
	return f.Code == codeNoEquivalent && f.Severity != runtimeconfig.SeverityInfo
}

// finishMerged settles what neither side can know without the other.
func (m *migration) finishMerged(base, overlay *migration) {
	if base.from != m.layout && m.layout > 2 && base.namesPlugins() {
		m.report(codeNotPortable, base.root,
			"the result has version %d, since version %d cannot hold the overlay", m.layout, base.from).
			Remedy = "Check that the node's release reads that version."
	}
	// containerd refuses both spellings of the CNI folder together, so the overlay's wins.
	if m.layout == 3 {
		for key, other := range map[string]string{"bin_dir": "bin_dirs", "bin_dirs": "bin_dir"} {
			if cni := overlay.get("cri", "cni"); !cni.Get(key).IsZero() && cni.Get(other) == nil {
				m.set(append(m.layout.Path("cri", "cni"), other), nil)
			}
		}
	}
	runtimes := overlay.get("cri", "runtimes")
	switch {
	case m.layout > 2 || base.get("cri", "runtimes") != nil:
		// The overlay takes no built-in runc away.
	case overlay.from > 2:
		m.declareRunc()
	case runtimes != nil && schema.GetAnyCase(runtimes, "runc", "runtime_type") == nil:
		m.report(codeNotPortable, runtimes, "containerd 1 loses its built-in runc once a file declares runtimes").
			Remedy = `Declare the runtime runc, with runtime_type = "io.containerd.runc.v2".`
	}
}
