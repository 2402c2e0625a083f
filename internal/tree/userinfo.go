package tree

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// This file finds the user and password in URLs. It is here because errors need
// it, since a key may be a URL; package secret has the other rules.
//
// People leave any character in a password, so a URL's grammar cannot say where
// one ends. It is taken to end at the last "@" that could precede its host. Where
// that is wrong, too much is hidden and nothing is shown.

// Mask stands in for a secret.
const Mask = "<redacted>"

// MaskUserinfo masks the user and password of each URL in a message or a key.
func MaskUserinfo(s string) string { return MaskSpans(s, UserinfoInMessage(s)) }

// MaskSpans puts Mask in place of the spans, which may overlap and come in any
// order. The result has as many lines as s.
func MaskSpans(s string, spans []Span) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	var done int32
	for i, span := range spans {
		if i == 0 || span.Start > done {
			out.WriteString(s[done:span.Start] + Mask)
			done = span.Start
		}
		if span.End > done {
			out.WriteString(strings.Repeat("\n", strings.Count(s[done:span.End], "\n")))
			done = span.End
		}
	}
	return out.String() + s[done:]
}

// Userinfo finds users and passwords in text whose quotes prove nothing: a decoded
// value, or a line that a person wrote and no parser has accepted.
func Userinfo(s string) []Span { return findUserinfo(s, nil, schemelessInValue) }

// UserinfoInMessage is Userinfo for text that a program wrote, where a URL that
// starts in double quotes ends with them.
func UserinfoInMessage(s string) []Span { return findUserinfo(s, quotedURL, schemelessInMessage) }

const (
	ipv6        = `\[[[:xdigit:]:.]+\]`
	address     = `(?:localhost|[\d.]{7,}|` + ipv6 + `)`
	dottedName  = `(?:[\w-]+\.)+[\w-]+`
	hostAndPort = `(?:[\w.-]+|` + ipv6 + `)(?::\d{1,5})?`
	endOfHost   = `(?:$|[/\s]|\\?["',;)](?:$|\W))`
	// variableName may precede a URL, as in HTTP_PROXY=http://proxy.
	variableName = `(?:[\w.-]+=)*`
	inQuotes     = `(?:[^"\\]|\\.)`
)

var (
	// scheme takes in any opening quote, and JSON's way to write a slash.
	scheme    = regexp.MustCompile(`"?` + variableName + `[\w+.-]*:\\?/\\?/`)
	quotedURL = regexp.MustCompile(`^("` + inQuotes + `*)"(?:$|[\s,.:;=)\]}])`)

	// plainHost starts a URL that has no userinfo. Most names with a port do not
	// qualify: "ci:1234/" may be a user and the start of a password.
	plainHost = regexp.MustCompile(`^(?:@|(?:` + dottedName + `|` + address + `(?::\d+)?)?` + endOfHost + `)`)
	// hostBeforeNext is a host, and then another URL or a flag.
	hostBeforeNext = regexp.MustCompile(`(?:^|@)` + hostAndPort + `(?:/[^\s@"',]*)?[\s"',]+` +
		`(?:--[a-z]{2}|` + variableName + `(?:https?|socks\w*|tcp|unix)://)`)
	digest = regexp.MustCompile(`^@sha\d{3}:[[:xdigit:]]`)
)

// A proxy may be written without a scheme: me:password@proxy:3128. Without
// spaces it may be any word; with them it must start a value.
var (
	schemelessInValue = []*regexp.Regexp{
		schemeless(`^|[\s"'=,]`, `\S`, `\s`), schemeless(`(?:^|\n)[\s#/-]*|["'=]|:\s+`, `.`, `\s`),
	}
	schemelessInMessage = []*regexp.Regexp{
		schemeless(`^|[\s'=,]`, `\S`, `\s`), schemeless(`^|['=]`, `.`, ``), schemeless(`"`, inQuotes, ``),
	}
)

// schemeless returns a pattern whose group is a userinfo, given what precedes it, a
// character of its password, and what else than punctuation may follow its host.
func schemeless(before, character, after string) *regexp.Regexp {
	// After the colon, a space means prose and two slashes mean a scheme.
	password := `(?:[/\\]|/?(?:[^\s/\\]|\\[^/])` + character + `*)`
	end := `(?:$|[/\\"',` + after + `])`
	return regexp.MustCompile(`(?s)(?:` + before + `)([\w.%-]+:` + password + `)@` + hostAndPort + end)
}

// findUserinfo ends a URL with the group of quoted, if that is not nil and matches.
func findUserinfo(s string, quoted *regexp.Regexp, withoutScheme []*regexp.Regexp) []Span {
	last := lastAtSign(s)
	if last < 0 {
		return nil
	}
	var spans []Span
	done := 0
	for _, match := range scheme.FindAllStringIndex(s[:last], -1) {
		start := match[1]
		end := len(s)
		if start < done {
			continue
		}
		if quoted != nil {
			if inside := quoted.FindStringSubmatchIndex(s[match[0]:]); inside != nil {
				end = match[0] + inside[3]
			}
		}
		if length := userinfoLength(s[start:end]); length > 0 {
			done = start + length
			spans = append(spans, SpanOf(start, done))
		}
	}
	for _, pattern := range withoutScheme {
		for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
			start, end := match[2], match[3]
			if !strings.HasPrefix(s[start:], "mailto:") && !digest.MatchString(s[end:]) {
				spans = append(spans, SpanOf(start, end))
			}
		}
	}
	return spans
}

// userinfoLength measures the userinfo in what follows a scheme. It returns 0 or
// less if there is none.
func userinfoLength(rest string) int {
	if plainHost.MatchString(rest) || strings.HasPrefix(rest, Mask+"@") {
		return 0
	}
	if next := hostBeforeNext.FindStringIndex(rest); next != nil {
		rest = rest[:next[1]]
	}
	return lastAtSign(rest)
}

// lastAtSign returns the offset of the last "@" that starts no image digest, or -1.
func lastAtSign(s string) int {
	at := strings.LastIndexByte(s, '@')
	for at >= 0 && digest.MatchString(s[at:]) {
		at = strings.LastIndexByte(s[:at], '@')
	}
	return at
}
