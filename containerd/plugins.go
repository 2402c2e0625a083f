package containerd

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// checkPluginNames finds the names that are too short for the config version.
func (p *prediction) checkPluginNames() {
	version, _ := p.version.Int()
	if containerd1.has(p.release) && version < 2 {
		return
	}
	refuse := func(n *tree.Node, name string) engine.Finding {
		return engine.Problem(codePluginName, n.Position(), "%q is not a plugin's full name, which config version 2 and later demand", name).
			See(p.version).Do("Write %q.", fullPluginID(name))
	}
	for _, key := range pluginLists {
		for _, item := range p.config.Get(key).Items() {
			if p.isFullName(item.Text) {
				continue
			}
			id := fullPluginID(item.Text)
			f := refuse(item, item.Text)
			switch {
			case key == "disabled_plugins" && id == pluginCRI:
				f = f.Do("Remove it. Under its full name it would switch off CRI, which the kubelet needs.").Fixed(p.Replace(item, nil))
			case p.hasPlugin(id):
				f = f.Fixed(p.Replace(item, tree.NewString(id)))
			}
			p.Exit(f)
		}
	}
	for _, table := range p.config.Get("plugins").Members() {
		if containerd2.has(p.release) || p.isFullName(table.Key) {
			continue
		}
		f := refuse(table, table.Key)
		if id := fullPluginID(table.Key); p.hasPlugin(id) {
			f = f.Fixed(p.Rename(table, id))
		} else if table.Key == "io" {
			f = f.Do(`Put the plugin's name in quotes, as in [plugins.%q].`, pluginCRI)
		}
		p.Exit(f)
	}
}

func (p *prediction) isFullName(name string) bool {
	if containerd2.has(p.release) {
		return strings.Contains(name, ".")
	}
	return strings.Count(name, ".") >= 3 && (strings.HasPrefix(name, "io.containerd.") || !demandsPluginPrefix.has(p.release))
}

// hasPlugin reports whether the daemon has a plugin, built in or as a proxy.
func (p *prediction) hasPlugin(id string) bool {
	name := shortPluginID(id)
	if proxy := p.config.Get("proxy_plugins", name); proxy != nil && proxyPrefix(proxy)+name == id {
		return true
	}
	// k3s and RKE2 build their own containerd.
	if p.distribution.Name != "" && p.distribution.Method == distro.GoTemplate && slices.Contains(embeddedPlugins, id) {
		return true
	}
	return p.schema.member("plugins", p.release).member(id, p.release) != nil
}

// disabler returns the item of disabled_plugins that names a plugin, or nil.
func (p *prediction) disabler(id string) *tree.Node {
	for _, item := range p.config.Get("disabled_plugins").Items() {
		// Several plugins can have one short name.
		if item.Text == id || p.usesShortNames() && shortPluginID(item.Text) == shortPluginID(id) {
			return item
		}
	}
	return nil
}

func (p *prediction) checkDisabled() {
	for _, item := range p.config.Get("disabled_plugins").Items() {
		for prefix, in := range criNeeds {
			if strings.HasPrefix(item.Text, prefix) && in.has(p.release) && p.hasPlugin(item.Text) {
				p.failCRI(engine.Problem(codeCRIDisabled, item.Position(), "disabled_plugins switches off %s", item.Text).
					Do("Remove it from disabled_plugins. Docker does not need CRI, but the kubelet does.").
					Fixed(p.Replace(item, nil)))
			}
		}
	}
}

func (p *prediction) checkRequired() {
	for _, item := range p.config.Get("required_plugins").Items() {
		id, cause := item.Text, ""
		switch need := snapshotterNeeds[strings.TrimPrefix(id, snapshotterPrefix)]; {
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
func (p *prediction) starts(id string) bool {
	alone := p.quietly()
	switch id {
	case pluginCRI:
		return p.Outcome == runtimeconfig.Runs
	case pluginCRIRuntime:
		alone.checkRuntimeService()
	case pluginCRIImages:
		alone.checkImageService()
	}
	alone.checkValues(func(plugin string) bool { return plugin == id })
	return alone.Outcome == runtimeconfig.Runs && p.disabler(id) == nil
}
