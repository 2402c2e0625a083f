package cdi

import (
	"fmt"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Write returns an edit that makes the file at name, which ends in ".yaml" or
// ".json", hold spec in the lowest version that suffices, whatever spec.Version
// says. An existing file is edited in place, so an unchanged spec touches nothing.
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
	all := uses(spec)
	needed := minimumVersion(slices.DeleteFunc(slices.Clone(all), func(u use) bool { return u.optional }))
	if r.oldest < needed && needed <= r.library {
		message := fmt.Sprintf("the spec needs cdiVersion %s, which the daemon cannot read if it is an older release", needed)
		findings = append(findings, warning(codeUnknownRelease, name, message, "State the daemon's release."))
	}
	leftOut := map[*tree.Node]bool{}
	for _, u := range all {
		if u.optional && !u.idle && (!u.readableBy(r.library) || !u.readableBy(max(r.oldest, needed))) {
			leftOut[u.node] = true
			message := fmt.Sprintf("left out %s, %s: the daemon might reject the whole spec", u.what, u.history())
			findings = append(findings, warning(codeLeftOut, name, message, "Write the spec for a release that has the field."))
		}
	}
	spec = tidy(spec, leftOut)
	version := tree.NewString(minimumVersion(uses(spec)).String()).Named("cdiVersion")
	return tree.NewTable(append([]*tree.Node{version}, spec.Without("cdiVersion").Members()...)...), findings
}

// tidy returns n without the given nodes, and without fields that hold nothing.
func tidy(n *tree.Node, leftOut map[*tree.Node]bool) *tree.Node {
	if len(n.Children) == 0 {
		return n
	}
	var children []*tree.Node
	for _, child := range n.Children {
		if leftOut[child] {
			continue
		}
		child = tidy(child, leftOut)
		if hollow := child.Kind == tree.Array || child.Kind == tree.Table && child.Key == "containerEdits"; !hollow || len(child.Children) > 0 {
			children = append(children, child)
		}
	}
	return n.WithChildren(children)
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
	if v := r.validate(doc); len(v.findings) == 0 {
		if spec, err := decode(v.root); err == nil && tree.Equal(tidy(spec.tree(), nil), want) {
			return content, nil
		}
	}
	// Spelling out first what old libraries read puts quotes around a name such as y.
	for _, step := range []*tree.Node{coerce(doc.Root(), v030).root, want} {
		if doc, err = doc.Become(step); err != nil {
			return nil, err
		}
	}
	if v := r.validate(doc); len(v.findings) > 0 {
		return nil, &runtimeconfig.RefusedError{Reason: r.name + " would still reject the existing file", Findings: v.findings}
	}
	return doc.Bytes(), nil
}

// checkNeighbours looks at the spec at name among the node's other specs.
func checkNeighbours(draft *runtimeconfig.Draft, name string, daemon *runtimeconfig.Effective) error {
	if r := readerOf(daemon); daemon != nil && !r.reads(draft, path.Dir(name)) {
		draft.Report(warning(codeIgnored, name, "the daemon does not read CDI specs in "+path.Dir(name), "List that folder among the daemon's CDI folders."))
	}
	concerns := func(p runtimeconfig.Position) bool { return samePlace(draft, p.File, name) }
	var clashes runtimeconfig.Findings
	for _, f := range Load(draft, daemon).Findings {
		switch {
		case f.Code == codeClash && (concerns(f.Position) || concerns(f.Related[0])):
			clashes = append(clashes, f)
		case f.Code == codeOverridden && concerns(f.Position):
			f.Severity, f.Remedy = runtimeconfig.SeverityWarning, "Write to that file instead, or remove it."
			draft.Report(f)
		}
	}
	if len(clashes) > 0 {
		return &runtimeconfig.RefusedError{Reason: "the CDI spec would cancel devices that another spec defines", Findings: clashes}
	}
	return nil
}
