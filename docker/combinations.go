package docker

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// cgroupDriver returns the item of "exec-opts" that decides the driver on a release.
func (p *prediction) cgroupDriver(target releases) (driver string, item *tree.Node) {
	for _, n := range p.value("exec-opts").Items() {
		name, found := cgroupDriverIn(n.Text)
		if found && (item == nil || target.meets(takesLastExecOpt)) {
			driver, item = name, n
		}
	}
	return driver, item
}

// checkCombinations applies the rules that concern several options.
func (p *prediction) checkCombinations() {
	for _, when := range [...]releases{takesLastExecOpt, every &^ takesLastExecOpt} {
		driver, item := p.cgroupDriver(when)
		switch driver {
		case "", "cgroupfs":
		case "systemd":
			p.checkSlice(when, item)
		default:
			p.badValue(when, item, cgroupDriverOpt+"=systemd or "+cgroupDriverOpt+"=cgroupfs", "exec-opts")
		}
	}
	for _, values := range [...]*tree.Node{p.declared, p.flags.values} {
		graph, root := values.Get("graph"), values.Get("data-root")
		if graph.Str() != "" && root.Str() != "" {
			p.clash(hasGraph, graph, root, `"graph" is the old name of "data-root", and both are set`, `Remove "graph".`)
		}
	}
	containers, plugins := p.value("containerd-namespace"), p.flags.values.Get("containerd-plugins-namespace")
	if cmp.Or(containers.Str(), "moby") == cmp.Or(plugins.Str(), "plugins.moby") {
		p.clash(every, cmp.Or(containers, plugins), plugins,
			"containers and plugins have the same containerd namespace", "Give them different ones.")
	}
	embedded, cri := p.value("features").Get("embedded-containerd"), p.value("cri-containerd")
	if embedded.True() && cri.True() {
		p.clash(embedsContainerd, embedded, cri,
			`the embedded containerd cannot serve "cri-containerd"`, "Switch one of them off.")
	}
	if advertise := p.value("cluster-advertise"); advertise != nil && p.value("cluster-store") == nil {
		p.lack(hasClusterStores, advertise, "cluster-store", "Remove it.")
	}
	p.checkStorageOptions()
	p.checkSwarm()
	p.checkHostGateways()
	p.checkFirewall()
	p.checkBridge()
}

// checkSlice is for the systemd cgroup driver, which item chooses or the machine does.
func (p *prediction) checkSlice(when releases, item *tree.Node) {
	parent := p.value("cgroup-parent")
	isSlice := strings.HasSuffix(parent.Str(), ".slice") && parent.Text != ".slice"
	if parent.Str() != "" && !isSlice {
		p.clash(when, parent, item,
			`with the systemd cgroup driver, "cgroup-parent" must name a slice`, `Make it a name such as "docker.slice".`)
	}
}

// snapshotters returns the releases that keep images in containerd, unless a
// storage driver of their own is named.
func (p *prediction) snapshotters() (when releases, explicit bool) {
	if feature := p.value("features").Get("containerd-snapshotter"); feature != nil {
		return hasSnapshotters.only(feature.True()), true
	}
	return defaultsToSnapshotters, false
}

func (p *prediction) checkStorageOptions() {
	driver := p.value("storage-driver")
	have, builtIn := storageDrivers[driver.Str()]
	if !builtIn {
		return
	}
	snapshotters, explicit := p.snapshotters()
	snapshotters = snapshotters.only(explicit)
	p.badValue(^have&^snapshotters, driver, "a driver that this release still has, such as overlay2", "storage-driver")
	known := storageOptions[driver.Text]
	if snapshotters != 0 && !slices.Contains(alsoSnapshotters, driver.Text) {
		const remedy = `Remove "storage-driver", or name a snapshotter such as overlayfs.`
		message, feature := "containerd has no snapshotter "+driver.Text, p.value("features").Get("containerd-snapshotter")
		exiting := (snapshotters & checksSnapshotter).only(known != nil)
		p.clash(exiting, driver, feature, message, remedy)
		f := p.problem(codeIncompatible, driver, "%s, so pulls and containers fail", message)
		p.warn(snapshotters&^exiting, f.SeeAt(p.at(feature)).Do(remedy))
	}
	if known == nil {
		return
	}
	for _, opt := range p.value("storage-opts").Items() {
		name, _, _ := strings.Cut(opt.Text, "=")
		refusing := ^known[strings.ToLower(strings.TrimSpace(name))] &^ snapshotters
		p.badValue(refusing, opt, "an option that "+driver.Text+" has in this release", "storage-opts")
	}
}

func (p *prediction) checkHostGateways() {
	one, many := p.declared.Get("host-gateway-ip"), p.declared.Get("host-gateway-ips")
	if one != nil && many != nil {
		p.clash(hasHostGatewayList, one, many,
			`"host-gateway-ip" and "host-gateway-ips" are both set`, `Remove "host-gateway-ip".`)
	}
	families := map[bool]*tree.Node{}
	for _, gateway := range p.value("host-gateway-ips").Items() {
		isIPv6 := strings.Contains(gateway.Text, ":")
		if earlier := families[isIPv6]; earlier != nil {
			p.clash(hasHostGatewayList, gateway, earlier,
				"two host gateways have the same address family", "Keep one for IPv4 and one for IPv6.")
		}
		families[isIPv6] = gateway
	}
}

func (p *prediction) checkFirewall() {
	icc, ip6tables := p.value("icc"), p.value("ip6tables")
	if isOff(icc) && isOff(p.value("iptables")) {
		p.clash(every, icc, p.value("iptables"), `switching "icc" off needs "iptables"`, "Switch one of them on.")
	}
	if isOff(icc) && isOff(ip6tables) && p.value("ipv6").True() {
		p.clash(needsIP6TablesForICC, icc, ip6tables,
			`switching "icc" off with IPv6 needs "ip6tables"`, "Switch one of them on.")
	}
	if ip6tables.True() && !p.value("experimental").True() {
		p.lack(needsExperimentalIPv6, ip6tables, "experimental", `Switch "experimental" on, or "ip6tables" off.`)
	}
	if ip6tables.True() && isOff(p.value("iptables")) {
		p.clash(needsIPTablesForIPv6, ip6tables, p.value("iptables"),
			`"ip6tables" needs "iptables"`, `Switch "iptables" on, or "ip6tables" off.`)
	}
}

func (p *prediction) checkBridge() {
	bridge := p.value("bridge")
	for _, key := range [...]string{"bip", "bip6"} {
		if bridge.Str() != "" && p.value(key).Str() != "" {
			p.clash(options.byKey[key].decoded(), p.value(key), bridge,
				fmt.Sprintf(`%q and "bridge" exclude each other`, key), "Remove one of them.")
		}
	}
	if bridge.Str() == "none" {
		return
	}
	for _, key := range [...]string{"bip", "bip6", "fixed-cidr", "fixed-cidr-v6"} {
		if n := p.value(key); !orEmpty(isCIDR)(n.Str()) {
			p.badValue(options.byKey[key].decoded(), n, "an address with a prefix length, such as 172.30.0.1/16", key)
		}
	}
	if given := p.value("bip"); given != nil && isCIDR(given.Text) {
		bip := netip.MustParsePrefix(given.Text)
		if bip == bip.Masked() && bip.Bits() < 31 {
			firstHost := netip.PrefixFrom(bip.Addr().Next(), bip.Bits())
			p.badValue(every, given, "the bridge's own address, such as "+firstHost.String(), "bip")
		}
		gateway := p.value("default-gateway")
		if ip, err := netip.ParseAddr(gateway.Str()); err == nil && !bip.Contains(ip) {
			p.clash(every, gateway, given, `"default-gateway" is outside the network of "bip"`, "Choose an address inside it.")
		}
	}
	if ipv6 := p.value("ipv6"); ipv6.True() && p.value("fixed-cidr-v6").Str() == "" {
		p.lack(needsFixedIPv6Subnet, ipv6, "fixed-cidr-v6", "Give the default bridge an IPv6 subnet.")
	}
}
