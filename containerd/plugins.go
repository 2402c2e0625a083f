package containerd

import (
	"iter"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// checkPluginNames finds the names that are too short for the config version.
func (p *prediction) checkPluginNames() {
	version, _ := p.version.Int()
	if containerd1.has(p.release) && version < 2 {
		return
	}
	refuse := func(n *tree.Node, name string) finding {
		return problem(codePluginName, n.Position(), "%q is not a plugin's full name, which config version 2 and later demand", name).
			see(p.version).remedy("Write %q.", fullPluginID(name))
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
				f = f.remedy("Remove it. Under its full name it would switch off CRI, which the kubelet needs.").fix(p.fixValue(item, nil))
			case p.hasPlugin(id):
				f = f.fix(p.fixValue(item, tree.NewString(id)))
			}
			p.fail(runtimeconfig.Exits, f)
		}
	}
	for _, table := range p.config.Get("plugins").Members() {
		if containerd2.has(p.release) || p.isFullName(table.Key) {
			continue
		}
		f := refuse(table, table.Key)
		if id := fullPluginID(table.Key); p.hasPlugin(id) {
			f = f.fix(p.fixKey(table, id))
		} else if table.Key == "io" {
			f = f.remedy(`Put the plugin's name in quotes, as in [plugins.%q].`, pluginCRI)
		}
		p.fail(runtimeconfig.Exits, f)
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
				p.failCRI(problem(codeCRIDisabled, item.Position(), "disabled_plugins switches off %s", item.Text).
					remedy("Remove it from disabled_plugins. Docker does not need CRI, but the kubelet does.").
					fix(p.fixValue(item, nil)))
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
			cause = "does not exist under that name in " + p.name()
		case need != "" && isZero(p.config.Get("plugins", id, need)):
			cause = "has no " + need
		case p.outcome == runtimeconfig.NoCRI && !p.starts(id):
			cause = "does not start"
		default:
			continue
		}
		p.fail(runtimeconfig.Exits, problem(codeRequiredPlugin, item.Position(), "the required plugin %s %s", id, cause).
			see(p.disabler(id)).remedy("Make the plugin start, or remove it from required_plugins."))
	}
}

// starts reports whether a plugin starts, as far as the checks so far can tell.
func (p *prediction) starts(id string) bool {
	alone := p.quietly()
	switch id {
	case pluginCRI:
		return p.outcome == runtimeconfig.Runs
	case pluginCRIRuntime:
		alone.checkRuntimeService()
	case pluginCRIImages:
		alone.checkImageService()
	}
	alone.checkValues(func(plugin string) bool { return plugin == id })
	return alone.outcome == runtimeconfig.Runs && p.disabler(id) == nil
}

func memberKeys(table *tree.Node) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, member := range table.Members() {
			if !yield(member.Key) {
				return
			}
		}
	}
}
