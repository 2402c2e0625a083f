package loading

import (
	"cmp"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/cni"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// networks returns those that the default runtime's pods join, and what is wrong with any runtime's.
func (p *Prediction) networks() (chosen []runtimeconfig.Network, findings []engine.Finding) {
	if p.Outcome != runtimeconfig.Runs {
		return nil, nil
	}
	setting := func(key string) *tree.Node { return p.Get(schema.SettingAt("cri", "cni", key)) }
	setup := cni.Setup{
		Node: p.Node, Title: "containerd", Codes: cni.Codes{Invalid: codeNetworkInvalid, MissingPlugin: codeMissingCNIPlugin},
		PluginDirsKey: "bin_dir", PluginDirsAt: p.binDirs().Position(),
	}
	if p.Follows(schema.ConvertsBinDir) {
		setup.PluginDirsKey = "bin_dirs"
	}
	for _, folder := range p.binDirs().Strings() {
		setup.PluginDirs = append(setup.PluginDirs, p.Absolute(folder))
	}
	var extra []string
	if !setting("use_internal_loopback").True() {
		extra = []string{"loopback"}
	}
	common := networkChoice{setting("conf_dir").Str(), integer(setting("max_conf_num"))}
	networks := map[networkChoice][]runtimeconfig.Network{}
	for _, runtime := range p.runtimes().Members() {
		choice := common
		if own := runtime.Get("cni_conf_dir").Str(); own != "" {
			choice = networkChoice{own, cmp.Or(integer(runtime.Get("cni_max_conf_num")), common.limit)}
		}
		if _, isRead := networks[choice]; !isRead {
			var faults []engine.Finding
			setup.ConfDir = p.Absolute(choice.folder)
			networks[choice], faults = setup.First(int(choice.limit), extra...)
			findings = append(findings, faults...)
		}
		if runtime.Key == p.Get(schema.DefaultRuntimeSetting).Str() {
			chosen = networks[choice]
		}
	}
	return chosen, findings
}

// networkChoice is a folder of networks, and how many of them a pod joins.
type networkChoice struct {
	folder string
	limit  int64
}
