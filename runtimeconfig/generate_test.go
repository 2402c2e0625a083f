package runtimeconfig_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// author makes up values, and writes them in a style of its own.
type author struct {
	*rand.Rand
	indent string
	text   strings.Builder
}

type table = map[string]any

func newAuthor(seed int) *author {
	a := &author{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	a.indent = pick(a, "  ", "    ")
	return a
}

func pick[T any](a *author, choices ...T) T { return choices[a.IntN(len(choices))] }

func (a *author) sometimes() bool { return a.IntN(4) == 0 }

func (a *author) key() string {
	return pick(a, "a", "b", "c", "name", "env", "imports", "io.x.y", "two words", "é", "0", `q"'`, "#", "")
}

func (a *author) value(depth int) any {
	switch kind := a.IntN(9); {
	case depth <= 0 || kind < 4:
		return pick[any](a, true, false, int64(0), int64(math.MaxInt64), int64(-7), 1.5, "", "x", "A=1", "A=2", "y", "010",
			"a: b # c", "line\nbreak", `\"'`, "é\t\x7f", "[x]")
	case kind < 7:
		return a.table(depth - 1)
	default:
		list, ofTables := make([]any, a.IntN(4)), kind == 7
		for i := range list {
			if list[i] = a.value(depth - 2); ofTables {
				list[i] = a.table(depth - 1)
			}
		}
		return list
	}
}

func (a *author) table(depth int) table {
	t := table{}
	for range a.IntN(5) {
		t[a.key()] = a.value(depth)
	}
	return t
}

func (a *author) keys(t table) []string {
	keys := slices.Sorted(maps.Keys(t))
	a.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}

// file writes root in a format, as people save files.
func (a *author) file(root table, format runtimeconfig.Format) string {
	a.text.Reset()
	switch format {
	case runtimeconfig.TOML:
		a.section(root, "", "")
	case runtimeconfig.JSON:
		a.text.WriteString(a.flow(root, ": ", "", !a.sometimes()) + "\n")
	case runtimeconfig.YAML:
		a.text.WriteString(pick(a, "", "---\n", "# Top.\n\n"))
		a.block(root, "")
	}
	text := a.text.String()
	if a.sometimes() && strings.Trim(text, "\n") != "" {
		text = strings.TrimRight(text, "\n")
	}
	if a.sometimes() {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return pick(a, "", "", "", "\ufeff") + text
}

func scalar(v any) string {
	text, _ := json.Marshal(v)
	return strings.ReplaceAll(string(text), "\x7f", `\u007f`)
}

func (a *author) name(key string) string {
	if key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz") == "" && len(key) > 1 {
		return key
	}
	return scalar(key)
}

func (a *author) flow(v any, equals, indent string, spread bool) string {
	var entries []string
	brackets, inner := "[]", indent+a.indent
	switch v := v.(type) {
	case table:
		brackets, spread = "{}", spread && equals == ": "
		for _, key := range a.keys(v) {
			entries = append(entries, scalar(key)+equals+a.flow(v[key], equals, inner, spread && !a.sometimes()))
		}
	case []any:
		for _, item := range v {
			entries = append(entries, a.flow(item, equals, inner, spread && !a.sometimes()))
		}
	default:
		return scalar(v)
	}
	if !spread || len(entries) == 0 {
		return brackets[:1] + strings.Join(entries, ", ") + brackets[1:]
	}
	separator, last := ",\n", "\n"
	if equals == " = " {
		separator, last = pick(a, ",\n", ", # item\n"), pick(a, "\n", ",\n", " # last\n")
	}
	return brackets[:1] + "\n" + inner + strings.Join(entries, separator+inner) + last + indent + brackets[1:]
}

func (a *author) line(indent, text string) {
	if a.sometimes() {
		a.text.WriteString(pick(a, "\n", indent+"# Above.\n", "\n# Apart.\n\n"))
	}
	a.text.WriteString(indent + text + pick(a, "\n", "\n", " # beside\n"))
}

func isTableList(v any) bool {
	list, _ := v.([]any)
	return len(list) > 0 && !slices.ContainsFunc(list, func(item any) bool { _, ok := item.(table); return !ok })
}

func (a *author) section(t table, path, header string) {
	var lines, sections []string
	for _, key := range a.keys(t) {
		if _, isTable := t[key].(table); (isTable || isTableList(t[key])) && a.IntN(3) > 0 {
			sections = append(sections, key)
		} else {
			lines = append(lines, key)
		}
	}
	own := func() {
		if header != "" && (len(lines) > 0 || len(sections) == 0 || header[1] == '[' || a.sometimes()) {
			a.line("", header)
		}
		for _, key := range lines {
			a.dotted(a.name(key), t[key])
		}
	}
	if header != "" && header[1] != '[' && len(lines) > 0 && a.sometimes() {
		defer own()
	} else {
		own()
	}
	for _, key := range sections {
		name := path + a.name(key)
		if child, ok := t[key].(table); ok {
			a.section(child, name+".", "["+name+"]")
			continue
		}
		for _, item := range t[key].([]any) {
			a.section(item.(table), name+".", "[["+name+"]]")
		}
	}
}

func (a *author) dotted(key string, v any) {
	if t, ok := v.(table); ok && len(t) > 0 && a.IntN(2) == 0 {
		for _, inner := range a.keys(t) {
			a.dotted(key+"."+a.name(inner), t[inner])
		}
		return
	}
	a.line("", key+" = "+a.flow(v, " = ", "", a.sometimes()))
}

func (a *author) block(v any, indent string) {
	entry := func(lead string, child any) {
		t, _ := child.(table)
		list, _ := child.([]any)
		if len(t)+len(list) == 0 || a.sometimes() {
			a.line(indent, lead+" "+a.flow(child, ": ", "", false))
			return
		}
		a.line(indent, lead)
		a.block(child, indent+a.indent)
	}
	switch v := v.(type) {
	case table:
		for _, key := range a.keys(v) {
			entry(a.name(key)+":", v[key])
		}
	case []any:
		for _, item := range v {
			entry("-", item)
		}
	}
}

// place is a value in a document.
type place struct {
	path  runtimeconfig.Path
	value any
}

func places(path runtimeconfig.Path, v any) []place {
	found := []place{{path, v}}
	switch v := v.(type) {
	case table:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			found = append(found, places(append(slices.Clip(path), key), v[key])...)
		}
	case []any:
		for i, item := range v {
			found = append(found, places(append(slices.Clip(path), strconv.Itoa(i)), item)...)
		}
	}
	return found
}

// with is the reference for Set and, with a nil value, for Delete.
func with(v any, path runtimeconfig.Path, value any) any {
	if len(path) == 0 {
		return value
	}
	switch v := v.(type) {
	case table:
		t := maps.Clone(v)
		if t[path[0]] = with(v[path[0]], path[1:], value); t[path[0]] == nil {
			delete(t, path[0])
		}
		return t
	case []any:
		i, _ := strconv.Atoi(path[0])
		list := append(slices.Clone(v), nil)
		list[i] = with(list[i], path[1:], value)
		return slices.DeleteFunc(list, func(item any) bool { return item == nil })
	}
	panic(fmt.Sprintf("no container at %v", path))
}

// mutate makes a few changes anywhere in root.
func (a *author) mutate(root table) table {
	for range 1 + a.IntN(4) {
		at := pick(a, places(nil, root)...)
		var value any
		if next, ok := a.vacancy(at); ok && (len(at.path) == 0 || a.IntN(2) == 0) {
			at.path, value = next, a.value(2)
		} else if a.IntN(2) == 0 {
			value = a.value(2)
		}
		root = with(root, at.path, value).(table)
	}
	return root
}

// vacancy returns a free path in a table or list.
func (a *author) vacancy(at place) (runtimeconfig.Path, bool) {
	switch v := at.value.(type) {
	case table:
		return append(slices.Clip(at.path), pick(a, "new", "new.key", "y")+strconv.Itoa(a.IntN(1000))), true
	case []any:
		return append(slices.Clip(at.path), strconv.Itoa(len(v))), true
	}
	return nil, false
}
