package docker

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// variables are the environment variables that stand for a setting, from the
// lowest priority to the highest.
var variables = []struct {
	names string
	path  []string
	// overrides is set where the variable beats flags and the file.
	overrides bool
}{
	{names: "http_proxy HTTP_PROXY", path: []string{"proxies", "http-proxy"}},
	{names: "https_proxy HTTPS_PROXY", path: []string{"proxies", "https-proxy"}},
	{names: "no_proxy NO_PROXY", path: []string{"proxies", "no-proxy"}},
	{names: "DOCKER_MIN_API_VERSION", path: []string{"min-api-version"}},
	{names: "DOCKER_DRIVER", path: []string{"storage-driver"}, overrides: true},
}

// settingList collects settings from the lowest priority to the highest.
type settingList map[string]listedSetting

type listedSetting struct {
	runtimeconfig.Setting
	// value has its secrets.
	value *tree.Node
}

var builtInOrigin = runtimeconfig.Origin{Kind: runtimeconfig.FromDefault}

func (list settingList) set(path []string, n *tree.Node, origin runtimeconfig.Origin) {
	key := tree.FormatPath(path)
	setting := runtimeconfig.Setting{Key: slices.Clone(path), Assignment: engine.Assign(path, n, origin)}
	if earlier, isSet := list[key]; isSet {
		setting.Shadows = slices.Insert(earlier.Shadows, 0, earlier.Assignment)
	}
	list[key] = listedSetting{setting, n}
}

// Model implements [engine.Prediction].
func (p *prediction) Model() (*tree.Node, error) {
	target := p.targets.newest()
	loaded := tree.NewTable().Edit()
	for _, o := range options.byKey {
		if o.shape == boolean && target.meets(o.decoded()) && !slices.Contains(machineDependent, o.key) {
			_ = loaded.Set(o.path(), tree.NewBool(false)) // a switch without a listed default is off
		}
	}
	if target.meets(hasNRI) {
		_ = loaded.Set(nriKey, tree.NewBool(false))
	}
	for _, setting := range p.listSettings(target) {
		if err := loaded.Set(setting.Key, setting.value); err != nil {
			return nil, err
		}
	}
	return loaded.Done(), nil
}

// machineDependent are the switches whose default follows from other settings, or from who runs dockerd.
var machineDependent = []string{"rootless", "tls", "tlsverify"}

func (p *prediction) listSettings(target releases) settingList {
	list := settingList{}
	for _, row := range defaults {
		if target.meets(row.when) {
			for path, n := range parseConstant(row.json).Root().Leaves() {
				list.set(path, n, builtInOrigin)
			}
		}
	}
	if _, rootless := p.rootlessHome(); !rootless {
		list.set([]string{"data-root"}, tree.NewString(defaultDataRoot), builtInOrigin)
	}
	p.setVariables(list, false)
	for _, n := range p.flags.values.Members() {
		if o := options.byKey[n.Key]; o.container || target.meets(o.flagged()) {
			p.setOption(list, target, o, n)
		}
	}
	for _, n := range slices.Concat(p.nestedSwitches.Members(), p.declared.Members()) {
		// dockerd fills an empty value from its flag or its default.
		_, hasFallback := list[n.Key]
		empty := n.IsZero() && (n.Is(tree.String) || (n.Is(tree.Int) && hasFallback))
		if o := options.byKey[n.Key]; o != nil && target.meets(o.decoded()) && !empty {
			p.setOption(list, target, o, n)
		}
	}
	p.setVariables(list, true)
	return list
}

func (p *prediction) explainSettings(target releases) []runtimeconfig.Setting {
	list := p.listSettings(target)
	driverPath := []string{"exec-opts", cgroupDriverOpt}
	if driver := p.defaultCgroupDriver(); driver != "" {
		list.set(driverPath, tree.NewString(driver), builtInOrigin)
	}
	if driver, item := p.cgroupDriver(target); driver != "" {
		list.set(driverPath, tree.NewString(driver), p.flags.origin(item))
	}
	settings := make([]runtimeconfig.Setting, 0, len(list))
	canReload := len(p.Command.Doubts) == 0 && !p.reloadLosesFlags() && p.reloadKeepsDefault()
	for _, key := range slices.Sorted(maps.Keys(list)) {
		setting := list[key].Setting
		setting.Reloads = canReload && setting.Origin.Kind == runtimeconfig.FromFile && p.reloads(setting.Key[0])
		settings = append(settings, setting)
	}
	return settings
}

func (p *prediction) setVariables(list settingList, overrides bool) {
	for _, v := range variables {
		for name := range strings.FieldsSeq(v.names) {
			if word := p.Command.Env[name]; word.Text != "" && v.overrides == overrides {
				list.set(v.path, tree.NewString(word.Text), engine.OriginIn(runtimeconfig.FromEnvironment, name, word))
			}
		}
	}
}

func (p *prediction) setOption(list settingList, target releases, o *option, n *tree.Node) {
	key := o.key
	if successor := options.byKey[o.successor]; successor != nil && successor.shape == o.shape {
		key = successor.key
	}
	p.setValue(list, target, []string{key}, n, o.shape)
}

// setValue sets what a release decodes of n, under the spelling of dockerd's manual.
func (p *prediction) setValue(list settingList, target releases, path []string, n *tree.Node, s *shape) {
	if s == runtimeEntry && !n.Is(tree.Null) && entryOf(n).path == nil {
		// An entry replaces a flag's whole.
		delete(list, tree.FormatPath(append(path, "path")))
	}
	if n.Kind != tree.Table {
		var occurrences []*tree.Node
		for ; n != nil && n.Kind != tree.Null; n = n.Shadowed {
			occurrences = append(occurrences, n)
		}
		for _, occurrence := range slices.Backward(occurrences) {
			list.set(path, occurrence, p.flags.origin(occurrence))
		}
		return
	}
	for _, child := range n.Children {
		if member := s.member(child.Key); member != nil && target.meets(member.decoded()) {
			p.setValue(list, target, append(path, member.key), child, member.shape)
		} else if s.each != nil || s == anything {
			p.setValue(list, target, append(path, child.Key), child, cmp.Or(s.each, anything))
		}
	}
}
