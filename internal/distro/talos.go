package distro

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// talos builds containerd's files from the machine configuration. /etc/containerd/config.toml
// is that of a second containerd, which has no CRI.
func talos(n node) *Distribution {
	const folder = "/etc/cri/conf.d"
	if n.os["ID"] != "talos" && !n.has(folder+"/cri.toml") {
		return nil
	}
	return &Distribution{
		Name: "Talos", ConfigPath: "/etc/cri/containerd.toml", LacksSystemd: true, StartsKubelet: true,
		Method: Elsewhere, Input: "the machine configuration", Generated: []string{"/etc/cri"},
		Offer: func(w Wish) (string, error) {
			if number, _ := release.Parse(strings.TrimPrefix(n.os["VERSION_ID"], "v")); number >= release.Of(1, 14, 0) {
				// The name is a digest, so that the document replaces no earlier one.
				name := fmt.Sprintf("runtimeconfig-%08x", crc32.ChecksumIEEE([]byte(w.Settings.JSON())))
				return withSettings("apiVersion: v1alpha1\nkind: CRICustomizationConfig\nname: "+name+"\ncontent: |\n  ", w.Settings)
			}
			// There is one such file, so the entry must repeat what it has.
			const part = folder + "/20-customization.part"
			present, err := readDocument(n.FS, part, tree.TOML)
			if err != nil {
				return "", err
			}
			const envelope = "machine:\n  files:\n    - path: " + part + "\n      op: create\n      content: |\n        "
			return withSettings(envelope, tree.DeepMerge(present.Root(), w.Settings))
		},
		owns: func(e Edit) *Claim {
			if !e.isAt(n, folder+"/hosts") {
				return nil
			}
			old, _ := e.trees()
			keys := mirrorKeys{[]string{"machine", "registries"}, "endpoints", "config", "insecureSkipVerify", "overridePath"}
			return &Claim{LostAtStart, "Talos builds this folder from the machine configuration, and removes what it did not write",
				"Make the change in the machine configuration" + keys.offer(e, endpointsOf(old))}
		},
	}
}
