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
	exportAll bool
	// commands are all the others, expanded, whether or not they would run.
	commands [][]text
	// opaque are the places where a command may set any variable.
	opaque        []char
	nesting, room int
}

func newShell(fsys fs.FS) *shell {
	return &shell{fsys: fsys, variables: map[string]text{}, exported: map[string]bool{}, room: 4 * maxText}
}

// source reads a file if it exists.
func (s *shell) source(file string) error {
	script, err := readText(s.fsys, file)
	if rootfs.IsMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	blocks, guarded := 0, false
	for s.room -= len(script); len(script) > 0 && s.room >= 0; guarded = script.hasPrefix("&&") || script.hasPrefix("||") {
		var words []text
		words, script = splitCommand(script.skip(whitespace + ";&|()"))
		for len(words) > 0 {
			change, isKeyword := blockKeywords[words[0].String()]
			if !isKeyword {
				break
			}
			blocks, words = blocks+change, words[1:]
		}
		if err := s.run(words, blocks > 0 || guarded); err != nil {
			return err
		}
	}
	if s.room < 0 {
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

func (s *shell) run(words []text, conditional bool) error {
	if len(words) == 0 {
		return nil
	}
	verb := words[0].String()
	if _, _, assigns := words[0].assignment(); assigns || verb == "export" || verb == "readonly" || verb == "unset" {
		s.assign(verb, words, conditional)
		return nil
	}
	fields := s.fields(words)
	switch {
	case verb == "eval" && !conditional:
		s.opaque = append(s.opaque, words[0][0])
	case len(fields) < 2:
	case verb == "set" && !conditional:
		switch option := fields[len(fields)-1].String(); option {
		case "-a", "+a", "allexport":
			s.exportAll = fields[1].hasPrefix("-")
		}
	case verb == "." || verb == "source" || verb == "sourcex":
		// Scripts guard this only by the file's existence. Libraries of functions set no options.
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

func (s *shell) assign(verb string, words []text, conditional bool) {
	for _, word := range words {
		name, value, assigns := word.assignment()
		switch {
		case !assigns && verb != "unset":
		case conditional:
			s.variables[name] = word[0].unsettled()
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
	for redirected := false; ; {
		for t = t.skip(" \t"); t.hasPrefix("\\\n"); {
			t = t[2:].skip(" \t")
		}
		if t.hasPrefix("#") {
			_, t = t.until("\n")
		}
		if operator := t.skip("012"); operator.startsIn("<>") {
			t, redirected = operator.skip("<>&"), true
			continue
		}
		length := wordLength(t, " \t\n;&|()<>", 0)
		if length == 0 {
			return words, t
		}
		if !redirected {
			words = append(words, t[:length])
		}
		t, redirected = t[length:], false
	}
}

// wordLength counts up to the first byte of stops that no quote or expansion encloses.
func wordLength(t text, stops string, nesting int) int {
	i := 0
	for ; i < len(t) && !t[i].in(stops); i++ {
		switch rest := t[i:]; {
		case stops == "'" || nesting > maxNesting:
		case rest.hasPrefix(`\`):
			i++
		case rest.hasPrefix("${"):
			i += 2 + wordLength(rest[2:], "}", nesting+1)
		case rest.hasPrefix("$("):
			i += 2 + wordLength(rest[2:], ")", nesting+1)
		case rest.startsIn("\"`") || rest.hasPrefix("'") && stops != `"`:
			i += 1 + wordLength(rest[1:], rest[:1].String(), nesting+1)
		}
	}
	return min(i, len(t))
}

// fields expands raw words, and splits what unquoted variables hold.
func (s *shell) fields(words []text) []text {
	var fields []text
	for _, word := range words {
		open := false
		s.expand(word, false, func(part text, splits bool) {
			for first := true; first || len(part) > 0; first = false {
				field, rest := part, text(nil)
				if splits {
					field, rest = part.until(" \t\n")
				}
				if !open && (len(field) > 0 || !splits) {
					fields, open = append(fields, nil), true
				}
				if open {
					fields[len(fields)-1] = append(fields[len(fields)-1], field...)
				}
				part, open = rest.drop(1), open && len(rest) == 0
			}
		})
	}
	return fields
}

// value expands a raw word without splitting it.
func (s *shell) value(word text) (value text) {
	s.expand(word, false, func(part text, _ bool) { value = append(value, part...) })
	return value
}

// expand removes quotes and replaces variables, part by part.
func (s *shell) expand(t text, quoted bool, emit func(part text, splits bool)) {
	for len(t) > 0 && s.room >= 0 {
		length := 1
		enclosed := func(opener int, closer string) text {
			inner := t[opener:][:wordLength(t[opener:], closer, 0)]
			length = opener + len(inner) + 1
			return inner
		}
		switch {
		case t.hasPrefix("\\\n"):
			length = 2
		case t.hasPrefix(`\`) && len(t) > 1 && (!quoted || t[1].in("\"\\`$")):
			length = 2
			emit(t[1:2], false)
		case t.hasPrefix("'") && !quoted:
			emit(enclosed(1, "'"), false)
		case t.hasPrefix(`"`):
			emit(nil, false)
			s.expand(enclosed(1, `"`), true, emit)
		case t.hasPrefix("`"):
			enclosed(1, "`")
			emit(t[0].unsettled(), false)
		case t.hasPrefix("$("):
			enclosed(2, ")")
			emit(t[0].unsettled(), false)
		case t.hasPrefix("${"):
			emit(s.parameter(t[0], enclosed(2, "}")), !quoted)
		case t.hasPrefix("$") && !t[1:].startsIn(whitespace) && len(t) > 1:
			name, _ := t[1:].name()
			length += max(len(name), 1)
			emit(s.parameter(t[0], t[1:length]), !quoted)
		default:
			emit(t[:1], false)
		}
		t = t.drop(length)
	}
}

// parameter expands NAME, alone or with one of the operators -, = and +.
func (s *shell) parameter(dollar char, t text) text {
	name, rest := t.name()
	value, set := s.variables[name]
	if rest.hasPrefix(":") {
		rest, set = rest[1:], len(value) > 0
	}
	s.room -= len(value)
	s.nesting++
	defer func() { s.nesting-- }()
	switch {
	case name == "" || len(rest) > 0 && !rest.startsIn("-=+") || s.nesting > maxNesting:
		return dollar.unsettled()
	case len(rest) == 0 || !value.isKnown() || set != rest.hasPrefix("+"):
		return value
	}
	if value = s.value(rest[1:]); rest.hasPrefix("=") {
		s.variables[name] = value
	}
	return value
}
