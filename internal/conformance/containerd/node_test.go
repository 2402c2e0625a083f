//go:build linux

package containerd_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const configPath = "/etc/containerd/config.toml"

func eachRelease(t *testing.T, test func(t *testing.T, release string)) {
	for _, release := range harness.AllContainerdReleases() {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			test(t, release)
		})
	}
}

func TestEditedNodesOfferBothRuntimes(t *testing.T) {
	const binary = "/usr/bin/nvidia-container-runtime"
	intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "nvidia", Binary: binary}}, Default: "nvidia"}
	eachRelease(t, func(t *testing.T, release string) {
		for _, files := range []testnode.Files{{binary: "#!/bin/sh\n"}, testnode.Load(t, "dropin-replaces-cri")} {
			before := harness.BootContainerd(t, release, files)
			for _, daemon := range []containerd.Daemon{{Release: release}, {}} {
				plan, err := runtimeconfig.NewPlan(files.FS(), "test", daemon.Ensure(intent))
				require.NoError(t, err)
				after := harness.BootContainerd(t, release, testnode.Read(t, plan.After()))
				runc := before.Runtimes["runc"]
				assert.Equal(t, "nvidia", after.Default)
				assert.Equal(t, map[string]testnode.Runtime{
					"runc": runc, "nvidia": {Type: runc.Type, Binary: binary, SystemdCgroup: runc.SystemdCgroup},
				}, after.Runtimes)
			}
		}
	})
}

// TestHandWrittenNodes makes the differential test's comparison on files that no generator would write.
func TestHandWrittenNodes(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		files := testnode.Files{}
		for _, file := range archive.Files {
			files["/"+file.Name] = string(file.Data)
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			eachRelease(t, func(t *testing.T, release string) { compare(t, release, files, 0) })
		})
	}
}

func TestDefaultFilesAreHealthy(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		text, err := harness.New(t, nil).Run(release, "containerd", "config", "default")
		require.NoError(t, err)
		// Each is also read by the releases after it.
		all := harness.AllContainerdReleases()
		for _, reader := range append(all[slices.Index(all, release):], "") {
			files := testnode.Files{configPath: text}
			predicted, err := containerd.Daemon{Release: reader}.Inspect(files.FS())
			require.NoError(t, err)
			for _, f := range predicted.Findings {
				// 1.7's file switches CDI off, which 2.4 cannot do. 2.0's has bin_dir, which 2.1 deprecates.
				losesCDISwitch := strings.HasPrefix(release, "1.7.") && reader == "2.4.2" && strings.Contains(f.Message, "enable_cdi")
				keepsBinDir := strings.HasPrefix(release, "2.0.") && f.Message == "cni.bin_dir is deprecated"
				if !losesCDISwitch && !keepsBinDir {
					assert.Equal(t, runtimeconfig.SeverityInfo, f.Severity, "%s: %v", reader, f)
				}
			}
			if reader == release || slices.Contains(harness.ContainerdReleases(), reader) {
				observe(t, reader, files, predicted)
			}
		}
	})
}

// TestSpellingsOfAnOption runs pods, since only a shim says which spelling counts.
func TestSpellingsOfAnOption(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		text := "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nrestrict_oom_score_adj = true\n"
		spellings := map[string][]string{
			"runc": {"BINARYNAME"}, "upper": {"BINARYNAME"}, "title": {"Binaryname"},
			"exact": {"binaryname", "BinaryName"}, "inexact": {"binaryname", "binaryName"},
		}
		for name, keys := range spellings {
			text += fmt.Sprintf("[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.%s]\nruntime_type = 'io.containerd.runc.v2'\n", name)
			for _, key := range keys {
				text += fmt.Sprintf("options.%s = '/opt/missing-%[1]s'\n", key)
			}
		}
		files := testnode.Files{configPath: text}
		predicted, err := containerd.Daemon{Release: release}.Inspect(files.FS())
		require.NoError(t, err)
		daemon := harness.New(t, files).Containerd(release)
		for name := range spellings {
			_, err := daemon.RunContainer(harness.Container{Runtime: name, Script: "true"})
			if binary := predicted.Runtimes[name].Binary; binary == "" {
				assert.NoError(t, err, name)
			} else {
				assert.ErrorContains(t, err, binary, name)
			}
		}
	})
}
