package distro

import (
	"io/fs"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
)

// flatcar starts containerd on a file under /usr, which is read-only. A variable of the unit names the file.
func flatcar(n node) *Distribution {
	if n.os["ID"] != "flatcar" {
		return nil
	}
	return &Distribution{
		Name: "Flatcar", Method: Redirect,
		owns: func(e Edit) *Claim {
			if !strings.HasPrefix(e.Path, "/usr/") {
				return nil
			}
			return &Claim{Forbidden, "Flatcar's /usr is read-only, and replaced by every update",
				"Copy the file to /etc, and have a drop-in for the unit name the copy."}
		},
	}
}

// The copy has a name of its own, since a config.toml beside it may be someone's that the unit does not read.
const (
	// RedirectedConfig is the copy that [Redirect] edits.
	RedirectedConfig = "/etc/containerd/runtimeconfig.toml"
	redirectingFile  = "/etc/systemd/system/containerd.service.d/zz-runtimeconfig-file.conf"
)

// Identity returns a name for containerd's main file that is the same before and after a [Redirect].
func Identity(fsys fs.FS, main string) string {
	if strings.HasPrefix(main, "/usr/") && readOSRelease(fsys)["ID"] == "flatcar" {
		return RedirectedConfig
	}
	return main
}

// Redirection returns the drop-in that has containerd's unit read [RedirectedConfig].
func Redirection() Write {
	lines := []string{ledger.Signature + ", since /usr is read-only.", "[Service]", "Environment=CONTAINERD_CONFIG=" + RedirectedConfig}
	write := Write{Path: redirectingFile, Content: []byte(strings.Join(lines, "\n") + "\n")}
	for _, line := range lines {
		write.Needs = append(write.Needs, []string{line})
	}
	return write
}
