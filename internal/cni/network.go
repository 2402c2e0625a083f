package cni

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// network is what one file declares.
type network struct {
	file, name string
	// plugins are run by the daemon, and delegates by those.
	plugins, delegates []plugin
	// fault is the first reason that the file cannot be loaded.
	fault *tree.Error
}

// plugin is a program, and the place that names it.
type plugin struct {
	name string
	at   tree.Position
}

func (n *network) public() runtimeconfig.Network {
	public := runtimeconfig.Network{Name: n.name, File: n.file, Plugins: []string{}}
	for _, p := range n.plugins {
		public.Plugins = append(public.Plugins, p.name)
	}
	return public
}

func (n *network) fail(at tree.Position, cause string) {
	n.fault = cmp.Or(n.fault, &tree.Error{File: at.File, Line: at.Line, Column: at.Column, Cause: cause})
}

// read returns false if the caller cannot tell what the daemon would find.
func (s Setup) read(name string) (n network, isKnown bool) {
	n.file = name
	text, err := rootfs.ReadFile(s.Node, name)
	if err != nil {
		n.fail(tree.Position{File: name}, "the file cannot be read: "+errors.Unwrap(err).Error())
		return n, !rootfs.IsBeyondCaller(err)
	}
	root := n.parse(text)
	if n.fault != nil {
		return n, !rootfs.IsBeyondCaller(n.fault)
	}
	n.name = member(root, "name").Str()
	list := root.Get("plugins")
	switch {
	case path.Ext(name) != ".conflist" && list != nil && member(root, "type") == nil:
		n.fail(list.Position(), "only a file whose name ends in .conflist may list plugins")
	case path.Ext(name) != ".conflist":
		n.add(root)
	case !root.Get("name").Is(tree.String):
		n.fail(root.Position(), `the network has no "name"`)
	case list == nil && n.name != "" && rootfs.Exists(s.Node, path.Join(s.ConfDir, n.name)):
		// Newer releases take the plugins from the files in that folder.
		return n, false
	case len(list.Items()) == 0:
		n.fail(tree.FirstPosition(list, root), `a .conflist needs a list of "plugins"`)
	default:
		for _, settings := range list.Items() {
			n.add(settings)
		}
	}
	return n, true
}

func (n *network) parse(text []byte) *tree.Node {
	doc, err := document.ParseLenient(n.file, text, tree.JSON)
	if err != nil {
		syntax, _ := errs.As[*tree.Error](err)
		n.fault = cmp.Or(syntax, &tree.Error{File: n.file, Cause: err.Error()})
		return nil
	}
	for _, quirk := range doc.Source().Quirks {
		if quirk.Kind != tree.RepeatedKey && quirk.Kind != tree.InvalidUTF8 {
			n.fail(doc.Source().Position(quirk.Offset), "CNI does not accept "+string(quirk.Kind))
		}
	}
	return doc.Root()
}

// runsIPAM are the plugins whose ipam.type is a program. To others, such as azure-vnet, it may be a mode.
var runsIPAM = strings.Fields("bridge ptp macvlan ipvlan vlan host-device tap dummy calico flannel")

func (n *network) add(settings *tree.Node) {
	kind := member(settings, "type")
	if kind.Str() == "" {
		n.fail(settings.Position(), `the plugin has no "type"`)
		return
	}
	n.plugins = append(n.plugins, plugin{kind.Text, kind.Position()})
	delegate := func(named *tree.Node, usual string) {
		if name := cmp.Or(named.Str(), usual); name != "" {
			n.delegates = append(n.delegates, plugin{name, tree.FirstPosition(named, kind)})
		}
	}
	ipam := member(member(settings, "ipam"), "type")
	switch {
	case kind.Text == "flannel":
		delegate(member(member(settings, "delegate"), "type"), "bridge")
		delegate(ipam, "host-local")
	case slices.Contains(runsIPAM, kind.Text):
		delegate(ipam, "")
	}
}

// member finds a key in any case, as encoding/json does.
func member(table *tree.Node, key string) *tree.Node {
	for _, n := range slices.Backward(table.Members()) {
		if strings.EqualFold(n.Key, key) {
			return n
		}
	}
	return nil
}
