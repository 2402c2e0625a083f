package engine

import (
	"cmp"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Rewrites holds the new trees of files while a proposal is worked out.
type Rewrites map[*File]*tree.Node

// Root returns a file's tree so far.
func (r Rewrites) Root(f *File) *tree.Node { return cmp.Or(r[f], f.Doc.Root()) }

// Proposal returns the files whose text changes, with the values that they copy.
func (r Rewrites) Proposal(copies ...Copy) (Proposal, error) {
	proposal := Proposal{Copies: copies}
	for f, root := range r {
		edited, err := f.Become(root)
		if err != nil {
			return Proposal{}, err
		}
		if edited.Doc != f.Doc {
			proposal.Files = append(proposal.Files, edited)
		}
	}
	return proposal, nil
}
