package containerlibs

import (
	"regexp"
	"strconv"
)

// These are the rules for the values that Podman and CRI-O both hand to conmon and the runtime.

var ulimit = regexp.MustCompile(`^(?:core|cpu|data|fsize|locks|memlock|msgqueue|nice|nofile|nproc|rss|rtprio|rttime|` +
	`sigpending|stack)=([+-]?\d+)(?::([+-]?\d+))?$`)

// IsUlimit reports whether text is name=soft[:hard], with the soft limit within the hard one. No limit is -1.
func IsUlimit(text string) bool {
	limits := ulimit.FindStringSubmatch(text)
	if limits == nil || limits[2] == "" || limits[2] == "-1" {
		return limits != nil
	}
	soft, _ := strconv.ParseInt(limits[1], 10, 64)
	hard, _ := strconv.ParseInt(limits[2], 10, 64)
	return soft != -1 && soft <= hard
}

// IsLogSize reports whether a number is negative, or no less than conmon's buffer.
func IsLogSize(text string) bool {
	size, _ := strconv.ParseInt(text, 10, 64)
	return size < 0 || size >= 8192
}
