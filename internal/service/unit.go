package service

import (
	"errors"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// unit is what a unit file and its drop-ins have said so far.
type unit struct {
	manager
	name string

	starts           []execLine
	hasStartPre      bool
	oneshot          bool
	environment      map[string]text
	environmentFiles []text
	unset            []text
	workingDirectory text
	// filesRead are the environment files that were found, in order.
	filesRead []string
}

// execLine is one command of ExecStart.
type execLine struct {
	prefixes string
	program  text
	args     []text
	// spelt has the first word and then each of args, as the file spells them.
	spelt []string
}

// The prefixes of a command that matter here, as in ExecStart=-/usr/bin/dockerd.
const (
	prefixIgnoreFailure = "-"
	prefixNoExpansion   = ":"
	// prefixOwnName makes the first argument the process's name.
	prefixOwnName = "@"
)

func (line execLine) has(prefix string) bool { return strings.Contains(line.prefixes, prefix) }

var (
	errHeader    = errors.New("a section header is not closed")
	errEncoding  = errors.New("a line is not UTF-8")
	errQuote     = errors.New("a quote is not closed")
	errSpecifier = errors.New("a % specifier is unknown; write %% for a percent sign")
	errProgram   = errors.New("the program is neither an absolute path nor a plain name")
)

// load applies a file's [Service] section, up to the first line that systemd gives up on.
func (u *unit) load(file text) (tree.Position, error) {
	section := ""
	for line := range lines(file) {
		var err error
		key, value := line.until("=")
		switch {
		case !utf8.ValidString(line.String()):
			err = errEncoding
		case line.hasPrefix("["):
			section = line.String()
			if !strings.HasSuffix(section, "]") {
				err = errHeader
			}
		case section == "[Service]" && len(value) > 0:
			err = u.set(key.trim().String(), value[1:].trim())
		}
		if err != nil {
			return line[0].position(), err
		}
	}
	return tree.Position{}, nil
}

// set applies one setting. An empty value resets a list.
func (u *unit) set(key string, value text) error {
	reset := len(value) == 0
	switch key {
	case "Type":
		u.oneshot = value.String() == "oneshot"
	case "ExecStartPre":
		u.hasStartPre = !reset
	case "ExecStart":
		if reset {
			u.starts = nil
		}
		return u.addStarts(value)
	case "Environment":
		if reset {
			clear(u.environment)
		}
		for _, word := range u.words(value) {
			if name, value, ok := word.assignment(); ok && utf8.ValidString(value.String()) {
				u.environment[name] = value
			}
		}
	case "UnsetEnvironment":
		if reset {
			u.unset = nil
		}
		u.unset = append(u.unset, u.words(value)...)
	case "EnvironmentFile":
		if reset {
			u.environmentFiles = nil
		}
		file, ok := u.resolve(value)
		mayBeAbsolute := file.hasPrefix("/") || file.hasPrefix("-/") || !file.isKnown()
		if ok && mayBeAbsolute {
			u.environmentFiles = append(u.environmentFiles, file)
		}
	case "WorkingDirectory":
		u.workingDirectory, _ = u.resolve(value.skip("-"))
	}
	return nil
}

// words reads a list, up to the first word that is malformed.
func (u *unit) words(value text) []text {
	var words []text
	for len(value) > 0 {
		word, rest, ok := nextWord(value, cEscape)
		if !ok {
			break
		}
		if word, ok = u.resolve(word); ok {
			words = append(words, word)
		}
		value = rest
	}
	return words
}

// addStarts reads commands that lone semicolons separate.
func (u *unit) addStarts(value text) error {
	for len(value) > 0 {
		first, rest, ok := nextWord(value, commandEscape)
		if !ok {
			return nil
		}
		spelt := spelling(value, rest)
		value = rest
		if first.String() == ";" {
			continue
		}
		program := first.skip("-@:+!")
		line := execLine{prefixes: first[:len(first)-len(program)].String(), spelt: []string{spelt}}
		var err error
		line.program, err = u.program(program)
		if err == nil {
			value, err = u.arguments(&line, rest)
		}
		if err != nil && line.has(prefixIgnoreFailure) {
			return nil
		} else if err != nil {
			return err
		}
		u.starts = append(u.starts, line)
	}
	return nil
}

// program resolves a command's first word, which must be an absolute path or a plain name.
func (u *unit) program(word text) (text, error) {
	program, ok := u.resolve(word)
	if !ok {
		return nil, errSpecifier
	}
	name := program.String()
	isRelativePath := strings.Contains(name, "/") && !path.IsAbs(name)
	if name == "" || strings.HasSuffix(name, "/") || isRelativePath {
		return nil, errProgram
	}
	return program, nil
}

// spelling returns the word that t starts with, given the text after it.
func spelling(t, rest text) string { return t[:len(t)-len(rest)].trim().String() }

// arguments adds words to a line up to a lone ";", and returns the text after it. A lone "\;" is a word.
func (u *unit) arguments(line *execLine, t text) (rest text, err error) {
	for len(t) > 0 {
		start := t
		raw, after := t.until(whitespace)
		if raw.is(";") {
			return after.skip(whitespace), nil
		}
		if raw.is(`\;`) {
			t = t[1:]
		}
		word, rest, ok := nextWord(t, commandEscape)
		if !ok {
			return nil, errQuote
		}
		if word, ok = u.resolve(word); !ok {
			return nil, errSpecifier
		}
		line.args, line.spelt = append(line.args, word), append(line.spelt, spelling(start, rest))
		t = rest
	}
	return nil, nil
}
