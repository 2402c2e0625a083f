// Package installed tells which release of a program a node has, without running it.
//
// It asks three sources in turn, here each saying 1.7.35 of containerd:
//
//	a linker flag in the binary   -X github.com/containerd/containerd/version.Version=v1.7.35
//	a module in the binary        github.com/containerd/containerd v1.7.35
//	the package database          Package: containerd.io, Version: 1.7.35-1
package installed

import (
	"cmp"
	"debug/buildinfo"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Program says where a program's release is recorded.
type Program struct {
	// Name is the base name of its binary.
	Name string
	// modules are the Go modules whose version is the release.
	modules []string
	// versionVariables end the names of the variables that its build sets with -X.
	versionVariables []string
	// packages are the names under which distributions package it.
	packages []string
}

// The programs.
var (
	Containerd = Program{
		Name:             "containerd",
		modules:          []string{"github.com/containerd/containerd", "github.com/containerd/containerd/v2"},
		versionVariables: []string{"/containerd/version.Version", "/containerd/v2/version.Version"},
		packages:         []string{"containerd", "containerd.io", "moby-containerd"},
	}
	Dockerd = Program{
		Name:             "dockerd",
		versionVariables: []string{"/dockerversion.Version"},
		packages:         []string{"docker-ce", "docker-ee", "docker.io", "moby-engine", "docker-engine", "docker"},
	}
	CRIO = Program{
		Name:             "crio",
		modules:          []string{"github.com/cri-o/cri-o"},
		versionVariables: []string{"/cri-o/internal/version.Version"},
		packages:         []string{"cri-o"},
	}
	Podman = Program{
		Name:     "podman",
		modules:  []string{"github.com/containers/podman/v4", "github.com/containers/podman/v5"},
		packages: []string{"podman"},
	}
	NVIDIARuntime = Program{
		Name:             "nvidia-container-runtime",
		modules:          []string{"github.com/NVIDIA/nvidia-container-toolkit"},
		versionVariables: []string{"/nvidia-container-toolkit/internal/info.version"},
		packages:         []string{"nvidia-container-toolkit-base", "nvidia-container-toolkit"},
	}
	Kubelet = Program{
		Name:             "kubelet",
		versionVariables: []string{"k8s.io/component-base/version.gitVersion"},
		packages:         []string{"kubelet"},
	}
	Runc = Program{
		Name:             "runc",
		modules:          []string{"github.com/opencontainers/runc"},
		versionVariables: []string{"main.version"},
		packages:         []string{"runc", "moby-runc"},
	}
)

// packageFolders are where a package manager puts programs.
var packageFolders = []string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}

// Release returns the release of the binary at that path, or 0 if nothing tells.
func (p Program) Release(fsys fs.FS, binary string) release.Number {
	if number := p.fromBuildInfo(fsys, binary); number != 0 {
		return number
	}
	// A package says nothing of a copy elsewhere, such as in /usr/local/bin.
	resolved, _ := rootfs.Resolve(fsys, binary)
	if path.Base(resolved) != p.Name || !slices.Contains(packageFolders, path.Dir(resolved)) {
		return 0
	}
	return packaged(fsys, p.packages)
}

// fromBuildInfo reads what the Go toolchain recorded in the binary.
func (p Program) fromBuildInfo(fsys fs.FS, binary string) release.Number {
	file, err := rootfs.Open(fsys, binary)
	if err != nil {
		return 0
	}
	defer func() { _ = file.Close() }()
	info := readBuildInfo(file)
	if info == nil {
		return 0
	}
	return p.releaseIn(info)
}

// pseudoVersion matches the version of a commit, which names a release that may never come.
var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-[0-9a-f]{12}`)

func (p Program) releaseIn(info *buildinfo.BuildInfo) release.Number {
	return cmp.Or(p.fromLinkerFlags(info), p.fromModules(info))
}

// fromLinkerFlags reads -X NAME=VALUE, also when it is quoted or written -X=NAME=VALUE.
func (p Program) fromLinkerFlags(info *buildinfo.BuildInfo) release.Number {
	for _, setting := range info.Settings {
		for _, word := range strings.Fields(setting.Value) {
			assignment := strings.Trim(strings.TrimPrefix(word, "-X="), `"'`)
			variable, value, _ := strings.Cut(assignment, "=")
			if number := parse(value); number != 0 && p.isVersionVariable(variable) {
				return number
			}
		}
	}
	return 0
}

func (p Program) isVersionVariable(name string) bool {
	return slices.ContainsFunc(p.versionVariables, func(end string) bool { return strings.HasSuffix(name, end) })
}

// fromModules returns the version of the program's own module.
func (p Program) fromModules(info *buildinfo.BuildInfo) release.Number {
	// k3s has containerd as a dependency, replaced by its fork.
	for _, module := range slices.Insert(slices.Clone(info.Deps), 0, &info.Main) {
		if !slices.Contains(p.modules, module.Path) {
			continue
		}
		if module.Replace != nil {
			module = module.Replace
		}
		if pseudoVersion.MatchString(module.Version) {
			return 0
		}
		return parse(module.Version)
	}
	return 0
}

// parse takes only X.Y.Z, since a build may be stamped with a commit or a date.
func parse(version string) release.Number {
	if strings.Count(version, ".") < 2 {
		return 0
	}
	// Alpine has "1.7.18_rc1".
	version, _, _ = strings.Cut(version, "_")
	number, _ := release.Parse(version)
	return number
}
