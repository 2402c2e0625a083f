package docker

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// rule is what some releases demand of a value, and the same in words.
type rule struct {
	when  releases
	valid func(string) bool
	want  string
}

func oneOf(words ...string) rule {
	return rule{every, func(s string) bool { return slices.Contains(words, s) }, "one of " + strings.Join(words, ", ")}
}

func anyCase(words ...string) func(string) bool {
	return func(s string) bool { return slices.Contains(words, strings.ToLower(s)) }
}

func matches(pattern string) func(string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString
}

func orEmpty(valid func(string) bool) func(string) bool {
	return func(s string) bool { return s == "" || valid(s) }
}

func succeeds[T any](_ T, err error) bool { return err == nil }

func never(string) bool         { return false }
func zero(s string) bool        { return s == "0" }
func notNegative(s string) bool { return !strings.HasPrefix(s, "-") }
func positive(s string) bool    { return notNegative(s) && !zero(s) }
func isBool(s string) bool      { return succeeds(strconv.ParseBool(s)) }
func isDuration(s string) bool  { return succeeds(time.ParseDuration(s)) }
func isCount(s string) bool     { return succeeds(strconv.ParseUint(s, 10, 32)) }
func isPort(s string) bool      { return succeeds(strconv.ParseUint(s, 10, 16)) }
func isZonedIP(s string) bool   { return succeeds(netip.ParseAddr(s)) }
func isIP(s string) bool        { return isZonedIP(s) && !strings.Contains(s, "%") }
func isPaddedIP(s string) bool  { return isIP(strings.TrimSpace(s)) }
func isCIDR(s string) bool      { return succeeds(netip.ParsePrefix(s)) }
func isResource(s string) bool  { return strings.Count(s, "=") == 1 }

func isHostPort(s string) bool {
	_, port, err := net.SplitHostPort(s)
	return err == nil && isPort(port)
}

func isFirewallMark(s string) bool {
	mark, mask, masked := strings.Cut(s, "/")
	return succeeds(strconv.ParseUint(mark, 0, 32)) && (!masked || succeeds(strconv.ParseUint(mask, 0, 32)))
}

func isIPv6Subnet(s string) bool {
	subnet, err := netip.ParsePrefix(s)
	linkLocal, first := netip.MustParsePrefix("fe80::/64"), subnet.Addr()
	cutsLinkLocal := linkLocal.Overlaps(subnet) && subnet.Masked() != linkLocal
	return err == nil && first.Is6() && !first.Is4In6() && !first.IsMulticast() && !cutsLinkLocal
}

var isSize = matches(`\+?(\d+\.?\d*|\.\d+)(?i:(e[-+]?\d+)? ?([kmgtp](i?b)?|b)?)`)

func isDomain(s string) bool {
	isForeign := func(r rune) bool {
		return r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	for label := range strings.SplitSeq(s, ".") {
		if label == "" || label[0] == '-' || label[len(label)-1] == '-' || strings.ContainsFunc(label, isForeign) {
			return false
		}
	}
	return true
}

func isSearchDomain(s string) bool {
	const maxLength = 254
	name := strings.TrimSuffix(strings.TrimSpace(s), ".")
	hasLetter := strings.Trim(name, "0123456789.-") != ""
	return strings.Trim(s, " ") == "." || (hasLetter && len(name) <= maxLength && isDomain(name))
}

func isLabel(s string) bool {
	reserved := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(s), prefix) }
	isDockers := reserved("com.docker.") || reserved("io.docker.") || reserved("org.dockerproject.")
	return strings.Contains(s, "=") && !isDockers
}

const cgroupDriverOpt = "native.cgroupdriver"

// cgroupDriverIn reads one item of "exec-opts".
func cgroupDriverIn(item string) (driver string, found bool) {
	name, driver, found := strings.Cut(item, "=")
	return strings.TrimSpace(driver), found && strings.EqualFold(strings.TrimSpace(name), cgroupDriverOpt)
}

func isKnownExecOpt(s string) bool {
	driver, found := cgroupDriverIn(s)
	return found && driver != ""
}

var isWebScheme = anyCase("http", "https")

func isMirror(s string) bool {
	u, err := url.Parse(s)
	return err == nil && isWebScheme(u.Scheme) && u.User == nil && u.RawQuery == "" && u.Fragment == ""
}

func lacksPath(url string) bool { return strings.Count(strings.TrimSuffix(url, "/"), "/") <= len("//") }

func isRegistry(s string) bool {
	host, port, err := net.SplitHostPort(s)
	if err != nil {
		return isDomain(s) || isIP(s) || isCIDR(s)
	}
	return (isDomain(host) && isPort(port)) || (isIP(host) && orEmpty(isPort)(port))
}

func isInsecureRegistry(s string) bool {
	if scheme, host, found := strings.Cut(s, "://"); found && isWebScheme(scheme) {
		s = host
	}
	return isRegistry(s)
}

// splitHost reads one item of "hosts".
func splitHost(s string) (scheme, address string) {
	s = strings.TrimSpace(s)
	if scheme, address, found := strings.Cut(s, "://"); found {
		return scheme, address
	} else if s == "" {
		return "unix", ""
	}
	return "tcp", s
}

func isHost(s string) bool {
	scheme, address := splitHost(s)
	if scheme == "tcp" {
		u, err := url.Parse("tcp://" + address)
		return err == nil && !strings.Contains(address, "/") && orEmpty(isPort)(u.Port())
	}
	return scheme == "fd" || (scheme == "unix" && !strings.Contains(address, "://"))
}

func isAPIVersion(s string) bool {
	minor, err := strconv.Atoi(strings.TrimPrefix(s, "1."))
	return err == nil && strings.HasPrefix(s, "1.") && minor >= 24 && minor <= 56
}
