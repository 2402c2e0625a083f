package docker

import (
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// This file holds what differs between releases, except the CDI library, which cdi/releases.go has.
// "^since23" reads "before 23.0".

// rangeStarts are the releases in which some rule changed, in the order of the constants below.
var rangeStarts = [...]release.Number{
	release.Of(20, 10, 0), release.Of(23, 0, 0), release.Of(24, 0, 0), release.Of(24, 0, 8),
	release.Of(25, 0, 0), release.Of(26, 0, 0), release.Of(27, 0, 0), release.Of(27, 3, 0),
	release.Of(28, 0, 0), release.Of(28, 1, 0), release.Of(28, 2, 0), release.Of(29, 0, 0),
	release.Of(29, 2, 0), release.Of(29, 5, 0), release.Of(29, 7, 0),
}

const (
	every releases = 1<<len(rangeStarts) - 1<<iota
	since23
	since24
	since24_0_8
	since25
	since26
	since27
	since27_3
	since28
	since28_1
	since28_2
	since29
	since29_2
	since29_5
	since29_7
)

// Rules for starting and reloading.
const (
	// hasCDI can give CDI devices to containers.
	hasCDI = since25
	// enablesCDI have CDI on by default. Earlier ones need features.cdi.
	enablesCDI = since28_2
	// hasNRI have the Node Resource Interface.
	hasNRI = since29_2
	// hasRootlessCDIDirs also look for CDI specs in a rootless user's own folders.
	hasRootlessCDIDirs = since29_2
	// hasRuntimeTypes take a runtimeType and options in a runtime's entry.
	hasRuntimeTypes = since24
	// takesShimAsDefault take a shim's name as the default runtime, with no entry for it.
	takesShimAsDefault = since23
	// checksFileAlone check the file before adding the flags, so its default runtime cannot be one that a flag defines.
	checksFileAlone = ^since23
	// reloadChecksFileAlone refuse a reload if the default runtime is neither runc nor in the file.
	reloadChecksFileAlone = ^since25
	// keepsOwnShimEntry drop a runtime of the file that has the name of a built-in shim.
	keepsOwnShimEntry = ^since25
	// namesScriptsPlainly name the script for a runtime's arguments after the runtime alone, so an empty name fails.
	namesScriptsPlainly = ^since25
	// checksSnapshotter exit if containerd's image store has no snapshotter that is named like storage-driver.
	checksSnapshotter = since29
	// hasClusterStores have cluster-store and cluster-advertise.
	hasClusterStores = ^since23
	// checksUnusedCacheLimit check the build cache's default limit even where a policy replaces it.
	checksUnusedCacheLimit = ^since28
	// hasV1Shim have the built-in runtime io.containerd.runtime.v1.linux.
	hasV1Shim = ^since23
	// takesLastExecOpt take the last cgroup driver in exec-opts. Earlier ones take the first.
	takesLastExecOpt = since28
	// hasGraph take graph as the old name of data-root.
	hasGraph = ^since23
	// collectsBuildCache collect the build cache's garbage by default.
	collectsBuildCache = since28_2
	// embedsContainerd can embed containerd, which then cannot serve cri-containerd.
	embedsContainerd = since29_7
	// checksProxyPath exit unless userland-proxy-path is absolute and exists.
	checksProxyPath = since25
	// hasNamedSeccompProfiles take "builtin" and "unconfined" as seccomp-profile.
	hasNamedSeccompProfiles = since23
	// needsExperimentalIPv6 need experimental for ip6tables.
	needsExperimentalIPv6 = ^since27
	// needsIPTablesForIPv6 need iptables for ip6tables.
	needsIPTablesForIPv6 = ^since27
	// needsIP6TablesForICC need ip6tables to switch icc off with IPv6.
	needsIP6TablesForICC = since27
	// needsFixedIPv6Subnet need fixed-cidr-v6 for ipv6.
	needsFixedIPv6Subnet = ^since28
	// hasHostGatewayList take host-gateway-ips, with one address for each family.
	hasHostGatewayList = since28
	// defaultsToSnapshotters use containerd's image store on a new installation.
	defaultsToSnapshotters = since29
	// readsHostsFiles read hosts.toml files in certs.d when they use containerd's image store.
	readsHostsFiles = since28
	// hasReferrers know the capability referrers in a hosts.toml.
	hasReferrers = since29
	// hasSnapshotters can use containerd's image store.
	hasSnapshotters = since24
)

// Rules for the syntax of daemon.json.
//
// refusedSyntax exit on these departures from plain JSON.
var refusedSyntax = map[tree.QuirkKind]releases{
	tree.NoValue: ^since23, tree.ByteOrderMark: ^since23, tree.UTF16: ^since23,
	tree.InvalidUTF8: since23, tree.TrailingText: since23,
	tree.Comment: every, tree.TrailingComma: every,
}

// options are dockerd's settings on Linux.
var options = indexOptions([]option{
	{key: "allow-direct-routing", shape: boolean, absent: ^since28_2},
	{key: "allow-nondistributable-artifacts", shape: texts, ignored: since28_1, flagless: since29, reload: applies},
	{key: "api-cors-header", shape: text, absent: since29, deprecated: since27},
	{key: "authorization-plugins", flag: "authorization-plugin", shape: texts, reload: resets},
	{key: "bip", shape: text},
	{key: "bip6", shape: text, absent: ^since28},
	{key: "bridge", short: 'b', shape: text},
	{key: "bridge-accept-fwmark", shape: text, absent: ^since29},
	{key: "builder", shape: builder, flagless: every, whole: true},
	{key: "cdi-spec-dirs", flag: "cdi-spec-dir", shape: texts, absent: ^since25},
	{key: "cgroup-parent", shape: text},
	{key: "cluster-advertise", shape: text, absent: since24, deprecated: every},
	{key: "cluster-store", shape: text, absent: since24, deprecated: every},
	{key: "cluster-store-opts", flag: "cluster-store-opt", shape: textMap, whole: true,
		absent: since24, deprecated: every},
	{key: "config-file", shape: text, ignored: every},
	{key: "containerd", shape: text},
	{key: "containerd-namespace", shape: text},
	{key: "containerd-plugin-namespace", shape: text, absent: every},
	{key: "containerd-plugins-namespace", shape: text, ignored: every},
	{key: "cpu-rt-period", shape: integer},
	{key: "cpu-rt-runtime", shape: integer},
	{key: "cri-containerd", shape: boolean},
	{key: "data-root", shape: text},
	{key: "debug", short: 'D', shape: boolean, reload: applies},
	{key: "default-address-pools", flag: "default-address-pool", shape: listOf(addressPool)},
	{key: "default-cgroupns-mode", shape: text, reload: applies},
	{key: "default-gateway", shape: address},
	{key: "default-gateway-v6", shape: address},
	{key: "default-init", shape: text, absent: every},
	{key: "default-ipc-mode", shape: text, reload: applies},
	{key: "default-network-opts", flag: "default-network-opt", shape: mapOf(textMap), absent: ^since24, whole: true},
	{key: "default-runtime", shape: text, reload: applies},
	{key: "default-shm-size", shape: size, reload: applies},
	{key: "default-stop-timeout", shape: integer, absent: ^since29_7, reload: applies},
	{key: "default-ulimits", flag: "default-ulimit", shape: mapOf(ulimit), whole: true},
	{key: "deprecated-key-path", shape: text, ignored: since24, flagless: every},
	{key: "dns", shape: texts},
	{key: "dns-opts", flag: "dns-opt", shape: texts},
	{key: "dns-search", shape: texts},
	{key: "exec-opts", flag: "exec-opt", shape: texts},
	{key: "exec-root", shape: text},
	{key: "experimental", shape: boolean},
	{key: "features", flag: "feature", shape: mapOf(boolean), flagless: ^since27_3, whole: true, reload: resets},
	{key: "firewall-backend", shape: text, absent: ^since29},
	{key: "fixed-cidr", shape: text},
	{key: "fixed-cidr-v6", shape: text},
	{key: "graph", short: 'g', shape: text, absent: since24, successor: "data-root", deprecated: every},
	{key: "group", short: 'G', shape: text},
	{key: "help", short: 'h', shape: boolean, ignored: every},
	{key: "host-gateway-ip", shape: address, deprecated: since28, successor: "host-gateway-ips"},
	{key: "host-gateway-ips", flag: "host-gateway-ip", shape: listOf(address), absent: ^since28},
	{key: "hosts", flag: "host", short: 'H', shape: texts},
	{key: "http-proxy", shape: text, absent: ^since23, ignored: every, within: "proxies"},
	{key: "https-proxy", shape: text, absent: ^since23, ignored: every, within: "proxies"},
	{key: "icc", shape: boolean},
	{key: "init", shape: boolean},
	{key: "init-path", shape: text},
	{key: "insecure-registries", flag: "insecure-registry", shape: texts, reload: applies},
	{key: "ip", shape: address},
	{key: "ip-forward", shape: boolean},
	{key: "ip-forward-no-drop", shape: boolean, absent: ^since28},
	{key: "ip-masq", shape: boolean},
	{key: "ip6tables", shape: boolean},
	{key: "iptables", shape: boolean},
	{key: "ipv6", shape: boolean},
	{key: "labels", flag: "label", shape: texts, reload: applies},
	{key: "live-restore", shape: boolean, reload: applies},
	{key: "log-driver", shape: text},
	{key: "log-format", shape: text, absent: ^since25},
	{key: "log-level", short: 'l', shape: text},
	{key: "log-opts", flag: "log-opt", shape: textMap, whole: true},
	{key: "max-concurrent-downloads", shape: integer, reload: resets},
	{key: "max-concurrent-uploads", shape: integer, reload: resets},
	{key: "max-download-attempts", shape: integer, reload: resets},
	{key: "metrics-addr", shape: text},
	{key: "min-api-version", shape: text, absent: ^since29, flagless: every},
	{key: "mtu", shape: integer},
	{key: "network-control-plane-mtu", shape: integer},
	{key: "network-diagnostic-port", shape: integer, reload: resets},
	{key: "no-new-privileges", shape: boolean},
	{key: "no-proxy", shape: text, absent: ^since23, ignored: every, within: "proxies"},
	{key: "node-generic-resources", flag: "node-generic-resource", shape: texts},
	{key: "nri-opts", shape: nri, absent: ^hasNRI, whole: true, reload: resets},
	{key: "oom-score-adjust", shape: integer, absent: since26, deprecated: since24},
	{key: "pidfile", short: 'p', shape: text},
	{key: "proxies", shape: proxies, absent: ^since23, flagless: every, container: true},
	{key: "raw-logs", shape: boolean},
	{key: "registry-mirrors", flag: "registry-mirror", shape: texts, reload: applies},
	{key: "resolv-conf", shape: text, absent: every},
	{key: "restart", short: 'r', shape: boolean, ignored: every},
	{key: "rootless", shape: boolean},
	{key: "runtimes", flag: "add-runtime", shape: mapOf(runtimeEntry), whole: true, reload: applies},
	{key: "seccomp-profile", shape: text},
	{key: "selinux-enabled", shape: boolean},
	{key: "shutdown-timeout", shape: integer, reload: applies},
	{key: "storage-driver", short: 's', shape: text},
	{key: "storage-opts", flag: "storage-opt", shape: texts},
	{key: "swarm-default-advertise-addr", shape: text},
	{key: "swarm-raft-election-tick", shape: integer, absent: every},
	{key: "swarm-raft-heartbeat-tick", shape: integer, absent: every},
	{key: "tls", shape: boolean},
	{key: "tlscacert", shape: text},
	{key: "tlscert", shape: text},
	{key: "tlskey", shape: text},
	{key: "tlsverify", shape: boolean},
	{key: "userland-proxy", shape: boolean},
	{key: "userland-proxy-path", shape: text},
	{key: "userns-remap", shape: text},
	{key: "validate", shape: boolean, absent: ^since23, ignored: every},
	{key: "version", short: 'v', shape: boolean, ignored: every},
})

// The options that are objects with fixed members.
var (
	runtimeEntry = object([]option{{key: "path", shape: text}, {key: "runtimeArgs", shape: texts},
		{key: "runtimeType", shape: text, absent: ^hasRuntimeTypes},
		{key: "options", shape: mapOf(anything), absent: ^hasRuntimeTypes}})
	runcOptions = object([]option{
		{key: "BinaryName", shape: text}, {key: "Root", shape: text}, {key: "ShimCgroup", shape: text},
		{key: "SystemdCgroup", shape: boolean}, {key: "NoPivotRoot", shape: boolean}, {key: "NoNewKeyring", shape: boolean}})
	shimOptions = object([]option{{key: "TypeUrl", shape: text}, {key: "ConfigPath", shape: text}})
	proxies     = object([]option{
		{key: "http-proxy", shape: text}, {key: "https-proxy", shape: text}, {key: "no-proxy", shape: text}})
	ulimit = object([]option{
		{key: "Name", shape: text}, {key: "Hard", shape: integer}, {key: "Soft", shape: integer}})
	addressPool = object([]option{{key: "base", shape: text}, {key: "size", shape: integer}})
	nri         = &shape{kind: tree.Table, closed: true, members: []option{
		{key: "enable", shape: boolean}, {key: "plugin-path", shape: text},
		{key: "plugin-config-path", shape: text}, {key: "socket-path", shape: text}}}
	builder = object([]option{{key: "gc", shape: builderGC}, {key: "entitlements", shape: builderEntitlements},
		{key: "history", shape: builderHistory, absent: ^since24}})
	builderGC = object([]option{
		{key: "enabled", shape: boolean}, {key: "policy", shape: listOf(builderRule)},
		{key: "defaultKeepStorage", shape: text}, {key: "defaultReservedSpace", shape: text, absent: ^since28},
		{key: "defaultMaxUsedSpace", shape: text, absent: ^since28},
		{key: "defaultMinFreeSpace", shape: text, absent: ^since28}})
	builderEntitlements = object([]option{{key: "network-host", shape: boolean},
		{key: "security-insecure", shape: boolean}, {key: "device", shape: boolean, absent: ^since29}})
	builderHistory = object([]option{{key: "maxAge", shape: anything}, {key: "maxEntries", shape: integer}})
	builderRule    = object([]option{
		{key: "all", shape: boolean}, {key: "filter", shape: anything}, {key: "keepStorage", shape: text},
		{key: "reservedSpace", shape: text, absent: ^since28}, {key: "maxUsedSpace", shape: text, absent: ^since28},
		{key: "minFreeSpace", shape: text, absent: ^since28}})
)

// valueRules are what dockerd demands of an option's value, or of each item of its list.
var valueRules = map[string][]rule{
	"allow-nondistributable-artifacts": {{^since28, isRegistry, "a host, host:port or CIDR block"}},
	"api-cors-header":                  {{since28, never, "empty: the option is removed"}},
	"bridge-accept-fwmark":             {{every, isFirewallMark, "a 32-bit number, or number/mask"}},
	"cluster-advertise":                {{since23, never, "empty: the option is removed"}},
	"cluster-store":                    {{since23, never, "empty: the option is removed"}},
	"cluster-store-opts":               {{since23, never, "empty: the option is removed"}},
	"default-cgroupns-mode":            {oneOf("host", "private")},
	"default-ipc-mode":                 {oneOf("private", "shareable")},
	"default-stop-timeout":             {{every, notNegative, "0 or more"}},
	"dns": {
		{^since25, isPaddedIP, "an IP address"},
		{since25 &^ since29, orEmpty(isIP), "an IP address"},
		{since29, orEmpty(isZonedIP), "an IP address"},
	},
	"dns-search":          {{every, isSearchDomain, `a domain name or "."`}},
	"exec-opts":           {{since28, isKnownExecOpt, "native.cgroupdriver=DRIVER"}},
	"firewall-backend":    {oneOf("iptables", "nftables")},
	"fixed-cidr-v6":       {{since25, isIPv6Subnet, "an IPv6 subnet that is neither multicast nor link-local"}},
	"graph":               {{since23, never, `empty: the option is now "data-root"`}},
	"hosts":               {{every, isHost, "unix://PATH, tcp://HOST:PORT or fd://"}},
	"insecure-registries": {{every, isInsecureRegistry, "a host, host:port or CIDR block"}},
	"labels":              {{every, isLabel, "KEY=VALUE, outside com.docker, io.docker and org.dockerproject"}},
	"log-format":          {oneOf("text", "json")},
	"log-level": {
		{every, anyCase("panic", "fatal", "error", "warn", "warning", "info", "debug", "trace"), logLevels},
		{since25, func(s string) bool { return !strings.EqualFold(s, "warning") }, logLevels},
	},
	"max-concurrent-downloads": {{every, notNegative, "0 or more"}},
	"max-concurrent-uploads":   {{every, notNegative, "0 or more"}},
	"max-download-attempts":    {{^since23, positive, "1 or more"}, {since23, notNegative, "0 or more"}},
	"metrics-addr":             {{every, isHostPort, "HOST:PORT"}},
	"min-api-version":          {{every, isAPIVersion, "a version from 1.24 to 1.56"}},
	"mtu":                      {{since23, notNegative, "0 or more"}},
	"network-diagnostic-port":  {{since28, isPort, "a port from 0 to 65535"}},
	"node-generic-resources":   {{every, isResource, "NAME=VALUE"}},
	"oom-score-adjust":         {{since25, zero, "0: the option is removed"}},
	"registry-mirrors": {
		{every, isMirror, "an http or https URL without user, query or fragment"},
		{^since24_0_8, lacksPath, "a URL without a path"},
	},
}

// storageDrivers are the built-in storage drivers, with the releases that have them.
var storageDrivers = map[string]releases{
	"aufs": ^since24, "btrfs": every, "devicemapper": ^since25, "fuse-overlayfs": every,
	"overlay": ^since24, "overlay2": every, "vfs": every, "zfs": every,
}

// alsoSnapshotters are the storage drivers whose names a snapshotter of containerd can have.
var alsoSnapshotters = []string{"aufs", "btrfs", "fuse-overlayfs", "zfs"}

// storageOptions are the options of the two drivers that every filesystem can have.
var storageOptions = map[string]map[string]releases{
	"overlay2": {"overlay2.size": every, "overlay2.override_kernel_check": ^since24},
	"vfs":      {"size": every},
}

// logOptions are the options of the built-in log drivers, with the releases that have them.
// Those under "" belong to every driver.
var logOptions = map[string][]logOptionGroup{
	"": {
		{every, "mode max-buffer-size cache-disabled cache-max-file cache-max-size cache-compress"},
		{since29_5, "cache-env cache-env-regex cache-labels cache-labels-regex cache-tag"},
	},
	"awslogs": {
		{every, `tag awslogs-region awslogs-endpoint awslogs-group awslogs-stream awslogs-create-group
			awslogs-datetime-format awslogs-multiline-pattern awslogs-credentials-endpoint
			awslogs-force-flush-interval-seconds awslogs-max-buffered-events`},
		{since23, "awslogs-create-stream awslogs-format"},
	},
	"fluentd": {
		{every, logAttributes + ` tag fluentd-address fluentd-async fluentd-buffer-limit fluentd-max-retries
			fluentd-request-ack fluentd-retry-wait fluentd-sub-second-precision`},
		{^since28, "fluentd-async-connect"}, {since23, "fluentd-async-reconnect-interval"},
		{since28_2, "fluentd-write-timeout"}, {since29, "fluentd-read-timeout"},
	},
	"gcplogs": {{every, logAttributes + " gcp-project gcp-log-cmd gcp-meta-zone gcp-meta-name gcp-meta-id"}},
	"gelf": {{every, logAttributes + ` tag gelf-address gelf-compression-level gelf-compression-type
			gelf-tcp-max-reconnect gelf-tcp-reconnect-delay`}},
	"journald":   {{every, logAttributes + " tag"}},
	"json-file":  {{every, logAttributes + " tag max-file max-size compress"}},
	"local":      {{every, "max-file max-size compress"}, {since29_5, logAttributes + " tag"}},
	"logentries": {{^since25, logAttributes + " tag logentries-token line-only"}},
	"splunk": {{every, logAttributes + ` tag splunk-url splunk-token splunk-source splunk-sourcetype splunk-index
			splunk-capath splunk-caname splunk-insecureskipverify splunk-format splunk-verify-connection splunk-gzip
			splunk-gzip-level splunk-index-acknowledgment`}},
	"syslog": {{every, logAttributes + ` tag syslog-address syslog-facility syslog-format syslog-tls-ca-cert
			syslog-tls-cert syslog-tls-key syslog-tls-skip-verify`}},
}

const logLevels = "debug, info, warn, error or fatal"

const logAttributes = "env env-regex labels labels-regex"

// defaults are the values that dockerd uses when nothing gives one, as JSON. Those
// that depend on the machine, and false, 0 and "", are left out.
var defaults = []struct {
	when releases
	json string
}{
	{every, `{"containerd-namespace": "moby", "containerd-plugins-namespace": "plugins.moby",
		"default-ipc-mode": "private", "default-runtime": "runc", "default-shm-size": "64M", "group": "docker",
		"icc": true, "ip": "0.0.0.0", "ip-forward": true, "ip-masq": true, "iptables": true, "log-driver": "json-file",
		"log-level": "info", "max-concurrent-downloads": 3, "max-concurrent-uploads": 5, "max-download-attempts": 5,
		"mtu": 1500, "network-control-plane-mtu": 1500, "shutdown-timeout": 15, "userland-proxy": true}`},
	{^since27, `{"ip6tables": false}`},
	{since27, `{"ip6tables": true}`},
	{hasCDI, `{"cdi-spec-dirs": ["/etc/cdi", "/var/run/cdi"]}`},
	{^enablesCDI, `{"features": {"cdi": false}}`},
	{enablesCDI, `{"features": {"cdi": true}}`},
}
