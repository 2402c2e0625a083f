package podman

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// rule is what a setting's value, or each item of its list, has to be.
type rule struct {
	key, wanted string
	holds       func(*tree.Node) bool
}

func onText(holds func(string) bool) func(*tree.Node) bool {
	return func(n *tree.Node) bool { return holds(n.Text) }
}

func matching(pattern string) func(*tree.Node) bool {
	return onText(regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString)
}

const (
	size     = `\d+(\.\d+)? ?([kKmMgGtTpP][iI]?)?[bB]?`
	access   = `[rwm]{1,3}`
	device   = `/dev/[^:]*(:/[^:]*|:` + access + `)?(:` + access + `)?`
	absolute = `|/.*`
	// A vendor or class of one letter crashes Podman.
	cdiVendorOrClass = `[A-Za-z][\w.-]*[A-Za-z0-9]`
	cdiDeviceName    = `[A-Za-z0-9]([\w.:-]*[A-Za-z0-9])?`
)

var (
	isSize, isDevice = matching(size), matching(device)
	isCDIDevice      = matching(cdiVendorOrClass + "/" + cdiVendorOrClass + "=" + cdiDeviceName)

	rules = []rule{
		{"containers.shm_size", `a size such as "64m"`, isSize},
		{"containers.interface_name", `"device"`, matching(`|device`)},
		{"containers.log_path", "an absolute path", matching(absolute)},
		{"containers.log_size_max", "negative, or at least 8192", onText(containerlibs.IsLogSize)},
		{"containers.default_ulimits", `limits such as "nofile=1024:2048"`, onText(containerlibs.IsUlimit)},
		{"engine.static_dir", "an absolute path", matching(absolute)},
		{"engine.tmp_dir", "an absolute path", matching(absolute)},
		{"engine.volume_path", "an absolute path", matching(absolute)},
		{"engine.database_backend", "sqlite or boltdb", matching(`|sqlite|boltdb`)},
		{"engine.events_logger", "file, journald or none", matching(`(?i)|file|journald|none|memory`)},
		{"engine.events_logfile_max_size", `a size such as "1m"`, matching(`|` + size)},
		{"engine.lock_type", "shm or file", matching(`|shm|file`)},
		{"network.network_backend", "netavark or cni", matching(`|netavark|cni`)},
		{"network.default_subnet", "a block such as 10.88.0.0/16", isSubnet},
		{"network.default_subnet_pools", "IPv4 blocks, each with a size from its own prefix length to 32", isPool},
	}
)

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
	if backend := p.declared.Get("network", "network_backend"); backend.Str() == "cni" && p.release >= dropsCNI {
		f := engine.Problem(codeDeprecatedKey, backend.Position(), "most builds of Podman 5 have no CNI, and fail with this backend")
		p.advice = append(p.advice, f.Do("Remove the key, and make the networks again for netavark.").Warning())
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
	pullPolicies := `(?i)|always|missing|ifnotpresent|newer|ifnewer|never`
	if p.release >= takesIfMissing {
		pullPolicies += `|ifmissing`
	}
	return []rule{
		{"engine.pull_policy", "always, missing, newer or never", matching(pullPolicies)},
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
