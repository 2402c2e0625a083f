package tree

import "slices"

// Prefixes is a set of paths, sorted so that those above another path are found without a scan.
type Prefixes [][]string

// PrefixesOf returns the set of the paths.
func PrefixesOf(paths ...[]string) Prefixes {
	sorted := slices.Clone(paths)
	slices.SortFunc(sorted, slices.Compare)
	return sorted
}

// Cover reports whether path is in the set, or lies under one that is.
func (p Prefixes) Cover(path []string) bool {
	for length := len(path); length >= 0; length-- {
		if _, found := slices.BinarySearchFunc(p, path[:length], slices.Compare); found {
			return true
		}
	}
	return false
}
