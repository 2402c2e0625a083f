package service

import (
	"regexp"
	"strings"
)

// plainWord means itself to systemd and to a shell, within any quotes or none.
var plainWord = regexp.MustCompile(`^[\w@+=:,./-]+$`)

func isPlain(word string) bool { return plainWord.MatchString(word) }

func quoteEach(words []string, quote func(string) string) []string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !isPlain(word) {
			quoted[i] = quote(word)
		}
	}
	return quoted
}

var (
	escapeQuotes   = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	escapeForShell = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace
)

func doubleQuoted(text string) string { return `"` + escapeQuotes(text) + `"` }

func escapeSpecifiers(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// quote spells one argument of this command.
func (line execLine) quote(word string) string {
	if !line.has(prefixNoExpansion) {
		word = strings.ReplaceAll(word, "$", "$$")
	}
	return doubleQuoted(escapeSpecifiers(word))
}

// quoteValue spells a value of an environment file, so that a shell reads the same. It keeps single quotes if it can.
func quoteValue(value string, wasSingleQuoted bool) string {
	if wasSingleQuoted && !strings.Contains(value, "'") {
		return "'" + value + "'"
	}
	return `"` + escapeForShell(value) + `"`
}
