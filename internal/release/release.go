// Package release reads and orders daemon release numbers. "v1.7.35-k3s1" becomes
// the [Number] 1.7.35, which compares with < and >.
package release

import (
	"fmt"
	"strconv"
	"strings"
)

// Number is a release. Numbers order with < and >, and zero means unknown.
type Number uint64

const partBits = 16

// Of returns the release major.minor.patch.
func Of(major, minor, patch int) Number {
	return Number(major)<<(2*partBits) | Number(minor)<<partBits | Number(patch)
}

// Parse reads "1.7.35" as people and packages spell it: "v1.7.35-k3s1",
// "5:24.0.7-1~debian", "1.6.20~ds1". A missing patch number is 0, and "" is unknown.
func Parse(text string) (Number, error) {
	if text == "" {
		return 0, nil
	}
	rest := text
	if i := strings.IndexAny(rest, "-+~ "); i >= 0 {
		rest = rest[:i]
	}
	rest = strings.TrimPrefix(rest[strings.IndexByte(rest, ':')+1:], "v")
	var parts [3]int
	for i := 0; i < len(parts) && (i == 0 || rest != ""); i++ {
		var digits string
		digits, rest, _ = strings.Cut(rest, ".")
		part, err := strconv.ParseUint(digits, 10, partBits)
		if err != nil {
			return 0, fmt.Errorf("release %q is not of the form X.Y.Z", text)
		}
		parts[i] = int(part)
	}
	return Of(parts[0], parts[1], parts[2]), nil
}

// Series returns n without its patch number.
func (n Number) Series() Number { return n >> partBits << partBits }

// String returns "X.Y.Z", or "" for an unknown release.
func (n Number) String() string {
	if n == 0 {
		return ""
	}
	part := func(shift int) string { return strconv.Itoa(int(uint16(n >> (shift * partBits)))) }
	return part(2) + "." + part(1) + "." + part(0)
}
