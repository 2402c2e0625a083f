package merge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func parse(text string) *tree.Node { return document.Guess("a.yaml", []byte(text)).Root() }

func TestOverlay(t *testing.T) {
	for _, c := range [][3]string{
		{`env: [A=1, A=2, B=1]`, `env: [C=1, A=3]`, `{"env":["A=3","A=2","B=1","C=1"]}`},
		{`devices: [{name: a}]`, `devices: [{path: b}]`, `{"devices":[{"path":"b"}]}`},
		{`a: 1`, `{b: {c: null}, d: {}}`, `{"a":1,"d":{}}`},
		{`a: 1`, `a: {b: 1, c: null}`, `{"a":{"b":1}}`},
	} {
		assert.Equal(t, c[2], merge.Overlay(parse(c[0]), parse(c[1]), nil).JSON())
	}
}

func TestThreeWay(t *testing.T) {
	for _, c := range []struct {
		base, ours, theirs, want string
		conflicts                int
	}{
		{`imports: [a, b]`, `imports: [a, b, c]`, `imports: [b, d]`, `{"imports":["b","c","d"]}`, 0},
		// Their order counts, and our new item still follows the one that it followed.
		{`endpoint: [a, b]`, `endpoint: [a, b, c]`, `endpoint: [b, a]`, `{"endpoint":["b","c","a"]}`, 0},
		{`args: [a]`, `args: [a, b]`, `args: [a, c]`, `{"args":["a","b"]}`, 1},
		{`t: {a: 1}`, `t: {a: 1, b: 2}`, `{}`, `{"t":{"a":1,"b":2}}`, 1},
		{`t: {a: 1}`, `{}`, `t: {a: 2}`, `{}`, 1},
	} {
		got, conflicts := merge.ThreeWay(parse(c.base), parse(c.ours), parse(c.theirs))
		assert.Equal(t, c.want, got.JSON())
		assert.Len(t, conflicts, c.conflicts, c.want)
	}
}
