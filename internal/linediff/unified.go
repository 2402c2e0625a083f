package linediff

import (
	"fmt"
	"strings"
)

// context is how many unchanged lines stand before and after a change.
const context = 3

// Unified returns the body of a unified diff, in which the hunks turn a into b.
// Each line ends in its own line break. A hunk may reach past the end of either text.
func Unified(a, b []string, hunks []Hunk) string {
	var out strings.Builder
	shift := 0 // how many lines the earlier sections have added
	for len(hunks) > 0 {
		var body strings.Builder
		start := max(min(hunks[0].Start, len(a))-context, 0)
		end, growth := start, 0
		for ; len(hunks) > 0 && (body.Len() == 0 || hunks[0].Start <= end+2*context); hunks = hunks[1:] {
			h := hunks[0]
			writeLines(&body, " ", a, end, h.Start)
			growth -= writeLines(&body, "-", a, h.Start, h.End)
			growth += writeLines(&body, "+", b, h.ReplStart, h.ReplEnd)
			end = min(h.End, len(a))
		}
		end += writeLines(&body, " ", a, end, end+context)
		count := end - start
		fmt.Fprintf(&out, "@@ -%s +%s @@\n%s", span(start, count), span(start+shift, count+growth), &body)
		shift += growth
	}
	return out.String()
}

// writeLines writes lines[from:to], each after the mark, and returns how many there are.
func writeLines(out *strings.Builder, mark string, lines []string, from, to int) int {
	lines = lines[min(from, len(lines)):min(to, len(lines))]
	for _, line := range lines {
		out.WriteString(mark + line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
	return len(lines)
}

// span names count lines that follow the first start lines.
func span(start, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, count)
}
