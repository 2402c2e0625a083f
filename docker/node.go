package docker

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// usesTLS follows dockerd, where "tlsverify" switches TLS on whatever its value.
func (p *prediction) usesTLS() bool {
	return p.value("tls").True() || p.value("tlsverify") != nil
}

// checkFiles looks for the other files that dockerd opens at its start.
func (p *prediction) checkFiles() {
	needs := func(when releases, key string) {
		if n := p.value(key); n.Str() != "" && p.Lacks(strings.Trim(n.Text, `"'`)) {
			f := p.problem(codeMissingFile, n, "%q names %s, which does not exist", key, show(n, key))
			p.exit(when, f.Do("Provide the file, or correct the path."))
		}
	}
	if p.usesTLS() {
		needs(every.only(!isOff(p.value("tlsverify"))), "tlscacert")
		needs(every, "tlscert")
		needs(every, "tlskey")
		p.checkKeyPair()
	}
	address := p.value("log-opts").Get("syslog-address")
	scheme, socket, _ := strings.Cut(address.Str(), "://")
	// The system makes /dev/log, and a node's root often comes without /dev.
	needsSocket := p.logDriver() == "syslog" && strings.HasPrefix(scheme, "unix") && !strings.HasPrefix(socket, "/dev/")
	if needsSocket && p.Lacks(socket) {
		f := p.problem(codeMissingFile, address, "the syslog socket %s does not exist", quote(socket))
		p.exit(every, f.Do("Correct the address."))
	}
	profile := p.value("seccomp-profile").Str()
	needs(^hasNamedSeccompProfiles.only(profile == "builtin" || profile == "unconfined"), "seccomp-profile")
	proxy := p.value("userland-proxy-path")
	switch {
	case isOff(p.value("userland-proxy")) || proxy.Str() == "":
	case path.IsAbs(proxy.Text):
		needs(checksProxyPath, "userland-proxy-path")
	default:
		p.badValue(checksProxyPath, proxy, "an absolute path", "userland-proxy-path")
	}
}

// checkKeyPair knows that only TLS that a flag asks for falls back on the files in ~/.docker.
func (p *prediction) checkKeyPair() {
	env := p.Command.Env
	home := cmp.Or(env["HOME"].Text, "/root")
	folder := cmp.Or(env["DOCKER_CERT_PATH"].Text, env["DOCKER_CONFIG"].Text, home+"/.docker")
	byFlag := cmp.Or(p.flags.values.Get("tls"), p.flags.values.Get("tlsverify")) != nil
	for _, part := range [...]string{"cert", "key"} {
		hasFallback := byFlag && !p.Lacks(folder+"/"+part+".pem")
		if p.value("tls"+part) == nil && !hasFallback && !p.hasUnknownFlags {
			p.clash(every, cmp.Or(p.value("tlsverify"), p.value("tls")), nil,
				fmt.Sprintf(`TLS is on, and needs "tls%s"`, part),
				`Name the file. To do without TLS, remove "tls" and "tlsverify".`)
		}
	}
}

// checkCgroupDefault applies the systemd driver's rule where the machine chooses that driver.
func (p *prediction) checkCgroupDefault() {
	if driver, _ := p.cgroupDriver(every); driver == "" && !p.hasUnknownFlags && p.defaultCgroupDriver() == "systemd" {
		p.checkSlice(every, nil)
	}
}

// mayHavePlugins is false only where it is certain that no plugin is installed.
func (p *prediction) mayHavePlugins() bool {
	root := cmp.Or(p.value("data-root").Str(), p.value("graph").Str())
	rootIsUnknown := root == "" && p.namesOwnFile()
	if rootIsUnknown || p.hasUnknownFlags {
		return true
	}
	for _, parent := range []string{cmp.Or(root, defaultDataRoot), "/run/docker", "/etc/docker", "/usr/lib/docker"} {
		entries, err := rootfs.ReadDir(p.Node, p.Absolute(parent+"/plugins"))
		if err != nil && !rootfs.IsMissing(err) {
			return true
		}
		for _, entry := range entries {
			// dockerd makes these two itself.
			if entry.Name() != "tmp" && entry.Name() != "storage" {
				return true
			}
		}
	}
	return false
}

// checkPlugins reports the drivers that could only be plugins, on a node that has none.
func (p *prediction) checkPlugins() {
	if p.mayHavePlugins() {
		return
	}
	missing := func(what string, n *tree.Node, hint string) engine.Finding {
		const format = "the %s %s is not built in, and the node has no plugins%s"
		return p.problem(codeMissingPlugin, n, format, what, show(n), hint).Do("Correct the name, or install the plugin.")
	}
	if driver := p.value("log-driver"); driver.Str() != "" && driver.Text != "none" {
		var have releases
		for _, group := range logOptions[driver.Text] {
			have |= group.when
		}
		p.add(^have, missing("log driver", driver, suggest.Hint(driver.Text, maps.Keys(logOptions))))
		// dockerd looks for the driver at its start only if it has options.
		p.exiting |= (every &^ have).only(len(p.value("log-opts").Members()) > 0)
	}
	if driver := p.value("storage-driver"); driver.Str() != "" && storageDrivers[driver.Text] == 0 {
		snapshotters, _ := p.snapshotters()
		hint := suggest.Hint(driver.Text, maps.Keys(storageDrivers))
		p.exit(^snapshotters, missing("storage driver", driver, hint))
		// Any name may be that of a snapshotter, which containerd's configuration decides.
		if hint != "" && driver.Text != "overlayfs" {
			p.warn(snapshotters, missing("storage driver", driver, hint))
		}
	}
	for _, plugin := range p.value("authorization-plugins").Items() {
		p.exit(every, missing("authorization plugin", plugin, ""))
	}
}

func (p *prediction) checkBinaries() {
	name := p.defaultRuntime()
	for _, n := range p.runtimes.Members() {
		missing, certain := p.missingProgram(n)
		switch {
		case !certain:
			p.warn(missing.when, missing.Finding)
		case n.Key == name && len(entryOf(n).args.Items()) > 0:
			missing.Message += "; dockerd looks for it at its start, since the runtime is the default and has arguments"
			p.exit(missing.when, missing.Finding)
		default:
			p.add(missing.when, missing.Finding)
		}
	}
	if p.runtimes.Get(name) == nil && builtIn(name) == 0 && isShimName(name) {
		missing := p.lookFor(takesShimAsDefault, p.value("default-runtime"), name, engine.ShimProgram(name))
		p.warn(missing.when, missing.Finding)
	}
}

// missingProgram returns a finding on a runtime's program, which holds for no release
// if the program is there. It is not certain where an unknown PATH may have it.
func (p *prediction) missingProgram(runtime *tree.Node) (missing releaseFinding, certain bool) {
	used := ^(keepsOwnShimEntry & builtIn(runtime.Key))
	e := entryOf(runtime)
	switch {
	case e.path.Str() != "":
		knowsPATH := p.Command.File != "" && !p.hasUnknownFlags
		return p.lookFor(used, e.path, runtime.Key, e.path.Text), path.IsAbs(e.path.Text) || knowsPATH
	case e.shim.Str() != "" && e.shim.Text != runcShim:
		return p.lookFor(used&hasRuntimeTypes, e.shim, runtime.Key, engine.ShimProgram(e.shim.Text)), path.IsAbs(e.shim.Text)
	}
	return releaseFinding{}, false
}

func (p *prediction) lookFor(when releases, at *tree.Node, runtime, program string) releaseFinding {
	if !rootfs.LacksProgram(p.Node, program, rootfs.DefaultPath+":"+p.Command.Env["PATH"].Text) {
		return releaseFinding{}
	}
	fault := "not an executable file on the node"
	if !path.IsAbs(program) {
		fault = "in none of the usual folders"
	}
	f := p.problem(codeMissingBinary, at, "the runtime %q needs %s, which is %s", runtime, quote(program), fault)
	return releaseFinding{Finding: f.Do("Install the program, or correct the runtime."), when: when}
}
