package runtimeconfig

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/linediff"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
)

// Diff returns the changes to the node's files as a unified diff, with secrets
// masked. It is "" if there are none.
func (p *Plan) Diff() string {
	var out strings.Builder
	for _, change := range p.orEmpty().config {
		out.WriteString(change.diff())
	}
	return out.String()
}

// MarshalJSON returns the plan as a person may see it: whether it changes a file of the node's, each such
// file with its action and masked diff, the activation and the findings. The library's ledgers are left out.
func (p *Plan) MarshalJSON() ([]byte, error) {
	if err := argument.NotNil("plan", p); err != nil {
		return nil, err
	}
	type file struct {
		Path   string `json:"path"`
		Action Action `json:"action"`
		Diff   string `json:"diff"`
	}
	files := []file{}
	for _, c := range p.config {
		files = append(files, file{c.Path, c.Action, c.diff()})
	}
	return json.Marshal(struct {
		Changed    bool       `json:"changed"`
		Files      []file     `json:"files"`
		Activation Activation `json:"activation"`
		Findings   Findings   `json:"findings"`
	}{len(files) > 0, files, p.Activation(), append(Findings{}, p.Findings()...)})
}

func (c FileChange) diff() string {
	from, to := c.Path, c.Path
	switch c.Action {
	case ActionCreate:
		from = "/dev/null"
	case ActionRemove:
		to = "/dev/null"
	}
	oldPlain, oldMasked := secret.File(c.Path, c.Old)
	newPlain, newMasked := secret.File(c.Path, c.New)
	// The real lines are compared and the masked ones shown, so a changed secret
	// still appears as a changed line.
	oldLines, newLines := splitLines(oldPlain), splitLines(newPlain)
	hunks := linediff.Hunks(oldLines, newLines)
	if oldMasked != oldPlain || newMasked != newPlain {
		oldLines, newLines = splitLines(oldMasked), splitLines(newMasked)
	}
	body := linediff.Unified(oldLines, newLines, hunks)
	return fmt.Sprintf("--- %s\n+++ %s\n%s", from, to, body)
}

func splitLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// Describe formats the findings for a person: each with its source lines from the
// node, a caret, and its remedy. Secrets in those lines are masked.
func (list Findings) Describe(node fs.FS) string {
	node = argument.OrEmpty(node)
	var out strings.Builder
	files := map[string][]string{}
	// One long line may have many findings, and is prepared once.
	shown := map[Position][]rune{}
	excerpt := func(at Position) {
		if _, ok := files[at.File]; !ok && at.Line > 0 {
			files[at.File] = maskedLines(node, at.File)
		}
		if lines := files[at.File]; at.Line > 0 && at.Line <= len(lines) {
			line := Position{File: at.File, Line: at.Line}
			if shown[line] == nil {
				shown[line] = []rune(strings.Map(printable, strings.TrimRight(lines[at.Line-1], "\r\n")))
			}
			out.WriteString(pointAt(shown[line], at))
		}
	}
	for i, f := range list {
		if i > 0 {
			out.WriteByte('\n')
		}
		fmt.Fprintln(&out, f)
		excerpt(f.Position)
		for _, related := range f.Related {
			fmt.Fprintln(&out, "  see", related)
			excerpt(related)
		}
		if f.Remedy != "" {
			fmt.Fprintln(&out, "  remedy:", f.Remedy)
		}
		if f.Fix != nil {
			fmt.Fprintln(&out, "  (has a fix)")
		} else if f.FlagFix != nil {
			fmt.Fprintln(&out, "  (has a fix that changes flags)")
		}
	}
	return out.String()
}

// maskedLines returns the lines of a file as they may be shown, or none if it cannot be read.
func maskedLines(node fs.FS, name string) []string {
	content, _ := rootfs.ReadFile(node, name)
	_, masked := secret.File(name, content)
	return splitLines(masked)
}

func printable(r rune) rune {
	if !unicode.IsPrint(r) {
		return ' '
	}
	return r
}

// pointAt shows a line, or the part of a long one around the column, above a caret.
func pointAt(shown []rune, at Position) string {
	const width = 160
	column := min(max(at.Column-1, 0), len(shown))
	start := max(0, min(column-width/2, len(shown)-width))
	shown = shown[start:min(len(shown), start+width)]
	return fmt.Sprintf("%6d | %s\n       | %s^\n", at.Line, string(shown), strings.Repeat(" ", column-start))
}
