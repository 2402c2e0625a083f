package podman_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	vendor = "/usr/share/containers/containers.conf"
	system = "/etc/containers/containers.conf"
	dropIn = system + ".d/99-runtimeconfig.conf"
	anns   = "/home/ann/.config/containers/containers.conf"
)

func node(files testnode.Files) testnode.Files {
	all := testnode.Files{
		"/usr/bin/podman": "#!", "/usr/bin/conmon": "#!", "/usr/bin/crun": "#!", "/opt/a": "#!",
		"/etc/passwd": "root:x:0:0::/root:/bin/sh\nann:x:1000:1000::/home/ann:/bin/sh\n",
	}
	maps.Copy(all, files)
	return all
}

func apply(t *testing.T, files testnode.Files, edit runtimeconfig.Edit) testnode.Files {
	t.Helper()
	plan, err := runtimeconfig.NewPlan(files.FS(), "me", edit)
	require.NoError(t, err)
	return testnode.Read(t, plan.After())
}

func envOf(t *testing.T, daemon podman.Daemon, files testnode.Files) string {
	t.Helper()
	config, err := daemon.InEffect(files.FS())
	require.NoError(t, err)
	return strings.Join(config.Containers.Env, " ")
}

func TestEachReleaseReadsItsOwnFilesInOrder(t *testing.T) {
	files := node(nil)
	for name, item := range map[string]string{
		vendor: "vendor", system: "system", system + ".d/10.conf": "ten", system + ".d/9.conf": "nine",
		vendor + ".d/1.conf": "never", system + ".d/1.bak": "never",
		"/etc/containers/containers.rootless.conf": "rootless", anns: "ann", anns + ".d/1.conf": "anns",
		"/root/.config/containers/containers.conf": "root", "/srv/named.conf": "named",
	} {
		files[name] = "[containers]\nenv = ['" + item + "', {append = true}]\n"
	}
	for want, daemon := range map[string]podman.Daemon{
		"vendor system ten nine":                   {Release: "4.9.0"},
		"vendor system ten nine root":              {Release: "5.4.2"},
		"vendor system ten nine ann anns":          {Release: "5.4.2", User: "ann"},
		"vendor system ten nine rootless ann anns": {Release: "5.7.0", User: "ann"},
		"vendor system ten nine root named":        {Release: "5.4.2", Env: []string{"CONTAINERS_CONF_OVERRIDE=/srv/named.conf"}},
		"named":                                    {Release: "5.4.2", Env: []string{"CONTAINERS_CONF=/srv/named.conf"}},
	} {
		assert.Equal(t, want, envOf(t, daemon, files))
	}
}

func TestAListThatAppendsEndsUpAsAsked(t *testing.T) {
	daemon := podman.Daemon{Release: "5.4.2"}
	files := node(testnode.Files{system: "[containers]\nenv = ['A=1', {append = true}]\n"})
	for want, written := range map[string]string{"A=1 B=1": `env = ["B=1"]`, "B=1": "append = false"} {
		after := apply(t, files, daemon.Configure(func(c *podman.Config) error {
			c.Containers.Env = strings.Fields(want)
			return nil
		}))
		assert.Equal(t, want, envOf(t, daemon, after))
		assert.Contains(t, after[dropIn], written)
		assert.Equal(t, files[system], after[system])
	}
}

func TestAUsersEditStaysInTheirHome(t *testing.T) {
	daemon := podman.Daemon{Release: "5.4.2", User: "ann"}
	intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "a", Binary: "/opt/a"}}, Default: "a"}
	after := apply(t, node(nil), daemon.Ensure(intent))
	assert.Contains(t, after[anns+".d/99-runtimeconfig.conf"], `runtime = "a"`)

	roots, err := podman.Daemon{Release: "5.4.2"}.Inspect(after.FS())
	require.NoError(t, err)
	assert.Equal(t, "crun", roots.Default)

	_, err = podman.Daemon{User: "bob"}.Inspect(after.FS())
	assert.ErrorContains(t, err, `"bob"`)
}

func TestTheDropInIsReadAfterTheOneThatDecides(t *testing.T) {
	daemon := podman.Daemon{Release: "5.4.2"}
	files := node(testnode.Files{system + ".d/zz.conf": "[engine]\nruntime = 'crun'\n"})
	intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "a", Binary: "/opt/a"}}, Default: "a"}
	after := apply(t, files, daemon.Ensure(intent))
	loaded, err := daemon.Inspect(after.FS())
	require.NoError(t, err)
	assert.Equal(t, "a", loaded.Default)
	assert.Equal(t, files, apply(t, after, runtimeconfig.Revert(daemon)))
}

func TestFindings(t *testing.T) {
	const registries, storage = "/etc/containers/registries.conf", "/etc/containers/storage.conf"
	const overlay = "[storage]\ndriver = 'overlay'\n[storage.options]\n"
	for _, c := range []struct {
		name, release, file, text string
		want                      runtimeconfig.Code
	}{
		{"inert CDI folders", "5.4.2", system, "[engine]\ncdi_spec_dirs = ['/opt']", "podman.unknown-key"},
		{"CDI folders", "5.6.0", system, "[engine]\ncdi_spec_dirs = ['/opt']", ""},
		{"an early append", "4.3.1", system, "[containers]\nenv = [{append = true}]", "podman.wrong-type"},
		{"a long umask", "5.4.2", system, "[containers]\numask = '00022'", "podman.invalid-value"},
		{"a long umask, parsed", "5.6.0", system, "[containers]\numask = '00022'", ""},
		{"an early ifmissing", "5.0.3", system, "[engine]\npull_policy = 'ifmissing'", "podman.invalid-value"},
		{"ifmissing", "5.4.2", system, "[engine]\npull_policy = 'ifmissing'", ""},
		{"a CDI device", "5.4.2", system, "[containers]\ndevices = ['a.example/gpu=0']", ""},
		{"a CDI class of one letter", "5.4.2", system, "[containers]\ndevices = ['a.example/b=0']", "podman.invalid-value"},
		{"a conflict in a repeated prefix", "5.4.2", registries, `registry = [{prefix = "*.example", location = "b.example"},
			{location = "a.example"}, {prefix = "*.example", location = "a.example", insecure = true}]`, "containers.invalid"},
		{"a negative timeout", "5.4.2", system, "[engine]\nstop_timeout = -5", ""},
		{"Latin-1", "5.8.6", system, "# caf\xe9", "podman.syntax"},
		{"a runtime without a program", "5.4.2", system, "[engine.runtimes]\nb = ['/absent']", "podman.missing-binary"},
		{"a prefix without a host", "5.4.2", registries, "[[registry]]\nprefix = 'app'\nlocation = 'a.example'", "containers.ignored"},
		{"a prefix with one", "5.4.2", registries, "[[registry]]\nprefix = 'b.example/app'\nlocation = 'a.example'", ""},
		{"a store without roots", "5.4.2", storage, "[storage]\ndriver = 'vfs'", "containers.invalid"},
		{"no mount program", "5.6.0", storage, overlay + "mount_program = '/absent'", "containers.invalid"},
		{"no image store", "5.6.0", storage, overlay + "additionalimagestores = ['/opt', '/absent']", "containers.invalid"},
		{"both", "5.6.0", storage, overlay + "mount_program = '/opt/a'\nadditionalimagestores = ['/opt']", ""},
		{"an option that vfs lacks", "5.6.0", storage, "[storage]\ndriver = 'vfs'\noptions.mountopt = 'nodev'", "containers.invalid"},
		{"another driver's option", "5.6.0", storage, "[storage]\ndriver = 'vfs'\noptions.overlay.mount_program = '/absent'", ""},
		{"a default that is a missing path", "5.4.2", system, "[engine]\nruntime = '/absent'", "podman.undefined-default"},
		{"CNI", "4.9.0", system, "[network]\nnetwork_backend = 'cni'", ""},
		{"CNI, late", "5.4.2", system, "[network]\nnetwork_backend = 'cni'", "podman.deprecated-key"},
		{"a store with default roots", "5.6.0", storage, "[storage]\ndriver = 'vfs'", ""},
	} {
		loaded, err := podman.Daemon{Release: c.release}.Inspect(node(testnode.Files{c.file: c.text}).FS())
		require.NoError(t, err, c.name)
		if c.want == "" {
			assert.Empty(t, loaded.Findings, c.name)
			continue
		}
		require.NotEmpty(t, loaded.Findings, c.name)
		assert.Equal(t, c.want, loaded.Findings[0].Code, c.name)
		assert.Equal(t, c.file, loaded.Findings[0].File, c.name)
	}
}

func TestAnEmptyDefaultFollowsTheCgroupVersion(t *testing.T) {
	for want, cgroups := range map[string]string{"crun": "/sys/fs/cgroup/memory.stat", "runc": "/sys/fs/cgroup/memory/tasks"} {
		files := node(testnode.Files{system: "[engine]\nruntime = ''\n", "/usr/bin/runc": "#!", cgroups: ""})
		loaded, err := podman.Daemon{Release: "5.4.2"}.Inspect(files.FS())
		require.NoError(t, err)
		assert.Empty(t, loaded.Findings)
		assert.Equal(t, want, loaded.Default)
	}
}

func TestUpdateChangesOnlyWhatWasAsked(t *testing.T) {
	const before = "# Ours.\r\n[Containers]\r\nenv = ['A=1', {append = true}] # kept\r\nunknown = 1\r\nUmask = '0022'\r\n"
	doc, err := podman.Parse("containers.conf", []byte(before))
	require.NoError(t, err)
	doc, err = podman.Update(doc, func(c *podman.Config) error {
		assert.Equal(t, []string{"A=1"}, c.Containers.Env)
		c.Containers.Umask = "0077"
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(before, "0022", "0077", 1), string(doc.Bytes()))
}
