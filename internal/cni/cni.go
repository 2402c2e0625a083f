// Package cni finds the network that a daemon gives its pods, and the plugins that it lacks for that.
//
// A folder holds the networks' files, in the order of their names:
//
//	10-calico.conflist   {"name": "pods", "plugins": [{"type": "calico"}, {"type": "portmap"}]}
//	99-loopback.conf     {"name": "lo", "type": "loopback"}
//
// Each type is a program in the plugins' folders. containerd takes the first file, and has no network if
// that is broken. CRI-O takes the first that works. A node without any file has not joined a cluster yet,
// or runs no pods, so nothing is said of it.
package cni

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Setup is what a daemon's settings say of its pods' network.
type Setup struct {
	Node fs.FS
	// Title names the daemon in a message.
	Title      string
	Codes      Codes
	ConfDir    string
	PluginDirs []string
	// PluginDirsKey is the setting that names PluginDirs, and PluginDirsAt its place, if it has one.
	PluginDirsKey string
	PluginDirsAt  tree.Position
}

// Codes are a daemon's names for the findings.
type Codes struct{ Invalid, MissingPlugin runtimeconfig.Code }

// First returns the networks of the first files, or of all if limit is 0. One that is broken spoils them all.
// extra are the plugins that the daemon runs besides.
func (s Setup) First(limit int, extra ...string) (chosen []runtimeconfig.Network, findings []engine.Finding) {
	names := s.files()
	if limit > 0 && limit < len(names) {
		names = names[:limit]
	}
	for _, name := range names {
		n, isKnown := s.read(name)
		switch {
		case !isKnown:
			return nil, nil
		case n.fault != nil:
			return nil, []engine.Finding{s.explain(n, s.Title+" gives pods no network, and tries no other file")}
		}
		chosen = append(chosen, n.public())
		findings = append(findings, s.checkPlugins(slices.Concat(n.plugins, n.delegates), "pods get no network")...)
	}
	for _, name := range extra {
		if len(chosen) > 0 {
			own := []plugin{{name, tree.Position{File: names[0]}}}
			findings = append(findings, s.checkPlugins(own, "pods get no network: "+s.Title+" runs it for each")...)
		}
	}
	return chosen, findings
}

// FirstWorking returns the first network that has all of its plugins, among those with the name if one is given.
func (s Setup) FirstWorking(wanted *tree.Node) (chosen []runtimeconfig.Network, findings []engine.Finding) {
	consequence, names := s.Title+" passes over this network", s.files()
	for _, name := range names {
		n, isKnown := s.read(name)
		missing := s.checkPlugins(n.plugins, consequence)
		switch {
		case !isKnown:
			return nil, findings
		case wanted.Str() != "" && n.name != wanted.Text:
		case n.fault != nil:
			findings = append(findings, s.explain(n, consequence))
		case len(missing) > 0:
			findings = append(findings, missing...)
		default:
			return []runtimeconfig.Network{n.public()}, append(findings, s.checkPlugins(n.delegates, "pods get no network")...)
		}
	}
	if wanted.Str() != "" && len(names) > 0 && len(findings) == 0 {
		f := engine.Problem(s.Codes.Invalid, wanted.Position(),
			"no valid file in %s has a network named %q, so pods get none", s.ConfDir, wanted.Text)
		findings = append(findings, f.Do("Install that network, or name another.").Warning())
	}
	return nil, findings
}

// files returns the networks' files in order.
func (s Setup) files() (names []string) {
	if s.Node == nil || s.ConfDir == "" {
		return nil
	}
	entries, _ := rootfs.ReadDir(s.Node, s.ConfDir)
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".conf", ".conflist", ".json"}, path.Ext(entry.Name())) {
			names = append(names, path.Join(s.ConfDir, entry.Name()))
		}
	}
	return names
}

func (s Setup) explain(n network, consequence string) engine.Finding {
	return engine.Problem(s.Codes.Invalid, tree.PositionOf(n.fault), "%s, so %s", n.fault.Cause, consequence).
		Do("Correct the file, or move it out of %s.", s.ConfDir).Warning()
}

// usualPluginDirs are where packages and network add-ons put their plugins.
var usualPluginDirs = []string{"/opt/cni/bin", "/usr/lib/cni", "/usr/libexec/cni", "/home/kubernetes/bin"}

func (s Setup) checkPlugins(plugins []plugin, consequence string) (findings []engine.Finding) {
	for _, p := range plugins {
		if !s.lacks(p.name) {
			continue
		}
		f := engine.Problem(s.Codes.MissingPlugin, p.at, "the CNI plugin %q is missing from %s or not executable, so %s",
			p.name, strings.Join(s.PluginDirs, " and "), consequence).Do("Install it, or correct %s.", s.PluginDirsKey)
		if found, ok := rootfs.LookPath(s.Node, p.name, strings.Join(usualPluginDirs, ":")); ok {
			f = f.Do("It is in %s. Have all plugins in the folders that %s names.", path.Dir(found), s.PluginDirsKey)
		}
		findings = append(findings, f.SeeAt(s.PluginDirsAt).Warning())
	}
	return findings
}

// lacks reports whether a plugin is known not to run. The first file of its name counts.
func (s Setup) lacks(name string) bool {
	if strings.Contains(name, "/") {
		return true
	}
	for _, folder := range s.PluginDirs {
		program := path.Join(folder, name)
		info, err := rootfs.Stat(s.Node, program)
		if rootfs.IsBeyondCaller(err) {
			return false
		}
		if err == nil && info.Mode().IsRegular() {
			return !rootfs.IsExecutable(s.Node, program)
		}
	}
	return true
}
