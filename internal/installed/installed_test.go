package installed

import (
	"os"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func TestReleaseFromPackages(t *testing.T) {
	const dpkg = "Package: containerd\nStatus: deinstall ok config-files\nVersion: 1.6.20~ds1-1\n\n" +
		"Package: containerd.io\nStatus: install ok installed\nDescription: a daemon\n Version: 9.9.9\nVersion: 1.7.27-1\n"
	for name, c := range map[string]struct {
		program      Program
		binary, want string
		files        testnode.Files
	}{
		"dpkg":            {Containerd, "/usr/bin/containerd", "1.7.27", testnode.Files{"/var/lib/dpkg/status": dpkg}},
		"another copy":    {Containerd, "/usr/local/bin/containerd", "", testnode.Files{"/var/lib/dpkg/status": dpkg}},
		"link to another": {Containerd, "/usr/bin/containerd", "", testnode.Files{"/var/lib/dpkg/status": dpkg, "/usr/bin/containerd -> /opt/containerd": ""}},
		"apk":             {Dockerd, "/usr/bin/dockerd", "26.1.5", testnode.Files{"/lib/apk/db/installed": "P:docker-engine\nV:26.1.5-r0\n\nP:musl\nV:1.2.5-r0\n\n"}},
		"pacman": {Dockerd, "/usr/bin/dockerd", "28.3.2", testnode.Files{
			"/var/lib/pacman/local/docker-1:28.3.2-1/desc": "", "/var/lib/pacman/local/docker-compose-2.39.1-1/desc": "",
		}},
		"nothing": {CRIO, "/usr/bin/crio", "", testnode.Files{"/usr/bin/crio": "#!/bin/sh\n"}},
	} {
		assert.Equal(t, c.want, c.program.Release(c.files.FS(), c.binary).String(), name)
	}
}

func TestReleaseFromBuildInformation(t *testing.T) {
	const module = "github.com/containerd/containerd/v2"
	stamped := func(version string) []debug.BuildSetting {
		return []debug.BuildSetting{{Key: "-ldflags", Value: "-X '" + module + "/version.Version=" + version + "' -s"}}
	}
	for name, c := range map[string]struct {
		info debug.BuildInfo
		want string
	}{
		"stamp":    {debug.BuildInfo{Main: debug.Module{Path: module, Version: "(devel)"}, Settings: stamped("v2.1.4")}, "2.1.4"},
		"commit":   {debug.BuildInfo{Settings: stamped("1234")}, ""},
		"module":   {debug.BuildInfo{Main: debug.Module{Path: module, Version: "v2.2.7+dirty"}}, "2.2.7"},
		"untagged": {debug.BuildInfo{Main: debug.Module{Path: module, Version: "v2.2.1-0.20260101000000-0123456789ab"}}, ""},
		"fork":     {debug.BuildInfo{Deps: []*debug.Module{{Path: module, Version: "v2.2.0", Replace: &debug.Module{Version: "v2.1.5-k3s1"}}}}, "2.1.5"},
	} {
		assert.Equal(t, c.want, Containerd.releaseIn(&c.info).String(), name)
	}
}

func TestAStandInTellsTheSameRelease(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	program, err := os.Open(self)
	require.NoError(t, err)
	defer func() { _ = program.Close() }()
	// This test's own program has no release, so it gets one.
	text := StandIn(program) + "dep\tgithub.com/containerd/containerd\tv1.7.35\t\n"

	assert.Contains(t, text, "path\t")
	assert.Equal(t, "1.7.35", Containerd.Release(testnode.Files{"/c": text}.FS(), "/c").String())
}
