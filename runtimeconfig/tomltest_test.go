package runtimeconfig_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// TestTOMLSuite runs toml-lang/toml-test from the folder in TOML_TEST_DIR.
func TestTOMLSuite(t *testing.T) {
	dir := os.Getenv("TOML_TEST_DIR")
	if dir == "" {
		t.Skip("TOML_TEST_DIR is not set")
	}
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return content
	}
	var valid, invalid int
	for name := range strings.FieldsSeq(string(read("files-toml-1.1.0"))) {
		if strings.HasPrefix(name, "invalid/") {
			invalid++
			t.Run(name, func(t *testing.T) {
				_, err := runtimeconfig.Parse(name, read(name), runtimeconfig.TOML)
				var fault *runtimeconfig.SourceError
				require.ErrorAs(t, err, &fault)
				require.Positive(t, fault.Line)
			})
		}
	}
	require.NoError(t, filepath.WalkDir(filepath.Join(dir, "valid"), func(file string, _ os.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(strings.TrimPrefix(file, filepath.Clean(dir)), ".toml"); ok {
			valid++
			t.Run(name, func(t *testing.T) { checkValidTOML(t, read(name+".toml"), read(name+".json")) })
		}
		return err
	}))
	require.Greater(t, min(valid, invalid), 100)
	t.Logf("%d valid and %d invalid files", valid, invalid)
}

func checkValidTOML(t *testing.T, src, tagged []byte) {
	var expected any
	require.NoError(t, json.Unmarshal(tagged, &expected))
	want := untag(t, expected)
	// go-toml reads TOML 1.0, and what was that must still be so after an edit.
	readAsOld := func(text []byte) error { return toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), new(table)) }
	wasOld := readAsOld(src) == nil
	means := func(want any, doc *runtimeconfig.Document, err error) {
		t.Helper()
		require.NoError(t, err)
		var got any
		require.NoError(t, doc.Get(nil).Decode(&got))
		require.Equal(t, comparableValue(want), comparableValue(got))
		if wasOld {
			require.NoError(t, readAsOld(doc.Bytes()), "%s", doc.Bytes())
		}
	}
	doc, err := runtimeconfig.Parse("file", src, runtimeconfig.TOML)
	means(want, doc, err)
	for _, at := range places(nil, want) {
		if path, ok := newAuthor(0).vacancy(at); ok {
			added, err := doc.Set(path, table{"added": true})
			means(with(want, path, table{"added": true}), added, err)
		}
		if len(at.path) > 0 {
			set, err := doc.Set(at.path, "set")
			means(with(want, at.path, "set"), set, err)
			deleted, err := doc.Delete(at.path)
			means(with(want, at.path, nil), deleted, err)
		}
	}
}

// untag turns the suite's {"type": ..., "value": ...} into Go values.
func untag(t *testing.T, v any) any {
	if tag, ok := v.(table); ok {
		if text, ok := tag["value"].(string); ok {
			var value any = text
			var err error
			switch tag["type"] {
			case "bool":
				value = text == "true"
			case "integer":
				value, err = strconv.ParseInt(text, 10, 64)
			case "float":
				value, err = strconv.ParseFloat(text, 64)
			}
			require.NoError(t, err)
			return value
		}
	}
	return mapChildren(v, func(child any) any { return untag(t, child) })
}

var fractionZeros = regexp.MustCompile(`^([\d:T-]+:\d\d\.\d+?)0+($|[Z+-])`)

// comparableValue makes NaN equal to itself, and 0.6 s to 0.600 s.
func comparableValue(v any) any {
	if f, ok := v.(float64); ok && math.IsNaN(f) {
		return "NaN"
	}
	if text, ok := v.(string); ok {
		return fractionZeros.ReplaceAllString(text, "$1$2")
	}
	return mapChildren(v, comparableValue)
}

func mapChildren(v any, f func(any) any) any {
	switch v := v.(type) {
	case table:
		mapped := table{}
		for key, child := range v {
			mapped[key] = f(child)
		}
		return mapped
	case []any:
		mapped := []any{}
		for _, child := range v {
			mapped = append(mapped, f(child))
		}
		return mapped
	}
	return v
}
