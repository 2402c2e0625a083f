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
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// usesTLS follows dockerd, where "tlsverify" switches TLS on whatever its value.
func (p *prediction) usesTLS() bool {
	return p.value("tls").True() || p.value("tlsverify") != nil
}

// checkFiles looks for the other files that dockerd opens at its start.
func (p *prediction) checkFiles() {
	needs := func(when releases, key string) {
		if n := p.value(key); n.Str() != "" && p.Lacks(strings.Trim(n.Text, `"'`)) {
			p.exit(when, note{
				code: codeMissingFile, at: n, message: fmt.Sprintf("%q names %s, which does not exist", key, show(n, key)),
				remedy: "Provide the file, or correct the path.",
			})
		}
	}
	if p.usesTLS() {
		needs(every.only(!isOff(p.value("tlsverify"))), "tlscacert")
		needs(every, "tlscert")
		needs(every, "tlskey")
		p.checkKeyPair()
	}
	if address := p.value("log-opts").Get("syslog-address"); p.logDriver() == "syslog" && strings.HasPrefix(address.Str(), "unix") {
		// The system makes /dev/log, and a node's root often comes without /dev.
		if _, socket, _ := strings.Cut(address.Text, "://"); !strings.HasPrefix(socket, "/dev/") && p.Lacks(socket) {
			p.exit(every, note{code: codeMissingFile, at: address, message: fmt.Sprintf("the syslog socket %s does not exist", quote(socket)), remedy: "Correct the address."})
		}
	}
	profile := p.value("seccomp-profile").Str()
	needs(^hasNamedSeccompProfiles.only(profile == "builtin" || profile == "unconfined"), "seccomp-profile")
	switch proxy := p.value("userland-proxy-path"); {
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
	folder := cmp.Or(env["DOCKER_CERT_PATH"].Text, env["DOCKER_CONFIG"].Text, cmp.Or(env["HOME"].Text, "/root")+"/.docker")
	byFlag := cmp.Or(p.flags.values.Get("tls"), p.flags.values.Get("tlsverify")) != nil
	for _, part := range [...]string{"cert", "key"} {
		if p.value("tls"+part) == nil && !p.hasUnknownFlags && (!byFlag || p.Lacks(folder+"/"+part+".pem")) {
			p.clash(every, cmp.Or(p.value("tlsverify"), p.value("tls")), nil,
				fmt.Sprintf(`TLS is on, and needs "tls%s"`, part), `Name the file. To do without TLS, remove "tls" and "tlsverify".`)
		}
	}
}

func (p *prediction) checkCgroupDefault() {
	if driver, _ := p.cgroupDriver(every); driver == "" && !p.hasUnknownFlags && p.defaultCgroupDriver() == "systemd" {
		p.checkSlice(every, nil)
	}
}

// mayHavePlugins is false only where it is certain that no plugin is installed.
func (p *prediction) mayHavePlugins() bool {
	root := cmp.Or(p.value("data-root").Str(), p.value("graph").Str())
	if root == "" && p.namesOwnFile() || p.hasUnknownFlags {
		return true
	}
	folders := []string{cmp.Or(root, "/var/lib/docker") + "/plugins", "/run/docker/plugins", "/etc/docker/plugins", "/usr/lib/docker/plugins"}
	for _, folder := range folders {
		entries, err := rootfs.ReadDir(p.Node, p.Absolute(folder))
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
	missing := func(what string, at *tree.Node, hint string) note {
		return note{
			code: codeMissingPlugin, at: at, remedy: "Correct the name, or install the plugin.",
			message: fmt.Sprintf("the %s %s is not built in, and the node has no plugins%s", what, show(at), hint),
		}
	}
	var found notebook
	if driver := p.value("log-driver"); driver.Str() != "" && driver.Text != "none" {
		var have releases
		for _, group := range logOptions[driver.Text] {
			have |= group.when
		}
		n := missing("log driver", driver, suggest.Hint(driver.Text, maps.Keys(logOptions)))
		if len(p.value("log-opts").Members()) > 0 {
			found.exit(^have, n)
		} else {
			found.add(^have, runtimeconfig.SeverityError, n)
		}
	}
	if driver := p.value("storage-driver"); driver.Str() != "" && storageDrivers[driver.Text] == 0 {
		snapshotters, _ := p.snapshotters()
		hint := suggest.Hint(driver.Text, maps.Keys(storageDrivers))
		found.exit(^snapshotters, missing("storage driver", driver, hint))
		// Any name may be that of a snapshotter, which containerd's configuration decides.
		if hint != "" && driver.Text != "overlayfs" {
			found.warn(snapshotters, missing("storage driver", driver, hint))
		}
	}
	for _, plugin := range p.value("authorization-plugins").Items() {
		found.exit(every, missing("authorization plugin", plugin, ""))
	}
	if len(found.notes) > 0 && !p.mayHavePlugins() {
		p.notes, p.exiting = append(p.notes, found.notes...), p.exiting|found.exiting
	}
}

func (p *prediction) checkBinaries() {
	name := p.defaultRuntime()
	for _, n := range p.runtimes.Members() {
		missing, certain := p.missingProgram(n)
		switch {
		case !certain:
			p.warn(missing.when, missing)
		case n.Key == name && len(entryOf(n).args.Items()) > 0:
			missing.message += "; dockerd looks for it at its start, since the runtime is the default and has arguments"
			p.exit(missing.when, missing)
		default:
			p.add(missing.when, runtimeconfig.SeverityError, missing)
		}
	}
	if p.runtimes.Get(name) == nil && builtIn(name) == 0 && isShimName(name) {
		missing := p.lookFor(takesShimAsDefault, p.value("default-runtime"), name, engine.ShimProgram(name))
		p.warn(missing.when, missing)
	}
}

// missingProgram returns a note on a runtime's program, which holds for no release
// if the program is there. It is not certain where an unknown PATH may have it.
func (p *prediction) missingProgram(runtime *tree.Node) (missing note, certain bool) {
	used := ^(keepsOwnShimEntry & builtIn(runtime.Key))
	switch e := entryOf(runtime); {
	case e.path.Str() != "":
		return p.lookFor(used, e.path, runtime.Key, e.path.Text), path.IsAbs(e.path.Text) || p.Command.File != "" && !p.hasUnknownFlags
	case e.shim.Str() != "" && e.shim.Text != runcShim:
		return p.lookFor(used&hasRuntimeTypes, e.shim, runtime.Key, engine.ShimProgram(e.shim.Text)), path.IsAbs(e.shim.Text)
	}
	return note{}, false
}

func (p *prediction) lookFor(when releases, at *tree.Node, runtime, program string) note {
	if _, found := rootfs.LookPath(p.Node, program, rootfs.DefaultPath+":"+p.Command.Env["PATH"].Text); found {
		return note{}
	}
	fault := "not an executable file on the node"
	if !path.IsAbs(program) {
		fault = "in none of the usual folders"
	}
	return note{
		when: when, code: codeMissingBinary, at: at, remedy: "Install the program, or correct the runtime.",
		message: fmt.Sprintf("the runtime %q needs %s, which is %s", runtime, quote(program), fault),
	}
}
