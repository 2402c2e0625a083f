package yamledit

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// checkCharacters refuses what YAML forbids, and the line breaks that would make
// its lines differ from everyone else's.
func checkCharacters(src *tree.Source) error {
	for i, r := range src.Text {
		switch {
		case r >= ' ' && r <= '~', r == '\n', r == '\t', strings.HasPrefix(src.Text[i:], "\r\n"):
		case r == utf8.RuneError && !strings.HasPrefix(src.Text[i:], string(utf8.RuneError)):
			return src.Errorf(i, "the text is not UTF-8")
		case r == '\r', r == 0x85, r == 0x2028, r == 0x2029:
			return src.Errorf(i, "the line break %U is neither LF nor CRLF", r)
		case tree.NeedsEscape(r):
			return src.Errorf(i, "the character %U must be escaped", r)
		}
	}
	return nil
}

var libraryMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// syntaxError places the library's error. Its message has no column, and often
// the line of an enclosing block, so the exact place comes from the decoder's
// private state where this version of the library has it.
func syntaxError(src *tree.Source, decoder *yaml.Decoder, err error) error {
	parts := libraryMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	mark := "parser.parser.problem_mark"
	switch {
	case strings.HasPrefix(cause, "unknown anchor"):
		// The name may be an unquoted password that starts with a star.
		cause = "an alias refers to no anchor; quote a value that starts with *"
		mark = "parser.event.start_mark"
	case strings.Contains(cause, "expected ':'"), strings.Contains(cause, "end of stream"):
		mark = "parser.parser.context_mark"
	}
	at := tree.Position{File: src.Name, Line: max(line, 1), Column: 1}
	exactLine := privateField(decoder, mark+".line")
	exactColumn := privateField(decoder, mark+".column")
	if exactLine.CanInt() && exactColumn.CanInt() {
		at.Line, at.Column = int(exactLine.Int())+1, int(exactColumn.Int())+1
	}
	if end := src.Position(len(src.Text)); at.Line > end.Line {
		at = end
	}
	text := strings.SplitN(src.Text, "\n", at.Line+1)[at.Line-1]
	if strings.HasPrefix(strings.TrimLeft(text, " "), "\t") {
		cause = "a tab indents this line, and YAML allows only spaces"
	}
	return at.Errorf("%s", cause)
}

// privateField returns the zero Value if there is no field at the dotted path.
func privateField(decoder *yaml.Decoder, path string) reflect.Value {
	v := reflect.ValueOf(decoder)
	for name := range strings.SplitSeq(path, ".") {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		v = v.FieldByName(name)
	}
	return v
}
