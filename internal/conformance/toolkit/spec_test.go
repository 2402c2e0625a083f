package toolkit

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/NVIDIA/nvidia-container-toolkit/pkg/nvcdi"
	"github.com/NVIDIA/nvidia-container-toolkit/pkg/nvcdi/transform"
	oci "github.com/opencontainers/runtime-spec/specs-go"
	"github.com/stretchr/testify/require"
	"tags.cncf.io/container-device-interface/pkg/cdi"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia/nvml"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const specFile = "/etc/cdi/nvidia.yaml"

func TestSpecMeansWhatTheToolkitsDoes(t *testing.T) {
	for place, driver := range driverPlaces {
		for _, c := range []struct {
			name          string
			gpus, devices int
			macros        []string
		}{
			{"1", 1, 3, nil},
			{"2", 2, 5, nil},
			{"8", 8, 17, nil},
			{"mig", 3, 15, []string{"-DMIG=0b011"}},
			{"before-mig", 2, 5, []string{"-DOLD"}},
		} {
			t.Run(place+"-"+c.name, func(t *testing.T) {
				n := driver
				n.gpus, n.macros = c.gpus, c.macros
				if !enter(t, n.build) {
					return
				}
				require.Len(t, n.compare(t, nvidia.SpecOptions{}), c.devices)
				n.toolkitSpec(t, nvidia.SpecOptions{})
				require.Empty(t, nvidia.Check(os.DirFS("/"), nil, nvidia.CheckOptions{}), "the toolkit's fresh spec is healthy")
			})
		}
	}
}

func TestLibraryFaultsAreErrors(t *testing.T) {
	for name, c := range map[string]struct{ macro, want string }{
		"symbol":   {"-DNO_MINOR", "lacks the symbol nvmlDeviceGetMinorNumber"},
		"mismatch": {"-DINIT=NVML_ERROR_LIB_RM_VERSION_MISMATCH", "version mismatch"},
		"unloaded": {"-DINIT=NVML_ERROR_DRIVER_NOT_LOADED", "kernel module is not loaded"},
		"other":    {"-DINIT=NVML_ERROR_NO_PERMISSION", "starting NVML: stand-in error"},
	} {
		t.Run(name, func(t *testing.T) {
			if enter(t, node{driverRoot: "/", libraryDir: "/usr/lib64", gpus: 1, macros: []string{c.macro}}.build) {
				_, err := nvml.GPUs("/", nvidia.Scan(os.DirFS("/"), nvidia.ScanOptions{}).Driver)
				require.ErrorContains(t, err, c.want)
			}
		})
	}
}

// compare requires that both generators' specs mean the same: they name the same devices, and the
// CDI library makes the same container from each. It returns the devices' names.
func (n node) compare(t *testing.T, opts nvidia.SpecOptions) []string {
	t.Helper()
	theirs := n.toolkitSpec(t, opts)
	ours := ourSpec(t, opts)
	require.Equal(t, theirs.ListDevices(), ours.ListDevices())
	var names []string
	for _, device := range ours.ListDevices() {
		require.Equal(t, n.withIntendedDifferences(inject(t, theirs, device)), inject(t, ours, device), device)
		_, name, _ := strings.Cut(device, "=")
		names = append(names, name)
	}
	return names
}

// ourSpec replaces the toolkit's, as on a node that moves from it.
func ourSpec(t *testing.T, opts nvidia.SpecOptions) *cdi.Cache {
	t.Helper()
	inv := nvidia.Scan(os.DirFS("/"), nvidia.ScanOptions{})
	if inv.Driver.Library != "" {
		var err error
		inv, err = nvml.Complete("/", inv)
		require.NoError(t, err)
	}
	plan, err := runtimeconfig.NewPlan(os.DirFS("/"), "", nvidia.EnsureSpec(nil, inv, opts))
	require.NoError(t, err)
	require.Empty(t, plan.Findings())
	for _, file := range plan.Files() {
		require.Equal(t, specFile, file.Path)
		require.NoError(t, os.WriteFile(specFile, file.New, 0o644))
	}
	return load(t)
}

// toolkitSpec has the defaults of "nvidia-ctk cdi generate", but leaves the kind to the mode.
func (n node) toolkitSpec(t *testing.T, opts nvidia.SpecOptions) *cdi.Cache {
	t.Helper()
	if opts.Naming == nil {
		opts.Naming = []nvidia.Naming{nvidia.ByIndex, nvidia.ByUUID}
	}
	var namers []nvcdi.DeviceNamer
	for _, naming := range opts.Naming {
		namer, err := nvcdi.NewDeviceNamer(string(naming))
		require.NoError(t, err)
		namers = append(namers, namer)
	}
	generator, err := nvcdi.New(
		nvcdi.WithMode(cmp.Or(string(opts.Mode), "auto")), nvcdi.WithDriverRoot(n.driverRoot), nvcdi.WithDeviceNamers(namers...),
		nvcdi.WithCSVFiles(opts.CSVFiles), nvcdi.WithCSVIgnorePatterns(opts.CSVIgnore), nvcdi.WithLdconfigPath(opts.LdconfigPath),
		nvcdi.WithMergedDeviceOptions(transform.WithName("all"), transform.WithSkipIfExists(true)))
	require.NoError(t, err)
	spec, err := generator.GetSpec(opts.Devices...)
	require.NoError(t, err)
	require.NoError(t, spec.Save(specFile))
	return load(t)
}

// load reads the spec once: later changes to the file do not show.
func load(t *testing.T) *cdi.Cache {
	t.Helper()
	cache, err := cdi.NewCache(cdi.WithSpecDirs(path.Dir(specFile)), cdi.WithAutoRefresh(false))
	require.NoError(t, err)
	require.Empty(t, cache.GetErrors())
	return cache
}

// container is an OCI spec without the order and grouping that do not matter.
type container struct {
	oci.Spec
	Links []string // the arguments of all create-symlinks hooks
}

func inject(t *testing.T, cache *cdi.Cache, device string) container {
	t.Helper()
	c := container{Spec: oci.Spec{Process: &oci.Process{}, Hooks: &oci.Hooks{}}}
	_, err := cache.InjectDevices(&c.Spec, device)
	require.NoError(t, err)
	c.Hooks.CreateContainer = slices.DeleteFunc(c.Hooks.CreateContainer, func(hook oci.Hook) bool {
		if hook.Args[1] != "create-symlinks" {
			return false
		}
		for pair := range slices.Chunk(hook.Args[2:], 2) {
			c.Links = append(c.Links, strings.Join(slices.Concat([]string{hook.Path}, hook.Env, pair), " "))
		}
		return true
	})
	slices.Sort(c.Links)
	c.Links = slices.Compact(c.Links)
	slices.Sort(c.Process.Env)
	for i := range c.Mounts {
		c.Mounts[i].Options = slices.Sorted(slices.Values(c.Mounts[i].Options))
	}
	slices.SortFunc(c.Mounts, func(a, b oci.Mount) int { return cmp.Compare(a.Destination, b.Destination) })
	slices.SortFunc(c.Linux.Devices, func(a, b oci.LinuxDevice) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortFunc(c.Linux.Resources.Devices, func(a, b oci.LinuxDeviceCgroup) int {
		return cmp.Or(cmp.Compare(*a.Major, *b.Major), cmp.Compare(*a.Minor, *b.Minor))
	})
	return c
}

// withIntendedDifferences applies the differences in meaning that docs/from-nvidia-ctk.md lists.
func (n node) withIntendedDifferences(theirs container) container {
	// The toolkit puts the DRM links under the driver root, where no program in the container looks.
	for i, link := range theirs.Links {
		theirs.Links[i] = strings.Replace(link, "::"+path.Join(n.driverRoot, "dev/dri"), "::/dev/dri", 1)
	}
	return theirs
}

// The runtime of v1.14 has CDI library 0.6, which would reject the whole spec.
func TestNoAdditionalGroupsForAnOldRuntime(t *testing.T) {
	n := driverPlaces["host"]
	n.gpus = 1
	dir := n.build(t)
	for release, want := range map[string]bool{"1.14.6": false, "1.15.0": true} {
		run(t, "cp", "-a", testnode.Files{
			"/usr/bin/nvidia-container-runtime": "#!/bin/sh\n",
			"/var/lib/dpkg/status":              "Package: nvidia-container-toolkit-base\nStatus: install ok installed\nVersion: " + release + "-1\n",
		}.Dir(t)+"/.", dir)
		root := open(t, dir)
		plan, err := runtimeconfig.NewPlan(root, "", nvidia.EnsureSpec(nil, nvidia.Scan(root, nvidia.ScanOptions{}), nvidia.SpecOptions{}))
		require.NoError(t, err)
		require.Equal(t, want, strings.Contains(plan.Diff(), "additionalGids"), release)
	}
}
