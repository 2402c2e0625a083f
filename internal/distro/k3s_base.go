package distro

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The base template is inside k3s, so what it yields can be learnt only from the last rendering.
// That also holds what the template added, and whatever people and tools have written since:
//
//	lastBase  takes out the template's tables
//	stock     keeps the keys that the base is known to write, and applies today's options and runtimes

// section is a table's header and the lines up to the next one.
type section struct {
	// table is nil for the text before the first header.
	table []string
	text  string
	// root is nil if the text does not parse.
	root *tree.Node
}

// sectionsOf splits TOML that may not parse as a whole. There is always a first section.
func sectionsOf(text string) []section {
	sections := []section{{}}
	for line := range strings.Lines(text) {
		if table := headerIn(line); table != nil {
			sections = append(sections, section{table: table})
		}
		sections[len(sections)-1].text += line
	}
	for i, s := range sections {
		sections[i].root = rootOf(s.text)
	}
	return sections
}

// headerIn returns the table that a line opens, or nil.
func headerIn(line string) (table []string) {
	if !strings.HasPrefix(strings.TrimSpace(line), "[") {
		return nil
	}
	for n := rootOf(line); len(n.Members()) > 0; n = n.Children[0] {
		table = append(table, n.Children[0].Key)
	}
	return table
}

// rootOf returns nil for text that is not TOML.
func rootOf(text string) *tree.Node {
	if doc, err := document.ParseLenient("", []byte(text), tree.TOML); err == nil {
		return doc.Root()
	}
	return nil
}

// joinSections makes a file of sections. It leaves out those that would keep it from parsing.
func joinSections(name string, sections []section) *document.Document {
	var all, text string
	for _, s := range sections {
		all += endLine(s.text)
	}
	if doc, err := document.ParseLenient(name, []byte(all), tree.TOML); err == nil {
		return doc
	}
	for _, s := range sections {
		if rootOf(text+s.text) != nil {
			text += endLine(s.text)
		}
	}
	doc, _ := document.ParseLenient(name, []byte(text), tree.TOML) // it has just parsed
	return doc
}

// lastBase returns the last rendering without what other people's text in the template added to the base.
func (t *k3sTemplate) lastBase(lastText string) *document.Document {
	sections := sectionsOf(lastText)
	before := baseAction.Split(t.foreign, 2)[0]
	for line := range strings.Lines(before) {
		if line = strings.TrimSpace(line); t.extendsBase() && strings.HasPrefix(line, "imports") {
			sections[0].text = strings.Replace(sections[0].text, line, "", 1)
		}
	}
	first := sections[0].root
	runc := runtimeSetting(first, "runtimes", "runc")
	// The base's tables that come before runc's cannot be the template's, which follow the base.
	start := slices.IndexFunc(sections, func(s section) bool { return tree.HasPrefix(s.table, runc) })
	var kept []section
	for i, s := range sections {
		isRepeated := slices.ContainsFunc(sections[i+1:], func(o section) bool { return slices.Equal(o.table, s.table) })
		isAlwaysTheBases := i <= start || s.table == nil || t.isBuiltIn(first, s.table) ||
			s.root.Get(s.table...).Get("config_path").Str() == t.Input+"/certs.d"
		if isAlwaysTheBases || isRepeated || !t.declares(s.table) {
			kept = append(kept, s)
		}
	}
	return joinSections(t.ConfigPath, kept)
}

// isBuiltIn reports whether a key is that of a runtime which the base has on every node, or lies in one.
func (t *k3sTemplate) isBuiltIn(root *tree.Node, key []string) bool {
	name := runtimeAt(root, key)
	return name == "runc" || slices.Contains(t.Spares, name)
}

// runtimeAt returns the name of the runtime that a key is, or lies in, or "".
func runtimeAt(root *tree.Node, key []string) string {
	if runtimes := runtimeSetting(root, "runtimes"); len(key) > len(runtimes) && tree.HasPrefix(key, runtimes) {
		return key[len(runtimes)]
	}
	return ""
}

// What the base writes, in any release. The keys of CRI are the same in each of its plugins' tables.
var (
	stockTopKeys = strings.Fields("version root state grpc.address")
	stockPlugins = strings.Fields(`io.containerd.internal.v1.opt io.containerd.transfer.v1.local io.containerd.service.v1.tasks-service
		io.containerd.snapshotter.v1.stargz io.containerd.snapshotter.v1.nix`)
	stockCRIKeys = strings.Fields(`stream_server_address stream_server_port enable_selinux
		enable_unprivileged_ports enable_unprivileged_icmp device_ownership_from_security_context
		disable_cgroup disable_apparmor restrict_oom_score_adj sandbox_image sandbox
		snapshotter disable_snapshot_annotations use_local_image_pull default_runtime_name bin_dir bin_dirs conf_dir
		config_path`)
)

// isStock reports whether the next base has a value of the last rendering.
func (t *k3sTemplate) isStock(key []string) bool {
	root, leaf := t.last.Root(), key[len(key)-1]
	switch name := runtimeAt(root, key); {
	case t.isBuiltIn(root, key):
		return leaf == "runtime_type" || leaf == "SystemdCgroup"
	case name != "":
		isFoundAgain := t.found[name] != "" && t.found[name] == t.lastProgram(name)
		// Its own table is missing if the template has come to declare that too.
		isWhole := root.Get(runtimeSetting(root, "runtimes", name, "runtime_type")...) != nil
		return isFoundAgain && isWhole && slices.Contains([]string{"runtime_type", "BinaryName", "SystemdCgroup"}, leaf)
	case key[0] != "plugins" || len(key) < 3:
		return slices.Contains(stockTopKeys, strings.Join(key, "."))
	case key[2] == "registry" && leaf != "config_path":
		_, err := rootfs.Stat(t.Node, t.Options.registriesFile(t.Name))
		return !rootfs.IsMissing(err)
	case strings.Contains(key[1], "cri"):
		return slices.Contains(stockCRIKeys, leaf)
	}
	return slices.Contains(stockPlugins, key[1])
}

// stock returns the text of the next base.
func (t *k3sTemplate) stock() (string, error) {
	isOwnImport := func(pattern string) bool {
		return pattern == t.Input+"/config.toml.d/*.toml" || pattern == t.Input+"/config-v3.toml.d/*.toml"
	}
	root := keeping(t.last.Root(), nil, func(key []string) bool { return key[0] == "imports" || t.isStock(key) })
	imports := root.Get("imports").Strings()
	if own := slices.IndexFunc(imports, isOwnImport); own < 0 {
		root = root.Without("imports")
	} else if len(imports) > 1 {
		root = tree.Put(root, []string{"imports"}, tree.NewStrings(imports[own:own+1]))
	}
	doc, err := t.last.Become(root)
	if err == nil {
		doc, err = t.withOptions(doc)
	}
	if err != nil {
		return "", err
	}
	return endLine(doc.Source().Text) + t.foundText(doc.Root()), nil
}

// keeping returns the table at a key with only the values that are wanted, and the tables that lead to those.
func keeping(table *tree.Node, at []string, isWanted func(key []string) bool) *tree.Node {
	return table.Map(func(member *tree.Node) *tree.Node {
		key := append(slices.Clip(at), member.Key)
		if member.Is(tree.Table) {
			member = keeping(member, key, isWanted)
		}
		isEmpty := member.Is(tree.Table) && len(member.Children) == 0
		if isEmpty || (!member.Is(tree.Table) && !isWanted(key)) {
			return nil
		}
		return member
	})
}
