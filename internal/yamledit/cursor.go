package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const whitespace = " \t\r\n"

// cursor moves through text that is known to be valid, recording its comments.
type cursor struct {
	src *tree.Source
	at  int
	// skipped is the text that the last skip passed over, from the first anchor
	// or tag on its last line.
	skipped tree.Span
}

func (c *cursor) rest() string { return c.src.Text[c.at:] }

// take passes over token if the cursor is at it.
func (c *cursor) take(token string) bool {
	found := strings.HasPrefix(c.rest(), token)
	if found {
		c.at += len(token)
	}
	return found
}

// next passes over token if it comes next, and otherwise stays where it is.
func (c *cursor) next(token string) bool {
	before := *c
	comments := len(c.src.Comments)
	c.skip()
	if c.take(token) {
		return true
	}
	*c = before
	c.src.Comments = c.src.Comments[:comments]
	return false
}

// until moves to the first of the characters in stops, or to the end.
func (c *cursor) until(stops string) {
	if i := strings.IndexAny(c.rest(), stops); i >= 0 {
		c.at += i
	} else {
		c.at = len(c.src.Text)
	}
}

// over passes over any run of the characters in set.
func (c *cursor) over(set string) { c.at = len(c.src.Text) - len(strings.TrimLeft(c.rest(), set)) }

// skip moves to the next token, past space, comments, anchors and tags. It returns
// where the token starts, counting the anchor and tag on its own line.
func (c *cursor) skip() int {
	if c.at == int(c.skipped.End) && c.skipped.Start < c.skipped.End {
		return int(c.skipped.Start)
	}
	for {
		c.over(whitespace)
		start := c.at
		for c.property() {
			c.over(" \t")
		}
		c.comment()
		if c.rest() == "" || !strings.ContainsAny(c.rest()[:1], whitespace) {
			c.skipped = tree.SpanOf(start, c.at)
			return start
		}
	}
}

// skipSpace passes over white space and comments, and returns where they end.
func (c *cursor) skipSpace() int {
	for c.over(whitespace); strings.HasPrefix(c.rest(), "#"); c.over(whitespace) {
		c.comment()
	}
	return c.at
}

// property passes over one anchor or tag.
func (c *cursor) property() bool {
	switch {
	case c.take("!"):
		c.until(whitespace)
	case c.take("&"):
		c.until(whitespace + "?:,]}%@`")
	default:
		return false
	}
	return true
}

func (c *cursor) comment() {
	if start := c.at; c.take("#") {
		c.until("\r\n")
		c.src.Comments = append(c.src.Comments, tree.SpanOf(start, c.at))
	}
}

// skipPrologue passes over directives and the marker that starts a document.
func (c *cursor) skipPrologue() {
	for c.next("%") {
		c.until("\r\n")
	}
	c.skip()
	if c.atMarker("---") {
		c.take("---")
	}
}

func (c *cursor) atMarker(marker string) bool {
	return (c.at == 0 || c.src.Text[c.at-1] == '\n') && startsWithWord(c.rest(), marker)
}

func startsWithWord(text, word string) bool {
	rest, ok := strings.CutPrefix(text, word)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], whitespace))
}

func (c *cursor) explicitKey(inFlow bool) bool {
	return (inFlow || startsWithWord(c.rest(), "?")) && c.take("?")
}

// isOmitted reports whether y has no text, as after the colon of "key:".
func isOmitted(y *yaml.Node) bool {
	return y.Kind == yaml.ScalarNode && y.Value == "" && y.Style&^yaml.TaggedStyle == 0
}

func isBlockScalar(y *yaml.Node) bool { return y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// scalar passes over y and returns its range, without anchor and tag.
func (c *cursor) scalar(y *yaml.Node) tree.Span {
	if isOmitted(y) {
		// Its anchor and tag may stand on later lines, and are all the text that it has.
		for _, present := range []bool{y.Anchor != "", y.Style&yaml.TaggedStyle != 0} {
			if present {
				c.skipSpace()
				c.property()
			}
		}
		return tree.SpanOf(c.at, c.at)
	}
	c.skip()
	start := c.at
	switch {
	case y.Style&yaml.DoubleQuotedStyle != 0:
		c.take(`"`)
		for c.until(`"\`); c.take(`\`); c.until(`"\`) {
			c.at = min(c.at+1, len(c.src.Text))
		}
		c.take(`"`)
	case y.Style&yaml.SingleQuotedStyle != 0:
		for c.take("'") {
			c.until("'")
			c.take("'")
		}
	case isBlockScalar(y):
		c.blockScalar(y.Value)
	default:
		c.words(y.Value)
	}
	return tree.SpanOf(start, c.at)
}

// words passes over text that differs from value only in its white space.
func (c *cursor) words(value string) {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(whitespace, r) }) {
		c.over(whitespace)
		c.take(word)
	}
}

// blockScalar stops at the end of the last line that adds to value.
func (c *cursor) blockScalar(value string) {
	c.over("|>+-123456789 \t")
	c.comment()
	words := strings.TrimRight(value, whitespace)
	c.words(words)
	blankLines := strings.Count(strings.TrimSuffix(value[len(words):], "\n"), "\n")
	if words == "" && value != "" {
		blankLines++
	}
	for c.until("\r\n"); blankLines > 0; blankLines-- {
		c.take("\r")
		c.take("\n")
		c.until("\r\n")
	}
}
