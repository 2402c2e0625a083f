package nvidia

import (
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/installed"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Where the toolkit is installed.
const (
	operatorDir = "/usr/local/nvidia/toolkit"
	packageDir  = "/usr/bin"
	programPath = "/usr/local/bin:/usr/bin:/usr/local/sbin:/usr/sbin:/bin:/sbin:/opt/bin"
	toolkitPath = operatorDir + ":" + programPath
	// draDir is where NVIDIA's DRA driver for Kubernetes puts a hook program of its own.
	draDir = "/var/lib/kubelet/plugins/gpu.nvidia.com"
)

// The toolkit's runtimes.
const (
	autoProgram   = "nvidia-container-runtime"
	cdiProgram    = autoProgram + ".cdi"
	legacyProgram = autoProgram + ".legacy"
)

// The programs that run the toolkit's hooks. The first arrived in v1.16.
const (
	hookProgram = "nvidia-cdi-hook"
	ctkProgram  = "nvidia-ctk"
)

// prestartProgram serves "docker run --gpus" and CRI-O's OCI hooks with no runtime.
const prestartProgram = autoProgram + "-hook"

func isRuntimeProgram(binary string) bool {
	return slices.Contains([]string{autoProgram, cdiProgram, legacyProgram}, path.Base(binary))
}

// The first releases of the toolkit with each behaviour.
var (
	needsHostLdconfig = release.Of(1, 17, 3)
	// hasJITCDI also brought nvidia-cdi-refresh.service and NVIDIA_CTK_CONFIG_FILE_PATH, and dropped docker-runc.
	hasJITCDI = release.Of(1, 18, 0)
)

// toolkitRelease returns the release of one of the toolkit's programs, or 0 if nothing tells.
// Its siblings are of the same one.
func toolkitRelease(node fs.FS, binary string) release.Number {
	auto := path.Join(path.Dir(binary), autoProgram)
	// The GPU Operator installs a script in front of each program.
	for _, name := range []string{binary + ".real", binary, auto} {
		if number := installed.NVIDIARuntime.Release(node, name); number != 0 {
			return number
		}
	}
	return 0
}

// hasRefreshUnit reports whether a packaged program came with nvidia-cdi-refresh.service. That
// dates it where its package's version cannot be read.
func hasRefreshUnit(node fs.FS, binary string) bool {
	exists := func(top string) bool { return rootfs.Exists(node, top+"/systemd/system/"+refreshUnit+".service") }
	return path.Dir(binary) == packageDir && slices.ContainsFunc([]string{"/etc", "/usr/lib", "/lib"}, exists)
}
