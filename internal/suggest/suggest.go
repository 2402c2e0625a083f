// Package suggest finds the name that a misspelt one was meant to be.
//
// Names are compared by edit distance, without case, hyphens and underscores. One
// slip is allowed for every four letters, and two at most. So among Docker's keys,
// "default_runtme" gives
//
//	; did you mean "default-runtime"?
package suggest

import (
	"fmt"
	"iter"
	"strings"
)

// Closest returns the known name nearest to name, or "" if none is near. Case,
// hyphens and underscores do not count, and a tie goes to the first in byte order.
func Closest(name string, known iter.Seq[string]) string {
	typed := normalize(name)
	best, bestDistance := "", min(2, len(typed)/4)
	for candidate := range known {
		meant := normalize(candidate)
		// The distance is at least the difference in length, which is cheap to know.
		lengthGap := max(len(meant)-len(typed), len(typed)-len(meant))
		if candidate == name || lengthGap > bestDistance {
			continue
		}
		d := distance(typed, meant)
		if d > bestDistance {
			continue
		}
		if best == "" || d < bestDistance || candidate < best {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` for the end of a message, or "".
func Hint(name string, known iter.Seq[string]) string {
	if meant := Closest(name, known); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return ""
}

func normalize(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "-", ""), "_", "")
}

// distance counts insertions, deletions, replacements and swaps of neighbours: the
// optimal string alignment distance.
func distance(a, b string) int {
	// row[j] is the distance from a[:i] to b[:j]. old and older are the two rows before it.
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(old[j], row[j-1], old[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = old[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
