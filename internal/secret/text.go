package secret

import "github.com/goruntimeconfig/go-runtimeconfig/internal/tree"

// Each of these captures a value, from after its opening mark.
const (
	inDoubleQuotes = `((?:[^"\\\n]|\\.)*)`
	// A quote is doubled in YAML, and is '\'' in a shell.
	inSingleQuotes = `((?:[^'\n]|'\\''|'')*)`
	// inEscapedQuotes is a string that was quoted twice: \"a\\\"b\".
	inEscapedQuotes = `((?:\\\\\\?.|\\[^"\\\n]|[^"\\\n])*)`
	inBrackets      = `((?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\]\n])*)`

	quoted = `(?:"` + inDoubleQuotes + `|'` + inSingleQuotes + `|\\"` + inEscapedQuotes + `)`
	// unquoted runs to the next flag or variable, or else to the end of the line.
	unquoted = `(\S.*?)(?:[ \t]+(?:--[a-z]{2}|(?-i:[A-Z][A-Z_]+=))|\r?$)`
)

var inMessage = anyOf(
	// token = "x", "token": ["x"]
	assigned+`(?:`+quoted+`|\[`+inBrackets+`)`,
	// "API_TOKEN=x", "--token x"
	`"(?:[\w.=/:?&-]*`+name+`=|`+flagName+` )`+inDoubleQuotes+`"`,
	`'[\w.-]*`+name+`=`+inSingleQuotes+`'`,
	// token=x
	name+`["']?[ \t]*=[ \t]*(?:(true\b|false\b|`+Mask+`)|`+unquoted+`)`,
	// "--token", "x" and --token x
	flagName+`(?:\\?["'],[ \t]*|[ \t]+)`+quoted,
	flagName+`[ \t]+([^\s-]\S*)`,
	// A colon is also prose, as in "cannot fetch token: connection refused".
	`^[ \t#/-]*[\w-]*`+name+`:[ \t]*([^\s{][^\r\n]*)`,
	`authorization:[ \t]*((?:basic|bearer|token) [^\s"']+)`,
	name+`["']?:[ \t]*([^\s{"']+)(?:["']|[ \t\r]*(?:$|#))`,
)

// Text masks the secrets in a message, and keeps its lines. A value in it should be
// quoted, or have been through [Redact]: nothing else shows where the value ends.
func Text(s string) string {
	spans := tree.UserinfoInMessage(s)
	if mayNameSecret(s) {
		spans = append(spans, inMessage.find(s)...)
	}
	return tree.MaskSpans(s, spans)
}
