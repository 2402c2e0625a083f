package ledger

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/linediff"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// undoLines is undo for any text. A needed or supporting path is one whole line.
func (r Record) undoLines(current []byte, needs [][]string) ([]byte, []tree.Position) {
	before, after, now := splitLines(r.Before), splitLines(r.After), splitLines(current)
	lines, kept := revertHunks(before, after, now, needs)
	if !slices.Equal(lines, before) && len(r.Supports) > 0 {
		needs = slices.Clone(needs)
		for _, s := range r.Supports {
			needs = append(needs, s.Path)
		}
		lines, kept = revertHunks(before, after, now, needs)
	}
	var places []tree.Position
	for _, line := range kept {
		places = append(places, tree.Position{File: r.Path, Line: line + 1})
	}
	if slices.Equal(lines, before) {
		return r.Before, places
	}
	text := strings.Join(lines, "\n")
	if len(lines) > 0 && bytes.HasSuffix(current, []byte("\n")) {
		text += "\n"
	}
	return append([]byte{}, text...), places
}

func splitLines(content []byte) []string {
	if len(content) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
}

// revertHunks undoes in now each hunk from before to after that is still whole.
// It also returns where the damaged ones start.
func revertHunks(before, after, now []string, needs [][]string) (lines []string, damaged []int) {
	place := placesIn(now, after)
	dropped, restored := map[int]bool{}, map[int][]string{}
	for _, hunk := range byParagraph(linediff.Hunks(after, before), after) {
		ours := place[hunk.Start:hunk.End]
		if slices.Contains(ours, -1) {
			if left := slices.Max(ours); left >= 0 {
				damaged = append(damaged, left)
			}
			continue
		}
		if i := strayEntry(now, ours, place); i >= 0 {
			damaged = append(damaged, i)
			continue
		}
		for _, i := range ours {
			dropped[i] = !slices.ContainsFunc(needs, func(path []string) bool {
				return len(path) == 1 && path[0] == strings.TrimSpace(now[i])
			})
		}
		if len(ours) > 1 && after[hunk.Start] == "" {
			dropped[ours[0]] = dropped[ours[1]]
		}
		if slices.ContainsFunc(ours, func(i int) bool { return !dropped[i] && now[i] != "" }) {
			continue // what stays has taken the place of the old lines
		}
		at := slices.Max(append([]int{-1}, place[:hunk.End]...)) + 1
		restored[at] = append(restored[at], before[hunk.ReplStart:hunk.ReplEnd]...)
	}
	for i, line := range now {
		if lines = append(lines, restored[i]...); !dropped[i] {
			lines = append(lines, line)
		}
	}
	return append(lines, restored[len(now)]...), damaged
}

// byParagraph splits added text before each blank line, so that a change to one
// paragraph does not keep the others from being undone.
func byParagraph(hunks []linediff.Hunk, after []string) (parts []linediff.Hunk) {
	for _, hunk := range hunks {
		for i := hunk.Start + 1; i < hunk.End && hunk.ReplStart == hunk.ReplEnd; i++ {
			if after[i] == "" {
				part := hunk
				part.End, hunk.Start = i, i
				parts = append(parts, part)
			}
		}
		parts = append(parts, hunk)
	}
	return parts
}

// placesIn returns where each of the old lines stands now, or -1.
func placesIn(now, old []string) []int {
	place := slices.Repeat([]int{-1}, len(old))
	i, j := 0, 0
	for _, hunk := range append(linediff.Hunks(old, now), linediff.Hunk{Start: len(old)}) {
		for ; i < hunk.Start; i, j = i+1, j+1 {
			place[i] = j
		}
		i, j = hunk.End, hunk.ReplEnd
	}
	return place
}

// strayEntry returns a line that someone has added to a TOML table whose header is among
// our lines, or -1. Without the header it would become part of the table above.
func strayEntry(now []string, ours, known []int) int {
	inOurTable := false
	for i := slices.Min(append([]int{len(now)}, ours...)); i < len(now); i++ {
		line := strings.TrimSpace(now[i])
		switch {
		case strings.HasPrefix(line, "["):
			inOurTable = slices.Contains(ours, i)
		case inOurTable && tree.IsEntryLine(line) && !slices.Contains(known, i):
			return i
		}
		if !inOurTable && i > ours[len(ours)-1] {
			break
		}
	}
	return -1
}
