package crio

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/cni"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// networks returns the one that pods join, and advises on what stands in its way.
func (p *prediction) networks() []runtimeconfig.Network {
	if p.Outcome != runtimeconfig.Runs {
		return nil
	}
	setting := func(key string) *tree.Node { return p.entry("network", key).get() }
	setup := cni.Setup{
		Node: p.Node, Title: "CRI-O", Codes: cni.Codes{Invalid: codeNetworkInvalid, MissingPlugin: codeMissingCNIPlugin},
		ConfDir:       p.Absolute(setting("network_dir").Str()),
		PluginDirsKey: "plugin_dirs", PluginDirsAt: setting("plugin_dirs").Position(),
	}
	for _, folder := range slices.Concat(setting("plugin_dirs").Strings(), setting("plugin_dir").AsList().Strings()) {
		if folder != "" {
			setup.PluginDirs = append(setup.PluginDirs, p.Absolute(folder))
		}
	}
	chosen, findings := setup.FirstWorking(setting("cni_default_network"))
	p.advice = append(p.advice, findings...)
	return chosen
}
