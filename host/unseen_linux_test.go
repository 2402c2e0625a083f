package host

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	containerdFile = "/etc/containerd/config.toml"
	certsFolder    = "/etc/containerd/certs.d"
	codeUnseen     = "plan.unseen"
)

var (
	addCrun   = runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "ours", Binary: "/opt/crun"}}}
	version2  = containerd.Daemon{Release: "2.2.7"}
	addMirror = func(h *containerd.Hosts) error { h.Prefer("http://localhost:5000"); return nil }
)

// mainFiles has a working text for each daemon, which names programs and files elsewhere on the node.
var mainFiles = []struct {
	daemon     runtimeconfig.Daemon
	name, text string
}{
	{containerd.Daemon{Release: "1.7.35"}, containerdFile, `version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "/opt/spec.json"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"
`},
	{docker.Daemon{Release: "28.5.2"}, "/etc/docker/daemon.json",
		`{"runtimes": {"a": {"path": "a"}}, "seccomp-profile": "/opt/a.json", "log-driver": "plugin"}`},
	{crio.Daemon{Release: "1.33.0"}, "/etc/crio/crio.conf", `[crio.runtime.runtimes.a]
runtime_path = "/opt/a"
monitor_path = "/opt/conmon"
[crio.runtime.runtimes.kata]
runtime_type = "vm"
`},
}

// worries returns the codes of the findings that are more than information.
func worries(findings runtimeconfig.Findings) (codes []string) {
	for _, f := range findings {
		if f.Severity != runtimeconfig.SeverityInfo {
			codes = append(codes, string(f.Code))
		}
	}
	return codes
}

func diagnoseParts(t *testing.T, root *Root, opts *DiscoverOptions) (*runtimeconfig.Effective, error) {
	t.Helper()
	node, err := root.Discover(t.Context(), opts)
	require.NoError(t, err)
	return root.Diagnose(node, nil)
}

func TestADaemonsFolderIsEnough(t *testing.T) {
	for _, d := range mainFiles {
		t.Run(string(d.daemon.Name()), func(t *testing.T) {
			folder, files := path.Dir(d.name), testnode.Files{d.name: d.text}
			dir := files.Dir(t)
			root := openParts(t, dir, folder+"/.state", folder)
			onlyTheUnit := []string{string(d.daemon.Name()) + ".unknown-flags"}

			result, err := root.Change(t.Context(), "me", nil, d.daemon.Ensure(addCrun))
			require.NoError(t, err)
			assert.Equal(t, onlyTheUnit, worries(result.Plan.Findings()))
			loaded, err := diagnoseParts(t, root, nil)
			require.NoError(t, err)
			assert.Equal(t, onlyTheUnit, worries(loaded.Findings))
			assert.Equal(t, runtimeconfig.Runs, loaded.Outcome)
			assert.Equal(t, "/opt/crun", loaded.Runtimes["ours"].Binary)
			assert.True(t, loaded.Owners[0].Holds)

			result, err = root.Change(t.Context(), "me", nil, d.daemon.Ensure(addCrun))
			require.NoError(t, err)
			assert.True(t, result.Plan.Empty())
			_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(d.daemon))
			require.NoError(t, err)
			assert.Equal(t, files, testnode.Read(t, os.DirFS(dir)))
			assert.NoDirExists(t, dir+folder+"/.state")
		})
	}
}

// dockerd exits on a key that one of its flags sets too.
func TestDockersDefaultNeedsItsFlags(t *testing.T) {
	root := openParts(t, testnode.Files{"/etc/docker/daemon.json": "{}"}.Dir(t), "", "/etc/docker")
	plan, err := runtimeconfig.NewPlan(root, "", nvidia.Ensure(docker.Daemon{}, nvidia.Options{}))
	require.NoError(t, err)
	assert.True(t, plan.Findings().Has("nvidia.cdi-left-off"))

	asDefault := nvidia.Options{Dir: "/opt", Default: "nvidia"}
	_, err = runtimeconfig.NewPlan(root, "", nvidia.Ensure(docker.Daemon{}, asDefault))
	require.ErrorContains(t, err, "Mount that too")
	plan, err = runtimeconfig.NewPlan(root, "", nvidia.Ensure(docker.Daemon{Args: []string{}}, asDefault))
	require.NoError(t, err)
	assert.Regexp(t, `(?s)"default-runtime".*"cdi"|"cdi".*"default-runtime"`, plan.Diff())
}

func TestNoMainFileIsMadeFromNothing(t *testing.T) {
	for _, d := range mainFiles {
		folder := path.Dir(d.name) + "/" + path.Base(d.name) + ".d"
		root := openParts(t, testnode.Files{d.name: d.text, folder + "/.keep": ""}.Dir(t), "", folder)
		_, err := d.daemon.Inspect(root)
		require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
		guarded := func(draft *runtimeconfig.Draft) error {
			draft.Guard(d.daemon)
			return write(folder+"/ours.toml", "")(draft)
		}
		for _, edit := range []runtimeconfig.Edit{d.daemon.Ensure(addCrun), guarded} {
			_, err := runtimeconfig.NewPlan(root, "", edit)
			var refused *runtimeconfig.RefusedError
			require.ErrorAs(t, err, &refused)
			assert.Equal(t, d.name, refused.Findings[0].File)
		}
	}
}

func TestCertsFolderIsEnoughForMirrors(t *testing.T) {
	files := testnode.Files{containerdFile: "version = 3\n", certsFolder + "/_default/hosts.toml": "skip_verify = true\n"}
	dir := files.Dir(t)
	root := openParts(t, dir, certsFolder+"/.state", certsFolder)
	node, err := root.Discover(t.Context(), nil)
	require.NoError(t, err)
	edit := node.Daemon.(containerd.Daemon).ConfigureHosts("docker.io", addMirror)
	for _, isRerun := range []bool{false, true} {
		result, err := root.Change(t.Context(), "me", &ApplyOptions{Node: node}, edit)
		require.NoError(t, err)
		assert.Equal(t, isRerun, result.Plan.Empty())
		assert.Equal(t, []string{codeUnseen}, worries(result.Plan.Findings()))
	}
	assert.Regexp(t, `(?s)skip_verify.*localhost:5000`, read(t, root, certsFolder+"/docker.io/hosts.toml"))
	_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(node.Daemon))
	require.NoError(t, err)
	assert.Equal(t, files, testnode.Read(t, os.DirFS(dir)))

	// An owner that has also set config_path cannot leave from here.
	_, err = openParts(t, dir, root.state, "/").Change(t.Context(), "me", nil, version2.ConfigureHosts("a.io", addMirror))
	require.NoError(t, err)
	_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(version2))
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
	require.ErrorContains(t, err, containerdFile)
	owners, _, err := runtimeconfig.Owners(root, nil)
	require.NoError(t, err)
	assert.True(t, owners[0].Holds)
}

func TestAnIntentsRegistriesNeedOnlyTheirFolder(t *testing.T) {
	mirrors := runtimeconfig.Intent{Registries: []runtimeconfig.Registry{{Host: "a.io", Mirrors: []string{"https://b.io"}}}}
	for folder, daemon := range map[string]runtimeconfig.Daemon{certsFolder: version2, "/etc/containers": crio.Daemon{}} {
		files := testnode.Files{folder + "/other": ""}
		dir := files.Dir(t)
		root := openParts(t, dir, folder+"/.state", folder)
		result, err := root.Change(t.Context(), "me", nil, yield, daemon.Ensure(mirrors))
		require.NoError(t, err)
		assert.Contains(t, read(t, root, result.Plan.Files()[0].Path), "b.io")
		assert.Equal(t, []string{codeUnseen}, worries(result.Plan.Findings()))
		_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(daemon))
		require.NoError(t, err)
		assert.Equal(t, files, testnode.Read(t, os.DirFS(dir)))
	}
}

func TestCRIOsProgramsOnAnUnseenPath(t *testing.T) {
	root, daemon := openParts(t, testnode.Files{"/etc/crio/crio.conf": ""}.Dir(t), "", "/etc/crio"), crio.Daemon{Release: "1.33.0"}
	for _, r := range []runtimeconfig.Runtime{{Name: "a", Inherit: "crun"}, {Name: "a", Type: "io.containerd.kata.v2"}} {
		_, err := runtimeconfig.NewPlan(root, "", daemon.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{r}}))
		require.ErrorContains(t, err, "PATH has folders that are outside")
	}
	// As the default, NVIDIA's runtime has to wrap crun, and that is said in a file that is not mounted.
	_, err := runtimeconfig.NewPlan(root, "", nvidia.Ensure(daemon, nvidia.Options{Dir: "/opt", Default: "nvidia"}))
	require.ErrorContains(t, err, "/etc/nvidia-container-runtime/config.toml is outside")
}

func TestASecondFolderOfHostsThatIsUnseen(t *testing.T) {
	const text = "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\nconfig_path = '" + certsFolder + ":/opt/certs.d'\n"
	root := openParts(t, testnode.Files{containerdFile: text}.Dir(t), "", "/etc/containerd")
	daemon := containerd.Daemon{Release: "1.7.35", Args: []string{}}
	plan, err := runtimeconfig.NewPlan(root, "", daemon.ConfigureHosts("a.io", addMirror))
	require.NoError(t, err)
	assert.Equal(t, certsFolder+"/a.io/hosts.toml", plan.Files()[0].Path)
	require.Len(t, plan.Findings(), 1)
	assert.Equal(t, "/opt/certs.d", plan.Findings()[0].File)
}

func TestK0sWithoutItsMergedFile(t *testing.T) {
	const merged = "/run/k0s/containerd-cri.toml"
	dir := testnode.Files{
		"/etc/k0s/containerd.toml": "# k0s_managed=true\nversion = 2\nimports = ['" + merged + "']\n", merged: "version = 2\n",
	}.Dir(t)
	edit := containerd.Daemon{Release: "1.7.35"}.Ensure(addCrun)
	_, err := runtimeconfig.NewPlan(openParts(t, dir, "", "/etc/k0s"), "", edit)
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
	require.ErrorContains(t, err, merged)
	plan, err := runtimeconfig.NewPlan(openParts(t, dir, "", "/etc/k0s", "/run/k0s"), "", edit)
	require.NoError(t, err)
	assert.Equal(t, "/etc/k0s/containerd.d", path.Dir(plan.Files()[0].Path))
}

func TestAnUnseenImport(t *testing.T) {
	daemon := containerd.Daemon{Release: "2.2.7", Args: []string{}}
	const theirDefault = "[plugins.'io.containerd.cri.v1.runtime'.containerd]\ndefault_runtime_name = 'theirs'\n"
	for entry, needed := range map[string]string{
		"/opt/a.toml": "/opt/a.toml", "/opt/*.toml": "/opt/*.toml", "/etc/*/a.toml": "/etc/*/a.toml", "link.toml": "/opt/b.toml",
	} {
		text := "version = 3\nimports = ['" + entry + "']\n"
		open := func(text string) *Root {
			return openParts(t, testnode.Files{
				containerdFile: text, "/etc/containerd/link.toml -> /opt/b.toml": "",
				"/etc/containerd/conf.d/b.toml": "oom_score = 1\n",
			}.Dir(t), "", "/etc/containerd")
		}
		root := open(text)
		loaded, err := daemon.Inspect(root)
		require.NoError(t, err)
		require.Equal(t, []string{codeUnseen}, worries(loaded.Findings), entry)
		assert.Equal(t, needed, loaded.Findings[0].File)
		result, err := root.Change(t.Context(), "", nil, daemon.Ensure(addCrun))
		require.NoError(t, err)
		assert.Equal(t, []string{codeUnseen}, worries(result.Plan.Findings()))
		_, err = root.Change(t.Context(), "", nil, daemon.Ensure(runtimeconfig.Intent{Default: "absent"}))
		require.Error(t, err)

		_, err = daemon.Inspect(open(text + theirDefault))
		require.ErrorIs(t, err, runtimeconfig.ErrUnseen, "the import may well declare that runtime")
	}
}

func TestAPartlySeenUnit(t *testing.T) {
	const unit = "/usr/lib/systemd/system/docker.service"
	files := testnode.Files{
		"/etc/docker/daemon.json": "{}", "/etc/default/docker": "", "/etc/systemd/system/a": "", "/run/systemd/system/a": "",
		unit: "[Service]\nEnvironmentFile=/etc/default/docker\nExecStart=/usr/bin/dockerd --add-runtime a=/opt/a $OPTIONS\n",
	}
	all := []string{"/etc/systemd", "/run/systemd", "/etc/default", "/usr/lib", "/etc/docker"}
	for i, needed := range []string{"/etc/systemd/system", "/run/systemd/system", "/etc/default/docker"} {
		loaded, err := docker.Daemon{Release: "28.5.2"}.Inspect(openParts(t, files.Dir(t), "", slices.Delete(slices.Clone(all), i, i+1)...))
		require.NoError(t, err)
		require.Equal(t, []string{"docker.unknown-flags"}, worries(loaded.Findings))
		assert.Contains(t, loaded.Findings[0].Message, needed)
		assert.Contains(t, loaded.Runtimes, "a")
	}
	loaded, err := docker.Daemon{Release: "28.5.2"}.Inspect(openParts(t, files.Dir(t), "", all...))
	require.NoError(t, err)
	assert.Empty(t, loaded.Findings)
}

func TestK3sFolderIsEnoughForARuntime(t *testing.T) {
	const folder = "/var/lib/rancher/k3s/agent/etc/containerd"
	files := testnode.Load(t, "k3s-without-nvidia-cdi")
	files["/etc/rancher/k3s/config.yaml"] = ""
	dir, daemon := files.Dir(t), containerd.Daemon{Release: "1.7.35"}
	plan, err := runtimeconfig.NewPlan(openParts(t, dir, "", folder), "", daemon.Ensure(addCrun))
	require.NoError(t, err)
	assert.Equal(t, folder+"/config.toml.tmpl", plan.Files()[0].Path)

	asDefault := daemon.Ensure(runtimeconfig.Intent{Default: "nvidia"})
	_, err = runtimeconfig.NewPlan(openParts(t, dir, "", folder), "", asDefault)
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
	plan, err = runtimeconfig.NewPlan(openParts(t, dir, "", folder, "/etc/rancher/k3s"), "", asDefault)
	require.NoError(t, err)
	assert.Contains(t, plan.Diff(), "default-runtime: nvidia")
}

func TestAStateFolderThatTheDaemonWouldRead(t *testing.T) {
	dir := testnode.Files{containerdFile: "version = 3\nimports = ['conf.d/*']\n", "/etc/crio/crio.conf": ""}.Dir(t)
	for state, daemon := range map[string]runtimeconfig.Daemon{
		"/etc/crio/crio.conf.d/.state": crio.Daemon{Release: "1.33.0"}, "/etc/containerd/conf.d/.state": version2,
	} {
		_, err := openParts(t, dir, state, "/etc").Change(t.Context(), "me", nil, daemon.Ensure(addCrun))
		require.ErrorContains(t, err, "would read the state folder "+state)
	}
}

func TestNVIDIAWithAnUnseenToolkit(t *testing.T) {
	const gpu = "/sys/bus/pci/devices/0000:00:1e.0"
	files := testnode.Files{containerdFile: "version = 3\n", gpu + "/vendor": "0x10de\n", gpu + "/class": "0x030200\n"}
	root := openParts(t, files.Dir(t), "", "/etc/containerd", "/sys")
	findings := nvidia.Check(root, nil, nvidia.CheckOptions{})
	require.Len(t, findings, 1)
	assert.EqualValues(t, codeUnseen, findings[0].Code)
	_, err := runtimeconfig.NewPlan(root, "", nvidia.EnsureSpec(nil, nvidia.Scan(root, nvidia.ScanOptions{}), nvidia.SpecOptions{}))
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen)

	_, err = runtimeconfig.NewPlan(root, "", nvidia.Ensure(version2, nvidia.Options{Default: "nvidia"}))
	require.ErrorContains(t, err, "guessed")
	for _, opts := range []nvidia.Options{{Dir: "/opt/toolkit", Default: "nvidia"}, {}} {
		_, err = root.Change(t.Context(), "", nil, nvidia.Ensure(version2, opts))
		require.NoError(t, err)
		assert.Contains(t, read(t, root, containerdFile), "/opt/toolkit/nvidia-container-runtime")
	}
}

// With less of a node mounted, we may know less, but never find a fault that the whole node does not have.
func TestFewerMountsRaiseNoNewAlarm(t *testing.T) {
	compared := 0
	for name, release := range map[string]string{"containerd": "2.2.7", "docker": "28.5.2", "crio": "1.33.0"} {
		for _, c := range testnode.Cases(t, name) {
			if len(c.Args) > 0 {
				continue
			}
			dir, opts := c.Files.Dir(t), &DiscoverOptions{Daemon: runtimeconfig.DaemonName(name), Release: release}
			require.NoError(t, os.MkdirAll(dir+"/etc/"+name, 0o755))
			whole, err := diagnoseParts(t, openRoot(t, dir), opts)
			require.NoError(t, err)
			part, err := diagnoseParts(t, openParts(t, dir, "", "/etc/"+name), opts)
			if err != nil {
				require.ErrorIs(t, err, runtimeconfig.ErrUnseen, c.Name)
				continue
			}
			if slices.ContainsFunc(slices.Collect(maps.Keys(c.Files)), func(n string) bool { return strings.Contains(n, "systemd/") }) {
				continue // Its flags may name other files.
			}
			compared++
			for _, f := range part.Findings {
				if f.Code.Kind() != runtimeconfig.KindUncertain {
					assert.True(t, whole.Findings.Has(f.Code), "%s: %s", c.Name, f)
				}
			}
		}
	}
	assert.Greater(t, compared, 200)
}
