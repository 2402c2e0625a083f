package docker

import (
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// checkScripts refuses new words that the shell would interpret: dockerd pastes the
// path and the arguments of a runtime that has any into a script, unquoted.
func (e *editor) checkScripts(want *tree.Node) {
	for _, n := range want.Get("runtimes").Members() {
		old, changed := entryOf(e.declared.Get("runtimes", n.Key)), entryOf(n)
		if len(changed.args.Items()) == 0 {
			continue
		}
		refuse := func(word string) {
			const format = "dockerd would put %s of the runtime %q into a shell script without quotes"
			e.refuse(e.problem(codeShellText, nil, format, quote(word), n.Key).
				Do("Make the runtime a script of your own that passes it."))
		}
		program := changed.path.Str()
		wasInScript := program == old.path.Str() && len(old.args.Items()) > 0
		if program != "" && !wasInScript && !isShellCommand(program) {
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
