package toolkit

import (
	"debug/elf"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

// debian installs Debian's packages of the driver, with their own script for the alternatives.
// Only NVML is a stand-in, since the real one needs a GPU.
func debian(t *testing.T) string {
	t.Helper()
	packages := harness.Cached(t, "debian-nvidia")
	found, err := filepath.Glob(packages + "/usr/lib/*/nvidia/current/libnvidia-ml.so.*.*")
	require.NoError(t, err)
	require.Len(t, found, 1)
	folder, file := path.Split(strings.TrimPrefix(found[0], packages))
	n := node{driverRoot: "/", libraryDir: folder, gpus: 1, version: strings.TrimPrefix(file, "libnvidia-ml.so.")}

	files, devices := n.hardware()
	for _, name := range []string{"/usr/bin/dpkg-trigger", "/usr/bin/dpkg-maintscript-helper"} {
		files[name] = "#!/bin/sh\n"
	}
	files["/etc/alternatives/README"] = ""
	files["/var/lib/dpkg/alternatives/.keep"] = ""
	dir := n.write(t, files, devices)
	run(t, "cp", "-a", packages+"/.", dir)
	require.NoError(t, os.WriteFile(dir+folder+file, []byte(n.nvml(t, file)[folder+file]), 0o644))

	machine := harness.Open(t, dir)
	defer machine.Close()
	_, err = machine.Run(harness.ContainerdReleases()[0], "/nvidia-alternative/postinst", "triggered")
	require.NoError(t, err)
	return dir
}

func TestDebiansPackages(t *testing.T) {
	if !enter(t, debian) {
		return
	}
	driver := nvidia.Scan(os.DirFS("/"), nvidia.ScanOptions{}).Driver
	require.Equal(t, driver.Version, driver.LibraryVersion)
	require.Equal(t, nvidia.FromHost, driver.Source)
	node{driverRoot: "/"}.compare(t, nvidia.SpecOptions{})

	c := inject(t, ourSpec(t, nvidia.SpecOptions{}), "nvidia.com/gpu=all")
	var mounted []string
	for _, mount := range c.Mounts {
		mounted = append(mounted, mount.Destination)
	}
	require.Contains(t, mounted, "/usr/bin/nvidia-smi")
	libraries, err := filepath.Glob(path.Dir(driver.Library) + "/*.so." + driver.Version)
	require.NoError(t, err)
	require.NotEmpty(t, libraries)
	for _, name := range libraries {
		require.Contains(t, mounted, name)
		if soname := sonameOf(t, name); soname != path.Base(name) {
			require.Contains(t, strings.Join(c.Links, "\n")+"\n", path.Base(name)+"::"+path.Join(path.Dir(name), soname)+"\n")
		}
	}
}

func sonameOf(t *testing.T, name string) string {
	t.Helper()
	file, err := elf.Open(name)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	names, err := file.DynString(elf.DT_SONAME)
	require.NoError(t, err)
	return append(names, path.Base(name))[0] // a library without one goes by its own name
}
