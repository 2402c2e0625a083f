//go:build linux

package pulls

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// plugin notes that it was asked to add a pod, and claims to have given it an address.
const plugin = `#!/bin/sh
[ "$CNI_COMMAND" = ADD ] || exit 0
echo "${0##*/}" >> /etc/plugins-run
echo '{"cniVersion": "0.4.0", "interfaces": [{"name": "eth0"}], "ips": [{"version": "4", "address": "10.0.0.2/24", "interface": 0}]}'
`

func TestPodNetworks(t *testing.T) {
	const (
		folder  = "/etc/cni/net.d/"
		named   = `{"cniVersion": "0.4.0", "name": "pods", `
		good    = named + `"plugins": [{"type": "a"}, {"type": "b"}]}`
		lacking = named + `"type": "absent"}`
		cni     = "version = 2\n[" + cri + "]\nrestrict_oom_score_adj = true\n[" + cri + ".cni]\n"
	)
	for name, c := range map[string]testnode.Files{
		"only the first counts": {folder + "1.conflist": good, folder + "2.conf": lacking, folder + "0.conf.bak": lacking},
		"two count":             {folder + "1.conflist": good, folder + "2.json": lacking, mainFile: cni + "max_conf_num = 2\n"},
		"a missing plugin":      {folder + "1.conf": lacking, folder + "2.conflist": good},
		"not executable":        {folder + "1.conflist": good, "/opt/cni/bin/b": "text"},
		"a list as .conf":       {folder + "1.conf": good, folder + "2.conflist": good},
		"one as .conflist":      {folder + "1.conflist": named + `"type": "a"}`},
		"a trailing comma":      {folder + "1.conf": named + `"type": "a",}`},
		"a key in capitals":     {folder + "1.conf": named + `"Type": "a"}`},
		"no loopback": {
			folder + "1.conflist": good, mainFile: cni + "bin_dir = '/opt/own'\n", "/opt/own/a": plugin, "/opt/own/b": plugin,
		},
		"internal loopback": {
			folder + "1.conflist": good, "/opt/cni/bin/loopback": "text", mainFile: cni + "use_internal_loopback = true\n",
		},
	} {
		for _, release := range harness.ContainerdReleases() {
			t.Run(name+"/"+release, func(t *testing.T) {
				files := testnode.Files{
					mainFile: cni, "/opt/cni/bin/a": plugin, "/opt/cni/bin/b": plugin, "/opt/cni/bin/loopback": plugin,
				}
				maps.Copy(files, c)
				loaded, err := containerd.Daemon{Release: release}.Inspect(files.FS())
				require.NoError(t, err)
				n := harness.New(t, files)
				err = n.Containerd(release).RunPod()

				isOfNetwork := func(f runtimeconfig.Finding) bool { return strings.HasPrefix(f.File, folder) }
				require.Equal(t, err != nil, slices.ContainsFunc(loaded.Findings, isOfNetwork), "%v\n%v", err, loaded.Findings)
				if err != nil {
					assert.ErrorContains(t, err, "network for sandbox")
				} else {
					run, _ := os.ReadFile(filepath.Join(n.Dir, "/etc/plugins-run"))
					assert.Equal(t, loaded.Networks[0].Plugins, strings.Fields(strings.ReplaceAll(string(run), "loopback", "")))
				}
			})
		}
	}
}
