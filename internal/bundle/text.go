package bundle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// version is that of the stored form, which docs/stored-formats.md describes.
const version = 1

// firstLine is the first that holds JSON.
type firstLine struct {
	Version int `json:"bundle"`
	Header
}

const (
	introduction = "# What was read of a node, with its secrets masked. Read it with: doctor -root FILE\n"
	jsonPrefix   = "#: "
	linkArrow    = " -> "
)

// maxPath is Linux's limit.
const maxPath = 4096

// marker matches the line that starts a file in txtar.
var marker = regexp.MustCompile(`(?m)^-- (.*) --\r?$`)

// Bytes returns the archive.
func (b *Bundle) Bytes() []byte {
	var comment, files bytes.Buffer
	note := func(value any) {
		text, _ := json.Marshal(value) // both types can be encoded
		fmt.Fprintf(&comment, "%s%s\n", jsonPrefix, text)
	}
	comment.WriteString(introduction)
	note(firstLine{version, b.Header})
	for _, name := range slices.Sorted(maps.Keys(b.entries)) {
		e := *b.entries[name]
		title, text := e.encode()
		hasNotes := e.Mode != nil || e.Size != 0 || e.IsUnterminated || e.IsQuoted || e.IsDenied || e.IsHidden
		if hasNotes {
			note(e)
		}
		if isImplied := len(e.children) > 0 && !hasNotes; !isImplied && name != "." {
			fmt.Fprintf(&files, "-- %s --\n%s", title, text)
		}
	}
	return append(comment.Bytes(), files.Bytes()...)
}

// encode returns an entry's title and text, and sets the fields that say what those lack.
func (e *entry) encode() (title, text string) {
	title = quoteName(e.Name)
	switch {
	case e.mode.IsDir():
		title += "/"
	case e.mode&fs.ModeSymlink != 0:
		title += linkArrow + quoteName(string(e.content))
	default:
		text = string(e.content)
	}
	e.IsQuoted = marker.MatchString(text) || !isPlain(text, "\t\r\n")
	e.IsUnterminated = !e.IsQuoted && text != "" && !strings.HasSuffix(text, "\n")
	if e.IsQuoted {
		var quoted strings.Builder
		for line := range strings.Lines(text) {
			quoted.WriteString(strconv.Quote(line) + "\n")
		}
		text = quoted.String()
	} else if e.IsUnterminated {
		text += "\n"
	}
	if e.mode != usualMode(e.mode.Type(), text) {
		e.Mode = &e.mode
	}
	return title, text
}

// isPlain reports whether text can be shown as it is, since it has no other control characters than those.
func isPlain(text, controls string) bool {
	isOdd := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune(controls, r) }
	return utf8.ValidString(text) && !strings.ContainsFunc(text, isOdd)
}

// quoteName spells an odd name as a Go string without spaces.
func quoteName(name string) string {
	if isPlain(name, "") && !strings.ContainsAny(name, ` "`) && name != "" {
		return name
	}
	return strings.ReplaceAll(strconv.Quote(name), " ", `\x20`)
}

func unquoteName(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && strings.HasPrefix(name, `"`) {
		return plain
	}
	return name
}

func usualMode(kind fs.FileMode, text string) fs.FileMode {
	switch {
	case kind == fs.ModeSymlink:
		return kind | 0o777
	case kind == fs.ModeDir:
		return kind | 0o755
	case strings.HasPrefix(text, "#!"):
		return 0o755
	}
	return 0o644
}

// Parse reads an archive. name is for errors.
func Parse(name string, archive []byte) (*Bundle, error) {
	text := string(archive)
	at := func(offset int) tree.Position {
		return tree.Position{File: name, Line: 1 + strings.Count(text[:offset], "\n")}
	}
	markers := marker.FindAllStringSubmatchIndex(text, -1)
	comment := text
	if len(markers) > 0 {
		comment = text[:markers[0][0]]
	} else if !strings.HasPrefix(text, introduction) { // a diagnosis may have found no file at all
		return nil, tree.Position{File: name}.Errorf(`this is no bundle: it has no line such as "-- etc/docker/daemon.json --"`)
	}
	header, notes, err := parseComment(name, comment)
	if err != nil {
		return nil, err
	}
	b := newBundle(header)
	for i, m := range markers {
		end := len(text)
		if i+1 < len(markers) {
			end = markers[i+1][0]
		}
		e, err := decode(strings.TrimSpace(text[m[2]:m[3]]), strings.TrimPrefix(text[m[1]:end], "\n"), notes)
		if err != nil {
			return nil, at(m[0]).Errorf("%v", err)
		}
		b.add(e)
	}
	return b, nil
}

func parseComment(name, comment string) (Header, map[string]entry, error) {
	var first firstLine
	notes := map[string]entry{}
	number := 0
	for line := range strings.Lines(comment) {
		number++
		text, isJSON := strings.CutPrefix(line, jsonPrefix)
		var note entry
		var err error
		switch {
		case !isJSON:
		case first.Version == 0:
			err = json.Unmarshal([]byte(text), &first)
			if err == nil && first.Version != version {
				err = fmt.Errorf("the bundle has version %d, and this release reads version %d", first.Version, version)
			}
		default:
			err = json.Unmarshal([]byte(text), &note)
			notes[note.Name] = note
		}
		if err != nil {
			return Header{}, nil, tree.Position{File: name, Line: number}.Errorf("%v", err)
		}
	}
	return first.Header, notes, nil
}

// decode is the reverse of encode.
func decode(title, text string, notes map[string]entry) (*entry, error) {
	name, target, isLink := strings.Cut(title, linkArrow)
	name, isFolder := strings.CutSuffix(name, "/")
	name = strings.TrimPrefix(unquoteName(name), "/")
	if len(name) > maxPath {
		return nil, fmt.Errorf("the name is longer than the limit of %d bytes", maxPath)
	}
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) || name == "." {
		return nil, fmt.Errorf("%q is not a path inside a node", name)
	}
	e := notes[name]
	e.Name, e.mode = name, usualMode(0, text)
	switch {
	case isLink:
		e.mode, text = usualMode(fs.ModeSymlink, ""), unquoteName(target)
	case isFolder:
		e.mode = usualMode(fs.ModeDir, "")
	case e.IsUnterminated:
		text = strings.TrimSuffix(text, "\n")
	case e.IsQuoted:
		var plain strings.Builder
		for line := range strings.Lines(text) {
			unquoted, err := strconv.Unquote(strings.TrimSpace(line))
			if err != nil {
				return nil, fmt.Errorf("a line of %s is not a quoted string", name)
			}
			plain.WriteString(unquoted)
		}
		text = plain.String()
	}
	if e.Mode != nil {
		e.mode = *e.Mode
	}
	e.content = []byte(text)
	return &e, nil
}
