// Package installed tells which release of a program a node has, without running it.
package installed

import (
	"debug/buildinfo"
	"io"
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
	// stamps are the variables that its build sets to the release.
	stamps   []string
	packages []string
}

// The programs.
var (
	Containerd = Program{
		"containerd",
		[]string{"github.com/containerd/containerd", "github.com/containerd/containerd/v2"},
		[]string{"/containerd/version.Version", "/containerd/v2/version.Version"},
		[]string{"containerd", "containerd.io", "moby-containerd"},
	}
	Dockerd = Program{
		"dockerd", nil,
		[]string{"/dockerversion.Version"},
		[]string{"docker-ce", "docker-ee", "docker.io", "moby-engine", "docker-engine", "docker"},
	}
	CRIO    = Program{"crio", []string{"github.com/cri-o/cri-o"}, []string{"/cri-o/internal/version.Version"}, []string{"cri-o"}}
	Kubelet = Program{"kubelet", nil, []string{"k8s.io/component-base/version.gitVersion"}, []string{"kubelet"}}
)

// Release returns the release of the binary at that path, or 0 if nothing tells.
func (p Program) Release(fsys fs.FS, binary string) release.Number {
	if number := p.built(fsys, binary); number != 0 {
		return number
	}
	// A package says nothing of a copy elsewhere, such as in /usr/local/bin.
	resolved, _ := rootfs.Resolve(fsys, binary)
	if path.Base(resolved) != p.Name || !slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, path.Dir(resolved)) {
		return 0
	}
	return packaged(fsys, p.packages)
}

// built reads Go's build information.
func (p Program) built(fsys fs.FS, binary string) release.Number {
	file, err := rootfs.Open(fsys, binary)
	if err != nil {
		return 0
	}
	defer func() { _ = file.Close() }()
	reader, ok := file.(io.ReaderAt)
	if !ok {
		return 0
	}
	info, err := buildinfo.Read(reader)
	if err != nil {
		return 0
	}
	return p.releaseIn(info)
}

// pseudoVersion matches the version of a commit, which names a release that may never come.
var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-[0-9a-f]{12}`)

func (p Program) releaseIn(info *buildinfo.BuildInfo) release.Number {
	for _, setting := range info.Settings {
		for _, word := range strings.Fields(setting.Value) {
			variable, value, _ := strings.Cut(strings.Trim(strings.TrimPrefix(word, "-X="), `"'`), "=")
			isStamp := slices.ContainsFunc(p.stamps, func(stamp string) bool { return strings.HasSuffix(variable, stamp) })
			if number := parse(value); isStamp && number != 0 {
				return number
			}
		}
	}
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
