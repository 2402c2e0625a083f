package limits

import (
	"path"
	"strconv"
	"strings"
)

// repeat joins count copies of a pattern, each with its number in the place of N.
func repeat(pattern string, count int, separator string) string {
	var out strings.Builder
	for i := range count {
		if i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(strings.ReplaceAll(pattern, "N", strconv.Itoa(i)))
	}
	return out.String()
}

// withItems returns the file whose list has some text between its brackets.
func (f format) withItems(items string) string { return strings.Replace(f.list, "ITEMS", items, 1) }

// withList returns a sound file whose list has count items. Their numbers get that many more digits.
func (f format) withList(count, padding int) string {
	item := strings.Replace(f.item, "N", strings.Repeat("1", padding)+"N", 1)
	return f.withItems(repeat(`"`+item+`"`, count, ","))
}

// withTables returns a sound file with count entries.
func (f format) withTables(count int) string {
	return strings.Replace(f.tables, "ENTRIES", repeat(f.entry, count, ""), 1)
}

// withUnknownKeys returns a file that starts with count keys which nothing knows.
func (f format) withUnknownKeys(count int) string {
	text := f.withList(1, 0)
	if rest, isJSON := strings.CutPrefix(text, "{"); isJSON {
		return "{" + repeat(`"kN": 1,`, count, "\n") + rest
	}
	if path.Ext(f.file) == ".yaml" {
		return repeat("kN: 1\n", count, "") + text
	}
	return repeat("kN = 1\n", count, "") + text
}
