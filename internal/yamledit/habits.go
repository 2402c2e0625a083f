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
	flowLists    bool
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
	if p.votes[choice]++; p.votes[choice] > p.votes[p.leader] {
		p.leader = choice
	}
}

func (p *poll[T]) winner(fallback T) T {
	if p.votes == nil {
		return fallback
	}
	return p.leader
}

type survey struct {
	source                            *tree.Source
	step, listStep, dashGap           poll[int]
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
		step: spaces(step), listStep: spaces(s.listStep.winner(step)), dashGap: spaces(s.dashGap.winner(1)),
		keyQuote: s.keyQuote.winner(unquoted), valueQuote: s.valueQuote.winner(unquoted), neededQuote: s.neededQuote.winner('"'),
		flowLists: s.flowLists.winner(false), blockScalars: s.blockScalars,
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
		if isBlock(n) && parent.Style&irregular == 0 {
			s.indentation(parent, n)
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

func (s *survey) indentation(parent, n *tree.Node) {
	column := func(offset int32) int { return int(offset) - strings.LastIndexByte(s.source.Text[:offset], '\n') }
	switch width := column(n.Value.Start) - column(n.Entry); {
	case parent.Kind == tree.Array:
		s.dashGap.vote(max(width-1, 1))
	case n.Kind == tree.Array:
		s.listStep.vote(width)
	default:
		s.step.vote(width)
	}
}
