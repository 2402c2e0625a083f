package docker

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Every packaged unit passes "-H fd://", so dockerd exits as soon as someone writes "hosts". They
// meant the file's listeners, and did not mean to lose the local socket. So the flags go, and a local
// listener that only they had moves to the file.

var hostsKey = []string{"hosts"}

// adviseOnHosts gives the conflict over "hosts" its remedy, and the repair that changes the flags.
func adviseOnHosts(f engine.Finding) engine.Finding {
	f.FlagRepair = moveHostsToFile
	return f.Do(`Take every -H out of the service's command with a drop-in, and list the listeners here, ` +
		`the local one included. Or remove the key.`)
}

func moveHostsToFile(l *engine.Launch) (*engine.Result, error) {
	now, err := l.Likeliest()
	if err != nil {
		return nil, err
	}
	p := now.(*prediction)
	listed, flagged := p.declared.Get(hostsKey...), p.flags.values.Get(hostsKey...)
	if len(listed.Strings()) == 0 || flagged == nil {
		return nil, nil
	}
	unlisted := slices.DeleteFunc(flagged.Strings(), func(host string) bool {
		return slices.ContainsFunc(listed.Strings(), func(other string) bool { return sameListener(host, other) })
	})
	isTCP := func(host string) bool { scheme, _ := splitHost(host); return scheme == "tcp" }
	switch {
	case p.hasUnknownFlags:
		return nil, engine.Refuse("dockerd may get further flags")
	case slices.ContainsFunc(unlisted, isTCP):
		return nil, engine.Refuse("the file may be meant to replace a TCP listener of the flags, or to add to it")
	case slices.ContainsFunc(listed.Strings(), isOnNetwork) && !p.value("tlsverify").True():
		return nil, engine.Refuse("anyone on the network would control dockerd")
	}
	result, err := engine.InTurn(
		engine.Reshape(p.MainFile, func(root *tree.Node) (*tree.Node, error) {
			hosts := root.Get(hostsKey...)
			return root.With(hostsKey, hosts.WithChildren(slices.Concat(hosts.Items(), tree.NewStrings(unlisted).Children)))
		}),
		func(*engine.Launch) (*engine.Result, error) {
			_, writes, err := l.RewriteCommand(reflag(p, []tree.Change{{Path: hostsKey}}))
			return &engine.Result{Writes: writes}, err
		},
	)(l)
	if err == nil {
		result.Vouches = hostsKey
	}
	return result, err
}

// sameListener reports whether clients reach two hosts at one address.
func sameListener(a, b string) bool {
	place := func(host string) string {
		scheme, address := splitHost(host)
		// Every packaged docker.socket listens there.
		isStandard := slices.Contains([]string{"", "/var/run/docker.sock", "/run/docker.sock"}, address)
		if isStandard && (scheme == "unix" || scheme == "fd") {
			return "fd://"
		}
		return scheme + "://" + address
	}
	return place(a) == place(b)
}

// isOnNetwork reports whether other machines may reach a host.
func isOnNetwork(host string) bool {
	scheme, address := splitHost(host)
	if scheme != "tcp" {
		return false
	}
	u, err := url.Parse("tcp://" + address)
	if err != nil {
		return true
	}
	name := cmp.Or(u.Hostname(), "localhost") // dockerd's default
	ip, _ := netip.ParseAddr(name)
	return name != "localhost" && !ip.IsLoopback()
}
