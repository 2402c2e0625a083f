package loading

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// checkPluginNames finds the names that are too short for the config version.
func (p *Prediction) checkPluginNames() {
	if p.Follows(schema.Containerd1) && integer(p.version) < 2 {
		return
	}
	tooShort := func(n *tree.Node, name string) engine.Finding {
		return problem(codePluginName, n,
			"%q is not a plugin's full name, which config version 2 and later demand", name).
			See(p.version).Do("Write %q.", schema.FullPluginID(name))
	}
	for _, key := range schema.PluginLists {
		for _, item := range p.config.Get(key).Items() {
			if p.isFullName(item.Text) {
				continue
			}
			f := tooShort(item, item.Text)
			id, disables := schema.FullPluginID(item.Text), key == "disabled_plugins"
			hidesImages := disables && p.mayUseSnapshotter(id)
			if disables && id == schema.PluginCRI {
				f = f.Do("Remove it. Under its full name it would switch off CRI, which the kubelet needs.").
					Fixed(p.enablingCRI(item))
			} else if p.hasPlugin(id) && !hidesImages {
				f = f.Fixed(p.Replace(item, tree.NewString(id)))
			}
			p.Exit(f)
		}
	}
	for _, table := range p.config.Get("plugins").Members() {
		if p.Follows(schema.Containerd2) || p.isFullName(table.Key) {
			continue
		}
		f := tooShort(table, table.Key)
		if id := schema.FullPluginID(table.Key); p.hasPlugin(id) {
			f = f.Fixed(p.Rename(table, id))
		} else if table.Key == "io" {
			f = f.Do(`Put the plugin's name in quotes, as in [plugins.%q].`, schema.PluginCRI)
		}
		p.Exit(f)
	}
}

func (p *Prediction) isFullName(name string) bool {
	if p.Follows(schema.Containerd2) {
		return !schema.IsShortPluginID(name)
	}
	lacksPrefix := p.Follows(schema.DemandsPluginPrefix) && !strings.HasPrefix(name, "io.containerd.")
	return strings.Count(name, ".") >= 3 && !lacksPrefix
}

// hasPlugin reports whether the daemon has a plugin, built in or as a proxy.
func (p *Prediction) hasPlugin(id string) bool {
	// k3s and RKE2 build their own containerd.
	isCustomBuild := p.distribution.Method == distro.GoTemplate
	isEmbedded := isCustomBuild && slices.Contains(schema.EmbeddedPlugins, id)
	return p.isProxy(id) || isEmbedded || p.knownPlugins().Member(id, p.release) != nil
}

func (p *Prediction) isProxy(id string) bool {
	name := schema.ShortPluginID(id)
	proxy := p.config.Get("proxy_plugins", name)
	return proxy != nil && proxyPrefix(proxy)+name == id
}

// disabledBy returns the item of disabled_plugins that names a plugin, or nil.
func (p *Prediction) disabledBy(id string) *tree.Node {
	for _, item := range p.config.Get("disabled_plugins").Items() {
		// Several plugins can have one short name.
		sharesShortName := p.usesShortNames() && schema.ShortPluginID(item.Text) == schema.ShortPluginID(id)
		if item.Text == id || sharesShortName {
			return item
		}
	}
	return nil
}

func (p *Prediction) checkDisabled() {
	disabled := p.config.Get("disabled_plugins").Items()
	if len(disabled) == 0 {
		return
	}
	needed := p.criNeeds()
	for _, item := range disabled {
		if slices.Contains(needed, item.Text) {
			p.failCRI(problem(codeCRIDisabled, item, "disabled_plugins switches off %s", item.Text).
				Do("Remove it from disabled_plugins. Docker does not need CRI, but the kubelet does.").
				Fixed(p.enablingCRI(item)))
		}
	}
}

// mayUseSnapshotter reports whether a plugin is the usual snapshotter, or one that a file chooses.
func (p *Prediction) mayUseSnapshotter(id string) bool {
	name, isSnapshotter := strings.CutPrefix(id, schema.SnapshotterPrefix)
	return isSnapshotter && (name == "overlayfs" || p.anyFileHas(func(n *tree.Node) bool { return n.Str() == name }))
}

// anyFileHas looks at all values, also those that do not count while the daemon fails.
func (p *Prediction) anyFileHas(matches func(*tree.Node) bool) bool {
	for _, l := range p.layers {
		for _, value := range l.root.Leaves() {
			if matches(value) {
				return true
			}
		}
	}
	return false
}

// enablingCRI is the repair that takes an item out of disabled_plugins. It is nil if CRI would
// then listen where other machines reach it.
func (p *Prediction) enablingCRI(item *tree.Node) engine.Step {
	opensListener := func(n *tree.Node) bool {
		key, isLocal := strings.ToLower(n.Key), slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, n.Str())
		return (key == "stream_server_address" && !isLocal) || (key == "disable_tcp_service" && !n.True())
	}
	if p.anyFileHas(opensListener) {
		return nil
	}
	return p.Replace(item, nil)
}

func (p *Prediction) checkRequired() {
	for _, item := range p.config.Get("required_plugins").Items() {
		id := item.Text
		var cause string
		switch {
		case schema.IsShortPluginID(id):
			continue // checkPluginNames reports it.
		case p.disabledBy(id) != nil:
			cause = "is disabled"
		case !p.hasPlugin(id):
			cause = "does not exist under that name in " + p.Title
		case p.whySkipped(id) != "":
			cause = p.whySkipped(id)
		case !p.starts(id):
			cause = "does not start"
		default:
			continue
		}
		p.Exit(problem(codeRequiredPlugin, item, "the required plugin %s %s", id, cause).
			See(p.disabledBy(id)).Do("Make the plugin start, or remove it from required_plugins."))
	}
}
