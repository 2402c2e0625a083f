package runtimeconfig_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func parse(t testing.TB, name, text string) *runtimeconfig.Document {
	t.Helper()
	doc, err := runtimeconfig.Parse(name, []byte(text), runtimeconfig.FormatOf(name))
	require.NoError(t, err)
	return doc
}

func path(t testing.TB, text string) runtimeconfig.Path {
	t.Helper()
	p, err := runtimeconfig.ParsePath(text)
	require.NoError(t, err)
	return p
}

// TestGolden runs each script in testdata/documents on the first file of its
// archive. A line is "set PATH JSON", "delete PATH", "merge FILE" or "merge3 BASE THEIRS".
func TestGolden(t *testing.T) {
	names, err := filepath.Glob("testdata/documents/*.in")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			require.NoError(t, err)
			docs := map[string]*runtimeconfig.Document{}
			for _, file := range archive.Files {
				docs[file.Name] = parse(t, file.Name, string(file.Data))
			}
			doc, report := docs[archive.Files[0].Name], ""
			for line := range strings.Lines(string(archive.Comment)) {
				switch words := strings.SplitN(strings.TrimSpace(line), " ", 3); words[0] {
				case "set":
					doc, err = doc.Set(path(t, words[1]), json.RawMessage(words[2]))
				case "delete":
					doc, err = doc.Delete(path(t, words[1]))
				case "merge":
					doc, err = runtimeconfig.Merge(doc, docs[words[1]])
				case "merge3":
					var conflicts []runtimeconfig.Conflict
					doc, conflicts, err = runtimeconfig.Merge3(docs[words[1]], doc, docs[words[2]])
					report = fmt.Sprintln("conflicts:", conflicts)
				default:
					t.Fatalf("unknown step %q", line)
				}
				require.NoError(t, err, line)
			}
			testnode.Golden(t, strings.TrimSuffix(name, ".in")+".golden", string(doc.Bytes())+report)
		})
	}
}

func TestBadInputNamesItsPlaceAndCause(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.toml", "a = 1\na = 2\n", "a.toml:2:1: a is already defined, as an integer on line 1"},
		{"a.toml", "[a]\n[b]\n[a]\n", "a.toml:3:1: a is already defined, as a table on line 1"},
		{"a.toml", "a = {}\n[a.b]\n", "a.toml:2:1: a is already defined, as an inline table on line 1"},
		{"a.toml", "a.b = 1\n[a]\n", "a.toml:2:1: a table that is defined in two places is not allowed"},
		{"a.toml", "[a]\n['a']\n", "a.toml:2:1: a table that is defined in two places is not allowed"},
		{"a.toml", "é = 1", "a.toml:1:1: invalid character"},
		{"a.toml", "\"é\" = 9223372036854775808", "a.toml:1:7: the integer does not fit in 64 bits"},
		{"a.toml", "a = " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "limit of 128"},
		{"a.toml", "[" + strings.Repeat("a.", 1<<20) + "a]", "limit of 128"},
		{"a.toml", "\xff\xfea\x00", "a.toml:1:1: the file is UTF-16"},
		{"a.json", "{}\n{}\n", "a.json:2:1: text after the first value is not allowed"},
		{"a.json", "{\"a\": 1,\n \"a\": 2}", "a.json:2:2: a repeated key is not allowed"},
		{"a.json", "{\n  \"a\": 1\n  \"b\": 2\n}", "a.json:3:3: expected ',' or '}'"},
		{"a.json", "{\"password\": hunter2}", "a.json:1:14: not a number, true, false, null or a quoted string"},
		{"a.json", "# note\n{}", `a.json:1:1: JSON has no "#" comments`},
		{"a.json", "{\x00}\x00", "without a byte-order mark"},
		{"a.json", strings.Repeat("[", 16<<20), "a.json:1:129: values nest deeper than the limit of 128"},
		{"a.json", strings.Repeat(" ", 16<<20+1), "larger than the limit of 16 MiB"},
		{"a.toml", "a = 1\nb =\u00a02", "; the line has a no-break space"},
		{"a.yaml", "a: 1\nb:\u00a02\nc: 3", "; the line has a no-break space"},
		{"a.json", "{\u201ca\u201d: 1}", "; the line has a curly quote"},
		{"a.json", "```json\n{}\n```", "; the line has a Markdown fence"},
		{"a.ini", "", "none of TOML, JSON and YAML"},
	} {
		_, err := runtimeconfig.Parse(c.name, []byte(c.text), runtimeconfig.FormatOf(c.name))
		var fault *runtimeconfig.SourceError
		require.ErrorAs(t, err, &fault, c.want)
		assert.Contains(t, fault.Error(), c.want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.toml", "", "[t]\nk = 1\n"},
		{"a.toml", "# Only this.", "# Only this.\n\n[t]\nk = 1"},
		{"a.toml", "\ufeff[t]\r\n\tj=0", "\ufeff[t]\r\n\tj=0\r\n\tk=1"},
		{"a.json", "", "{\n  \"t\": {\n    \"k\": 1\n  }\n}\n"},
		{"a.json", "// Only this.\n", "// Only this.\n{\n  \"t\": {\n    \"k\": 1\n  }\n}\n"},
		{"a.json", `{"j":0}`, `{"j":0,"t":{"k":1}}`},
		{"a.json", `{"t": null}`, `{"t": {"k": 1}}`},
		{"a.json", "\ufeff{\r\n\t\"t\": {}\r\n}", "\ufeff{\r\n\t\"t\": {\r\n\t\t\"k\": 1\r\n\t}\r\n}"},
		{"a.json", utf16(`{"t":{}}`), utf16(`{"t":{"k":1}}`)},
	} {
		doc, err := parse(t, c.name, c.text).Set(runtimeconfig.Path{"t", "k"}, 1)
		require.NoError(t, err)
		assert.Equal(t, c.want, string(doc.Bytes()))
	}
}

func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestSetRefusesWhatCannotBeWritten(t *testing.T) {
	loop := map[string]any{}
	loop["loop"] = loop
	for _, c := range []struct {
		name, path string
		value      any
		want       string
	}{
		{"a.toml", "b", nil, "TOML has no null"},
		{"a.toml", "b", uint64(math.MaxUint64), "64 bits"},
		{"a.toml", "b", "\xff", "not valid UTF-8"},
		{"a.toml", "", 1, "must be a table"},
		{"a.toml", "a.0.c", 1, "a.toml:1:6: cannot set a.0.c: a.0 is an integer, not a table"},
		{"a.toml", "a.2", 1, "a has only 1 items"},
		{"a.json", "b", math.NaN(), "JSON has no"},
		{"a.json", "b", time.Unix(0, 0), "JSON has no"},
		{"a.yaml", "b", time.Unix(0, 0), "a.yaml:1:1: cannot set b: dates and times are strings in YAML"},
		{"a.json", "b", func() {}, "has no form"},
		{"a.json", "b", loop, "refers to itself"},
	} {
		text := map[string]string{"a.toml": "a = [1]", "a.json": "{}", "a.yaml": "a: 1"}[c.name]
		_, err := parse(t, c.name, text).Set(path(t, c.path), c.value)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestValuesAreExact(t *testing.T) {
	doc := parse(t, "a.json", `{"big": 9007199254740993, "none": null, "word": "x"}`)
	var big int64
	require.NoError(t, doc.Get(path(t, "big")).Decode(&big))
	assert.Equal(t, int64(9007199254740993), big)
	assert.True(t, doc.Get(path(t, "none")).Exists())
	assert.False(t, doc.Get(path(t, "missing")).Exists())
	assert.EqualError(t, doc.Get(nil).Decode(new(struct{ Word bool })), "a.json:1:41: word must be a boolean, not a string")
	assert.ErrorContains(t, doc.Get(path(t, "big")).Decode(new(int32)), "range")
}

func TestParsePath(t *testing.T) {
	assert.Equal(t, runtimeconfig.Path{"a", "b.c", `d"\`, "0", "1", ""}, path(t, `a . 'b.c'."d\"\\"[0].1.""`))
	assert.Equal(t, `a."b.c".0`, path(t, "a.'b.c'[0]").String())
	for _, bad := range []string{"a.", ".a", "a b", `"a`, `"\q"`, "a[x]"} {
		_, err := runtimeconfig.ParsePath(bad)
		assert.Error(t, err, bad)
	}
}

func TestPatchChecksEachOldValue(t *testing.T) {
	changes := runtimeconfig.Diff(parse(t, "a.toml", "a = 1\nb = 1"), parse(t, "b.toml", "a = 2\nb = 2"))
	_, err := parse(t, "c.toml", "a = 1\nb = 3").Patch(changes...)
	assert.EqualError(t, err, "c.toml:2:1: b is 3, where the change expects 1")
}

func TestPatchFromJSONKeepsNullsAndFindsDates(t *testing.T) {
	for name, texts := range map[string][2]string{
		"a.json": {`{"a": null, "b": 1, "c": 9007199254740993}`, `{"b": null, "c": 1.0, "d": "<&>"}`},
		"a.toml": {"a = 1979-05-27\nb = inf\n", "b = 1e3\n"},
	} {
		text, err := json.Marshal(runtimeconfig.Diff(parse(t, name, texts[0]), parse(t, name, texts[1])))
		require.NoError(t, err)
		var changes []runtimeconfig.Change
		require.NoError(t, json.Unmarshal(text, &changes))
		doc, err := parse(t, name, texts[0]).Patch(changes...)
		require.NoError(t, err)
		assert.Equal(t, texts[1], string(doc.Bytes()))
	}
}

func TestChangesAndConflictsHideSecrets(t *testing.T) {
	version := func(n string) *runtimeconfig.Document {
		return parse(t, "a.toml", "proxy = 'http://me:hunter"+n+"@proxy'\n[auth]\npassword = 'hunter"+n+"'\n")
	}
	changes := runtimeconfig.Diff(version("1"), version("2"))
	_, conflicts, err := runtimeconfig.Merge3(version("1"), version("2"), version("3"))
	require.NoError(t, err)
	require.Len(t, conflicts, 2)
	text, err := json.Marshal([]any{changes, conflicts})
	require.NoError(t, err)
	_, mismatch := version("3").Patch(changes...)
	assert.NotContains(t, fmt.Sprint(changes, conflicts, string(text), mismatch, version("1").Get(nil)), "hunter")

	patched, err := version("1").Patch(changes...)
	require.NoError(t, err)
	assert.Equal(t, version("2").Bytes(), patched.Bytes())

	text, err = json.Marshal(runtimeconfig.Diff(parse(t, "a.toml", ""), version("1")))
	require.NoError(t, err)
	var decoded []runtimeconfig.Change
	require.NoError(t, json.Unmarshal(text, &decoded))
	_, err = parse(t, "a.toml", "").Patch(decoded...)
	assert.ErrorContains(t, err, "lost a secret")
}

func TestSettingsHideSecretsInKeys(t *testing.T) {
	key := runtimeconfig.Path{"mirrors", "https://me:hunter@mirror"}
	setting := runtimeconfig.Setting{Key: key, Aliases: []runtimeconfig.Path{key}}
	text, err := json.Marshal(setting)
	require.NoError(t, err)
	shown := fmt.Sprint(setting, runtimeconfig.SettingChange{New: &setting}, string(text))
	assert.NotContains(t, shown, "hunter")
	assert.Equal(t, 4, strings.Count(shown, "@mirror"))
}

func TestDocumentsAreSafeForConcurrentUse(t *testing.T) {
	for _, format := range formats {
		a := newAuthor(1)
		doc, err := runtimeconfig.Parse("file", []byte(a.file(table{"t": table{"k": true}}, format)), format)
		require.NoError(t, err)
		var group sync.WaitGroup
		for i := range 8 {
			group.Go(func() {
				edited, err := doc.Set(runtimeconfig.Path{"t", "k"}, i)
				assert.NoError(t, err)
				assert.Len(t, runtimeconfig.Diff(doc, edited), 1)
				assert.Positive(t, doc.Position(runtimeconfig.Path{"t"}).Line)
			})
		}
		group.Wait()
	}
}

func TestFormatString(t *testing.T) {
	for format, want := range map[runtimeconfig.Format]string{
		runtimeconfig.TOML: "TOML", runtimeconfig.JSON: "JSON", runtimeconfig.YAML: "YAML", 0: "Format(0)", 9: "Format(9)",
	} {
		assert.Equal(t, want, format.String())
	}
}

func TestDocumentEqual(t *testing.T) {
	doc := parse(t, "a.json", "{}")
	asYAML, err := runtimeconfig.Parse("a.json", doc.Bytes(), runtimeconfig.YAML)
	require.NoError(t, err)
	assert.True(t, doc.Equal(parse(t, "a.json", "{}")))
	assert.False(t, doc.Equal(parse(t, "b.json", "{}")), "another name")
	assert.False(t, doc.Equal(parse(t, "a.json", "{ }")), "another layout")
	assert.False(t, doc.Equal(asYAML), "another format")
	assert.False(t, doc.Equal(nil))
}
