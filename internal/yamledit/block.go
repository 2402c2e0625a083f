package yamledit

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// blockCollection removes and inserts whole lines, except that the first entry
// may share its line with its parent's dash.
func (w *writer) blockCollection(old *tree.Node, steps []tree.Step) error {
	first := int(old.Value.Start)
	indent := w.indentOf(first)
	// afterDash is where the entry on the dash's line starts, or -1.
	afterDash := -1
	if !w.StartsLine(first) {
		afterDash = first
	}
	moved := map[int32]bool{}
	for _, step := range steps {
		if step.Old == nil && step.New.Source == w.source {
			moved[step.New.Entry] = true
		}
	}
	kept := slices.ContainsFunc(steps, func(step tree.Step) bool { return step.Old != nil && step.New != nil })

	// startsAtDash counts the comments above an entry that takes them along.
	startsAtDash := func(n *tree.Node) bool {
		return int(n.Entry) == afterDash || (moved[n.Entry] && w.AboveComments(int(n.Entry)) < afterDash)
	}

	var previous *tree.Node
	var opening strings.Builder
	for _, step := range steps {
		switch {
		case step.Old == nil && previous == nil:
			opening.WriteString(w.entry(old, step.New, old, indent))
		case step.Old == nil:
			w.Insert(w.entryEnd(previous, indent), w.entry(old, step.New, old, indent))
		case step.New != nil:
			if err := w.value(old, step.Old, step.New); err != nil {
				return err
			}
			previous = step.Old
			if previous.Style&inherited != 0 {
				previous = old
			}
		case startsAtDash(step.Old):
			// What follows moves up to the dash.
			start, end := afterDash, w.entryEnd(step.Old, indent)
			if kept {
				end = len(w.Text) - len(strings.TrimLeft(w.Text[end:], whitespace))
			}
			w.Delete(start, end)
			afterDash = end
		case moved[step.Old.Entry]:
			w.Delete(w.AboveComments(int(step.Old.Entry)), w.entryEnd(step.Old, indent))
		default:
			w.Delete(w.LineStart(int(step.Old.Entry)), w.entryEnd(step.Old, indent))
		}
	}

	text := opening.String()
	switch {
	case text == "":
	case afterDash >= 0 && kept:
		w.Insert(first, text[len(indent):]+indent)
	case afterDash >= 0:
		w.Insert(first, text[len(indent):])
	case w.AboveComments(first) == 0:
		// Comments at the very top describe the file.
		w.Insert(w.LineStart(first), text)
	default:
		w.Insert(w.pastDeeperComments(w.AboveComments(first), indent), text)
	}
	return nil
}

// indentOf returns spaces as wide as what precedes a block entry on its line.
func (w *writer) indentOf(entry int) string { return strings.Repeat(" ", entry-w.LineStart(entry)) }

// entryEnd returns the start of the first line that is no part of n's entry.
func (w *writer) entryEnd(n *tree.Node, indent string) int {
	return w.pastDeeperComments(w.NextLine(int(n.Value.End)), indent)
}

func (w *writer) pastDeeperComments(line int, indent string) int {
	for line < len(w.Text) {
		blanks := len(w.Indent(line))
		if blanks <= len(indent) || w.Text[line+blanks] != '#' {
			break
		}
		line = w.NextLine(line)
	}
	return line
}

// replace writes want in place of old, a child of the block collection parent.
func (w *writer) replace(parent, old, want *tree.Node) {
	entry, start, end := int(old.Entry), int(old.Value.Start), int(old.Value.End)
	head, body := w.blockValue(parent, want, old, w.indentOf(entry))
	keyLine := w.Text[entry : w.NextLine(entry)-1]
	_, beside := comments(old)
	if beside != "" && old.Style&blockScalar != 0 {
		// The comment after "|" lies within the old value, so it is written again.
		keyLine = keyLine[:strings.LastIndex(keyLine, beside)]
		if start < entry+len(keyLine) {
			head += keyLine[len(strings.TrimRight(keyLine, " \t")):] + beside
		}
	}
	// A comment or an anchor stays with its dash, and does not pass to the first entry.
	commentFollowsDash := beside != "" && old.Style&blockScalar == 0
	if parent.Kind == tree.Array && w.isBlockValue(want, old) {
		if commentFollowsDash || startsWithProperty(keyLine[len("-"):]) {
			head, body = "", w.indentOf(entry)+" "+head+"\n"+body
		}
	}
	hasOwnLines := isBlock(old) || old.Style&blockScalar != 0
	switch {
	case body == "" && !hasOwnLines && !w.isBlockValue(want, old):
		w.replaceInline(old, strings.TrimLeft(head, " "))
	case start <= entry+len(keyLine):
		if hasOwnLines {
			end += strings.IndexAny(w.Text[end:], "\r\n")
		}
		w.Replace(len(strings.TrimRight(w.Text[:start], " \t")), end, head)
	default:
		w.replaceBelowKey(old, keyLine, head)
	}
	w.Insert(w.NextLine(end), body)
}

// replaceBelowKey removes a value that starts below its key's line, and puts the head
// of the new one on that line.
func (w *writer) replaceBelowKey(old *tree.Node, keyLine, head string) {
	entry, start := int(old.Entry), int(old.Value.Start)
	if beside := w.source.CommentsIn(entry, w.NextLine(entry)); len(beside) > 0 {
		keyLine = w.Text[entry:beside[0].Start]
	}
	w.Insert(entry+len(strings.TrimRight(keyLine, whitespace)), head)
	for line := w.NextLine(entry); line < w.LineStart(start); line = w.NextLine(line) {
		// An anchor or tag cannot follow its value, and comments would become part of
		// a block scalar's text.
		if startsWithProperty(w.Text[line:]) || strings.HasPrefix(head, " |") {
			w.Delete(line, w.NextLine(line))
		}
	}
	w.Delete(w.LineStart(start), w.NextLine(int(old.Value.End)))
}

// startsWithProperty reports whether an anchor or a tag comes first in text, blanks aside.
func startsWithProperty(text string) bool {
	text = strings.TrimLeft(text, " \t")
	return strings.HasPrefix(text, "&") || strings.HasPrefix(text, "!")
}
