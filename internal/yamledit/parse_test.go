package yamledit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"":                     `{}`,
		"# c\n---\n":           `{}`,
		"a: 1\n---\nb: 2":      `{"a":1}`,
		"[0x1f, 010, 1_0, +1]": `[31,8,10,1]`,
		"[18446744073709551615, -123456789012345678901234567890]": `[18446744073709551615,-123456789012345678901234567890]`,
		"[1e3, .5, -.inf, .NaN]":                                  `[1000.0,0.5,"-inf","nan"]`,
		"[y, True, ~, '', 2001-01-01, !!str 1, !!binary aGk=]":    `["y",true,null,"","2001-01-01","1","hi"]`,
		"1: a\n\"b\": >\n  c\n  d\n":                              `{"1":"a","b":"c d\n"}`,
		"a: &a {x: 1, y: 1}\nb: {<<: [*a, {x: 3, z: 3}], y: 2}":   `{"a":{"x":1,"y":1},"b":{"y":2,"x":1,"z":3}}`,
	} {
		assert.Equal(t, want, mustParse(t, text).JSON(), text)
	}
}

func TestRangesAndComments(t *testing.T) {
	root := mustParse(t, "# 1\né: &x 'a # b' # 2\nl:\n  - [u#v, \"\\\"#\"] # 3\n  - | # 4\n    # text\n# 5")
	var found []string
	for _, span := range root.Source.Comments {
		found = append(found, root.Source.Slice(span))
	}
	assert.Equal(t, []string{"# 1", "# 2", "# 3", "# 4", "# 5"}, found)
	assert.Equal(t, "é", root.Source.Slice(root.Get("é").Name))
	assert.Equal(t, "'a # b'", root.Source.Slice(root.Get("é").Value))
	assert.Equal(t, "| # 4\n    # text", root.Source.Slice(root.Get("l", "1").Value))
	assert.Equal(t, "f.yaml:4:3", root.Get("l", "0").Position().String())
	assert.Equal(t, "f.yaml:4:11", root.Get("l", "0", "1").Position().String())
}

func TestTextThatTheLibraryIgnoresIsNoted(t *testing.T) {
	assert.True(t, mustParse(t, " a: 1\nb: 2\n").Source.Has(tree.TrailingText))
	assert.False(t, mustParse(t, "a: 1\n---\nb: 2\n").Source.Has(tree.TrailingText))
}

func TestErrors(t *testing.T) {
	bomb := "a0: &a0 x\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	deep := func(inner string) string { return strings.Repeat("[", 100) + inner + strings.Repeat("]", 100) }
	for text, want := range map[string]string{
		"a: 1\nb:\n  c: 1\n  d: 1\n e: 2\n":      "5:2: did not find expected key",
		"é: b: hunter2":                          "1:5: mapping values are not allowed",
		"a: 1\nb: \"hunter2\nc: 1\n":             "2:4: found unexpected end of stream",
		"a: 1\nhunter2\nc: 1\n":                  "2:1: could not find expected ':'",
		"a:\n\tb: 1\n":                           "2:1: a tab indents",
		"a: 1\npassword: *hunter2":               "2:11: an alias refers to no anchor",
		"a: !!int hunter2":                       "1:10: the value does not fit its tag",
		"a: 1\nb: 2\n'a': 3":                     `3:1: the key "a" is already defined on line 1`,
		"[a]: 1":                                 "1:1: a key must be text",
		"a: &a [*a]":                             "1:8: an alias refers to a value that contains it",
		"<<: 1":                                  "1:1: a merge key needs tables",
		"a: 1\rb: 2":                             "1:5: the line break U+000D",
		"a: \x00":                                "1:4: the character U+0000",
		"a: \xff":                                "1:4: the text is not UTF-8",
		bomb:                                     "aliases expand to more than",
		deep(deep("")):                           "1:129: values nest deeper",
		"- &a " + deep("") + "\n- " + deep("*a"): "2:103: values nest deeper",
	} {
		_, err := parse(text)
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
