package tree

import (
	"regexp"
	"strings"
)

// Mask stands in for a secret.
const Mask = "<redacted>"

var (
	// People leave characters in a password that a URL does not allow there.
	afterScheme = regexp.MustCompile(`://(?:[^\s/"']*:(?:[^\s"']|'\w)*|[^\s/"']+|[\w.%-]+:[^\s\d"'][^\n"'/@]*)@`)
	// A proxy may be written without a scheme.
	beforeHost = regexp.MustCompile(`(^|[\s"'=,])[\w.%-]+:[^\s/"']+@([\w.-]+(?::\d+)?(?:$|[\s/"',]))`)
)

// MaskUserinfo masks the user and password of each URL in s. Errors need it, since
// a key may be a URL. Package secret has the rules for values.
func MaskUserinfo(s string) string {
	if !strings.Contains(s, "@") {
		return s
	}
	s = afterScheme.ReplaceAllString(s, "://"+Mask+"@")
	return beforeHost.ReplaceAllStringFunc(s, func(match string) string {
		if strings.Contains(match, "mailto:") {
			return match
		}
		return beforeHost.ReplaceAllString(match, "${1}"+Mask+"@${2}")
	})
}
