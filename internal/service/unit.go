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
	prepares         bool // it has an ExecStartPre
	oneshot          bool
	environment      map[string]text
	environmentFiles []text
	unset            []text
	workingDirectory text
}

// execLine is one command of ExecStart.
type execLine struct {
	prefixes string
	program  text
	args     []text
}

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
		switch key, value := line.until("="); {
		case !utf8.ValidString(line.String()):
			err = errEncoding
		case line.hasPrefix("["):
			if section = line.String(); !strings.HasSuffix(section, "]") {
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

func (u *unit) set(key string, value text) error {
	reset := len(value) == 0
	switch key {
	case "Type":
		u.oneshot = value.String() == "oneshot"
	case "ExecStartPre":
		u.prepares = !reset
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
		if u.unset = append(u.unset, u.words(value)...); reset {
			u.unset = nil
		}
	case "EnvironmentFile":
		if file, ok := u.resolve(value); reset {
			u.environmentFiles = nil
		} else if ok && (file.hasPrefix("-/") || file.startsIn("/") || !file.isKnown()) {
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
		if value = rest; first.String() == ";" {
			continue
		}
		program := first.skip("-@:+!")
		line := execLine{prefixes: first[:len(first)-len(program)].String()}
		var err error
		if line.program, err = u.program(program); err == nil {
			line.args, value, err = u.arguments(rest)
		}
		if err != nil && strings.Contains(line.prefixes, "-") {
			return nil
		} else if err != nil {
			return err
		}
		u.starts = append(u.starts, line)
	}
	return nil
}

func (u *unit) program(word text) (text, error) {
	program, ok := u.resolve(word)
	switch name := program.String(); {
	case !ok:
		return nil, errSpecifier
	case name == "" || strings.HasSuffix(name, "/") || strings.Contains(name, "/") && !path.IsAbs(name):
		return nil, errProgram
	}
	return program, nil
}

func (u *unit) arguments(t text) (args []text, rest text, err error) {
	for len(t) > 0 {
		raw, after := t.until(whitespace)
		if len(raw) == 1 && raw.hasPrefix(";") {
			return args, after.skip(whitespace), nil
		}
		if len(raw) == 2 && raw.hasPrefix(`\;`) {
			t = t[1:]
		}
		word, rest, ok := nextWord(t, commandEscape)
		if !ok {
			return nil, nil, errQuote
		}
		if word, ok = u.resolve(word); !ok {
			return nil, nil, errSpecifier
		}
		args, t = append(args, word), rest
	}
	return args, nil, nil
}

// resolve replaces specifiers, and reports whether systemd knows them all.
func (u *unit) resolve(t text) (text, bool) {
	var resolved text
	for ; len(t) > 0; t = t[1:] {
		if t[0].b != '%' || len(t) == 1 {
			resolved = append(resolved, t[0])
			continue
		}
		value, known := u.specifier(t[1].b)
		switch {
		case known:
			resolved = append(resolved, t[0].spelling(value)...)
		case t[1].in("aAbBcCdDEfgGhHIJlLmMoPqrRsStTuUvVwWyY"):
			resolved = append(resolved, t[0].unsettled()...)
		case t[1].in("0123456789eFkKOQxXzZ"):
			return nil, false
		default:
			resolved = append(resolved, t[:2]...)
		}
		t = t[1:]
	}
	return resolved, true
}

// specifier gives the values that follow from the unit's name and its manager.
func (u *unit) specifier(letter byte) (string, bool) {
	prefix, instance, _ := strings.Cut(u.name, "@")
	switch letter {
	case '%':
		return "%", true
	case 'n':
		return u.name + unitSuffix, true
	case 'N':
		return u.name, true
	case 'p':
		return prefix, true
	case 'i':
		return instance, true
	case 'j':
		return prefix[strings.LastIndexByte(prefix, '-')+1:], true
	}
	if u.home == "" {
		value, known := systemSpecifiers[letter]
		return value, known
	}
	folder, known := userFolders[letter]
	return path.Join(u.home, folder), known
}

var (
	systemSpecifiers = map[byte]string{
		'C': "/var/cache", 'E': "/etc", 'L': "/var/log", 'S': "/var/lib", 't': "/run", 'T': "/tmp", 'V': "/var/tmp",
		'h': "/root", 'u': "root", 'U': "0", 'g': "root", 'G': "0",
	}
	userFolders = map[byte]string{'h': "", 'C': ".cache", 'E': ".config"}
)
