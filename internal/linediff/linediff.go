// Package linediff compares texts line by line.
//
// From the lines a, b, c to a, x, y, c there is one hunk: [1:2] becomes [1:3].
package linediff

import "github.com/aymanbagabas/go-udiff/lcs"

// Hunk says that the lines a[Start:End] become b[ReplStart:ReplEnd].
type Hunk = lcs.Diff

// Hunks returns the differences between a and b, in order.
func Hunks(a, b []string) []Hunk {
	// The common start is matched first, so that a block appended after one with
	// the same last lines is not taken to lie inside it.
	head := 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	// lcs gives up after a hundred edits, so it is spared the lines that cannot match.
	numbers := map[string]rune{}
	x, xPlaces := shared(a, b, head, numbers)
	y, yPlaces := shared(b, a, head, numbers)

	var hunks []Hunk
	next := Hunk{Start: head, ReplStart: head}
	// matchAt ends the open hunk at a pair of equal lines, a[i] and b[j].
	matchAt := func(i, j int) {
		next.End, next.ReplEnd = i, j
		if next.Start < i || next.ReplStart < j {
			hunks = append(hunks, next)
		}
		next = Hunk{Start: i + 1, ReplStart: j + 1}
	}
	i, j := 0, 0
	for _, d := range append(lcs.DiffRunes(x, y), Hunk{Start: len(x)}) {
		for ; i < d.Start; i, j = i+1, j+1 {
			matchAt(xPlaces[i], yPlaces[j])
		}
		i, j = d.End, d.ReplEnd
	}
	matchAt(len(a), len(b))
	return hunks
}

// shared returns the lines after head that other has there too, and their places.
// lcs compares runes, so each line is given as a number, which equal lines share.
func shared(lines, other []string, head int, numbers map[string]rune) (found []rune, places []int) {
	present := map[string]bool{}
	for _, line := range other[head:] {
		present[line] = true
	}
	for i := head; i < len(lines); i++ {
		if present[lines[i]] {
			if numbers[lines[i]] == 0 {
				numbers[lines[i]] = rune(len(numbers) + 1)
			}
			found = append(found, numbers[lines[i]])
			places = append(places, i)
		}
	}
	return found, places
}
