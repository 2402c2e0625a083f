package service

import (
	"io/fs"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// maxNesting bounds sourced files, and expansions inside one another.
const maxNesting = 32

// shell follows the assignments of a script without running anything. A value
// that depends on a command or a condition is unknown.
type shell struct {
	fsys      fs.FS
	variables map[string]text
	exported  map[string]bool
	// exportAll is "set -a".
	exportAll bool
	// commands are those that assign nothing, expanded, whether or not they would run.
	commands [][]text
	// opaque are the places where a command may set any variable.
	opaque []char
	// unseen are the sourced files that are not mounted.
	unseen []string
	// nesting is the present depth of sourced files and expansions.
	nesting int
	// budget is how many more bytes may be read or expanded. It ends a script that
	// doubles a variable again and again.
	budget int
}

func newShell(fsys fs.FS) *shell {
	return &shell{fsys: fsys, variables: map[string]text{}, exported: map[string]bool{}, budget: 4 * maxText}
}

// source reads a file if it exists.
func (s *shell) source(file string) error {
	script, err := readText(s.fsys, file)
	if rootfs.IsUnseen(err) {
		s.unseen = append(s.unseen, file)
		return nil
	}
	if rootfs.IsMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	s.budget -= len(script)
	openBlocks := 0
	afterAndOr := false
	for len(script) > 0 && s.budget >= 0 {
		var words []text
		words, script = splitCommand(script.skip(whitespace + ";&|()"))
		for len(words) > 0 {
			change, isKeyword := blockKeywords[words[0].String()]
			if !isKeyword {
				break
			}
			openBlocks += change
			words = words[1:]
		}
		if err := s.run(words, openBlocks > 0 || afterAndOr); err != nil {
			return err
		}
		afterAndOr = script.hasPrefix("&&") || script.hasPrefix("||")
	}
	if s.budget < 0 {
		return &fs.PathError{Op: "read", Path: file, Err: errTooLong}
	}
	return nil
}

// blockKeywords gives how each reserved word changes the number of open blocks.
var blockKeywords = map[string]int{
	"if": 1, "case": 1, "for": 1, "while": 1, "until": 1, "{": 1,
	"fi": -1, "esac": -1, "done": -1, "}": -1,
	"then": 0, "else": 0, "elif": 0, "do": 0, "!": 0,
}

// run follows one simple command. A conditional one may or may not be run.
func (s *shell) run(words []text, conditional bool) error {
	if len(words) == 0 {
		return nil
	}
	verb := words[0].String()
	_, _, assigns := words[0].assignment()
	if assigns || verb == "export" || verb == "readonly" || verb == "unset" {
		s.assign(verb, words, conditional)
		return nil
	}
	fields := s.fields(words)
	hasArgument := len(fields) > 1
	isSource := verb == "." || verb == "source" || verb == "sourcex"
	switch {
	case verb == "eval" && !conditional:
		s.opaque = append(s.opaque, words[0][0])
	case verb == "set" && hasArgument && !conditional:
		switch fields[len(fields)-1].String() {
		case "-a", "+a", "allexport":
			s.exportAll = fields[1].hasPrefix("-")
		}
	case isSource && hasArgument:
		// Even a conditional one is followed: scripts guard it only by the file's
		// existence. Libraries such as /lib/lsb/init-functions set no options.
		file := fields[1].String()
		if !fields[1].isKnown() || s.nesting >= maxNesting {
			s.opaque = append(s.opaque, words[0][0])
		} else if !strings.HasSuffix(file, "functions") {
			s.nesting++
			defer func() { s.nesting-- }()
			return s.source(file)
		}
	}
	s.commands = append(s.commands, fields)
	return nil
}

// assign follows NAME=value, export, readonly and unset.
func (s *shell) assign(verb string, words []text, conditional bool) {
	for _, word := range words {
		name, value, assigns := word.assignment()
		switch {
		case !assigns && verb != "unset":
			// "export NAME" leaves the value alone.
		case conditional:
			s.variables[name] = word[0].asUnknown()
		default:
			s.variables[name] = s.value(value)
		}
		if verb == "export" || s.exportAll {
			s.exported[name] = true
		}
	}
}

// environment returns the exported variables.
func (s *shell) environment() map[string]text {
	env := map[string]text{}
	for name, value := range s.variables {
		if s.exported[name] {
			env[name] = value
		}
	}
	return env
}

// splitCommand splits off the raw words of one simple command, without its redirections.
func splitCommand(t text) (words []text, rest text) {
	redirected := false // The next word is the target of a redirection.
	for {
		t = t.skip(" \t")
		for t.hasPrefix("\\\n") {
			t = t[2:].skip(" \t")
		}
		if t.hasPrefix("#") {
			_, t = t.until("\n")
		}
		if operator := t.skip("012"); operator.startsIn("<>") {
			t = operator.skip("<>&")
			redirected = true
			continue
		}
		length := wordLength(t, " \t\n;&|()<>", 0)
		if length == 0 {
			return words, t
		}
		if !redirected {
			words = append(words, t[:length])
		}
		t = t[length:]
		redirected = false
	}
}

// wordLength counts up to the first byte of stops that no quote or expansion encloses.
func wordLength(t text, stops string, nesting int) int {
	i := 0
	for ; i < len(t) && !t[i].in(stops); i++ {
		// Nothing is special within single quotes.
		if stops == "'" || nesting > maxNesting {
			continue
		}
		rest := t[i:]
		switch {
		case rest.hasPrefix(`\`):
			i++
		case rest.hasPrefix("${"):
			i += 2 + wordLength(rest[2:], "}", nesting+1)
		case rest.hasPrefix("$("):
			i += 2 + wordLength(rest[2:], ")", nesting+1)
		case rest.hasPrefix("'") && stops == `"`:
			// Within double quotes, a single one is plain text.
		case rest.startsIn("'\"`"):
			i += 1 + wordLength(rest[1:], rest[:1].String(), nesting+1)
		}
	}
	return min(i, len(t))
}
