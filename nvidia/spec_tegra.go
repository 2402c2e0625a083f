package nvidia

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	tegraRelease = "/etc/nv_tegra_release"
	csvDir       = "/etc/nvidia-container-runtime/host-files-for-container.d"
	// orinCompatRoot is where an image keeps the forward compatibility libraries for Orin.
	orinCompatRoot = "/usr/local/cuda/compat_orin"
)

var gpuDevice = regexp.MustCompile(`^/dev/nvidia\d+$`)

func isTegra(node fs.FS) bool {
	family := strings.ToLower(readText(node, "/sys/devices/soc0/family"))
	return rootfs.Exists(node, tegraRelease) || strings.HasPrefix(family, "tegra")
}

// csvLists holds the patterns of lines such as "lib, /usr/lib/aarch64-linux-gnu/nvidia/libcuda.so.1.1".
// The files serve many boards, so it is normal for a line to match nothing.
type csvLists struct{ devices, dirs, libraries, links []string }

func (g *generator) readCSV() (csvLists, error) {
	var lists csvLists
	byType := map[string]*[]string{
		"dev": &lists.devices, "dir": &lists.dirs, "lib": &lists.libraries, "sym": &lists.links,
	}
	files := g.CSVFiles
	if len(files) == 0 {
		for _, name := range []string{"devices.csv", "drivers.csv", "l4t.csv"} {
			files = append(files, locate(g.node, []string{csvDir}, name)...)
		}
	}
	if len(files) == 0 {
		return lists, fmt.Errorf("%s has no devices.csv, drivers.csv or l4t.csv to list the board's files", csvDir)
	}
	for _, name := range files {
		if _, err := rootfs.ReadFile(g.node, name); err != nil {
			return lists, err
		}
		for _, l := range readLines(g.node, name) {
			lineType, pattern, _ := strings.Cut(l.text, ",")
			list, pattern := byType[strings.TrimSpace(lineType)], strings.TrimSpace(pattern)
			if list == nil || pattern == "" {
				g.findings = append(g.findings, runtimeconfig.Finding{
					Code: codeIncompleteSpec, Severity: runtimeconfig.SeverityWarning, Position: l.at,
					Message: "the CDI spec leaves out this line",
					Remedy:  "Write dev, dir, lib or sym, a comma and a path.",
				})
				continue
			}
			*list = append(*list, pattern)
		}
	}
	lists.links = slices.DeleteFunc(lists.links, g.ignoresLink)
	return lists, nil
}

func (g *generator) ignoresLink(name string) bool {
	return slices.ContainsFunc(g.CSVIgnore, func(pattern string) bool {
		subject := name
		if base, anywhere := strings.CutPrefix(pattern, "**/"); anywhere {
			pattern, subject = base, path.Base(name)
		}
		matches, _ := path.Match(pattern, subject)
		return matches
	})
}

func (g *generator) tegra() (offer, error) {
	lists, err := g.readCSV()
	if err != nil {
		return offer{}, err
	}
	nodes := g.matchDevices(lists.devices...)
	if len(nodes) == 0 {
		return offer{}, fmt.Errorf("the node has none of the %d devices that its CSV files list", len(lists.devices))
	}
	return offer{g.tegraUnits(nodes), g.tegraEdits(lists)}, nil
}

// tegraUnits gives the listed device files to GPU 0, unless the board also has a discrete GPU.
// The files then list that one's /dev/nvidia1 too, and not the integrated one's /dev/nvidia2.
func (g *generator) tegraUnits(nodes []string) []unit {
	gpus := slices.DeleteFunc(slices.Clone(g.GPUs), func(gpu GPU) bool { return !gpu.identified() })
	if len(gpus) != 2 || !gpus[0].Integrated() || gpus[1].Integrated() {
		return []unit{{name: "0", typeName: "gpu", nodes: nodes}}
	}
	integrated := unit{name: "0", typeName: "gpu", uuid: gpus[0].UUID, nodes: g.matchDevices("/dev/nvidia2")}
	discrete := g.wholeGPU(gpus[1])
	discrete.nodes = append(discrete.nodes, g.matchDevices(controlDevices...)...)
	for _, name := range nodes {
		if name != "/dev/nvidia1" {
			integrated.nodes = append(integrated.nodes, name)
		}
		if !gpuDevice.MatchString(name) {
			discrete.nodes = append(discrete.nodes, name)
		}
	}
	return []unit{integrated, discrete}
}

// tegraEdits mounts the files that the lines lead to, and makes the links on the way again.
func (g *generator) tegraEdits(lists csvLists) cdi.ContainerEdits {
	var dirs, libraries, linked []string
	for _, pattern := range lists.dirs {
		dirs = append(dirs, g.files.locateFolders(pattern)...)
	}
	for _, pattern := range lists.libraries {
		libraries = append(libraries, g.files.locateReal([]string{"/"}, pattern)...)
	}
	links := g.files.links(libraries)
	for _, pattern := range lists.links {
		for _, name := range locate(g.files.fsys, []string{"/"}, pattern) {
			linked = append(linked, resolve(g.files.fsys, name))
			maps.Copy(links, g.files.linkChain(name))
		}
	}
	files := slices.Concat(dirs, libraries, linked)
	mounts := g.files.mounts(files)
	if rootfs.Exists(g.node, tegraRelease) {
		mounts = append(mounts, bindMount(tegraRelease, tegraRelease, "ro"))
	}
	return cdi.ContainerEdits{
		Mounts: sortMounts(mounts),
		Hooks:  slices.Concat(g.linkHook(links), g.tegraCompatHook(), g.cacheHook(files)),
	}
}

// tegraCompatHook goes by CUDA's version, since the board's libraries are not named after the driver's.
func (g *generator) tegraCompatHook() []cdi.Hook {
	if g.Driver.CUDAVersion == "" || !g.hookProgramKnows(flagCUDAVersion) {
		return nil
	}
	args := []string{"--" + flagCUDAVersion + "=" + g.Driver.CUDAVersion}
	if slices.ContainsFunc(g.GPUs, func(gpu GPU) bool { return strings.Contains(gpu.Name, "Orin (nvgpu)") }) {
		args = append(args, "--cuda-compat-container-root="+orinCompatRoot)
	}
	return g.hook(hookCUDACompat, args...)
}

func (f driverFiles) locateFolders(pattern string) []string {
	return slices.DeleteFunc(glob(f.fsys, path.Join("/", pattern)), func(name string) bool {
		info, err := rootfs.Stat(f.fsys, name)
		return err != nil || !info.IsDir()
	})
}

// linkChain returns the target of each link on the way from name to a file, by the link's path.
func (f driverFiles) linkChain(name string) map[string]string {
	chain := map[string]string{}
	for chain[name] == "" {
		target, err := rootfs.ReadLink(f.fsys, name)
		if err != nil {
			break
		}
		chain[name] = target
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(name), target)
		}
		name = target
	}
	return chain
}
