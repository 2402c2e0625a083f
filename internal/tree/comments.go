package tree

import (
	"sort"
	"strings"
)

// CommentsIn returns the comments that start between two offsets.
func (s *Source) CommentsIn(start, end int) []Span {
	from := func(offset int) int {
		return sort.Search(len(s.Comments), func(i int) bool { return int(s.Comments[i].Start) >= offset })
	}
	return s.Comments[from(start):from(max(start, end))]
}

// CommentsAbove returns the whole-line comments directly above the line that
// starts with the text at offset.
func (s *Source) CommentsAbove(offset int) []Span {
	earlier := s.CommentsIn(0, offset)
	first := len(earlier)
	for ; first > 0; first-- {
		comment := earlier[first-1]
		gap := strings.TrimRight(s.Text[comment.End:offset], " \t")
		before := strings.TrimRight(s.Text[:comment.Start], " \t")
		isDirectlyAbove := gap == "\n" || gap == "\r\n"
		startsItsLine := before == "" || strings.HasSuffix(before, "\n")
		if !isDirectlyAbove || !startsItsLine {
			break
		}
		offset = int(comment.Start)
	}
	return earlier[first:]
}

// Comments returns the comments directly above n's entry and the one after its
// value, so that they can travel with it. Each starts with "#", whatever the format.
func (n *Node) Comments() (above []string, beside string) {
	if n == nil || n.Source == nil || len(n.Source.Comments) == 0 {
		return nil, ""
	}
	s := n.Source
	for _, comment := range s.CommentsAbove(int(n.Entry)) {
		if text := s.lineComment(comment); text != "" {
			above = append(above, text)
		}
	}
	if s.Format == YAML && len(n.Children) > 0 && n.Children[len(n.Children)-1].Value.End == n.Value.End {
		// What follows a block is the comment of its last value.
		return above, ""
	}
	later := s.CommentsIn(int(n.Value.End), len(s.Text))
	if len(later) > 0 && strings.TrimLeft(s.Text[n.Value.End:later[0].Start], " \t,") == "" {
		beside = s.lineComment(later[0])
	}
	return above, beside
}

// lineComment returns "" for a block comment, which no other format can hold.
func (s *Source) lineComment(comment Span) string {
	text := s.Slice(comment)
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		return "#" + rest
	}
	if strings.HasPrefix(text, "#") {
		return text
	}
	return ""
}
