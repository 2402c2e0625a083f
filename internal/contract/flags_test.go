package contract

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	dockerUnit   = "/lib/systemd/system/docker.service"
	dockerEnv    = "/etc/sysconfig/docker"
	dockerDropIn = "/etc/systemd/system/docker.service.d/zz-runtimeconfig.conf"
	daemonJSON   = "/etc/docker/daemon.json"
)

var (
	editFlags = runtimeconfig.Policy{EditFlags: true}.For
	dockerd   = docker.Daemon{Release: "26.1.5"}
	crioD     = crio.Daemon{Release: "1.33.0"}
)

// started returns a node on which a packaged unit runs a command. More holds names and texts in turn.
func started(name, command string, more ...string) testnode.Files {
	files := testnode.Files{
		"/lib/systemd/system/" + name + ".service": "[Service]\nEnvironmentFile=-/etc/sysconfig/" + name + "\nExecStart=/usr/bin/" + command + "\n",
	}
	for _, program := range strings.Fields("runc crun conmon a b old containerd-shim-runc-v2") {
		files["/usr/bin/"+program] = "#!"
	}
	for pair := range slices.Chunk(more, 2) {
		files[pair[0]] = pair[1]
	}
	return files
}

func setDocker(change func(*docker.Config)) runtimeconfig.Edit {
	return dockerd.Configure(infallible(change))
}

func TestFlagsAreEdited(t *testing.T) {
	type intent = runtimeconfig.Intent
	type runtimes = []runtimeconfig.Runtime
	a := runtimes{{Name: "a", Binary: "/usr/bin/a"}}
	defaultA := dockerd.Ensure(intent{Runtimes: a, Default: "a"})
	oldDocker, ctd := docker.Daemon{Release: "20.10.24"}, containerd.Daemon{Release: "2.2.7"}
	const crioEnv = "/etc/sysconfig/crio"
	var golden strings.Builder
	for _, c := range []struct {
		name   string
		daemon runtimeconfig.Daemon
		files  testnode.Files
		edit   runtimeconfig.Edit
	}{
		{"a package's unit", dockerd, started("docker", "dockerd -H fd:// --default-runtime=runc \\\n  $OPTIONS --label 'n=%n'"), defaultA},
		{"an environment file", dockerd, started("docker", "dockerd $OPTIONS", dockerEnv, "# Ours.\nOPTIONS=\"--debug \\\n  --default-runtime runc\"\nX=1"), defaultA},
		{"a value in a variable", dockerd, started("docker", "dockerd --default-runtime=${RUNTIME}", dockerEnv, "RUNTIME=runc\r\n"), defaultA},
		{"a person's drop-in", dockerd, started("docker", "dockerd", "/etc/systemd/system/docker.service.d/override.conf",
			"[Service]\nExecStart=\nExecStart=/usr/bin/dockerd --default-runtime runc -D\n"), defaultA},
		{"a variable of the unit", dockerd, started("docker", "dockerd $OPTIONS\nEnvironment='OPTIONS=-D --default-runtime=runc'"), defaultA},
		{"OpenRC", dockerd, testnode.Files{
			"/etc/init.d/docker": "#!/sbin/openrc-run\ncommand=/usr/bin/dockerd\ncommand_args=\"${DOCKER_OPTS}\"\n",
			"/etc/conf.d/docker": "DOCKER_OPTS=\"--default-runtime=runc -D\"\n", "/usr/bin/a": "#!",
		}, defaultA},
		{"a runtime's program", dockerd, started("docker", "dockerd --add-runtime a=/usr/bin/old --add-runtime=b=/usr/bin/b"), dockerd.Ensure(intent{Runtimes: a})},
		{"a default that the file repeats", oldDocker, started("docker", "dockerd --add-runtime a=/usr/bin/old"), oldDocker.Ensure(intent{Runtimes: a, Default: "a"})},
		{"a runtime that no flag can state", dockerd, started("docker", "dockerd $OPTIONS", dockerEnv, "OPTIONS='--add-runtime a=/usr/bin/old -D'\n"),
			dockerd.Ensure(intent{Runtimes: runtimes{{Name: "a", Binary: "/usr/bin/a", Args: []string{"-x"}}}})},
		{"a runtime goes", dockerd, started("docker", "dockerd --add-runtime a=/usr/bin/a --default-runtime a --add-runtime b=/usr/bin/b"),
			dockerd.Ensure(intent{Remove: []string{"a"}, Default: "b"})},
		{"lists", dockerd, started("docker", "dockerd $OPTIONS", dockerEnv,
			"OPTIONS='--exec-opt native.cgroupdriver=cgroupfs --registry-mirror=https://old.example --insecure-registry old.example'\n"),
			dockerd.Ensure(intent{CgroupDriver: "systemd", Registries: []runtimeconfig.Registry{
				{Host: "docker.io", Mirrors: []string{"https://new.example"}}, {Host: "new.example", Insecure: true},
			}})},
		{"other shapes", dockerd, started("docker", "dockerd -D -lwarn --log-driver=json-file --log-opt max-size=1m --log-opt max-file=2 --default-ulimit nofile=1:2"),
			setDocker(func(c *docker.Config) {
				c.Debug, c.LogLevel, c.LogDriver = ptr.To(false), "error", "local"
				c.LogOpts = map[string]string{"max-size": "5m", "compress": "true"}
				c.DefaultUlimits = map[string]docker.Ulimit{"nofile": {Name: "nofile", Soft: ptr.To[int64](3), Hard: ptr.To[int64](4)}}
			})},
		{"text for a unit", dockerd, started("docker", "dockerd --label a=1"), setDocker(func(c *docker.Config) { c.Labels = []string{`a=$X %n "q" \ ;`} })},
		{"text for an environment file", dockerd, started("docker", "dockerd $OPTIONS", dockerEnv, "OPTIONS=--label=a=1\n"),
			setDocker(func(c *docker.Config) { c.Labels = []string{"a=$(id) `id` 'q'"} })},
		{"CRI-O's flags", crioD, started("crio", "crio --default-runtime crun --cgroup-manager=cgroupfs --pause-image old.example/pause"),
			crioD.Ensure(intent{Runtimes: a, Default: "a", CgroupDriver: "systemd", PauseImage: "new.example/pause"})},
		{"CRI-O's variables", crioD, started("crio", "crio\nEnvironment=CONTAINER_PAUSE_IMAGE=old.example/pause", crioEnv, "CONTAINER_DEFAULT_RUNTIME=crun\n"),
			crioD.Ensure(intent{Runtimes: a, Default: "a", PauseImage: "new.example/pause"})},
		{"CRI-O's handlers", crioD, started("crio", "crio $OPTIONS", crioEnv, "OPTIONS=\"--runtimes a:/usr/bin/old:/run/a,b:/usr/bin/b:/run/b\"\n"), crioD.Ensure(intent{Runtimes: a})},
		{"CRI-O's list", crioD, started("crio", "crio --cdi-spec-dirs /a --cdi-spec-dirs /b"), crioD.Ensure(intent{CDISpecDirs: []string{"/c", "/d"}})},
		{"CRI-O of any release", crio.Daemon{}, started("crio", "crio --default-runtime runc"), crio.Daemon{}.Ensure(intent{Runtimes: a, Default: "a"})},
		{"containerd of any release", containerd.Daemon{}, started("containerd", "containerd --address=/run/a.sock"),
			containerd.Daemon{}.Configure(infallible(func(c *containerd.Config) { c.GRPC.Address = "/run/b.sock" }))},
		{"containerd", ctd, started("containerd", "containerd -l debug"), ctd.Configure(infallible(func(c *containerd.Config) { c.Debug.Level = "warn" }))},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := runtimeconfig.NewPlan(c.files.FS(), "owner", c.edit)
			require.ErrorContains(t, err, "-edit-flags")

			p := plan(t, c.files, "owner", editFlags(c.edit))
			fmt.Fprintf(&golden, "=== %s\n%s", c.name, p.Diff())
			assert.Equal(t, runtimeconfig.Restart, p.Activation())
			assert.Equal(t, strings.Contains(p.Diff(), ".service.d/"), p.Findings().Has("plan.daemon-reload"))
			after := testnode.Read(t, p.After())
			assert.True(t, plan(t, after, "owner", editFlags(c.edit)).Empty())
			assert.Empty(t, plan(t, after, "another", c.edit).Diff(), "the daemon has what was asked")
			owners, findings, err := runtimeconfig.Owners(after.FS(), c.daemon)
			require.NoError(t, err)
			assert.True(t, owners[0].Holds && len(findings) == 0, "%+v %v", owners, findings)

			revert := plan(t, after, "owner", runtimeconfig.Revert(c.daemon))
			assert.Equal(t, c.files, testnode.Read(t, revert.After()))
			assert.Equal(t, runtimeconfig.Restart, revert.Activation())
		})
	}
	testnode.Golden(t, "testdata/flags.golden", golden.String())
}

func TestSomeFlagsAreNotEdited(t *testing.T) {
	local := setDocker(func(c *docker.Config) { c.LogDriver = "local" })
	given := docker.Daemon{Release: dockerd.Release, Args: []string{"--log-driver=none"}}
	for cause, c := range map[string]struct {
		files testnode.Files
		edit  runtimeconfig.Edit
	}{
		"not read from a system service": {testnode.Files{}, given.Configure(infallible(func(c *docker.Config) { c.LogDriver = "local" }))},
		"made at run time":               {started("docker", "dockerd $O\nEnvironmentFile=/run/o", "/run/o", "O=--log-driver=none"), local},
		"an init script's flags":         {testnode.Files{"/etc/init.d/docker": "#!/bin/sh\n/usr/bin/dockerd --log-driver=none\n"}, local},
		"control character":              {started("docker", "dockerd --label a=1"), setDocker(func(c *docker.Config) { c.Labels = []string{"a=\nExecStartPre=/x"} })},
		"has a secret": {
			started("docker", "dockerd --https-proxy http://proxy.example"),
			setDocker(func(c *docker.Config) { c.Proxies.HTTPS = "http://user:hunter2@proxy.example" }),
		},
		"would break": {started("docker", "dockerd --default-runtime runc"), dockerd.Ensure(runtimeconfig.Intent{Default: "absent"})},
	} {
		_, err := runtimeconfig.NewPlan(c.files.FS(), "owner", editFlags(c.edit))
		require.ErrorAs(t, err, new(*runtimeconfig.RefusedError), cause)
		assert.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestADropInIsAsPrivateAsItsUnit(t *testing.T) {
	node := started("docker", "dockerd --log-driver=none").FS()
	node[dockerUnit[1:]].Mode = 0o600
	p, err := runtimeconfig.NewPlan(node, "", editFlags(setDocker(func(c *docker.Config) { c.LogDriver = "local" })))
	require.NoError(t, err)
	require.Len(t, p.Files(), 1)
	assert.EqualValues(t, 0o600, p.Files()[0].Mode)
}

func TestAValueThatAFlagHidesIsPutIntoEffect(t *testing.T) {
	files := started("crio", "crio --pause-image old", "/etc/crio/crio.conf", "[crio.image]\npause_image = 'new'\n")
	after := apply(t, files, "owner", editFlags(crioD.Configure(infallible(func(c *crio.Config) { c.Image.PauseImage = "new" }))))
	loaded, err := crioD.InEffect(after.FS())
	require.NoError(t, err)
	assert.Equal(t, "new", loaded.Image.PauseImage)
}

func TestARevertKeepsAPersonsFlag(t *testing.T) {
	const flags = "--default-runtime=runc --log-driver=none"
	edit := editFlags(dockerd.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "a", Binary: "/usr/bin/a"}}, Default: "a"}))
	for file, files := range map[string]testnode.Files{
		dockerEnv:    started("docker", "dockerd $OPTIONS", dockerEnv, "OPTIONS='"+flags+"'\n"),
		dockerDropIn: started("docker", "dockerd "+flags),
	} {
		after := apply(t, files, "owner", edit)
		after[file] = strings.Replace(after[file], "none", "local -D", 1)
		assert.Empty(t, plan(t, after, "owner", edit).Diff())

		revert := plan(t, after, "owner", runtimeconfig.Revert(dockerd))
		assert.Contains(t, testnode.Read(t, revert.After())[file], "--default-runtime=runc --log-driver=local -D")
		assert.False(t, revert.Findings().Has("plan.kept"), revert.Findings())
	}
}

func TestARerunFollowsThePackagesNewFlags(t *testing.T) {
	edit := editFlags(setDocker(func(c *docker.Config) { c.LogDriver = "local" }))
	files := apply(t, started("docker", "dockerd --log-driver=none"), "owner", edit)
	maps.Copy(files, started("docker", "dockerd --log-driver=none --live-restore"))
	assert.Contains(t, apply(t, files, "owner", edit)[dockerDropIn], "--log-driver=local --live-restore")
}

// TestOwnersShareFlags has owners of one line come, run again and leave in any order.
func TestOwnersShareFlags(t *testing.T) {
	const flags = "--log-driver=none --log-level warn --insecure-registry old.example"
	insecure := func(host string) func(*docker.Config) {
		return func(c *docker.Config) { c.InsecureRegistries = withItem(c.InsecureRegistries, host) }
	}
	local := func(c *docker.Config) { c.LogDriver = "local" }
	wishes := []func(*docker.Config){
		local, local, func(c *docker.Config) { c.LogLevel = "error" }, insecure("a.example"), insecure("a.example"), insecure("b.example"),
	}
	for seed := range uint64(30) {
		original := []testnode.Files{
			started("docker", "dockerd "+flags, daemonJSON, "{}\n"),
			started("docker", "dockerd $OPTIONS", dockerEnv, "OPTIONS='"+flags+"'\n"),
			started("docker", "dockerd $OPTIONS\nEnvironment='OPTIONS="+flags+"'"),
		}[seed%3]
		random, files := rand.New(rand.NewPCG(seed, 0)), original
		present, history := map[int]bool{}, fmt.Sprint("seed ", seed)
		step := func(i int, stays bool) {
			edit := runtimeconfig.Revert(dockerd)
			if stays {
				edit = editFlags(setDocker(wishes[i]))
			}
			history += fmt.Sprint(", ", i, " ", stays)
			p := plan(t, files, fmt.Sprint("owner-", i), edit)
			require.False(t, stays && present[i] && p.Diff() != "", "%s\n%s", history, p.Diff())
			require.Equal(t, p.Diff() != "", p.Activation() == runtimeconfig.Restart, history)
			files, present[i] = testnode.Read(t, p.After()), stays

			want := docker.Config{LogDriver: "none", LogLevel: "warn", InsecureRegistries: []string{"old.example"}}
			for i, wish := range wishes {
				if present[i] {
					wish(&want)
				}
			}
			got, err := dockerd.InEffect(files.FS())
			require.NoError(t, err, history)
			require.Equal(t, want.LogDriver+want.LogLevel, got.LogDriver+got.LogLevel, history)
			require.ElementsMatch(t, want.InsecureRegistries, got.InsecureRegistries, history)
		}
		for range 8 {
			step(random.IntN(len(wishes)), random.IntN(4) > 0)
		}
		for _, i := range random.Perm(len(wishes)) {
			step(i, false)
		}
		require.Equal(t, original, files, history)
	}
}

func TestTheHostsConflictIsFixedByFlag(t *testing.T) {
	const loopback, open = "tcp://127.0.0.1:2375", "tcp://0.0.0.0:2376"
	const tls = `, "tlsverify": true, "tlscacert": "/usr/bin/a", "tlscert": "/usr/bin/a", "tlskey": "/usr/bin/a"`
	for _, c := range []struct {
		flags, hosts, rest string
		// want is nil where only a person may decide.
		want []string
	}{
		{"-H fd://", `"unix:///var/run/docker.sock", "` + loopback + `"`, "", []string{"unix:///var/run/docker.sock", loopback}},
		{"-H fd:// --host=unix:///run/b.sock", `"` + loopback + `"`, "", []string{loopback, "fd://", "unix:///run/b.sock"}},
		{"-H fd://", `"` + open + `"`, tls, []string{open, "fd://"}},
		{"-H fd://", `"` + open + `"`, "", nil},
		{"-H fd:// -H tcp://127.0.0.1:1", `"` + loopback + `"`, "", nil},
		{"-H fd:// --label %H", `"` + loopback + `"`, "", nil},
	} {
		files := started("docker", "dockerd "+c.flags+" --live-restore", daemonJSON, `{"hosts": [`+c.hosts+`]`+c.rest+`}`)
		loaded, err := dockerd.Inspect(files.FS())
		require.NoError(t, err)
		require.Equal(t, runtimeconfig.Exits, loaded.Outcome)
		assert.True(t, plan(t, files, "", loaded.Findings.Fix()).Empty())
		conflict := loaded.Findings.Errors()[0]
		assert.Equal(t, c.want != nil, strings.Contains(conflict.Remedy, "-edit-flags"), c)

		fixed := apply(t, files, "", editFlags(loaded.Findings.Fix()))
		if c.want == nil {
			assert.Equal(t, files, fixed)
			continue
		}
		got, err := dockerd.InEffect(fixed.FS())
		require.NoError(t, err, c)
		assert.Equal(t, c.want, got.Hosts)
		assert.True(t, *got.LiveRestore)
		assert.Equal(t, files[dockerUnit], fixed[dockerUnit])
	}
}
