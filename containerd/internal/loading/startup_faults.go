package loading

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// This file has what makes each plugin fail, or skip its start. What depends on the kernel or
// on a filesystem's type is taken to be in order.

const (
	overlayfs        = schema.SnapshotterPrefix + schema.DefaultSnapshotter
	native           = schema.SnapshotterPrefix + "native"
	devmapper        = schema.SnapshotterPrefix + "devmapper"
	blockfile        = schema.SnapshotterPrefix + "blockfile"
	erofsSnapshotter = schema.SnapshotterPrefix + "erofs"
	erofsDiffer      = schema.DifferPrefix + "erofs"
)

var byteSize = textRule{`a size such as "10GB"`,
	regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)(?i:(e[-+]?\d+)? ?([kmgtp](i?b)?|b)?)$`).MatchString}

// whySkipped says why a built-in plugin takes itself to be unwanted, or returns "".
func (p *Prediction) whySkipped(id string) string {
	table := p.config.Get("plugins", id)
	switch {
	case p.isProxy(id):
	case id == devmapper && table.Get("pool_name").IsZero():
		return "has no pool_name"
	case id == blockfile && table.Get("scratch_file").IsZero() && !p.hasScratch(table):
		return "has no scratch_file"
	case id == erofsDiffer && p.Node != nil && rootfs.LacksProgram(p.Node, "mkfs.erofs", p.searchPath()):
		return "needs mkfs.erofs, which the node lacks"
	}
	return ""
}

// ruleFaults returns a fault if the release reads a key of a plugin, and its value breaks the rule.
func (p *Prediction) ruleFaults(id, name string, rule textRule) []engine.Finding {
	key := []string{"plugins", id, name}
	n := p.config.Get(key...)
	if n.Str() == "" || rule.accepts(n.Text) || p.fieldAt(key) == nil {
		return nil
	}
	return []engine.Finding{problem(codePluginFails, n, "the %s of %s is %s, which is not %s",
		name, schema.ShortPluginID(id), engine.Show(key, n), rule.expected).Do("Correct the value.")}
}

// absenceFaults returns a fault if a value names a snapshotter or differ that is not there.
// It is put at the first of the nodes that a file declares.
func (p *Prediction) absenceFaults(key, prefix, name string, at ...*tree.Node) []engine.Finding {
	cause := p.whyAbsent(prefix + name)
	if cause == "" {
		return nil
	}
	var known []string
	for id := range p.knownPlugins().Names(p.release) {
		if strings.HasPrefix(id, prefix) && !p.hasPlugin(prefix+name) {
			known = append(known, schema.ShortPluginID(id))
		}
	}
	what := strings.Split(prefix, ".")[2]
	return []engine.Finding{engine.Problem(codePluginFails, tree.FirstPosition(at...),
		"%s names the %s %q, which %s%s", key, what, name, cause, suggest.Hint(name, slices.Values(known))).
		Do("Set the %s up, or take it out of %s.", what, key)}
}

func (p *Prediction) proxyOfType(prefix string) *tree.Node {
	for _, proxy := range p.config.Get("proxy_plugins").Members() {
		if proxyPrefix(proxy) == prefix {
			return proxy
		}
	}
	return nil
}

func (p *Prediction) contentStoreFaults() []engine.Finding {
	proxy := p.proxyOfType(schema.ContentPrefix)
	if proxy == nil || p.Follows(schema.Containerd1) || p.disabledBy(schema.PluginContent) != nil {
		return nil
	}
	return []engine.Finding{problem(codePluginFails, proxy, "the proxy plugin %q is a second content store", proxy.Key).
		Do("Add %s to disabled_plugins, or remove the proxy plugin.", schema.PluginContent)}
}

// diffServiceFaults knows that every listed differ must be there: the list is no order of preference.
func (p *Prediction) diffServiceFaults(table *tree.Node) (faults []engine.Finding) {
	for _, name := range table.Get("default").Items() {
		// The graph has the walking differ.
		if name.Text != schema.WalkingDiffer {
			faults = append(faults, p.absenceFaults("the diff service's default", schema.DifferPrefix, name.Text, name)...)
		}
	}
	return faults
}

func (p *Prediction) taskRuntimeFaults(table *tree.Node) (faults []engine.Finding) {
	for _, platform := range table.Get("platforms").Items() {
		faults = append(faults, p.platformFaults(platform, table)...)
	}
	return faults
}

// socketFolder leaves room for a shim's name in the 108 bytes of a socket's path.
var socketFolder = textRule{"an absolute path of at most 42 bytes", func(s string) bool {
	return path.IsAbs(s) && len(path.Clean(s)) <= 42
}}

func grpcServerFaults(table *tree.Node) []engine.Finding {
	if address := table.Get("address"); address != nil && address.Text == "" {
		return []engine.Finding{problem(codePluginFails, address, "the API's address is empty").
			Do("Remove the key to get %s.", schema.DefaultSocket)}
	}
	return nil
}

func (p *Prediction) tcpServerFaults(table *tree.Node) []engine.Finding {
	if table.Get("address").Str() == "" {
		return nil
	}
	return p.tlsFaults(table, "tls_")
}

// tlsFaults looks for the files of the TCP listener, whose keys in a table start with prefix.
func (p *Prediction) tlsFaults(table *tree.Node, prefix string) (faults []engine.Finding) {
	cert, key := table.Get(prefix+"cert"), table.Get(prefix+"key")
	switch {
	case cert.Str() == "":
		return nil
	case key.Str() == "":
		return []engine.Finding{problem(codeConflict, cert, "%scert is set without %[1]skey", prefix).Do("Set both or neither.")}
	}
	for _, n := range []*tree.Node{cert, key, table.Get(prefix + "ca")} {
		if n.Str() != "" && p.Lacks(n.Text) {
			faults = append(faults, problem(codeBadFile, n, "%s names %s, which does not exist", n.Key, n.Text).
				Do("Restore the file."))
		}
	}
	return faults
}

func (p *Prediction) devmapperFaults(table *tree.Node) []engine.Finding {
	pool := table.Get("pool_name")
	switch {
	case pool.Str() == "":
		return nil
	case table.Get("base_image_size").Str() == "":
		return []engine.Finding{problem(codePluginFails, pool, "devmapper has a pool_name and no base_image_size").
			Do(`Add a size such as base_image_size = "10GB", or remove pool_name.`)}
	}
	return slices.Concat(
		p.ruleFaults(devmapper, "base_image_size", byteSize),
		p.ruleFaults(devmapper, "fs_type", oneOf("ext4", "xfs", "ext2")))
}

func (p *Prediction) blockfileFaults(table *tree.Node) []engine.Finding {
	if file := table.Get("scratch_file"); file.Str() != "" && p.Lacks(file.Text) && !p.hasScratch(table) {
		return []engine.Finding{problem(codePluginFails, file, "scratch_file names %s, which does not exist", file.Text).
			Do("Make the file, or remove the key.")}
	}
	return nil
}

// hasScratch reports whether blockfile keeps the copy of its scratch file that an earlier start has made.
func (p *Prediction) hasScratch(table *tree.Node) bool {
	root := cmp.Or(table.Get("root_path").Str(), path.Join(p.value("root").Str(), blockfile))
	isRemade := table.Get("recreate_scratch").True() && p.Follows(schema.Containerd2)
	return p.Node != nil && !p.Lacks(path.Join(root, "scratch")) && !isRemade
}

func (p *Prediction) erofsFaults(table *tree.Node) []engine.Finding {
	faults := slices.Concat(
		p.ruleFaults(erofsSnapshotter, "default_size", byteSize),
		p.ruleFaults(erofsSnapshotter, "dmverity_mode", oneOf("auto", "on", "off")))
	const caches = "layer_content_caches"
	for _, folder := range table.Get(caches).Items() {
		if !path.IsAbs(folder.Text) && p.fieldAt([]string{"plugins", erofsSnapshotter, caches}) != nil {
			faults = append(faults, problem(codePluginFails, folder, "%q in %s is not an absolute path", folder.Text, caches).
				Do("Correct the value."))
		}
	}
	return faults
}
