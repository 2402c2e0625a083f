package distro

import (
	"fmt"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// nixOS builds the daemons' files and units into a store that is read-only.
func nixOS(n node) *Distribution {
	if n.os["ID"] != "nixos" && !n.has("/etc/NIXOS") {
		return nil
	}
	return &Distribution{Name: "NixOS", owns: func(e Edit) *Claim {
		if !strings.HasPrefix(e.Path, "/nix/store/") {
			return nil
		}
		return &Claim{Forbidden, "NixOS builds this file into its store, which is read-only", offerNixOption(e)}
	}}
}

// nixOptions hold the settings of each daemon's main file, whose name in the store ends as given.
var nixOptions = map[string]struct{ suffix, option string }{
	"containerd": {".toml", "virtualisation.containerd.settings"},
	"docker":     {"daemon.json", "virtualisation.docker.daemon.settings"},
	"crio":       {"00-default.conf", "virtualisation.cri-o.settings"},
}

func offerNixOption(e Edit) string {
	const remedy = "Make the change in the system's configuration, and rebuild"
	main, isKnown := nixOptions[e.Daemon]
	changes := tree.Moved(e.trees())
	if !isKnown || !strings.HasSuffix(e.Path, main.suffix) || path.Base(e.Path) == "hosts.toml" || changes == nil {
		return remedy + "."
	}
	text := remedy + ":\n\n" + main.option + " = {\n"
	for _, c := range changes {
		var keys []string
		for _, key := range c.Path {
			keys = append(keys, nixValue(tree.NewString(tree.MaskUserinfo(key))))
		}
		switch key, value := strings.Join(keys, "."), secret.Redact(c.Path, c.New); {
		case c.New == nil:
			text += fmt.Sprintf("  # Leave out %s.\n", key)
		case c.Old == nil:
			text += fmt.Sprintf("  %s = %s;\n", key, nixValue(value))
		default:
			// Two definitions of one value conflict, and two lists are joined.
			text += fmt.Sprintf("  %s = lib.mkForce %s;\n", key, nixValue(value))
		}
	}
	return text + "};\n"
}

var nixEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "${", `\${`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

func nixValue(n *tree.Node) string {
	var parts string
	for _, child := range n.Children {
		if n.Is(tree.Table) {
			parts += fmt.Sprintf("%s = %s; ", nixValue(tree.NewString(child.Key)), nixValue(child))
		} else {
			parts += nixValue(child) + " "
		}
	}
	switch {
	case n.Is(tree.Table):
		return "{ " + parts + "}"
	case n.Is(tree.Array):
		return "[ " + parts + "]"
	case n.Is(tree.String):
		return `"` + nixEscapes.Replace(n.Text) + `"`
	case strings.HasPrefix(n.Text, "-"):
		return "(" + n.Text + ")"
	}
	return n.JSON()
}
