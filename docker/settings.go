package docker

import (
	"maps"
	"slices"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// variables are the environment variables that stand for a setting, from the
// lowest priority to the highest.
var variables = []struct {
	name string
	path []string
	// overrides is set where the variable beats flags and the file.
	overrides bool
}{
	{name: "http_proxy", path: []string{"proxies", "http-proxy"}},
	{name: "HTTP_PROXY", path: []string{"proxies", "http-proxy"}},
	{name: "https_proxy", path: []string{"proxies", "https-proxy"}},
	{name: "HTTPS_PROXY", path: []string{"proxies", "https-proxy"}},
	{name: "no_proxy", path: []string{"proxies", "no-proxy"}},
	{name: "NO_PROXY", path: []string{"proxies", "no-proxy"}},
	{name: "DOCKER_MIN_API_VERSION", path: []string{"min-api-version"}},
	{name: "DOCKER_DRIVER", path: []string{"storage-driver"}, overrides: true},
}

var defaultTrees = sync.OnceValue(func() []*tree.Node {
	trees := make([]*tree.Node, len(defaults))
	for i, row := range defaults {
		if doc, err := document.Parse("", []byte(row.json), tree.JSON); err == nil {
			trees[i] = doc.Root()
		}
	}
	return trees
})

// settingList collects settings from the lowest priority to the highest.
type settingList map[string]*runtimeconfig.Setting

func (list settingList) set(path []string, n *tree.Node, origin runtimeconfig.Origin) {
	key := tree.FormatPath(path)
	setting := list[key]
	if setting == nil {
		setting = &runtimeconfig.Setting{Key: slices.Clone(path)}
		list[key] = setting
	} else {
		setting.Shadows = append(setting.Shadows, setting.Assignment)
	}
	setting.Assignment = engine.Assign(path, n, origin)
}

func (p *prediction) explainSettings(era releases) []runtimeconfig.Setting {
	list, builtIn := settingList{}, runtimeconfig.Origin{Kind: runtimeconfig.FromDefault}
	for i, values := range defaultTrees() {
		for path, n := range values.Leaves() {
			if era.meets(defaults[i].when) {
				list.set(path, n, builtIn)
			}
		}
	}
	if _, rootless := p.rootlessHome(); !rootless {
		list.set([]string{"data-root"}, tree.NewString("/var/lib/docker"), builtIn)
	}
	p.setVariables(list, false)
	for _, n := range p.flags.values.Members() {
		if o := options.byKey[n.Key]; o.container || era.meets(o.flagged()) {
			p.setOption(list, era, o, n)
		}
	}
	for _, n := range slices.Concat(p.smuggled.Members(), p.declared.Members()) {
		// dockerd fills an empty value from its flag or its default.
		empty := n.Kind == tree.String && n.Text == "" || n.Kind == tree.Int && n.Text == "0" && list[n.Key] != nil
		if o := options.byKey[n.Key]; o != nil && era.meets(o.decoded()) && !empty {
			p.setOption(list, era, o, n)
		}
	}
	p.setVariables(list, true)

	driverPath := []string{"exec-opts", cgroupDriverOpt}
	if driver := p.defaultCgroupDriver(); driver != "" {
		list.set(driverPath, tree.NewString(driver), builtIn)
	}
	if driver, item := p.cgroupDriver(era); driver != "" {
		list.set(driverPath, tree.NewString(driver), p.origin(item))
	}
	settings := make([]runtimeconfig.Setting, 0, len(list))
	for _, key := range slices.Sorted(maps.Keys(list)) {
		slices.Reverse(list[key].Shadows)
		settings = append(settings, *list[key])
	}
	return settings
}

func (p *prediction) setVariables(list settingList, overrides bool) {
	for _, v := range variables {
		if word := p.Command.Env[v.name]; word.Text != "" && v.overrides == overrides {
			list.set(v.path, tree.NewString(word.Text), engine.OriginIn(runtimeconfig.FromEnvironment, v.name, word))
		}
	}
}

func (p *prediction) setOption(list settingList, era releases, o *option, n *tree.Node) {
	key := o.key
	if successor := options.byKey[o.successor]; successor != nil && successor.shape == o.shape {
		key = successor.key
	}
	p.setValue(list, era, []string{key}, n, o.shape)
}

// setValue sets what a release decodes of n, under the spelling of dockerd's manual.
func (p *prediction) setValue(list settingList, era releases, path []string, n *tree.Node, s *shape) {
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
			list.set(path, occurrence, p.origin(occurrence))
		}
		return
	}
	for _, child := range n.Children {
		if member := s.member(child.Key); member != nil && era.meets(member.decoded()) {
			p.setValue(list, era, append(path, member.key), child, member.shape)
		} else if s.each != nil {
			p.setValue(list, era, append(path, child.Key), child, s.each)
		} else if s == anything {
			p.setValue(list, era, append(path, child.Key), child, anything)
		}
	}
}
