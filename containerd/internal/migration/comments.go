package migration

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// becomeWithComments is Become, except that the comments of what goes away stay,
// each on a line after the comment or entry that came before it.
func becomeWithComments(doc *document.Document, want *tree.Node) (*document.Document, error) {
	result, err := doc.Become(want)
	if err != nil {
		return nil, err
	}
	old, now := doc.Source(), result.Source()
	landmarks, lost := pairComments(old, now)
	if len(lost) == 0 {
		return result, nil
	}
	landmarks = appendEntries(append(landmarks, landmark{}), old, want, result.Root())
	slices.SortFunc(landmarks, func(a, b landmark) int { return cmp.Compare(a.oldEnd, b.oldEnd) })
	// Each lost comment goes under the line on which the last landmark before it now ends.
	under := map[int][]string{}
	for _, comment := range lost {
		for len(landmarks) > 1 && landmarks[1].oldEnd <= comment.Start {
			landmarks = landmarks[1:]
		}
		line := 0
		if end := int(landmarks[0].newEnd); end > 0 {
			line = now.Position(end).Line
		}
		under[line] = append(under[line], old.Slice(comment))
	}

	lineEnd := "\n"
	if strings.Contains(old.Text, "\r\n") {
		lineEnd = "\r\n"
	}
	var text strings.Builder
	text.WriteString(strings.TrimSuffix(string(result.Bytes()), now.Text)) // a byte-order mark, if any
	for i, line := range append([]string{""}, strings.SplitAfter(now.Text, "\n")...) {
		if len(under[i]) > 0 && line != "" && !strings.HasSuffix(line, "\n") {
			line += lineEnd
		}
		text.WriteString(line)
		for _, comment := range under[i] {
			indent := strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
			text.WriteString(indent + comment + lineEnd)
		}
	}
	return document.ParseLenient(old.Name, []byte(text.String()), tree.TOML)
}

// landmark is where a comment or an entry ends, in the old text and in the new.
type landmark struct{ oldEnd, newEnd int32 }

// pairComments finds each old comment in the new text by its words.
func pairComments(old, now *tree.Source) (kept []landmark, lost []tree.Span) {
	unpaired := map[string][]tree.Span{}
	for _, comment := range now.Comments {
		unpaired[now.Slice(comment)] = append(unpaired[now.Slice(comment)], comment)
	}
	for _, comment := range old.Comments {
		if text := old.Slice(comment); len(unpaired[text]) == 0 {
			lost = append(lost, comment)
		} else {
			kept = append(kept, landmark{comment.End, unpaired[text][0].End})
			unpaired[text] = unpaired[text][1:]
		}
	}
	return kept, lost
}

// appendEntries adds the entries of want that come from old, as now writes them.
func appendEntries(landmarks []landmark, old *tree.Source, want, now *tree.Node) []landmark {
	for _, member := range want.Members() {
		written := now.Get(member.Key)
		raw := written.Source.Slice(written.Value)
		if member.Source == old && (!written.Is(tree.Table) || strings.HasSuffix(raw, "]")) {
			landmarks = append(landmarks, landmark{member.Value.End, written.Value.End})
		}
		// A comment may not stand inside an inline table.
		if !strings.HasPrefix(raw, "{") {
			landmarks = appendEntries(landmarks, old, member, written)
		}
	}
	return landmarks
}
