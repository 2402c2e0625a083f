package cdi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Validate returns the reasons why the daemon would reject the spec, each at its
// place. There are none if it accepts the spec. A nil doc is an empty spec.
func Validate(doc *runtimeconfig.Document, daemon *runtimeconfig.Effective) runtimeconfig.Findings {
	r := readerOf(daemon)
	if argument.Parsed("doc", unwrap(doc)) != nil {
		return r.validateTree("", tree.NewTable())
	}
	return r.validate(unwrap(doc)).findings
}

// validation collects the reasons why a reader rejects one spec.
type validation struct {
	reader
	file string
	// root is the spec as the reader takes it, or nil if it cannot parse it.
	root     *tree.Node
	findings runtimeconfig.Findings
}

func (r reader) validate(doc *document.Document) *validation {
	source := doc.Source()
	v := &validation{reader: r, file: source.Name}
	var err error
	if source.Format == tree.JSON {
		// The CDI library reads JSON with its YAML parser.
		doc, err = document.ParseLenient(source.Name, doc.Bytes(), tree.YAML)
	}
	if err == nil {
		v.check(doc.Root())
	} else {
		v.findings = append(v.findings, syntaxFinding(source.Name, err))
	}
	// To YAML a JSON comment is text, and what follows from that would only confuse.
	if len(v.findings) > 0 && source.Format == tree.JSON && len(source.Comments) > 0 {
		cause := source.Errorf(int(source.Comments[0].Start), "a JSON spec cannot hold comments")
		v.findings = runtimeconfig.Findings{syntaxFinding(source.Name, cause)}
	}
	return v
}

// validateTree is validate for a spec that has no text.
func (r reader) validateTree(name string, spec *tree.Node) runtimeconfig.Findings {
	v := &validation{reader: r, file: name}
	v.check(spec)
	return v.findings
}

func syntaxFinding(file string, err error) runtimeconfig.Finding {
	if tree.IsOverLimit(err) {
		return unreadable(file, err)
	}
	fault := &tree.Error{File: file, Cause: err.Error()}
	errors.As(err, &fault)
	return runtimeconfig.Finding{
		Code: codeInvalid, Severity: runtimeconfig.SeverityError, Position: runtimeconfig.Position(tree.PositionOf(fault)),
		Message: "the CDI spec is rejected: " + fault.Cause, Remedy: remedyCorrect,
	}
}

const remedyCorrect = "Correct the spec, or remove it and generate it again."

// maxReasons bounds the findings on one spec, whose lists can have half a million wrong items.
const maxReasons = 1000

func (v *validation) report(code runtimeconfig.Code, at *tree.Node, remedy, format string, args ...any) {
	if len(v.findings) == maxReasons {
		return
	}
	position := at.Position()
	position.File = v.file
	v.findings = append(v.findings, runtimeconfig.Finding{
		Code: code, Severity: runtimeconfig.SeverityError, Position: runtimeconfig.Position(position),
		Message: secret.Text("the CDI spec is rejected: " + fmt.Sprintf(format, args...)), Remedy: remedy,
	})
}

func (v *validation) invalid(at *tree.Node, format string, args ...any) {
	v.report(codeInvalid, at, remedyCorrect, format, args...)
}

func (v *validation) check(written *tree.Node) {
	coerced := coerce(written, v.library)
	v.root = coerced.root
	isEmptyTable := written.Kind == tree.Table && len(written.Children) == 0
	if isEmptyTable || written.Kind == tree.Null {
		v.report(codeInvalid, written, "Remove the file, or generate it again.", "it is empty")
		return
	}
	wellTyped := true
	for _, fault := range model.Check[Spec](v.root) {
		v.invalid(fault.Node, "%s", fault.Cause)
		wellTyped = wellTyped && fault.Unknown
	}
	if v.library >= readsYAMLDirectly {
		for _, key := range coerced.miscased {
			v.invalid(key.node, "%s reads the key %s only as %s", v.name, key.node.Key, key.name)
		}
	} else {
		v.checkMergeKeys(written)
	}
	if wellTyped {
		v.checkVersion()
		v.checkSpec()
	}
	slices.SortStableFunc(v.findings, byPosition)
}

func byPosition(a, b runtimeconfig.Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) }

// checkMergeKeys reports each key that overrides one from "<<: *anchor", which an old
// library takes for a repeated key.
func (v *validation) checkMergeKeys(n *tree.Node) {
	for _, child := range n.Children {
		if child.Shadowed != nil {
			v.invalid(child, "%s refuses %s, since a merge key supplies it too", v.name, child.Key)
		}
		v.checkMergeKeys(child)
	}
}

// checkVersion checks that the library can read the features that the spec uses, and
// that cdiVersion is neither too new for the library nor too old for the features.
func (v *validation) checkVersion() {
	features := featuresOf(v.root)
	remedy := fmt.Sprintf("Set cdiVersion to %s.", minimumVersion(features))
	if !v.checkReadable(features) {
		remedy = fmt.Sprintf("Generate the spec for cdiVersion %s or older.", v.newestVersion())
	}
	node := field(v.root, "cdiVersion")
	report := func(format string, args ...any) {
		v.report(codeVersion, cmp.Or(node, v.root), remedy, format, args...)
	}
	declared := parseVersion(node.Str())
	newest := newestEnforced(features)
	switch {
	case node.Str() == "":
		report("it has no cdiVersion")
	case declared == 0:
		report("cdiVersion %q is none that %s knows", node.Text, v.name)
	case declared > v.library:
		report("cdiVersion is %s, and %s reads up to %s", declared, v.name, v.newestVersion())
	case declared < newest.since && v.library >= enforcesMinimumVersion:
		report("cdiVersion is %s, and %s needs %s", declared, newest.name, newest.since)
		if newest.node != nil {
			v.findings[len(v.findings)-1].Related = []runtimeconfig.Position{positionOf(newest.node)}
		}
	}
}

// checkReadable reports each feature that the library cannot read, at its first use.
// It returns true if there is none.
func (v *validation) checkReadable(features []feature) bool {
	const remedy = "Do without it, or use a release that has it."
	reported := map[string]bool{}
	for _, f := range features {
		if !f.readableBy(v.library) && !reported[f.name] {
			reported[f.name] = true
			v.report(codeUnsupported, f.node, remedy, "%s cannot read %s, %s", v.name, f.name, f.history())
		}
	}
	return len(reported) == 0
}

func positionOf(n *tree.Node) runtimeconfig.Position { return runtimeconfig.Position(n.Position()) }
