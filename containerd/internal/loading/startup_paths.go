package loading

import (
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// pathRules are the folders and sockets that the daemon makes. It exits if the other kind is there.
var pathRules = []struct {
	setting  schema.Setting
	isFolder bool
}{
	{schema.SettingAt("root"), true},
	{schema.SettingAt("state"), true},
	{schema.SettingAt("temp"), true},
	{schema.SocketSetting, false},
	{schema.SettingAt("ttrpc", "address"), false},
}

// checkPaths looks at the paths that the daemon itself makes or opens.
func (p *Prediction) checkPaths() {
	if !p.Follows(schema.HasServerPlugins) {
		for _, f := range p.tlsFaults(p.config.Get("grpc"), "tcp_tls_") {
			p.Exit(f)
		}
	}
	for _, rule := range pathRules {
		name := p.Get(rule.setting).Str()
		if name == "" || p.Node == nil {
			continue
		}
		info, err := rootfs.Stat(p.Node, p.Absolute(name))
		if err != nil || info.IsDir() == rule.isFolder {
			continue
		}
		key, fault := p.key(rule.setting), "a folder stands at %s, where the socket of %s belongs"
		if rule.isFolder {
			fault = "a file stands at %s, where the folder of %s belongs"
		}
		p.Exit(engine.Problem(codePathTaken, tree.Position(p.originOf(key).Position), fault,
			name, schema.ShortKey(key)).Do("Move it away, or choose another path."))
	}
}
