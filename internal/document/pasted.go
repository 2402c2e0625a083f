package document

import (
	"errors"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// pasted is what comes with text from a web page, and is hard to see in an editor.
var pasted = []struct{ text, name string }{
	{"\u00a0", "a no-break space"},
	{"\u200b", "a zero-width space"},
	{"\u201c", "a curly quote"},
	{"\u2018", "a curly quote"},
	{"```", "a Markdown fence"},
}

// explainPasted adds to a syntax error the likely cause that its line holds.
func explainPasted(err error, text string) error {
	var fault *tree.Error
	if !errors.As(err, &fault) || tree.IsOverLimit(err) {
		return err
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if number != fault.Line {
			continue
		}
		for _, p := range pasted {
			if strings.Contains(line, p.text) {
				return tree.PositionOf(fault).Errorf("%s; the line has %s", fault.Cause, p.name)
			}
		}
	}
	return err
}
