package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	tripleQuoted = `(?s:"""(?:\\.|.)*?(?:"""|\z)|'''.*?(?:'''|\z))`
	// blockMark starts YAML's text of several lines, and blockText is that text.
	blockMark = `[|>][-+\d]*\r?\n`
	blockText = `.*(?:\s*\n[ \t].*)*`
	// A statement is a line, with the further lines of any string that it starts.
	statementPart   = `(?:` + tripleQuoted + `|` + blockMark + `[ \t]` + blockText + `|\\\r?\n|.)`
	restOfStatement = `(` + statementPart + `*)`
)

var statement = regexp.MustCompile(statementPart + `+`)

// until captures up to a closing bracket that only punctuation follows on its line.
// Any other may be part of a password.
func until(bracket string) string {
	return `((?:` + tripleQuoted + `|[^` + bracket + `]|` + bracket + `.*[^\s,\]}])*)`
}

// inUnparsed takes all that may belong to a secret's value where the syntax is unknown.
var inUnparsed = anyOf(
	// The value goes on in further lines: a list, a block scalar, a JSON string.
	assigned+`\[`+until(`\]`),
	assigned+blockMark+`\s*(`+blockText+`)`,
	assigned+`\r?\n\s*"(.*)"`,
	// token = x, and token "x" with the sign forgotten
	assigned+restOfStatement,
	name+`["']?[ \t]+["']`+restOfStatement,
	// A flag's value, as a word or as the next item of a list.
	flagName+`["']?\s*\n\s*-[ \t]+`+restOfStatement,
	flagName+`(?:["'],\s*|[ \t]+)`+restOfStatement,
	// header = {A = "x"} and header.A = "x"
	`\bheaders?["']?\s*[=:]\s*\{`+until(`\}`),
	`\bheaders?\.[^\s=]+[ \t]*=[ \t]*`+restOfStatement,
)

// findInUnparsed returns the secrets in text that no parser has vouched for.
func findInUnparsed(text string) []tree.Span {
	var spans []tree.Span
	if strings.Contains(text, "@") {
		for _, at := range statement.FindAllStringIndex(text, -1) {
			spans = appendShifted(spans, tree.Userinfo(text[at[0]:at[1]]), at[0])
		}
	}
	if mayNameSecret(text) || strings.Contains(text, "header") {
		spans = slices.Concat(spans, inUnparsed.find(text), inMessage.find(text))
	}
	return spans
}

var (
	tableLine       = regexp.MustCompile(`^[\s#]*\[.*\]\s*(?:#.*\s*)?$`)
	headerTableLine = regexp.MustCompile(`\bheaders?["' ]*\]+\s*(?:#.*\s*)?$`)
	inHeaderLine    = anyOf(
		`\A[\s#]*["']?[\w.-]+["']?[ \t]*=[ \t]*`+restOfStatement,
		// An item of a list, or whatever else is no comment.
		`\A(?:[\s#]*(["'](?s:.*))|\s*([^\s#\]](?s:.*)))`,
		`\A[^=]*=[ \t]*`+restOfStatement,
	)
)

// findInHeaderTables returns the values on the lines under a TOML [header] table,
// those that are commented out included.
func findInHeaderTables(text string) []tree.Span {
	if !strings.Contains(text, "header") {
		return nil
	}
	var spans []tree.Span
	inside := false
	for _, at := range statement.FindAllStringIndex(text, -1) {
		line := text[at[0]:at[1]]
		if tableLine.MatchString(line) {
			// A table that is commented out does not end the one that it stands in.
			staysInside := inside && strings.HasPrefix(strings.TrimSpace(line), "#")
			inside = staysInside || headerTableLine.MatchString(line)
		} else if inside {
			spans = appendShifted(spans, inHeaderLine.find(line), at[0])
		}
	}
	return spans
}

func appendShifted(spans, more []tree.Span, by int) []tree.Span {
	for _, span := range more {
		spans = append(spans, tree.SpanOf(int(span.Start)+by, int(span.End)+by))
	}
	return spans
}
