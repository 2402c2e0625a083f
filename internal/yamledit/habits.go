package yamledit

import (
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// habits are how a file's author writes.
type habits struct {
	// step indents a table under its key, and listStep a list.
	step, listStep string
	// dashGap separates a dash from its item.
	dashGap string
	// keyQuote and valueQuote surround strings that could do without, and
	// neededQuote the others.
	keyQuote, valueQuote, neededQuote byte
	// flowLists is set where lists of scalars are written in brackets.
	flowLists bool
	// blockScalars is set where the text has a block scalar, old or new.
	blockScalars bool
}

// poll counts the uses of each choice.
type poll[T comparable] struct {
	votes  map[T]int
	leader T
}

func (p *poll[T]) vote(choice T) {
	if p.votes == nil {
		p.votes = map[T]int{}
	}
	p.votes[choice]++
	if p.votes[choice] > p.votes[p.leader] {
		p.leader = choice
	}
}

func (p *poll[T]) winner(fallback T) T {
	if p.votes == nil {
		return fallback
	}
	return p.leader
}

// survey counts how a file is written, so that new text can follow the majority.
type survey struct {
	source                            *tree.Source
	step, listStep                    poll[int]
	dashGap                           poll[string]
	keyQuote, valueQuote, neededQuote poll[byte]
	flowLists                         poll[bool]
	blockScalars                      bool
}

func learn(root *tree.Node) habits {
	s := survey{source: root.Source}
	s.visit(root)
	step := s.step.winner(max(s.listStep.winner(0), 2))
	spaces := func(n int) string { return strings.Repeat(" ", n) }
	return habits{
		step:         spaces(step),
		listStep:     spaces(s.listStep.winner(step)),
		dashGap:      s.dashGap.winner(" "),
		keyQuote:     s.keyQuote.winner(unquoted),
		valueQuote:   s.valueQuote.winner(unquoted),
		neededQuote:  s.neededQuote.winner('"'),
		flowLists:    s.flowLists.winner(false),
		blockScalars: s.blockScalars,
	}
}

func (s *survey) visit(parent *tree.Node) {
	for _, n := range parent.Children {
		if n.Style&(alias|inherited) != 0 {
			continue
		}
		if parent.Kind == tree.Table {
			s.quotes(&s.keyQuote, n.Key, n.Name)
		}
		switch {
		case n.Style&blockScalar != 0:
			s.blockScalars = true
		case n.Kind == tree.String:
			s.quotes(&s.valueQuote, n.Text, n.Value)
		case len(n.Children) > 0 && isFlatList(n):
			s.flowLists.vote(!isBlock(n))
		}
		if gap := dashGap(n); gap != "" {
			s.dashGap.vote(gap)
		} else if isBlock(n) && parent.Kind == tree.Table && parent.Style&irregular == 0 {
			s.indentation(n)
		}
		s.visit(n)
	}
}

func (s *survey) quotes(optional *poll[byte], text string, span tree.Span) {
	mark := quoteAt(s.source, span)
	if mark != unquoted {
		s.neededQuote.vote(mark)
	}
	if mark == unquoted || fitsPlain(text, false) {
		optional.vote(mark)
	}
}

func (s *survey) indentation(n *tree.Node) {
	column := func(offset int32) int { return int(offset) - strings.LastIndexByte(s.source.Text[:offset], '\n') }
	width := column(n.Value.Start) - column(n.Entry)
	if n.Kind == tree.Array {
		s.listStep.vote(width)
	} else {
		s.step.vote(width)
	}
}

// dashGap returns the spaces between a parsed item's dash and its value, or "".
func dashGap(n *tree.Node) string {
	if n == nil {
		return ""
	}
	if gap, ok := strings.CutPrefix(n.Source.Text[n.Entry:n.Value.Start], "-"); ok && strings.Trim(gap, " ") == "" {
		return gap
	}
	return ""
}
