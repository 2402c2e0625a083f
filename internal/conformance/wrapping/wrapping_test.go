//go:build linux

package wrapping

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var configs = flag.Int("configs", 150, "the number of config.toml files for each release of the toolkit")

const (
	binary = "/usr/bin/nvidia-container-runtime"
	// standIn prints the path by which it was run.
	standIn = "#!/bin/sh\necho \"$0\"\n"
)

var daemon = containerd.Daemon{Release: "1.7.35"}

// bench is a scratch folder that the real runtime and our node both have at the same path.
type bench struct{ release, dir string }

func newBench(t *testing.T, release string) bench {
	b := bench{release: release}
	b.dir = testnode.Files{
		"/bin/runc": standIn, "/bin/crun": standIn, "/libexec/crun": standIn, "/libexec/plain": "no program",
		"/bundle/config.json": "",
	}.Dir(t)
	return b
}

// node has containerd with a default runtime that runs the program.
func (b bench) node(config, program string) testnode.Files {
	const cri = "[plugins.'io.containerd.grpc.v1.cri'.containerd"
	return testnode.Files{
		b.dir + "/bin/runc": standIn, b.dir + "/bin/crun": standIn,
		b.dir + "/libexec/crun": standIn, b.dir + "/libexec/plain": "no program",
		b.configFile(): config, binary: standIn, binary + "-hook": standIn,

		"/var/lib/dpkg/status": "Package: nvidia-container-toolkit-base\nStatus: install ok installed\nVersion: " + b.release + "-1\n",
		"/etc/systemd/system/containerd.service": "[Service]\nExecStart=/usr/bin/containerd\nEnvironment=" +
			strings.Join(b.environment(), " "),
		"/etc/containerd/config.toml": "version = 2\n" + cri + "]\ndefault_runtime_name = 'main'\n" + cri + ".runtimes.main]\n" +
			"runtime_type = 'io.containerd.runc.v2'\noptions.BinaryName = '" + program + "'\n",
	}
}

func (b bench) configFile() string { return b.dir + "/config.toml" }

func (b bench) environment() []string {
	return []string{"PATH=" + b.dir + "/bin", "NVIDIA_CTK_CONFIG_FILE_PATH=" + b.configFile()}
}

// create has the real runtime create a container that asks for no GPU. It returns the program that was wrapped.
func (b bench) create(t *testing.T, config string) (wrapped string, works bool) {
	const bundle = `{"ociVersion": "1.0.2", "root": {"path": "rootfs"}, "process": {"cwd": "/", "args": ["true"]}, "linux": {}}`
	require.NoError(t, os.WriteFile(b.dir+"/bundle/config.json", []byte(bundle), 0o644))
	require.NoError(t, os.WriteFile(b.configFile(), []byte(config), 0o644))
	program := filepath.Join(harness.Cached(t, "nvidia-"+b.release), filepath.Base(binary))
	command := exec.Command(program, "create", "--bundle", b.dir+"/bundle", "id")
	command.Env = b.environment()
	out, err := command.Output()
	if _, exited := errs.As[*exec.ExitError](err); !exited {
		require.NoError(t, err)
	}
	return strings.TrimSpace(string(out)), err == nil
}

// generate returns a file in which each line is mostly right, or absent.
func (b bench) generate(random *rand.Rand) string {
	pick := func(right []string, wrong ...string) string {
		if len(wrong) > 0 && random.IntN(12) == 0 {
			return wrong[random.IntN(len(wrong))]
		}
		return append(right, "")[random.IntN(len(right)+1)]
	}
	var items []string
	for range random.IntN(4) {
		names := []string{"runc", "crun", "absent-runtime", b.dir + "/libexec/crun", b.dir + "/libexec/plain", b.dir + "/bin", ""}
		items = append(items, fmt.Sprintf("%q", names[random.IntN(len(names))]))
	}
	list := "[" + strings.Join(items, ", ") + "]"
	lines := []string{
		pick([]string{"disable-require = false", "future = 1", "Disable-Require = 3"},
			"disable-require = 'no'", "DISABLE-REQUIRE = 0", "swarm-resource = 1", "nvidia-ctk = 1", "swarm-resource = \"\\e\""),
		pick([]string{"features.allow-ldconfig-from-container = true", "features = {future = true}", "features.future = 'x'"},
			"features.allow-ldconfig-from-container = 'true'", "features = {future = true,}", "features = {\nfuture = true}", "features = []"),
		"[nvidia-container-cli]",
		pick([]string{"ldconfig = '@/sbin/ldconfig'", "ldconfig = '@'"}, "ldconfig = '/sbin/ldconfig'", "ldconfig = ''", "ldconfig = true"),
		pick([]string{"load-kmods = true", "environment = []"}, "load-kmods = 'true'", "environment = 'A=b'", "environment = [1]", "root = 1.5", "[nvidia"),
		pick([]string{"[nvidia-container-runtime]"}, "[NVIDIA-CONTAINER-RUNTIME]", "[Nvidia-Container-Runtime]", "[[nvidia-container-runtime]]"),
		pick([]string{"mode = 'auto'", "mode = 'cdi'", "mode = 'jit-cdi'", "mode = 'legacy'", "mode = 'csv'", "Mode = 'x'"},
			"mode = 'nvml'", "mode = 'CDI'", "mode = ''", "MODE = 'x'", "mode = 1", "mode = 'cdi'\nmode = 'cdi'"),
		pick([]string{"runtimes = " + list, "RUNTIMES = " + list}, "runtimes = 'runc'", "runtimes = [['runc']]"),
		pick([]string{"log-level = 'loud'", "modes.cdi.spec-dirs = []", "modes.legacy.cuda-compat-mode = 'x'"},
			"modes = 1", "modes.cdi.spec-dirs = '/etc/cdi'", "modes.jit-cdi.nvcdi-feature-flags = [true]"),
	}
	return pick(nil, "\ufeff") + strings.Join(lines, pick([]string{"\r"})+"\n")
}

func TestAgainstTheRealRuntime(t *testing.T) {
	for _, release := range []string{"1.19.1", "1.20.2"} {
		t.Run(release, func(t *testing.T) {
			b, failing, edited := newBench(t, release), 0, 0
			for seed := range uint64(*configs) {
				random := rand.New(rand.NewPCG(seed, 0))
				config := b.generate(random)
				_, works := b.create(t, config)
				if !works {
					failing++
				}
				node := b.node(config, binary).FS()
				loaded, err := daemon.Inspect(node)
				require.NoError(t, err)
				faults := nvidia.Check(node, loaded, nvidia.CheckOptions{}).Errors()
				assert.Equal(t, works, len(faults) == 0, "seed %d: %v\n%s", seed, faults, config)

				program := b.dir + []string{"/bin/runc", "/bin/crun", "/libexec/crun"}[random.IntN(3)]
				plan, err := runtimeconfig.NewPlan(b.node(config, program).FS(), "gpu", nvidia.Ensure(daemon, nvidia.Options{Default: "nvidia"}))
				if err != nil {
					assert.False(t, works, "seed %d: a working file is refused: %v\n%s", seed, err, config)
					continue
				}
				after := testnode.Read(t, plan.After())[b.configFile()]
				if after != config {
					edited++
				}
				wrapped, _ := b.create(t, after)
				assert.Equal(t, program, wrapped, "seed %d:\n%s", seed, after)
			}
			t.Logf("of %d files, %d fail, and Ensure edited %d", *configs, failing, edited)
			assert.Positive(t, failing)
			assert.Positive(t, edited)
		})
	}
}
