package runtimeconfig

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Value is an immutable value from a document. The zero Value is absent, which is
// not the same as null.
type Value tree.Ref

func valueOf(n *tree.Node) Value { return Value(tree.RefTo(n)) }

func (v Value) node() *tree.Node { return tree.Ref(v).Node() }

// Exists reports whether there is a value, even a null one.
func (v Value) Exists() bool { return v.node() != nil }

// Equal reports whether two values mean the same. Layout and key order do not count.
func (v Value) Equal(other Value) bool { return tree.Equal(v.node(), other.node()) }

// Decode stores v in what into points at, as [encoding/json] would, but with
// exact integers (an int64 in an interface) and a [*SourceError] for a wrong
// type. An absent or null value stores nothing.
func (v Value) Decode(into any) error {
	if err := argument.NotNil("into", into); err != nil {
		return err
	}
	return model.Decode(v.node(), into)
}

// String returns v as JSON with its secrets masked, or "(absent)".
func (v Value) String() string {
	if !v.Exists() {
		return "(absent)"
	}
	return v.redacted(Path{v.node().Key}).node().JSON()
}

// redacted masks the secrets in v. The path that v lies at tells whether it is one itself.
func (v Value) redacted(at Path) Value { return valueOf(secret.Redact(at, v.node())) }

// MarshalJSON returns v as it is, secrets included. Dates, times, infinities and
// NaN become strings.
func (v Value) MarshalJSON() ([]byte, error) { return []byte(v.node().JSON()), nil }

// UnmarshalJSON reads any JSON value, keeping its key order and exact numbers.
func (v *Value) UnmarshalJSON(text []byte) error {
	if err := argument.NotNil("value", v); err != nil {
		return err
	}
	doc, err := document.Parse("value", text, tree.JSON)
	if err != nil {
		return err
	}
	*v = valueOf(doc.Root())
	return nil
}
