package service

import (
	"path"
	"strings"
)

const (
	// runTimeSpecifiers are valid, and their values may not be in the files, as with %H, the host name.
	runTimeSpecifiers = "aAbBcCdDEfgGhHIJlLmMoPqrRsStTuUvVwWyY"
	// invalidSpecifiers are the other letters and the digits. Before anything else, % is plain text.
	invalidSpecifiers = "0123456789eFkKOQxXzZ"
)

// resolve replaces specifiers such as %n, and reports whether systemd knows them all.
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
			resolved = append(resolved, t[0].replacedBy(value)...)
		case t[1].in(runTimeSpecifiers):
			resolved = append(resolved, t[0].asUnknown()...)
		case t[1].in(invalidSpecifiers):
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
