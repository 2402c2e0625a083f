package podman

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// rule is what a setting's value, or each item of its list, has to be.
type rule struct {
	key, wanted string
	holds       func(*tree.Node) bool
}

func matching(pattern string) func(*tree.Node) bool {
	compiled := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(n *tree.Node) bool { return compiled.MatchString(n.Text) }
}

const (
	size     = `\d+(\.\d+)? ?([kKmMgGtTpP][iI]?)?[bB]?`
	access   = `[rwm]{1,3}`
	device   = `/dev/[^:]*(:/[^:]*|:` + access + `)?(:` + access + `)?`
	absolute = `|/.*`

	pullPolicy = `(?i)|always|missing|ifmissing|ifnotpresent|newer|ifnewer|never`
	resource   = `core|cpu|data|fsize|locks|memlock|msgqueue|nice|nofile|nproc|rss|rtprio|rttime|sigpending|stack`
)

var (
	isSize, isDevice = matching(size), matching(device)
	isCDIDevice      = matching(`[A-Za-z][\w.-]*/[A-Za-z][\w.-]*=\w[\w.:-]*`)

	rules = []rule{
		{"containers.shm_size", `a size such as "64m"`, isSize},
		{"containers.interface_name", `"device"`, matching(`|device`)},
		{"containers.log_path", "an absolute path", matching(absolute)},
		{"containers.log_size_max", "negative, or at least 8192", isLogSize},
		{"containers.default_ulimits", `limits such as "nofile=1024:2048"`, isUlimit},
		{"engine.static_dir", "an absolute path", matching(absolute)},
		{"engine.tmp_dir", "an absolute path", matching(absolute)},
		{"engine.volume_path", "an absolute path", matching(absolute)},
		{"engine.pull_policy", "always, missing, newer or never", matching(pullPolicy)},
		{"engine.database_backend", "sqlite or boltdb", matching(`|sqlite|boltdb`)},
		{"engine.events_logger", "file, journald or none", matching(`(?i)|file|journald|none|memory`)},
		{"engine.events_logfile_max_size", `a size such as "1m"`, matching(`|` + size)},
		{"engine.lock_type", "shm or file", matching(`|shm|file`)},
		{"network.network_backend", "netavark or cni", matching(`|netavark|cni`)},
		{"network.default_subnet", "a block such as 10.88.0.0/16", isSubnet},
		{"network.default_subnet_pools", "IPv4 blocks, each with a size from its own prefix length to 32", isPool},
	}
)

var ulimit = regexp.MustCompile(`^(?:` + resource + `)=(-?\d+)(?::(-?\d+))?$`)

func isUlimit(n *tree.Node) bool {
	limits := ulimit.FindStringSubmatch(n.Text)
	if limits == nil || limits[2] == "" || limits[2] == "-1" {
		return limits != nil
	}
	soft, _ := strconv.Atoi(limits[1])
	hard, _ := strconv.Atoi(limits[2])
	return soft != -1 && soft <= hard
}

func isLogSize(n *tree.Node) bool {
	size, _ := n.Int()
	return size < 0 || size >= 8192
}

func isSubnet(n *tree.Node) bool {
	_, err := netip.ParsePrefix(n.Text)
	return err == nil || n.Text == ""
}

func isPool(n *tree.Node) bool {
	block, err := netip.ParsePrefix(n.Get("base").Str())
	length, _ := n.Get("size").Int()
	return err == nil && block.Addr().Is4() && int64(block.Bits()) <= length && length <= 32
}

// checkValues looks at what the files declare between them, since a later file can mend an earlier one's value.
func (p *prediction) checkValues() {
	for _, r := range append(slices.Clip(rules), p.rulesOfTheNode()...) {
		value := p.declared.Get(strings.Split(r.key, ".")...)
		values := value.Items()
		if value != nil && !value.Is(tree.Array) {
			values = []*tree.Node{value}
		}
		if i := slices.IndexFunc(values, func(n *tree.Node) bool { return !r.holds(n) }); i >= 0 {
			p.Exit(engine.Problem(codeInvalidValue, engine.PositionOf(values[i]), "%s must be %s", r.key, r.wanted).Do("Correct the value."))
		}
	}
	dirs, mayExist := p.declared.Get("network", "cni_plugin_dirs"), func(name string) bool { return !p.Lacks(name) }
	if dirs != nil && p.release < trustsCNIDirs && !slices.ContainsFunc(dirs.Strings(), mayExist) {
		p.Exit(engine.Problem(codeInvalidValue, dirs.Position(), "none of cni_plugin_dirs exists").Do("Correct the list."))
	}
}

// rulesOfTheNode depend on the release, or on other files.
func (p *prediction) rulesOfTheNode() []rule {
	volumeModes := "|anonymous|tmpfs|ignore"
	if p.release < renamesVolumeMode {
		volumeModes = "|bind|tmpfs|ignore"
	}
	umask := `[0-7]{1,4}`
	if p.release >= parsesUmask {
		umask = `0*` + umask
	}
	return []rule{
		{"containers.umask", "up to four octal digits", matching(umask)},
		{"engine.image_volume_mode", "one of " + volumeModes[1:], matching(volumeModes)},
		{"containers.devices", `devices such as "/dev/fuse:rw"`, func(n *tree.Node) bool {
			return isDevice(n) || (isCDIDevice(n) && p.release >= takesCDIDevices)
		}},
		{"containers.tz", `"local", or a zone that is installed`, func(n *tree.Node) bool {
			return n.Text == "" || n.Text == "local" || !p.Lacks("/usr/share/zoneinfo/"+n.Text) || !p.Lacks("/etc/zoneinfo/"+n.Text)
		}},
	}
}
