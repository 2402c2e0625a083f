package splice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// List is a comma-separated list in brackets: a JSON object or array, a TOML
// array or inline table, or a YAML flow collection.
type List struct {
	// Brackets spans the list, both brackets included.
	Brackets tree.Span
	// Step is one level of indentation.
	Step string
	// Separator follows a comma within a line, unless the list shows another.
	Separator string
	// Expand gives the first items of an empty list lines of their own.
	Expand bool
	// Collapse joins the brackets of a list that loses its last item.
	Collapse bool
}

// Item is an entry that a List has, or is to get.
type Item struct {
	// Old spans an existing entry, key and value, without its comma.
	Old    tree.Span
	Remove bool

	// New renders an entry to insert. It is told the indentation of the entry's
	// line, and whether that line is the entry's own.
	New func(indent string, ownLine bool) string
	// Above and Beside are comments, written if the entry gets its own line.
	Above  []string
	Beside string
}

// EditList removes and inserts entries and keeps the commas right. The items are
// all the old entries, with the new ones in their places. Should the old ones not
// come in the order of the text, the new ones go last.
func (b *Buffer) EditList(list List, items []Item) {
	if !slices.ContainsFunc(items, func(item Item) bool { return item.Remove || item.New != nil }) {
		return
	}
	e := listEdit{Buffer: b, List: list, open: int(list.Brackets.Start), close: int(list.Brackets.End) - 1}
	e.old = make([]tree.Span, 0, len(items))
	for _, item := range items {
		if !item.isNew() {
			e.old = append(e.old, item.Old)
		}
	}
	byOffset := func(x, y tree.Span) int { return cmp.Compare(x.Start, y.Start) }
	if !slices.IsSortedFunc(e.old, byOffset) {
		slices.SortFunc(e.old, byOffset)
		place := func(item Item) int32 { return cmp.Or(item.Old.End, list.Brackets.End) }
		byPlace := func(x, y Item) int { return cmp.Compare(place(x), place(y)) }
		items = slices.SortedStableFunc(slices.Values(items), byPlace)
	}
	e.learnStyle()

	lastKept := -1
	for i, item := range items {
		if !item.isNew() && !item.Remove {
			lastKept = i
		}
	}
	// New items wait in pending until the next entry that stays; previous is the last such.
	var previous *Item
	var pending []Item
	for i, item := range items {
		switch {
		case item.isNew():
			pending = append(pending, item)
		case item.Remove:
			e.remove(item, i > lastKept && lastKept >= 0)
		case previous == nil:
			e.insertBefore(item, pending)
			previous, pending = &items[i], nil
		default:
			e.insertAfter(*previous, pending, true)
			previous, pending = &items[i], nil
		}
	}
	if previous == nil {
		e.fill(pending)
	} else {
		e.insertAfter(*previous, pending, e.trailingComma)
	}
}

func (item Item) isNew() bool { return item.New != nil }

// listEdit is one call of EditList. open and close are the offsets of the brackets.
type listEdit struct {
	*Buffer
	List
	open, close   int
	old           []tree.Span
	trailingComma bool
}

func (e *listEdit) learnStyle() {
	if len(e.old) > 0 {
		_, e.trailingComma = e.comma(e.old[len(e.old)-1])
	}
	if len(e.old) > 1 {
		end, _ := e.comma(e.old[0])
		if gap := e.Text[end:e.old[1].Start]; gap == "" || gap == " " {
			e.Separator = gap
		}
	}
}

// comma returns the end of an entry with its comma, and whether it has one.
func (e *listEdit) comma(entry tree.Span) (end int, ok bool) {
	if next := e.nextToken(int(entry.End)); e.Text[next] == ',' {
		return next + 1, true
	}
	return int(entry.End), false
}

// remove deletes an entry with its comma, and with its line if it has that to itself.
func (e *listEdit) remove(item Item, afterLastKept bool) {
	start := int(item.Old.Start)
	end, _ := e.comma(item.Old)
	nextLine, endsLine := e.lineAfter(end)
	startsLine := e.StartsLine(start)
	switch {
	case startsLine && endsLine:
		e.Delete(e.LineStart(start), nextLine)
	case startsLine && afterLastKept && e.followsComma(start):
		// The closing bracket moves up to the line before.
		e.Delete(len(strings.TrimRight(e.Text[:start], " \t\r\n")), end)
	case !startsLine && (afterLastKept || endsLine):
		e.Delete(e.skipBlanksBack(start), end)
	default:
		e.Delete(start, e.skipBlanks(end))
	}
}

// followsComma reports whether a comma, and not a comment, is the last text before offset.
func (e *listEdit) followsComma(offset int) bool {
	end := len(strings.TrimRight(e.Text[:offset], " \t\r\n"))
	return e.Text[end-1] == ',' && len(e.source.CommentsIn(e.LineStart(end), end)) == 0
}

// insertBefore adds items before the first entry that stays.
func (e *listEdit) insertBefore(first Item, items []Item) {
	start := int(first.Old.Start)
	if len(items) == 0 {
		return
	}
	if line, ok := e.lineAfter(e.open + 1); ok && e.StartsLine(start) {
		e.Insert(line, lines(items, e.Indent(start), true))
	} else {
		e.Insert(start, e.inline(items)+","+e.Separator)
	}
}

// insertAfter adds items after an entry that stays. Whichever comes last ends in
// a comma only if more is set.
func (e *listEdit) insertAfter(kept Item, items []Item, more bool) {
	start, end := int(kept.Old.Start), int(kept.Old.End)
	afterComma, hasComma := e.comma(kept.Old)
	if len(items) > 0 {
		nextLine, endsLine := e.lineAfter(afterComma)
		ownLine := e.StartsLine(start)
		switch {
		case ownLine && endsLine:
			e.Insert(nextLine, lines(items, e.Indent(start), more))
			more = true
		case ownLine:
			for _, item := range items {
				e.Insert(end, ",\n"+e.Indent(start)+item.New(e.Indent(start), true))
			}
		default:
			e.Insert(end, ","+e.Separator+e.inline(items))
		}
	}
	switch {
	case more && !hasComma:
		e.Insert(end, ",")
	case !more && hasComma:
		e.Delete(afterComma-1, afterComma)
	}
}

// fill writes the items of a list in which no old entry stays.
func (e *listEdit) fill(items []Item) {
	inside := e.Text[e.open+1 : e.close]
	firstBreak := strings.IndexAny(inside, "\r\n")
	switch {
	case len(items) == 0:
		if e.Collapse && firstBreak >= 0 && len(e.source.CommentsIn(e.open, e.close)) == 0 {
			e.Delete(e.open+1+firstBreak, e.close)
		}
	case firstBreak >= 0 && e.StartsLine(e.close):
		indent := e.Indent(e.close) + e.Step
		if len(e.old) > 0 && e.StartsLine(int(e.old[0].Start)) {
			indent = e.Indent(int(e.old[0].Start))
		}
		e.Insert(e.LineStart(e.close), lines(items, indent, e.trailingComma))
	case e.Expand && len(e.old) == 0:
		e.Insert(e.close, "\n"+lines(items, e.Indent(e.open)+e.Step, false)+e.Indent(e.open))
	case strings.HasPrefix(inside, " "):
		e.Insert(e.close, e.inline(items)+" ")
	default:
		e.Insert(e.close, e.inline(items))
	}
}

func (e *listEdit) inline(items []Item) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.New("", false)
	}
	return strings.Join(texts, ","+e.Separator)
}

func lines(items []Item, indent string, lastComma bool) string {
	var out strings.Builder
	for i, item := range items {
		text := item.New(indent, true)
		if lastComma || i < len(items)-1 {
			text += ","
		}
		out.WriteString(Line(indent, text, item.Above, item.Beside))
	}
	return out.String()
}
