package loading

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// checkPluginNames finds the names that are too short for the config version.
func (p *Prediction) checkPluginNames() {
	version, _ := p.version.Int()
	if p.Follows(schema.Containerd1) && version < 2 {
		return
	}
	refuse := func(n *tree.Node, name string) engine.Finding {
		return engine.Problem(codePluginName, n.Position(), "%q is not a plugin's full name, which config version 2 and later demand", name).
			See(p.version).Do("Write %q.", schema.FullPluginID(name))
	}
	for _, key := range schema.PluginLists {
		for _, item := range p.config.Get(key).Items() {
			if p.isFullName(item.Text) {
				continue
			}
			id := schema.FullPluginID(item.Text)
			f := refuse(item, item.Text)
			switch {
			case key == "disabled_plugins" && id == schema.PluginCRI:
				f = f.Do("Remove it. Under its full name it would switch off CRI, which the kubelet needs.").Fixed(p.Replace(item, nil))
			case p.hasPlugin(id):
				f = f.Fixed(p.Replace(item, tree.NewString(id)))
			}
			p.Exit(f)
		}
	}
	for _, table := range p.config.Get("plugins").Members() {
		if p.Follows(schema.Containerd2) || p.isFullName(table.Key) {
			continue
		}
		f := refuse(table, table.Key)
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
		return strings.Contains(name, ".")
	}
	return strings.Count(name, ".") >= 3 && (strings.HasPrefix(name, "io.containerd.") || !p.Follows(schema.DemandsPluginPrefix))
}

// hasPlugin reports whether the daemon has a plugin, built in or as a proxy.
func (p *Prediction) hasPlugin(id string) bool {
	name := schema.ShortPluginID(id)
	if proxy := p.config.Get("proxy_plugins", name); proxy != nil && proxyPrefix(proxy)+name == id {
		return true
	}
	// k3s and RKE2 build their own containerd.
	if p.distribution.Name != "" && p.distribution.Method == distro.GoTemplate && slices.Contains(schema.EmbeddedPlugins, id) {
		return true
	}
	return p.schema.Member("plugins", p.release).Member(id, p.release) != nil
}

// disabler returns the item of disabled_plugins that names a plugin, or nil.
func (p *Prediction) disabler(id string) *tree.Node {
	for _, item := range p.config.Get("disabled_plugins").Items() {
		// Several plugins can have one short name.
		if item.Text == id || p.usesShortNames() && schema.ShortPluginID(item.Text) == schema.ShortPluginID(id) {
			return item
		}
	}
	return nil
}

func (p *Prediction) checkDisabled() {
	for _, item := range p.config.Get("disabled_plugins").Items() {
		for prefix, in := range schema.CRINeeds {
			if strings.HasPrefix(item.Text, prefix) && in.Has(p.release) && p.hasPlugin(item.Text) {
				p.failCRI(engine.Problem(codeCRIDisabled, item.Position(), "disabled_plugins switches off %s", item.Text).
					Do("Remove it from disabled_plugins. Docker does not need CRI, but the kubelet does.").
					Fixed(p.Replace(item, nil)))
			}
		}
	}
}

func (p *Prediction) checkRequired() {
	for _, item := range p.config.Get("required_plugins").Items() {
		id, cause := item.Text, ""
		switch need := snapshotterNeeds[strings.TrimPrefix(id, schema.SnapshotterPrefix)]; {
		case !strings.Contains(id, "."):
			continue // checkPluginNames has it.
		case p.disabler(id) != nil:
			cause = "is disabled"
		case !p.hasPlugin(id):
			cause = "does not exist under that name in " + p.Title
		case need != "" && p.config.Get("plugins", id, need).IsZero():
			cause = "has no " + need
		case p.Outcome == runtimeconfig.NoCRI && !p.starts(id):
			cause = "does not start"
		default:
			continue
		}
		p.Exit(engine.Problem(codeRequiredPlugin, item.Position(), "the required plugin %s %s", id, cause).
			See(p.disabler(id)).Do("Make the plugin start, or remove it from required_plugins."))
	}
}

// starts reports whether a plugin starts, as far as the checks so far can tell.
func (p *Prediction) starts(id string) bool {
	alone := p.quietly()
	switch id {
	case schema.PluginCRI:
		return p.Outcome == runtimeconfig.Runs
	case schema.PluginCRIRuntime:
		alone.checkRuntimeService()
	case schema.PluginCRIImages:
		alone.checkImageService()
	}
	alone.checkValues(func(plugin string) bool { return plugin == id })
	return alone.Outcome == runtimeconfig.Runs && p.disabler(id) == nil
}
