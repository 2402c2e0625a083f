//go:build linux

package docker

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// Members that dockerd usually starts on, alone.
var usualMembers = lines(`
	"debug": true
	"debug": null
	"log-level": "warn"
	"live-restore": true
	"experimental": true
	"labels": ["zone=a", "rack=7"]
	"exec-opts": ["native.cgroupdriver=cgroupfs"]
	"log-driver": "json-file"
	"log-driver": "local"
	"log-opts": {"max-size": "10m", "max-file": "3"}
	"log-opts": {}
	"registry-mirrors": ["https://mirror.example"]
	"insecure-registries": ["registry.example:5000", "10.0.0.0/8", "http://old.example"]
	"dns": ["192.0.2.53"]
	"dns-search": ["corp.example", "."]
	"dns-opts": ["ndots:2"]
	"data-root": "/var/lib/docker/elsewhere"
	"default-shm-size": "1G"
	"default-ulimits": {"memlock": {"Name": "memlock", "Hard": -1, "Soft": -1}}
	"default-address-pools": [{"base": "10.200.0.0/16", "size": 24}]
	"max-concurrent-downloads": 10
	"features": {"buildkit": true}
	"features": {"cdi": false}
	"builder": {"gc": {"enabled": true, "defaultKeepStorage": "20GB"}}
	"hosts": ["unix:///run/other.sock"]
	"mtu": 1400
	"storage-driver": "vfs"
	"node-generic-resources": ["gpu=a", "gpu=b", "fpga=2"]
	"runtimes": {"nvidia": {"path": "/usr/bin/nvidia-container-runtime", "args": []}}
	"runtimes": {"nvidia": {"path": "/x", "runtimeArgs": ["--debug"]}, "crun": {"Path": "crun"}}
	"runtimes": {"nvidia": {"path": "/x"}}, "default-runtime": "nvidia"
	"runtimes": {}
	"default-runtime": "runc"
`)

// Members at the edge of some rule, on either side.
var oddMembers = lines(`
	"Debug": true
	"Debug": {}
	"debug": "true"
	"debug": {}
	"bogus": {}
	"bogus": {"debug": true}
	"bogus": {"labels": 7}
	"bogus": {"icc": false}
	"label": 17
	"log-opt": {"max-size": "1m"}
	"Runtimes": {}
	"Features": {"debug": true}
	"Features": {"mtu": 3}
	"runtimes": null
	"runtimes": []
	"runtimes": {"a": null}
	"runtimes": {"a": {}}
	"runtimes": {"": {"path": "/x"}}
	"runtimes": {"": {"path": "/x", "runtimeArgs": ["-v"]}}
	"runtimes": {"a/b": {"path": "/x"}}
	"runtimes": {"a/b": {"path": "/x", "runtimeArgs": ["-v"]}}
	"runtimes": {"a": {"path": "/x", "PATH": "/y"}}
	"runtimes": {"a": {"path": "/x", "path": null}}
	"runtimes": {"a": {"path": "/x"}, "a": {"path": "/y"}}
	"runtimes": {"a": {"path": "/x", "runtimeArgs": [1]}}
	"runtimes": {"a": {"path": "/x", "options": {"k": 1}}}
	"runtimes": {"a": {"path": "/x", "runtimeType": 3}}
	"runtimes": {"a": {"runtimeType": "io.containerd.kata.v2", "options": {"ConfigPath": "/k"}}}
	"runtimes": {"a": {"runtimeType": "io.containerd.kata.v2", "options": {"ConfigPath": 1}}}
	"runtimes": {"a": {"runtimeType": "io.containerd.runc.v2", "options": {"SystemdCgroup": "yes"}}}
	"runtimes": {"a": {"runtimeType": "io.containerd.runc.v2", "options": {"BinaryName": "crun", "Zzz": 1}}}
	"runtimes": {"a": {"path": "/x", "runtimeArgs": ["-v"]}}, "default-runtime": "a"
	"runtimes": {"runc": {"path": "/x"}}
	"runtimes": {"io.containerd.runc.v2": {"path": "/x"}}
	"default-runtime": "nvidia"
	"default-runtime": ""
	"default-runtime": null
	"default-runtime": "io.containerd.runc.v2"
	"default-runtime": "io.containerd.runtime.v1.linux"
	"default-runtime": "a.b"
	"default-runtime": ".b"
	"labels": ["a"]
	"labels": [null]
	"labels": ["a=1", "a=2"]
	"labels": ["a=1", "a=1", "="]
	"labels": ["COM.docker.x=1"]
	"labels": "a=1"
	"exec-opts": ["native.cgroupdriver=none"]
	"exec-opts": [" Native.CgroupDriver = cgroupfs "]
	"exec-opts": ["native.cgroupdriver=cgroupfs", "native.cgroupdriver=zz"]
	"exec-opts": ["native.cgroupdriver=zz", "native.cgroupdriver=cgroupfs"]
	"exec-opts": ["native.cgroupdriver="]
	"exec-opts": ["native.cgroupdriver=systemd"], "cgroup-parent": "/docker"
	"exec-opts": ["zz"]
	"log-level": "WARNING"
	"log-level": "loud"
	"log-level": ""
	"log-format": "xml"
	"log-driver": "none"
	"log-driver": "journald"
	"log-driver": "syslog"
	"log-driver": "gelf"
	"log-driver": "fluentd"
	"log-driver": "zzz"
	"log-opts": {"max-size": "lots"}
	"log-opts": {"max-file": 3}
	"log-opts": {"max-file": null}
	"log-opts": {"tag": "{{.Name}}", "labels": "a"}
	"log-opts": {"mode": "non-blocking", "max-buffer-size": "4m"}
	"log-opts": {"mode": "non-blocking", "max-buffer-size": "big"}
	"log-opts": {"max-buffer-size": "4m"}
	"log-opts": {"mode": "async"}
	"log-opts": {"cache-disabled": "maybe"}
	"log-opts": {"cache-disabled": "true", "cache-max-size": "1m"}
	"log-driver": "syslog", "log-opts": {"syslog-address": "127.0.0.1:514"}
	"log-driver": "syslog", "log-opts": {"syslog-address": "udp://127.0.0.1", "syslog-format": "rfc5424"}
	"log-driver": "syslog", "log-opts": {"syslog-address": "unix:///run/none.sock"}
	"log-driver": "syslog", "log-opts": {"syslog-facility": "local9"}
	"log-driver": "gelf", "log-opts": {"gelf-address": "udp://127.0.0.1"}
	"log-driver": "gelf", "log-opts": {"gelf-address": "udp://127.0.0.1:12201"}
	"log-driver": "gelf", "log-opts": {"gelf-address": "tcp://127.0.0.1:12201", "gelf-compression-type": "gzip"}
	"log-driver": "fluentd", "log-opts": {"fluentd-async": "perhaps"}
	"log-driver": "fluentd", "log-opts": {"fluentd-retry-wait": "5"}
	"log-driver": "fluentd", "log-opts": {"fluentd-address": "127.0.0.1:24224", "fluentd-async-connect": "true"}
	"registry-mirrors": ["mirror.example"]
	"registry-mirrors": ["https://mirror.example/v2/hub"]
	"registry-mirrors": ["https://user:word@mirror.example"]
	"registry-mirrors": ["https://mirror.example?x=1"]
	"registry-mirrors": [""]
	"insecure-registries": ["registry.example/path"]
	"insecure-registries": ["registry.example:99999"]
	"insecure-registries": ["ftp://registry.example"]
	"insecure-registries": ["[::1]:5000", "::1"]
	"insecure-registries": ["under_score.example"]
	"insecure-registries": ["*.example"]
	"insecure-registries": [""]
	"allow-nondistributable-artifacts": ["http://registry.example"]
	"dns": ["dns.example"]
	"dns": [" 192.0.2.53 "]
	"dns": [""]
	"dns": ["fe80::1%lo"]
	"dns-search": ["123"]
	"dns-search": ["a_b.example"]
	"dns-search": ["corp.example."]
	"default-shm-size": 64
	"default-shm-size": null
	"default-shm-size": ""
	"default-shm-size": "1.5 GiB"
	"default-shm-size": "1x"
	"default-ipc-mode": "host"
	"default-ipc-mode": "shareable"
	"default-cgroupns-mode": "shared"
	"default-ulimits": {"zzz": {"hard": 1, "soft": 2}}
	"default-ulimits": {"nofile": "1024"}
	"default-address-pools": [{"base": "10.200.0.0/16", "size": 8}]
	"default-address-pools": [{"base": "10.200.0.0", "size": 24}]
	"default-address-pools": [{"base": "10.200.0.0/16"}]
	"default-address-pools": [{"Base": "10.200.0.0/16", "size": "24"}]
	"default-address-pools": {}
	"max-concurrent-downloads": -1
	"max-concurrent-uploads": 0
	"max-download-attempts": 0
	"max-concurrent-downloads": 99999999999999999999
	"shutdown-timeout": -1
	"mtu": -1
	"mtu": 1e3
	"network-diagnostic-port": -1
	"features": {"cdi": null}
	"features": {"cdi": 1}
	"features": []
	"builder": {"GC": {"Enabled": true, "DefaultKeepStorage": "much"}}
	"builder": {"gc": {"defaultKeepStorage": "much"}}
	"builder": {"gc": {"enabled": true, "policy": [{"keepStorage": "1GB", "filter": ["unused-for=1h"]}]}}
	"builder": {"gc": {"enabled": "yes"}}
	"hosts": ["unix://"]
	"hosts": [""]
	"hosts": ["udp://127.0.0.1"]
	"hosts": ["unix:///run/other.sock", "tcp://127.0.0.1:port"]
	"hosts": ["/run/other.sock"]
	"metrics-addr": "127.0.0.1:9323"
	"metrics-addr": "9323"
	"tls": true
	"tls": false
	"tlsverify": false
	"tlsverify": true, "tlscacert": "/etc/docker/none.pem"
	"tlscert": "/etc/docker/none.pem"
	"seccomp-profile": "/etc/docker/none.json"
	"seccomp-profile": "unconfined"
	"userland-proxy-path": "/usr/bin/none"
	"userland-proxy": false, "userland-proxy-path": "none"
	"storage-driver": "overlay3", "features": {"containerd-snapshotter": false}
	"storage-driver": "vfs", "features": {"containerd-snapshotter": true}
	"storage-driver": "overlay2", "storage-opts": ["overlay2.override_kernel_check=true"]
	"storage-driver": "vfs", "storage-opts": ["zz=1"]
	"node-generic-resources": ["gpu=1", "gpu=a"]
	"node-generic-resources": ["gpu=-1"]
	"node-generic-resources": ["gpu"]
	"containerd-namespace": "plugins.moby"
	"containerd-plugins-namespace": "moby"
	"icc": false
	"ip6tables": true
	"ip": "anywhere"
	"ip": ""
	"host-gateway-ip": "192.0.2.1"
	"host-gateway-ips": ["192.0.2.1", "192.0.2.2"]
	"bip": "10.9.0.1/24"
	"bip": "10.9.0.1"
	"bip": "10.9.0.0/24"
	"bip": "10.9.0.1/24", "fixed-cidr": "10.9.0.128/25"
	"bip": "10.9.0.1/24", "fixed-cidr": "10.8.0.0/25"
	"bip": "10.9.0.1/24", "default-gateway": "10.8.0.1"
	"ipv6": true
	"fixed-cidr-v6": "zz"
	"graph": "/var/lib/docker/old"
	"api-cors-header": "*"
	"cluster-advertise": "lo:2376"
	"cdi-spec-dirs": ["/etc/cdi"]
	"proxies": {}
	"proxies": {"no-proxy": "a.example"}
	"proxies": {"noProxy": "a.example"}
	"no-proxy": "a.example"
	"default-network-opts": {"bridge": {"com.docker.network.driver.mtu": "1400"}}
	"default-network-opts": {}
	"nri-opts": {"enabled": false}
	"min-api-version": "1.24"
	"min-api-version": "v1"
	"resolv-conf": {}
	"config-file": "/x"
	"labels": ["a=` + "\xff" + `"]
	"bridge": "none", "ip-forward": false, "ip-masq": false
	"bogus": {"live-restore": true}
	"cgroup-parent": "docker.slice"
	"cluster-store-opts": {"kv.path": "a"}
	"containerd-namespace": "other"
	"cpu-rt-period": "1000"
	"cri-containerd": false
	"default-gateway-v6": "zz"
	"default-init": "tini"
	"dns-opts": "ndots:2"
	"exec-root": "/run/elsewhere"
	"exec-root": "/etc/docker/daemon.json"
	"data-root": "/etc/docker/daemon.json"
	"pidfile": "/run/elsewhere.pid"
	"pidfile": "/etc/docker"
	"hosts": ["unix:///run/other.sock", "unix:///etc/docker"]
	"group": "0"
	"group": 0
	"group": ""
	"init": true, "init-path": "/usr/bin/none"
	"init": "true"
	"network-control-plane-mtu": 100
	"no-new-privileges": true
	"node-generic-resources": "gpu=1"
	"oom-score-adjust": 500
	"oom-score-adjust": "500"
	"raw-logs": true
	"selinux-enabled": false
	"shutdown-timeout": "15s"
	"storage-opts": "overlay2.size=1G"
	"swarm-default-advertise-addr": "lo"
	"userland-proxy": false
	"userns-remap": ""
	"authorization-plugins": []
	"help": true
	"validate": true
`)

var usualFlags = lines(`
	-D
	--debug=false
	-l info
	--live-restore
	-H fd://
	--host=unix:///run/flag.sock
	--label rack=7
	--log-opt max-file=3
	--log-driver json-file
	--exec-opt native.cgroupdriver=cgroupfs
	--default-ulimit nofile=1024:4096
	--dns-search lab.example
	--registry-mirror=https://other.example
	--insecure-registry other.example:5000
	--data-root /var/lib/docker/flag
	--max-concurrent-downloads=5
	--default-runtime runc
	--add-runtime nvidia=/flag
	--add-runtime Neuron=/opt/neuron
	--add-runtime nvidia=/flag --default-runtime nvidia
`)

var oddFlags = lines(`
	-Dlinfo
	-D=false
	-Dx
	-l=warn
	-l loud
	-svfs
	-r
	-
	--
	---debug
	--debug false
	--debug=yes
	--mtu 0x500
	--mtu big
	--label a
	--label a=1 --label a=2
	--log-opt zz
	--log-driver syslog
	--log-driver=
	--default-runtime=
	--default-runtime nvidia
	--add-runtime =x
	--add-runtime a
	--add-runtime RUNC=/x
	--add-runtime a=b=c
	--default-ulimit nofile=2:1
	--default-ulimit nofile=5:-1
	--default-ulimit files=1
	--default-address-pool base=10.201.0.0/16,size=24
	--default-address-pool BASE=10.201.0.0/16,size=x
	--default-address-pool size=24
	--default-shm-size 1x
	--default-ipc-mode host
	--ip 192.0.2
	--dns 192.0.2.53
	--dns dns.example
	--host-gateway-ip 192.0.2.1 --host-gateway-ip 192.0.2.2
	--node-generic-resource gpu=1
	--feature cdi
	--feature cdi=maybe
	--cdi-spec-dir /etc/cdi
	--no-proxy b.example
	--default-network-opt bridge=a
	--containerd-plugins-namespace moby
	-g /var/lib/docker/old
	--config-file /etc/docker/daemon.json
	--config-file /etc/docker/none.json
	--config-file=etc/docker/daemon.json
	--config-file=
	--version=false
	--version
	--tlsverify=false
	--icc=false
`)

var (
	oddPrefixes = []string{"\ufeff", "// note\n", "\n\n", "null ", "[]"}
	oddSuffixes = []string{"x", "{}", "// note", "}", "\x00"}
)

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n\t") }

// generate returns a daemon.json and arguments that are usual but for an oddity or two.
func generate(random *rand.Rand) (file string, args []string) {
	pick := func(from []string, count int) (picked []string) {
		for range count {
			picked = append(picked, from[random.IntN(len(from))])
		}
		return picked
	}
	rarely := func(oneIn int) int { return 1 - min(1, random.IntN(oneIn)) }

	members := slices.Concat(pick(usualMembers, random.IntN(5)), pick(oddMembers, 1-rarely(3)+rarely(10)))
	random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	space := pick([]string{"", " ", "\n  ", "\r\n\t"}, 1)[0]
	file = strings.Join(slices.Concat(
		pick(oddPrefixes, rarely(40)),
		[]string{"{", space, strings.Join(members, ","+space), strings.TrimRight(space, " \t"), "}"},
		pick(oddSuffixes, rarely(30)),
	), "")

	flags := slices.Concat(pick(usualFlags, random.IntN(3)), pick(oddFlags, rarely(4)))
	return file, bootable(file, strings.Fields(strings.Join(flags, " ")))
}

// withState returns the node of a daemon.json, which now and then has something on its disk.
func withState(random *rand.Rand, file string) testnode.Files {
	files := testnode.Files{daemonJSON: file}
	// The harness hides /var/lib/docker, so the swarm is in another folder.
	const swarm = "/var/lib/moved/swarm/"
	switch random.IntN(12) {
	case 0:
		files[[]string{"/run/docker.sock/a", "/run/other.sock/a", "/run/flag.sock/a"}[random.IntN(3)]] = ""
	case 1:
		files[daemonJSON] = strings.Replace(file, "{", `{"live-restore": true, "data-root": "/var/lib/moved", `, 1)
		files[swarm+"docker-state.json"] = `{"ListenAddr": "127.0.0.1:2377", "AdvertiseAddr": "127.0.0.1:2377"}`
		if random.IntN(3) > 0 {
			files[swarm+"certificates/swarm-node.crt"] = ""
		}
	}
	return files
}

// bootable adds the flags that a node without iptables needs. A bridge only slows the boot.
func bootable(file string, args []string) []string {
	bridge := "--bridge=none"
	if strings.Contains(file, `"bip"`) || strings.Contains(file, `"ipv6"`) {
		bridge = "--bridge="
	}
	if !strings.Contains(file, "ip6tables") {
		args = append([]string{"--ip6tables=false"}, args...)
	}
	return append([]string{"--iptables=false", bridge}, args...)
}
