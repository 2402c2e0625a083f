package state

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Schema returns a JSON Schema of the state file, with which editors complete and check its keys.
func Schema() []byte {
	s := schemaOf(reflect.TypeFor[fileKeys]())
	s.Dialect, s.Title = "http://json-schema.org/draft-07/schema#", "go-runtimeconfig state file"
	text, _ := json.MarshalIndent(s, "", "  ") // a schema holds only text and booleans
	return append(text, '\n')
}

type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        string            `json:"type"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Required    []string          `json:"required,omitempty"`
	TakesOthers *bool             `json:"additionalProperties,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
}

func schemaOf(t reflect.Type) schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem())
	case t.Kind() == reflect.String:
		return schema{Type: "string"}
	case t.Kind() == reflect.Bool:
		return schema{Type: "boolean"}
	case t.Kind() == reflect.Slice:
		return schema{Type: "array", Items: ptr.To(schemaOf(t.Elem()))}
	case t.Kind() == reflect.Map, t == reflect.TypeFor[runtimeconfig.Value]():
		return schema{Type: "object"}
	}
	table := schema{Type: "object", TakesOthers: ptr.To(false), Properties: map[string]schema{}}
	for _, field := range reflect.VisibleFields(t) {
		key, property := field.Tag.Get("json"), schemaOf(field.Type)
		property.Description, property.Enum = field.Tag.Get("doc"), strings.Fields(field.Tag.Get("enum"))
		table.Properties[key] = property
		if field.Tag.Get("is") == "required" {
			table.Required = append(table.Required, key)
		}
	}
	return table
}
