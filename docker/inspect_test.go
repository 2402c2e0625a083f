package docker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// nodeWith returns a node whose service passes flags, and that has the program /usr/bin/oci.
func nodeWith(file, flags string) testnode.Files {
	return testnode.Files{daemonJSON: file, unitFile: "[Service]\nExecStart=/usr/bin/dockerd " + flags + "\n", "/usr/bin/oci": "#!/bin/sh\n"}
}

// codes lists the errors and warnings, without "docker.".
func codes(findings runtimeconfig.Findings) string {
	var list []string
	for _, f := range findings {
		if f.Severity != runtimeconfig.SeverityInfo {
			list = append(list, strings.TrimPrefix(string(f.Code), "docker."))
		}
	}
	return strings.Join(list, " ")
}

func TestWhatStopsWhichRelease(t *testing.T) {
	for _, c := range []struct{ release, file, flags, code string }{
		{"25.0.6", `{"cdi-spec-dirs": []}`, "", ""},
		{"24.0.9", `{"cdi-spec-dirs": []}`, "", "future-key"},
		{"20.10.24", `{"proxies": {"no-proxy": "a"}}`, "", "future-key"},
		{"23.0.5", `{"default-network-opts": {"overlay": {}}}`, "", "future-key"},
		{"23.0.5", `{"default-network-opts": {"bridge": {}}}`, "", ""}, // "bridge" is an option too
		{"24.0.9", `{"default-network-opts": {"bridge": {}}}`, "", ""},
		{"26.0.0", `{"oom-score-adjust": 0}`, "", "removed-key"},
		{"25.0.0", `{"oom-score-adjust": 1}`, "", "bad-value"},
		{"28.0.0", `{"api-cors-header": "*"}`, "", "bad-value"},
		{"29.2.0", `{"nri-opts": {"enabled": true}}`, "", "unknown-key"},
		{oldest, `{"resolv-conf": {}}`, "", "wrong-type"},
		{newest, `{"validate": true}`, "", "bad-value"},
		{newest, `{"mtu": 99999999999999999999}`, "", "wrong-type"},
		{newest, `{"min-api-version": "v1.40"}`, "", "bad-value"},
		{newest, "{\"labels\": [\"a=\xff\"]}", "", "syntax"},
		{oldest, "{\"labels\": [\"a=\xff\"]}", "", ""},
		{newest, "\xff\xfe{\x00}\x00", "", ""},
		{oldest, "\xff\xfe{\x00}\x00", "", "syntax"},
		{newest, "{\x00}\x00", "", "syntax"},
		{newest, "// nothing\n", "", "syntax"},

		{newest, `{"proxies": {"no-proxy": "a"}}`, "--no-proxy b", "flag-conflict"},
		{newest, `{"proxies": {"no-proxy": "a"}}`, "--http-proxy b", ""},
		{newest, `{"host-gateway-ips": []}`, "--host-gateway-ip 192.0.2.1", "flag-conflict"},
		{"27.2.0", `{}`, "--feature cdi", "bad-argument"},
		{"27.3.0", `{}`, "--feature cdi", ""},
		{newest, `{}`, "--default-network-opt bridge=a", "bad-argument"},
		{newest, `{}`, "--default-ulimit nofile=2:1", "bad-argument"},
		{newest, `{}`, "--default-address-pool base=10.1.0.0/16,size=24 --mtu 0x500 -D=false -svfs", ""},
		{newest, `{}`, "--default-runtim runc", "bad-argument"},
		{newest, `{}`, "--version", "bad-argument"},
		{newest, `{}`, "--config-file /etc/none.json", "missing-file"},
		{newest, `{"bogus": 1}`, "--config-file=", ""},

		{"24.0.7", `{"registry-mirrors": ["https://m.example/hub"]}`, "", "bad-value"},
		{"24.0.8", `{"registry-mirrors": ["https://m.example/hub"]}`, "", ""},
		{newest, `{"registry-mirrors": ["m.example"]}`, "", "bad-value"},
		{newest, `{"insecure-registries": ["http://r.example:5000", "10.0.0.0/8", "[::1]:5000"]}`, "", ""},
		{newest, `{"insecure-registries": ["*.example"]}`, "", "bad-value"},
		{oldest, `{"hosts": ["/run/docker.sock"]}`, "", "bad-value"},
		{newest, `{"dns": ["dns.example"]}`, "", "bad-value"},
		{newest, `{"dns-search": ["123"]}`, "", "bad-value"},
		{"24.0.9", `{"log-level": "warning"}`, "", ""},
		{"25.0.0", `{"log-level": "warning"}`, "", "bad-value"},
		{newest, `{"labels": ["com.docker.x=1"]}`, "", "bad-value"},
		{newest, `{"labels": ["a=1", "a=2"]}`, "", "incompatible-options"},
		{newest, `{"node-generic-resources": ["gpu=a", "gpu=1"]}`, "", "incompatible-options"},
		{newest, `{"default-address-pools": [{"base": "10.0.0.0/16", "size": 8}]}`, "", "bad-value"},
		{"28.1.0", `{"builder": {"gc": {"defaultKeepStorage": "much"}}}`, "", ""},
		{"28.2.0", `{"builder": {"gc": {"defaultKeepStorage": "much"}}}`, "", "bad-value"},
		{oldest, `{"builder": {"gc": {"enabled": true, "policy": []}}, "builder": {"gc": {"defaultKeepStorage": "much"}}}`, "", "bad-value"},
		{"27.5.0", `{"exec-opts": ["native.cgroupdriver=cgroupfs", "native.cgroupdriver=zz"]}`, "", ""},
		{"28.0.0", `{"exec-opts": ["native.cgroupdriver=cgroupfs", "native.cgroupdriver=zz"]}`, "", "bad-value"},
		{newest, `{"cgroup-parent": "/docker"}`, "--exec-opt native.cgroupdriver=systemd", "incompatible-options"},

		{newest, `{"log-driver": "journald"}`, "--log-opt max-size=1m", "bad-value"},
		{"29.4.0", `{"log-driver": "local", "log-opts": {"tag": "x"}}`, "", "bad-value"},
		{"29.5.0", `{"log-driver": "local", "log-opts": {"tag": "x"}}`, "", ""},
		{newest, `{"log-opts": {"max-buffer-size": "4m"}}`, "", "incompatible-options"},
		{newest, `{"log-driver": "fluentd", "log-opts": {"fluentd-retry-wait": "5"}}`, "", "bad-value"},
		{newest, `{"log-driver": "gelf", "log-opts": {"tag": "x"}}`, "", "incompatible-options"},
		{newest, `{"log-driver": "gelf", "log-opts": {"gelf-address": "udp://127.0.0.1"}}`, "", "bad-value"},
		{newest, `{"log-driver": "gelf", "log-opts": {"gelf-address": "tcp://h:1", "gelf-compression-type": "gzip"}}`, "", "incompatible-options"},
		{newest, `{"log-driver": "syslog", "log-opts": {"syslog-facility": "local9"}}`, "", "bad-value"},
		{newest, `{"log-driver": "syslog", "log-opts": {"syslog-address": "unix:///run/none"}}`, "", "missing-file"},
		{newest, `{"log-driver": "loki", "log-opts": {"loki-url": "x"}}`, "", "missing-plugin"},

		{"23.0.5", `{"storage-driver": "overlay2", "storage-opts": ["overlay2.override_kernel_check=true"]}`, "", ""},
		{"24.0.0", `{"storage-driver": "overlay2", "storage-opts": ["overlay2.override_kernel_check=true"]}`, "", "bad-value"},
		{"25.0.0", `{"storage-driver": "devicemapper"}`, "", "bad-value"},
		{oldest, `{"storage-driver": "overlay3"}`, "", "missing-plugin"},
		{newest, `{"storage-driver": "overlayfs"}`, "", ""},
		{newest, `{"storage-driver": "overlay2", "features": {"containerd-snapshotter": true}}`, "", "incompatible-options"},

		{newest, `{"tlsverify": false, "tlscert": "/usr/bin/oci"}`, "", "incompatible-options"},
		{newest, `{"tlsverify": true, "tlscert": "/usr/bin/oci", "tlskey": "/usr/bin/oci", "tlscacert": "/none"}`, "", "missing-file"},
		{oldest, `{"seccomp-profile": "unconfined"}`, "", "missing-file"},
		{newest, `{"seccomp-profile": "unconfined"}`, "", ""},
		{newest, `{"userland-proxy-path": "docker-proxy"}`, "", "bad-value"},
		{newest, `{"bogus": {"icc": false}}`, "--iptables=false", "incompatible-options"},
		{"26.1.4", `{"ip6tables": true}`, "", "incompatible-options"},
		{"27.0.3", `{"ip6tables": true}`, "", ""},
		{"26.1.4", `{"ip6tables": true, "experimental": true}`, "", ""},
		{"26.1.4", `{"ip6tables": true, "experimental": true, "iptables": false}`, "", "incompatible-options"},
		{"27.0.3", `{"ip6tables": true, "iptables": false}`, "", ""},
		{oldest, `{"ipv6": true}`, "", "incompatible-options"},
		{newest, `{"ipv6": true}`, "", ""},
		{newest, `{"bip": "10.9.0.0/24"}`, "", "bad-value"},
		{newest, `{"bip": "10.9.0.1/24", "default-gateway": "10.8.0.1"}`, "", "incompatible-options"},
		{newest, `{"bip": "10.9.0.1/24"}`, "-b none", "incompatible-options"},
		{oldest, `{"cluster-advertise": "eth0:2376"}`, "", "incompatible-options"},

		{newest, `{"runtimes": {"a": {"path": "oci", "path": null}}}`, "", ""},
		{oldest, `{"runtimes": {"a": {"path": "/none", "runtimeArgs": ["-v"]}}}`, "--default-runtime a", "missing-binary"},
		{newest, `{"runtimes": {"a/b": {"path": "oci", "runtimeArgs": ["-v"]}}}`, "", "bad-runtime"},
		{oldest, `{"runtimes": {"": {"path": "oci", "runtimeArgs": ["-v"]}}}`, "", "bad-runtime"},
		{newest, `{"runtimes": {"a": {"runtimeType": "io.containerd.runc.v2", "options": {"SystemdCgroup": "yes"}}}}`, "", "wrong-type"},
	} {
		t.Run(c.release+" "+c.file+" "+c.flags, func(t *testing.T) {
			got := inspect(t, docker.Daemon{Release: c.release}, nodeWith(c.file, c.flags).FS())
			assert.Equal(t, c.code, codes(got.Findings.Errors()), got.Findings)
			assert.Equal(t, c.code == "", got.Outcome == runtimeconfig.Runs)
			for _, f := range got.Findings.Errors() {
				assert.NotZero(t, f.Line, f)
				assert.NotEmpty(t, f.Remedy, f)
			}
		})
	}
}

func TestFindingsAndTheirFixes(t *testing.T) {
	const unfixed = ""
	for _, c := range []struct{ release, file, flags, codes, fixed string }{
		{newest, `{"debug": true, "hosts": [], "mtu": 1}`, "-D -H fd://", "flag-conflict flag-conflict", `{"mtu": 1}`},
		{newest, `{"debug": true, "mtu": 1, "debug": true}`, "-D", "flag-conflict repeated-key", `{"mtu": 1}`},
		{newest, `{"log-opts": {"max-file": 3}, "debug": "true", "mtu": "1400"}`, "", "wrong-type wrong-type wrong-type",
			`{"log-opts": {"max-file": "3"}, "debug": true, "mtu": 1400}`},
		{newest, `{"debug": "yes"}`, "", "wrong-type", unfixed},
		{newest, "\ufeff" + `{"live_restore": true, "log-opt": {"max-size": "1m"}}`, "", "unknown-key unknown-key",
			"\ufeff" + `{"live-restore": true, "log-opts": {"max-size": "1m"}}`},
		{newest, `{"proxies": {"httpProxy": "a"}}`, "", "unknown-key", `{"proxies": {"http-proxy": "a"}}`},
		{newest, `{"ipv4": true}`, "", "unknown-key", unfixed},
		{newest, `{"Debug": true}`, "-D", "unknown-key", unfixed},
		{newest, `{"graph": "/d", "cluster-store": "x"}`, "", "removed-key removed-key", `{"data-root": "/d"}`},
		{oldest, `{"graph": "/d"}`, "", "deprecated", `{"data-root": "/d"}`},
		{oldest, "\ufeff{\"dns\": [\"192.0.2.1\",],\n}", "", "syntax syntax", "{\"dns\": [\"192.0.2.1\"]\n}"},
		{oldest, "\n", "", "syntax", "{}\n"},
		{oldest, `{} {"debug": true}`, "", "ignored-text", unfixed},
		{oldest, `{"default-runtime": "a"}`, "--add-runtime a=oci", "undefined-default", `{"default-runtime": "a", "runtimes": {"a": {"path": "oci"}}}`},
		{newest, `{"runtimes": {"a": {"path": "oci", "args": ["--debug"]}}}`, "", "ignored-args", `{"runtimes": {"a": {"path": "oci", "runtimeArgs": ["--debug"]}}}`},
		{newest, `{"runtimes": {"a": {"path": "oci", "args": ["a;b"]}}}`, "", "ignored-args", unfixed},
		{newest, `{"runtimes": {"a": {"path": "oci", "args": ["--root=/run/a"]}}}`, "", "ignored-args", unfixed},
		{newest, `{"runtimes": {"a": {"path": "oci", "args": ["--rootless", "true"]}}}`, "", "ignored-args", unfixed},
		{newest, `{"runtimes": {"a": {"path": "oci", "runtimeArg": []}}}`, "", "ignored-key", unfixed},
		{oldest, `{"runtimes": {"a": {"runtimeType": "a.b"}}}`, "", "ignored-key bad-runtime", unfixed},
		{oldest, `{"runtimes": {"io.containerd.runc.v2": {"path": "oci"}}}`, "", "ignored-key", unfixed},
		{newest, `{"runtimes": {"a": {"path": "oci"}}}`, "--add-runtime a=/other", "flag-runtime", unfixed},
		{newest, `{"runtimes": {"a": {"path": "/none"}, "b": {"runtimeType": "io.containerd.kata.v2"}}}`, "", "missing-binary missing-binary", unfixed},
		{newest, `{"host": ["tcp://0.0.0.0"], "http-proxy": "a"}`, "", "ignored-key ignored-key", unfixed},
		{newest, `{"allow-nondistributable-artifacts": [], "mtu": 1}`, "", "ignored-key", `{"mtu": 1}`},
		{"", `{"oom-score-adjust": 1}`, "", "deprecated unknown-release", unfixed},
		{"31.0.0", `{"later": 1}`, "", "unknown-key untested-release", unfixed},
	} {
		t.Run(c.release+" "+c.file+" "+c.flags, func(t *testing.T) {
			daemon, node := docker.Daemon{Release: c.release}, nodeWith(c.file, c.flags).FS()
			findings := inspect(t, daemon, node).Findings
			require.Equal(t, c.codes, codes(findings), findings)
			fix := plan(t, node, "", findings.Fix())
			if c.fixed == unfixed {
				assert.Empty(t, fix.Diff())
				return
			}
			assert.Equal(t, c.fixed, testnode.Read(t, fix.After())[daemonJSON])
			assert.Empty(t, codes(inspect(t, daemon, fix.After()).Findings))
			assert.Empty(t, plan(t, fix.After(), "", findings.Fix()).Diff())
		})
	}
}

func TestHealthyNodesGetNoWarning(t *testing.T) {
	toolkit := `{"default-runtime": "nvidia", "runtimes": {"nvidia": {"args": [], "path": "oci"}}, "features": {"cdi": true}}`
	for _, release := range []string{"", oldest, "23.0.5", "24.0.9", "25.0.6", "27.5.0", "28.5.2", newest, "30.0.0"} {
		for _, node := range []testnode.Files{{}, nodeWith(typical, "-H fd:// --containerd=/run/containerd/containerd.sock"), nodeWith(toolkit, "")} {
			got := inspect(t, docker.Daemon{Release: release}, node.FS())
			assert.Equal(t, runtimeconfig.Runs, got.Outcome)
			assert.Empty(t, codes(got.Findings), "%s: %v", release, got.Findings)
		}
	}
}

func TestFlagConflictNode(t *testing.T) {
	daemon, files := docker.Daemon{Release: oldest}, testnode.Load(t, "docker-flag-conflict")
	findings := inspect(t, daemon, files.FS()).Findings
	require.Equal(t, "flag-conflict", codes(findings))
	assert.Equal(t, daemonJSON+":4:3", findings[0].Position.String())
	assert.Equal(t, "[/etc/sysconfig/docker:2:10]", fmt.Sprint(findings[0].Related))

	fixed := plan(t, files.FS(), "", findings.Fix()).After()
	files[daemonJSON] = strings.Replace(files[daemonJSON], "  \"default-runtime\": \"runc\",\n", "", 1)
	require.Equal(t, files, testnode.Read(t, fixed))

	added := plan(t, fixed, "gpu", daemon.Ensure(runtimeconfig.Intent{Default: "nvidia", Runtimes: []runtimeconfig.Runtime{
		{Name: "nvidia", Binary: "/etc/docker-runtimes.d/nvidia"}, {Name: "nvidia-cdi", Binary: "/usr/bin/nvidia-container-runtime.cdi"},
	}}))
	assert.Empty(t, added.Findings())
	assert.Equal(t, runtimeconfig.Restart, added.Activation())
	assert.NotRegexp(t, `default-runtime|"nvidia"`, testnode.Read(t, added.After())[daemonJSON])
	got := inspect(t, daemon, added.After())
	assert.Equal(t, "nvidia", got.Default)
	assert.Equal(t, "/etc/docker-runtimes.d/nvidia", got.Runtimes["nvidia"].Binary)
	assert.Equal(t, "/run/docker/runtimes.env", got.Runtimes["nvidia"].Position.File)
	assert.Contains(t, got.Runtimes, "nvidia-cdi")
	assert.Equal(t, files, testnode.Read(t, plan(t, added.After(), "gpu", runtimeconfig.Revert(daemon)).After()))
}

func TestSettings(t *testing.T) {
	files := nodeWith(`{
  "log-driver": "local",
  "log-driver": "splunk",
  "log-opts": {"splunk-token": "hunter2"},
  "mtu": 0,
  "exec-opts": ["native.cgroupdriver=systemd"],
  "proxies": {"http-proxy": "http://user:hunter2@proxy.example"},
  "runtimes": {"a": {"Path": "oci", "args": []}, "b": {"runtimeType": "io.containerd.runc.v2", "options": {"BinaryName": "crun"}}}
}`, "-l debug -l warn --add-runtime a=/flag --add-runtime b=/flag --default-ulimit nofile=1:2\nEnvironment=HTTP_PROXY=http://other.example NO_PROXY=localhost")
	files["/sys/fs/cgroup/memory/tasks"] = ""
	var text strings.Builder
	for _, setting := range inspect(t, docker.Daemon{Release: newest}, files.FS()).Settings {
		fmt.Fprintln(&text, setting)
	}
	assert.NotContains(t, text.String(), "hunter2")
	testnode.Golden(t, "testdata/settings.golden", text.String())
}

func TestFindingsHoldNoSecret(t *testing.T) {
	node := nodeWith(`{"registry-mirrors": ["https://user:hunter2@m.example"], "proxies": {"http-proxy": "http://user:hunter2@p"}}`,
		"--http-proxy http://user:hunter2@p --log-opts=splunk-token=hunter2 --mtu password=hunter2")
	findings := inspect(t, docker.Daemon{Release: newest}, node.FS()).Findings
	assert.Equal(t, "bad-argument bad-argument flag-conflict bad-value", codes(findings))
	assert.NotContains(t, fmt.Sprintf("%+v", findings), "hunter2")
}

func TestCDI(t *testing.T) {
	standard := []string{"/etc/cdi", "/var/run/cdi"}
	for _, c := range []struct {
		release, file, flags string
		want                 runtimeconfig.CDI
	}{
		{"24.0.9", `{"features": {"cdi": true}}`, "", runtimeconfig.CDI{SpecDirs: []string{}}},
		{"28.1.1", `{}`, "", runtimeconfig.CDI{Supported: true, SpecDirs: standard}},
		{"28.1.1", `{}`, "--feature cdi --cdi-spec-dir /a", runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: []string{"/a"}}},
		{"28.2.0", `{}`, "", runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: standard}},
		{newest, `{"features": {"cdi": false}}`, "", runtimeconfig.CDI{Supported: true, SpecDirs: standard}},
		{newest, `{"cdi-spec-dirs": [""]}`, "", runtimeconfig.CDI{Supported: true, SpecDirs: []string{}}},
	} {
		assert.Equal(t, c.want, inspect(t, docker.Daemon{Release: c.release}, nodeWith(c.file, c.flags).FS()).CDI, c)
	}
}

func TestSocket(t *testing.T) {
	for flags, want := range map[string]string{
		"": "/var/run/docker.sock", "-H fd://": "/run/docker.sock", "-H tcp://127.0.0.1": "", "-H :2375 -H unix:///run/d.sock": "/run/d.sock",
	} {
		assert.Equal(t, want, inspect(t, docker.Daemon{Release: newest}, nodeWith("{}", flags).FS()).Socket, flags)
	}
}

func TestCgroupDriverFollowsTheMachine(t *testing.T) {
	files := nodeWith(`{"runtimes": {"a": {"path": "oci"}}, "cgroup-parent": "/docker"}`, "")
	got := inspect(t, docker.Daemon{Release: newest}, files.FS())
	assert.False(t, got.Runtimes["a"].SystemdCgroup)
	assert.Empty(t, got.Explain(runtimeconfig.Path{"native.cgroupdriver"}))

	files["/sys/fs/cgroup/cgroup.controllers"] = "cpu"
	got = inspect(t, docker.Daemon{Release: newest}, files.FS())
	assert.True(t, got.Runtimes["a"].SystemdCgroup)
	assert.Equal(t, "incompatible-options", codes(got.Findings))
}

func TestInstalledPluginsMayBeDrivers(t *testing.T) {
	files := nodeWith(`{"log-driver": "loki", "log-opts": {"loki-url": "x"}, "authorization-plugins": ["a"]}`, "")
	files["/var/lib/docker/plugins/0123/config.json"] = "{}"
	assert.Empty(t, inspect(t, docker.Daemon{Release: newest}, files.FS()).Findings)
}

func TestWhichFileAndService(t *testing.T) {
	const rootless = "/home/ana/.config/docker/daemon.json"
	files := nodeWith(`{"bogus": 1}`, "-D --config-file=srv/d.json")
	files["/srv/d.json"], files[rootless] = `{"debug": true}`, `{"debug": true}`
	files["/etc/passwd"] = "ana:x:1000:1000::/home/ana:/bin/sh\n"

	for _, path := range []string{"", daemonJSON, "/srv/d.json"} {
		got := inspect(t, docker.Daemon{Release: newest, ConfigPath: path}, files.FS())
		assert.Equal(t, []string{"/srv/d.json"}, got.Files)
		assert.Equal(t, "flag-conflict", codes(got.Findings))
	}
	got := inspect(t, docker.Daemon{Release: newest, ConfigPath: rootless}, files.FS())
	assert.Empty(t, got.Findings)
	assert.Equal(t, "/run/user/1000/docker.sock", got.Socket)
	assert.Equal(t, []string{"/etc/cdi", "/var/run/cdi", "/home/ana/.config/cdi", "/run/user/1000/cdi"}, got.CDI.SpecDirs)
}

func TestBrokenService(t *testing.T) {
	got := inspect(t, docker.Daemon{Release: newest}, nodeWith("{}", "\nEnvironmentFile=/etc/none").FS())
	assert.Equal(t, runtimeconfig.Exits, got.Outcome)
	assert.Equal(t, "broken-service", codes(got.Findings))
}
