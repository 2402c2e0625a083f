package containerd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// TestPluginsThatFail gives the outcome on 1.7.35, 2.2.7 and 2.4.2, where "warns" runs with a warning and "runs"
// with none. The twin replaces the quoted text, and is healthy on all three.
func TestPluginsThatFail(t *testing.T) {
	table := func(id, lines string) string { return "[plugins.'io.containerd." + id + "']\n" + lines + "\n" }
	unpack := func(lines string) string {
		const header = "[[plugins.'io.containerd.transfer.v1.local'.unpack_config]]\n"
		return header + "platform = 'linux'\nsnapshotter = 'overlayfs'\n" + header + lines + "\n"
	}
	const (
		diff, task = "service.v1.diff-service", "runtime.v2.task"
		amd64      = "platform = 'linux/amd64'\n"
		devmapper  = "snapshotter.v1.devmapper"
		native     = "[G.containerd]\nsnapshotter = 'native'\n[G.containerd.runtimes.runc]\n" + runcType
	)
	for _, test := range []struct{ text, quoted, twin, outcomes string }{
		{table(diff, "default = ['walkng']"), "walkng", "walking", "no-cri no-cri no-cri"},
		{table(diff, "default = ['erofs', 'walking']"), "erofs", "walking", "no-cri no-cri no-cri"},
		{"proxy_plugins.near = {type = 'diff', address = '/a'}\n" + table(diff, "default = ['far']"), "far", "near", "no-cri no-cri no-cri"},
		{table(task, "platforms = ['linux/amd64,linux/arm64']"), "amd64,linux/arm64", "arm64/v8", "no-cri no-cri no-cri"},
		{table(task, "platforms = ['linux-amd64']"), "linux-amd64", "x86_64", "no-cri no-cri no-cri"},
		{table(task, "platforms = ['linux/arm64/v8.2']"), "v8.2", "v8", "no-cri runs runs"},
		{unpack(amd64 + "snapshotter = 'overlay2'"), "overlay2", "native", "warns no-cri no-cri"},
		{unpack(amd64 + "snapshotter = 'nydus'\noptional = true"), "nydus", "native", "warns no-cri runs"},
		{unpack(amd64 + "snapshotter = 'native'\ndiffer = 'walk'"), "walk", "walking", "warns no-cri no-cri"},
		{unpack("platform = 'linux/arm64'\nsnapshotter = 'native'"), "arm64", "amd64", "warns no-cri no-cri"},
		{table(devmapper, "pool_name = 'pool'"), "pool_name", "fs_options", "warns no-cri no-cri"},
		{table(devmapper, "pool_name = 'a'\nbase_image_size = 'ten'"), "ten", "10GB", "warns no-cri no-cri"},
		{table("snapshotter.v1.blockfile", "scratch_file = '/gone'"), "/gone", "/file", "warns no-cri no-cri"},
		{table("snapshotter.v1.erofs", "default_size = 'big'"), "big", "1G", "warns no-cri no-cri"},
		{table("shim.v1.manager", "socket_dir = 'shims'"), "shims", "/run/s", "warns runs no-cri"},
		{"required_plugins = ['io.containerd.grpc.v1.diff']\n" + table(diff, "default = ['no']"), "no", "walking", "exits exits exits"},
		{"disabled_plugins = ['io.containerd.gc.v1.scheduler']", "gc.v1.scheduler", "internal.v1.opt", "no-cri no-cri no-cri"},
		{table("internal.v1.restart", "interval = 10"), "10", "'10s'", "exits exits runs"},
		{table("gc.v1.scheduler", "pause_threshold = 1"), "pause_threshold", "deletion_threshold", "exits runs runs"},
		{"[G.cni]\nconf_dir = '/file'", "/file", "/etc", "no-cri no-cri no-cri"},
		{"[G]\nstream_server_address = '127.0.0.1:1'", "127.0.0.1:1", "::1", "exits exits exits"},
		{"grpc.tcp_address = ':99999'", "99999", "9999", "exits exits runs"},
		{table("nri.v1.nri", "disable = false\nplugin_path = '/file'"), "/file", "/etc", "exits exits exits"},
		{table("snapshotter.v1.native", "root_path = '/file'"), "/file", "/etc", "warns no-cri no-cri"},
		{"temp = '/file'", "/file", "/tmp", "exits exits exits"},
		{"grpc.address = '/etc'", "/etc", "/run/a", "exits exits exits"},
		{native, "native", "overlayfs", "runs warns warns"},
		{native + "snapshotter = 'native'\n" + unpack(amd64+"snapshotter = 'overlayfs'"), "native", "overlayfs", "runs warns warns"},
	} {
		for i, release := range []string{"1.7.35", "2.2.7", "2.4.2"} {
			result := func(text string) (outcome, findings string) {
				files := nodeOf("version = 2\n"+text, "/file", "", "/lib64/ld-linux-x86-64.so.2", "")
				effective := inspect(t, release, files.FS())
				found := troubles(effective.Findings)
				if outcome = string(effective.Outcome); outcome == "runs" && len(found) > 0 {
					outcome = "warns"
				}
				return outcome, fmt.Sprint(found)
			}
			outcome, findings := result(test.text)
			assert.Equal(t, strings.Fields(test.outcomes)[i], outcome, "%s: %s%s", release, test.text, findings)
			// containerd 1 ignores the tables of plugins that it lacks, and is told so.
			if strings.Contains(findings, "containerd.wrong-table") {
				continue
			}
			if outcome != "runs" {
				assert.Contains(t, findings, test.quoted, release)
			}
			outcome, findings = result(strings.ReplaceAll(test.text, test.quoted, test.twin))
			assert.Equal(t, "runs", outcome, "%s, the twin of %s%s", release, test.text, findings)
		}
	}
}

func TestErofsDifferNeedsItsTool(t *testing.T) {
	files := nodeOf("version = 3\n[plugins.'io.containerd.service.v1.diff-service']\ndefault = ['erofs', 'walking']\n")
	assert.Contains(t, fmt.Sprint(inspect(t, "2.2.7", files.FS()).Findings.Errors()), "mkfs.erofs")
	files["/usr/bin/mkfs.erofs"] = "#!"
	assert.Empty(t, troubles(inspect(t, "2.2.7", files.FS()).Findings))
}

func TestConversionReplacesTheShimManagersTable(t *testing.T) {
	const tables = "[plugins.'io.containerd.runtime.v2.task']\n[plugins.'io.containerd.shim.v1.manager']\nenv = ['A=1']\n"
	assert.True(t, inspect(t, "2.4.2", nodeOf("version = 3\n"+tables).FS()).Findings.Has("containerd.hidden-setting"))
	assert.Empty(t, troubles(inspect(t, "2.4.2", nodeOf("version = 4\n"+tables).FS()).Findings))
	assert.Empty(t, troubles(inspect(t, "2.2.7", nodeOf("version = 3\n"+tables).FS()).Findings))
}

func TestEveryContainerd2TakesADotInAPlatform(t *testing.T) {
	files := nodeOf("version = 3\n[plugins.'io.containerd.runtime.v2.task']\nplatforms = ['linux/arm64/v8.2']\n")
	assert.Empty(t, troubles(inspect(t, "2.0.14", files.FS()).Findings))
}

func TestCheckpointSwitchesCameInPatchReleases(t *testing.T) {
	files := nodeOf("version = 3\n[plugins.'io.containerd.cri.v1.runtime']\nenable_experimental_restore_via_create = true\n")
	for release, hasKey := range map[string]bool{"2.1.9": false, "2.2.3": false, "2.2.7": true, "2.3.0": false, "2.3.7": true} {
		assert.Equal(t, !hasKey, inspect(t, release, files.FS()).Findings.Has("containerd.newer-key"), release)
	}
}

func TestContainerd20KeepsOnlyTheNewCNITable(t *testing.T) {
	files := nodeOf("version = 2\n[G.cni]\nconf_dir = '/old'\n[plugins.'io.containerd.cri.v1.runtime'.cni]\nmax_conf_num = 2\n")
	cniOf := func(release string) map[string]string {
		values := map[string]string{}
		for _, s := range inspect(t, release, files.FS()).Settings {
			if slices.Contains(s.Key, "cni") {
				values[s.Key[len(s.Key)-1]] = s.Value.String()
			}
		}
		return values
	}
	assert.Equal(t, map[string]string{"bin_dir": `"/opt/cni/bin"`, "conf_dir": `"/etc/cni/net.d"`, "max_conf_num": "2"}, cniOf("2.0.14"))
	assert.Equal(t, `"/old"`, cniOf("2.1.9")["conf_dir"])
	assert.True(t, inspect(t, "2.0.14", files.FS()).Findings.Has("containerd.hidden-setting"))
}

func TestARemovedBinDirMattersUnlessItWasTheDefault(t *testing.T) {
	for folder, matters := range map[string]bool{"/opt/cni/bin": false, "/opt/other": true} {
		files := nodeOf("version = 3\n[plugins.'io.containerd.cri.v1.runtime'.cni]\nbin_dir = '" + folder + "'\n")
		assert.Equal(t, matters, troubles(inspect(t, "2.4.2", files.FS()).Findings).Has("containerd.removed-key"), folder)
	}
}
