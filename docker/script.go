package docker

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// checkScripts refuses new words that the shell would interpret: dockerd pastes the
// path and the arguments of a runtime that has any into a script, unquoted.
func (e *editor) checkScripts(want *tree.Node) {
	for _, n := range want.Get("runtimes").Members() {
		old, changed := entryOf(e.before.declared.Get("runtimes", n.Key)), entryOf(n)
		if len(changed.args.Items()) == 0 {
			continue
		}
		refuse := func(word string) {
			e.refuse(note{
				code: codeShellText, remedy: "Make the runtime a script of your own that passes it.",
				message: fmt.Sprintf("dockerd would put %s of the runtime %q into a shell script without quotes", quote(word), n.Key),
			})
		}
		if program := changed.path.Str(); program != "" && !isShellCommand(program) && (program != old.path.Str() || len(old.args.Items()) == 0) {
			refuse(program)
		}
		for _, arg := range changed.args.Items() {
			// What was read from the file is its author's shell text.
			if arg.Source == nil && needsQuoting(arg.Text) {
				refuse(arg.Text)
			}
		}
	}
}

func needsQuoting(word string) bool {
	return word == "" || strings.ContainsFunc(word, func(r rune) bool {
		return r < utf8.RuneSelf && (r <= ' ' || strings.ContainsRune("!\"#$&'()*;<>?[\\]^`{|}~\x7f", r))
	})
}

// isShellCommand reports whether a shell takes word, as it stands, for the name of a program.
func isShellCommand(word string) bool {
	beforeSlash, _, _ := strings.Cut(word, "/")
	return !needsQuoting(word) && !strings.Contains(beforeSlash, "=")
}
