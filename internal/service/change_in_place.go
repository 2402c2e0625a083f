package service

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// splice replaces only the bytes that differ, in the file where they stand. It takes new text only
// if that needs no quoting in any syntax, and so returns one write or none.
func (r *rewriter) splice(old []text, words []string) []Write {
	var joined text
	for i, word := range old {
		if len(word) == 0 {
			return nil
		}
		if i > 0 {
			space := joined[len(joined)-1]
			space.offset++
			joined = append(joined, space.replacedBy(" ")...)
		}
		joined = append(joined, word...)
	}
	isNewAndNotPlain := func(word string) bool {
		return !isPlain(word) && !slices.ContainsFunc(old, func(t text) bool { return t.is(word) })
	}
	first, last, inserted := difference(joined, strings.Join(words, " "))
	if slices.ContainsFunc(words, isNewAndNotPlain) || first.file != last.file || !r.mayEdit(*first.file) {
		return nil
	}
	content, err := rootfs.ReadFile(r.node, *first.file)
	if err != nil || first.offset > last.offset || int(last.offset) > len(content) {
		return nil
	}
	before, after := string(content[:first.offset]), string(content[last.offset:])
	// A shell may read the same file, and would take a second word for a command.
	if strings.Contains(inserted, " ") && r.isEnvironmentFile(*first.file) && inBareValue.MatchString(before) {
		return nil
	}
	if len(words) == 0 {
		before, after = closeGap(before, after)
	}
	return []Write{{Name: *first.file, Content: []byte(before + inserted + after)}}
}

var inBareValue = regexp.MustCompile(`(?:^|\n)[ \t]*(?:export +)?\w+=[^"'\n]*$`)

// difference returns where the part of old that has to go starts and ends, and the text to put there.
func difference(old text, want string) (start, end char, inserted string) {
	head, tail := 0, 0
	for head < min(len(old), len(want)) && old[head].b == want[head] {
		head++
	}
	for head+tail < min(len(old), len(want)) && old[len(old)-1-tail].b == want[len(want)-1-tail] {
		tail++
	}
	inserted = want[head : len(want)-tail]
	if tail == len(old) {
		return old[0], old[0], inserted
	}
	end = old[len(old)-1-tail]
	end.offset++
	if head+tail == len(old) {
		return end, end, inserted
	}
	return old[head], end, inserted
}

// closeGap drops the blanks on one side of a word that has gone.
func closeGap(before, after string) (string, string) {
	if trimmed := strings.TrimRight(before, " \t"); trimmed != before {
		return trimmed, after
	}
	return before, strings.TrimLeft(after, " \t")
}

// mayEdit reports whether a file is a local one of variables, or a local drop-in for this unit alone.
func (r *rewriter) mayEdit(file string) bool {
	isOwnDropIn := r.unit != nil && path.Dir(file) == r.unit.dropInFolder()
	return (r.isEnvironmentFile(file) || isOwnDropIn) && r.isLocal(file)
}

// assign gives a unit's variable a value, or with none unsets it: in its environment file, or else by a drop-in.
func (r *rewriter) assign(name string, value ...string) []Write {
	if len(value) == 0 {
		return r.dropIns("", "UnsetEnvironment="+name, "UnsetEnvironment="+name)
	}
	for _, file := range slices.Backward(r.unit.filesRead) {
		if content, isThere := r.reassigned(file, name, value[0]); isThere && r.isLocal(file) {
			return []Write{{Name: file, Content: []byte(content)}}
		}
	}
	line := "Environment=" + doubleQuoted(name+"="+escapeSpecifiers(value[0]))
	return r.dropIns(sourceOf(r.variables[name]), `Environment="`+name+"=", line)
}

// reassigned returns an environment file with another value in the last assignment to a variable, if it has one.
func (r *rewriter) reassigned(file, name, value string) (content string, isThere bool) {
	t, _ := readText(r.node, file) // it has been read before
	for a := range rawAssignments(t) {
		if a.name == name {
			content = t[:a.start].String() + quoteValue(value, a.raw.hasPrefix("'")) + t[a.start+len(a.raw):].String()
		}
	}
	return content, content != ""
}

// sourceOf returns the file in which a text starts, or "".
func sourceOf(t text) string {
	if len(t) == 0 {
		return ""
	}
	return *t[0].file
}
