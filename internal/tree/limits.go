package tree

import (
	"errors"
	"fmt"
	"slices"
)

// Limits on one file, far above any real one. Memory follows the number of values more than
// the size: the two bytes "0," become a node of a hundred.
const (
	MaxSize   = 16 << 20
	MaxDepth  = 128
	MaxValues = 500_000
)

// The causes of an [Error] for a file that is over a limit.
var (
	TooLarge = fmt.Sprintf("the file is larger than the limit of %d MiB", MaxSize>>20)
	TooDeep  = fmt.Sprintf("values nest deeper than the limit of %d", MaxDepth)
	TooMany  = fmt.Sprintf("the file has more values than the limit of %d", MaxValues)
)

// IsOverLimit reports whether parsing stopped at one of our limits. That says nothing of
// whether a daemon reads the file.
func IsOverLimit(err error) bool {
	var fault *Error
	return errors.As(err, &fault) && slices.Contains([]string{TooLarge, TooDeep, TooMany}, fault.Cause)
}

// ManyStrays is the number of findings from which a reader need not name further unknown keys.
// A file can hold half a million, and each takes a search for what was meant.
const ManyStrays = 1000
