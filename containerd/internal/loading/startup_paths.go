package loading

import (
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The daemon makes its folders and sockets, and fails if the other kind is there.
var (
	ownFolders = []schema.Setting{schema.SettingAt("root"), schema.SettingAt("state"), schema.SettingAt("temp")}
	ownSockets = []schema.Setting{schema.SocketSetting, schema.SettingAt("ttrpc", "address")}

	nriFolderSetting = schema.SettingAt("nri", "plugin_path")
	nriSocketSetting = schema.SettingAt("nri", "socket_path")
)

// checkPaths looks at the paths that the daemon itself makes or opens.
func (p *Prediction) checkPaths() {
	if !p.Follows(schema.HasServerPlugins) {
		p.failOn(exits, p.tlsFaults(p.config.Get("grpc"), "tcp_tls_"))
	}
	for _, setting := range ownFolders {
		p.failOn(exits, p.folderFaults(p.key(setting)))
	}
	for _, setting := range ownSockets {
		p.failOn(exits, p.socketFaults(p.key(setting)))
	}
	p.failOn(noCRI, p.folderFaults(p.key(schema.CNIConfDirSetting)))
	for _, runtime := range p.runtimes().Members() {
		if !runtime.Get("cni_conf_dir").IsZero() {
			p.failOn(noCRI, p.folderFaults(p.key(schema.RuntimesSetting, runtime.Key, "cni_conf_dir")))
		}
	}
}

// checkNRIPaths is for a CRI that has started, and then sets NRI up.
func (p *Prediction) checkNRIPaths() {
	if !p.servesNRI() || p.Node == nil {
		return
	}
	p.failOn(exits, p.folderFaults(p.key(nriFolderSetting)))
	// NRI removes what stands at its socket's path, if it can.
	faults := p.socketFaults(p.key(nriSocketSetting))
	if faults != nil && !p.Get(schema.SettingAt("nri", "disable_connections")).True() {
		if entries, _ := rootfs.ReadDir(p.Node, p.Absolute(p.Get(nriSocketSetting).Text)); len(entries) > 0 {
			p.failOn(exits, faults)
		}
	}
}

func (p *Prediction) folderFaults(key []string) []engine.Finding {
	if info := p.statAt(key); info != nil && !info.IsDir() {
		return p.pathTaken(key, "a file stands at %s, where the folder of %s belongs")
	}
	return nil
}

func (p *Prediction) socketFaults(key []string) []engine.Finding {
	if info := p.statAt(key); info != nil && info.IsDir() {
		return p.pathTaken(key, "a folder stands at %s, where the socket of %s belongs")
	}
	return nil
}

func (p *Prediction) pathTaken(key []string, format string) []engine.Finding {
	at := tree.Position(p.originOf(key).Position)
	return []engine.Finding{engine.Problem(codePathTaken, at, format, p.value(key...).Text, schema.ShortKey(key)).
		Do("Move it away, or choose another path.")}
}

// statAt returns nil unless the node shows something at the path that a key holds.
func (p *Prediction) statAt(key []string) fs.FileInfo {
	name := p.value(key...).Str()
	if name == "" || p.Node == nil {
		return nil
	}
	info, err := rootfs.Stat(p.Node, p.Absolute(name))
	if err != nil {
		return nil
	}
	return info
}
