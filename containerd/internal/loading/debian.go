package loading

import (
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/installed"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// debianBinDir is where Debian installs the CNI plugins.
const debianBinDir = "/usr/lib/cni"

// withDebianDefaults adds the default that Debian's build has in place of upstream's.
func (p *Prediction) withDebianDefaults(config *tree.Node) *tree.Node {
	if !p.Follows(schema.DebianMovesBinDir) {
		return config
	}
	key := p.Layout.Path(binDirSetting...)
	if config.Get(key...) != nil || !p.isDebianBuild() {
		return config
	}
	return tree.Put(config, key, tree.NewString(debianBinDir))
}

// isDebianBuild reports whether the daemon is the one that Debian packages. Its version has
// "~ds", as in 1.7.24~ds1-6, which Ubuntu's and Docker's lack.
func (p *Prediction) isDebianBuild() bool {
	program := p.Command.Program.Text
	isInstalledByHand := strings.HasPrefix(program, "/usr/local/") || strings.HasPrefix(program, "/opt/")
	comesWithDistribution := p.distribution.Socket != ""
	if p.Node == nil || !p.knowsRelease() || isInstalledByHand || comesWithDistribution {
		return false
	}
	upstream, _, isDebians := strings.Cut(installed.Packages(p.Node)["containerd"], "~ds")
	packaged, _ := release.Parse(upstream)
	return isDebians && packaged == p.release
}
