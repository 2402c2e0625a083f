// Package argument gives the public packages one way to answer a nil argument.
//
// A call that can fail returns an error that names the argument, and an edit does
// so when it is planned: Merge(nil, doc) fails with "the argument base is nil". A
// call that cannot fail takes nil for empty: Scan(nil, opts) finds no GPU.
package argument

import (
	"embed"
	"fmt"
	"io/fs"
	"reflect"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
)

// IsNil reports whether value is nil, or a nil pointer or function. An interface
// that holds (*host.Root)(nil) is not == nil, and is of no more use. A nil map or
// slice is an empty one, and does not count.
func IsNil(value any) bool {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Func {
		return v.IsNil()
	}
	return value == nil
}

// NotNil returns an error that names the argument if [IsNil] holds for its value.
func NotNil(name string, value any) error {
	if IsNil(value) {
		return fmt.Errorf("the argument %s is nil", name)
	}
	return nil
}

// Parsed is [NotNil] for a document. It also refuses the zero Document, which has
// no format to write an edit in.
func Parsed(name string, doc *document.Document) error {
	if doc != nil && doc.Source() == nil {
		return fmt.Errorf("the argument %s is a zero Document: make one with Parse", name)
	}
	return NotNil(name, doc)
}

// OrEmpty returns node, or in place of nil a node that has no files.
func OrEmpty(node fs.FS) fs.FS {
	if IsNil(node) {
		return embed.FS{}
	}
	return node
}
