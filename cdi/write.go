package cdi

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Write returns an edit that makes the file at name, which ends in ".yaml" or
// ".json", hold spec in the lowest version that suffices, whatever spec.Version
// says. An existing file is edited in place, so an unchanged spec touches nothing.
// What people have added to the owner's spec stays until the owner asks for another
// spec, or a part of its own is changed.
//
// Optional fields that the daemon cannot read (annotations, additional groups and
// monitoring switches) are left out, with a finding. If the daemon would still
// reject the spec, or a device would clash with another file's, the edit returns a
// [*runtimeconfig.RefusedError].
func Write(name string, spec *Spec, daemon *runtimeconfig.Effective) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if err := argument.NotNil("draft", draft); err != nil {
			return err
		}
		if err := argument.NotNil("spec", spec); err != nil {
			// Every spec that the daemon cannot use is refused in the same way.
			return &runtimeconfig.RefusedError{Reason: err.Error(), Findings: Validate(nil, daemon)}
		}
		if !isSpecName(name) {
			return fmt.Errorf("%s: a CDI spec's name must end in .yaml or .json", name)
		}
		r := readerOf(daemon)
		want, findings := r.fit(name, spec.tree())
		if faults := r.validateTree(name, want); len(faults) > 0 {
			return &runtimeconfig.RefusedError{Reason: r.name + " would reject the CDI spec", Findings: faults}
		}
		content, err := r.render(draft, name, want)
		if err != nil {
			return err
		}
		// The owner relies on the whole spec, even where another owner wrote the same.
		var needs []runtimeconfig.Path
		for _, member := range want.Children {
			needs = append(needs, runtimeconfig.Path{member.Key})
		}
		if err := draft.Write(name, content, runtimeconfig.WriteOptions{Needs: needs}); err != nil {
			return err
		}
		draft.Report(findings...)
		return checkNeighbours(draft, name, daemon)
	}
}

// fit returns the spec without the optional fields that r may be unable to read,
// and with its version set.
func (r reader) fit(name string, spec *tree.Node) (*tree.Node, runtimeconfig.Findings) {
	var findings runtimeconfig.Findings
	features := featuresOf(spec)
	essential := slices.DeleteFunc(slices.Clone(features), func(f feature) bool { return f.optional })
	needed := minimumVersion(essential)
	if r.oldestLibrary < needed && needed <= r.library {
		const format = "the spec needs cdiVersion %s, which the daemon cannot read if it is an older release"
		message := fmt.Sprintf(format, needed)
		findings = append(findings, warning(codeUnknownRelease, name, message, "State the daemon's release."))
	}
	// An optional field stays if each library that could read the rest can read it too.
	oldest := max(r.oldestLibrary, needed)
	leftOut := map[*tree.Node]bool{}
	for _, f := range features {
		readable := f.readableBy(oldest) && f.readableBy(r.library)
		if f.optional && !f.zero && !readable {
			leftOut[f.node] = true
			message := fmt.Sprintf("left out %s, %s: the daemon might reject the whole spec", f.name, f.history())
			const remedy = "Write the spec for a release that has the field."
			findings = append(findings, warning(codeLeftOut, name, message, remedy))
		}
	}
	return withMinimumVersion(prune(spec, leftOut)), findings
}

// withMinimumVersion returns the spec with the lowest cdiVersion that suffices as its first key.
func withMinimumVersion(spec *tree.Node) *tree.Node {
	version := tree.NewString(minimumVersion(featuresOf(spec)).String()).Named("cdiVersion")
	rest := spec.Without("cdiVersion").Members()
	return tree.NewTable(append([]*tree.Node{version}, rest...)...)
}

// prune returns n without the given nodes, and without fields that hold nothing.
func prune(n *tree.Node, leftOut map[*tree.Node]bool) *tree.Node {
	if len(n.Children) == 0 {
		return n
	}
	var children []*tree.Node
	for _, child := range n.Children {
		if leftOut[child] {
			continue
		}
		child = prune(child, leftOut)
		if !holdsNothing(child) {
			children = append(children, child)
		}
	}
	return n.WithChildren(children)
}

// holdsNothing reports whether n is an empty list or empty containerEdits. Another
// empty table can have a meaning, as intelRdt does.
func holdsNothing(n *tree.Node) bool {
	isEdits := n.Kind == tree.Table && n.Key == "containerEdits"
	isList := n.Kind == tree.Array
	return len(n.Children) == 0 && (isEdits || isList)
}

// render returns the text of the file at name, edited to mean want.
func (r reader) render(draft *runtimeconfig.Draft, name string, want *tree.Node) ([]byte, error) {
	content, err := rootfs.ReadFile(draft, name)
	if err != nil && !rootfs.IsMissing(err) {
		return nil, err
	}
	doc, err := parse(name, content, document.Parse)
	if err != nil {
		return nil, fmt.Errorf("%w; correct or remove the file first", err)
	}
	have := r.meaning(doc)
	if tree.Equal(have, want) || (includes(have, want) && tree.Equal(r.writtenBefore(draft, name), want)) {
		return content, nil
	}
	// Old libraries read an unquoted name such as y as "true". The first step writes what
	// they read, so that the second sees a change, and writes the wanted name in quotes.
	for _, step := range []*tree.Node{coerce(doc.Root(), v030).root, want} {
		if doc, err = doc.Become(step); err != nil {
			return nil, err
		}
	}
	if v := r.validate(doc); len(v.findings) > 0 {
		reason := r.name + " would still reject the existing file"
		return nil, &runtimeconfig.RefusedError{Reason: reason, Findings: v.findings}
	}
	return doc.Bytes(), nil
}

// meaning returns the spec that r reads from a document, or nil if it rejects it.
func (r reader) meaning(doc *document.Document) *tree.Node {
	v := r.validate(doc)
	if len(v.findings) > 0 {
		return nil
	}
	spec, err := decode(v.root)
	if err != nil {
		return nil
	}
	return prune(spec.tree(), nil)
}

// includes reports whether a spec is want with additions, which may have raised its version.
func includes(spec, want *tree.Node) bool {
	if spec == nil {
		return false
	}
	merged, conflicts := merge.ThreeWay(tree.NewTable(), spec, want.Without("cdiVersion"))
	return len(conflicts) == 0 && tree.Equal(merged, spec)
}

// writtenBefore returns the spec that the draft's owner last wrote to a file, or nil.
func (r reader) writtenBefore(draft *runtimeconfig.Draft, name string) *tree.Node {
	if draft.Owner() == "" {
		return nil
	}
	for _, record := range review.Of(draft).Book.Records(draft.Owner()) {
		if !samePlace(draft, record.Path, name) {
			continue
		}
		if doc, err := parse(name, record.After, document.Parse); err == nil {
			return r.meaning(doc)
		}
	}
	return nil
}
