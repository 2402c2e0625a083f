package loading

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// platform is a value such as "linux/arm64". A part that it leaves out is the machine's own, and is "".
type platform struct{ system, architecture string }

var (
	platformPattern = regexp.MustCompile(`^([\w-]+)(?:\([\w.-]*((?:\+[\w.-]+)*)\))?(?:/([\w.-]+)(?:/([\w.-]+))?)?$`)

	systems = strings.Fields(`aix android darwin dragonfly freebsd hurd illumos ios js linux macos nacl netbsd openbsd
		plan9 solaris windows zos`)
	architectures = strings.Fields(`386 i386 amd64 x86_64 x86-64 amd64p32 arm armhf armel armbe arm64 aarch64 arm64be
		ppc ppc64 ppc64le loong64 mips mipsle mips64 mips64le mips64p32 mips64p32le riscv riscv64 s390 s390x sparc
		sparc64 wasm`)
)

func (p *Prediction) parsePlatform(text string) (_ platform, isValid bool) {
	match := platformPattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return platform{}, false
	}
	first, features, architecture, variant := match[1], match[2], match[3], match[4]
	switch {
	case features != "" && !p.Follows(schema.PlatformFeatures),
		strings.Contains(architecture+variant, ".") && !p.Follows(schema.DottedPlatforms):
		return platform{}, false
	case architecture != "" || slices.Contains(systems, first):
		return platform{first, architecture}, true
	}
	return platform{architecture: first}, slices.Contains(architectures, match[0])
}

// platformFaults returns a fault unless n, a value in a table, is a platform.
func (p *Prediction) platformFaults(n, table *tree.Node) []engine.Finding {
	if _, isValid := p.parsePlatform(n.Str()); isValid {
		return nil
	}
	return []engine.Finding{engine.Problem(codePluginFails, tree.FirstPosition(n, table), "%q is not a platform", n.Str()).
		Do(`Write one platform, as in "linux/amd64", with no spaces or wildcards.`)}
}

// families are the architectures that one machine can run, by the dynamic loader that tells such a machine.
var families = map[string][]string{
	"/lib64/ld-linux-x86-64.so.2": {"amd64", "x86_64", "x86-64", "386", "i386"},
	"/lib/ld-linux-aarch64.so.1":  {"arm64", "aarch64", "arm", "armhf", "armel"},
}

// isForeign reports whether the node is known not to be of a platform.
func (p *Prediction) isForeign(target platform) (isForeign bool) {
	if target.system != "" && target.system != "linux" {
		return true
	}
	if target.architecture == "" || p.Node == nil || rootfs.IsPartial(p.Node) {
		return false
	}
	for loader, family := range families {
		if rootfs.Exists(p.Node, loader) {
			if slices.Contains(family, target.architecture) {
				return false
			}
			isForeign = true
		}
	}
	return isForeign
}
