//go:build linux

package podman

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// standIns answer what "podman info" asks of them.
var standIns = testnode.Files{
	"/usr/bin/podman": "#!", "/usr/bin/conmon": "#!/bin/sh\necho conmon version 2.1.6\n",
	"/usr/libexec/podman/netavark": runtimeStandIn, "/usr/libexec/podman/aardvark-dns": runtimeStandIn,
	"/opt/a": runtimeStandIn, "/opt/b": runtimeStandIn, "/usr/local/bin/b": runtimeStandIn,
	"/opt/cni/plugin": "", "/var/tmp/.keep": "", "/usr/share/zoneinfo/UTC": "",
	"/etc/passwd": "root:x:0:0::/root:/bin/sh\nann:x:1000:1000::/home/ann:/bin/sh\n", "/home/ann/.config/.keep": "",
	"/etc/containers/policy.json": `{"default": [{"type": "insecureAcceptAnything"}]}`,
}

const runtimeStandIn = "#!/bin/sh\necho stand-in version 1.0.0\n"

// choices are the good values of a key, and after "|" the doubtful ones.
var choices = map[string]string{
	"engine runtime":                 `"a" "b" "crun" "runc" "/opt/b" | "youki" "absent" "/absent" "" 1`,
	"engine.runtimes a":              `["/opt/a"] ["/absent","/opt/b"] | [] ["/opt"] "/opt/a" ["/opt/a",{append=true}]`,
	"engine.runtimes b":              `["/opt/b"] [] ["/absent"] | [1]`,
	"engine.runtimes crun":           `["/opt/a"] ["/absent"]`,
	"engine.runtimes_flags a":        `["debug"] | "debug"`,
	"engine.runtimes_flags crun":     `["debug"]`,
	"engine cgroup_manager":          `"cgroupfs" "systemd" | "other" true`,
	"engine cdi_spec_dirs":           `["/opt/cdi"] | ["/opt/more",{append=true}] "/opt/cdi"`,
	"engine conmon_path":             `["/absent"] ["/usr/bin/conmon"] | "x"`,
	"engine pull_policy":             `"always" "Never" | "ALWAYS" "ifmissing" "sometimes"`,
	"engine events_logger":           `"file" "none" | "FILE" "syslog"`,
	"engine events_logfile_max_size": `"1m" 1000 "" | "lots" true -1`,
	"engine image_volume_mode":       `"tmpfs" "" | "bind" "anonymous" "x"`,
	"engine database_backend":        `"sqlite" | "postgres" 1`,
	"engine static_dir":              `"/var/lib/ours" | "ours"`,
	"engine tmp_dir":                 `"/run/ours" | "ours"`,
	"engine lock_type":               `"file" "shm" | "posix"`,
	"engine num_locks":               `2048 | -1 "2048" 99999999999`,
	"engine stop_timeout":            `5 | -5 1.5`,
	"engine retry":                   `1 | "1"`,
	"engine volume_plugins":          `{a="/a.sock"} | 1 {a=1} "a"`,
	"engine runtme":                  `"absent"`,
	"engine stop_timeot":             `1`,
	"engine RUNTIME":                 `"runc"`,
	"containers env":                 `["XA=1"] ["XB=1","XC=1"] [] ["XD=1",{append=true}] | [{append=true},"XE=1"] ["XF=1",{append=false}] [{append="yes"}] [{other=true}] "a"`,
	"containers devices":             `["/dev/null"] ["/dev/null:/dev/a:rw"] ["/dev/null:r"] | ["a.example/b=c"] ["a.example/gpu=c"] ["a.example/gpu=c-"] ["null"] ["/dev/null:x"] ["/dev/null:/dev/a:rx"]`,
	"containers default_ulimits":     `["nofile=1024:2048"] ["core=-1"] | ["nofile=2:1"] ["files=1"] ["nofile"] ["nofile=-1:1"] ["nofile=a"]`,
	"containers shm_size":            `"64m" "1GiB" "1.5k" | "" "big" 64`,
	"containers umask":               `"0022" "22" | "" "999" "00022"`,
	"containers tz":                  `"local" "UTC" | "Mars/Olympus"`,
	"containers log_size_max":        `-1 8192 | 100 "1m"`,
	"containers log_driver":          `"k8s-file" "none" | 1`,
	"containers log_path":            `"/var/log/a" | "a" 1`,
	"containers interface_name":      `"device" | "eth0"`,
	"containers init":                `true | "true"`,
	"containers runtime":             `"absent"`,
	"network network_backend":        `"netavark" | "other"`,
	"network cni_plugin_dirs":        `["/opt/cni"] | ["/absent"] []`,
	"network default_subnet":         `"10.9.0.0/16" "" | "10.9.0.0"`,
	"network default_subnet_pools":   `[{base="10.9.0.0/16",size=24}] | [{base="10.9.0.0/16",size=8}] [{base="fd00::/8",size=24}] [{base="x",size=24}]`,
	"network dns_bind_port":          `53 | 65536`,
	"Engine infra_image":             `"a/b:1"`,
	"unknown key":                    `1`,
}

var containersFiles = []string{
	"/usr/share/containers/containers.conf", "/etc/containers/containers.conf", "/etc/containers/containers.conf",
	"/etc/containers/containers.conf.d/10.conf", "/etc/containers/containers.conf.d/9.conf",
	"/etc/containers/containers.conf.d/x.conf.bak", "/etc/containers/containers.conf.d/sub/y.conf",
	"/usr/share/containers/containers.conf.d/1.conf", "/etc/containers/containers.rootless.conf",
	"/etc/containers/containers.rootless.conf.d/1000/a.conf",
	"HOME/.config/containers/containers.conf", "HOME/.config/containers/containers.conf.d/1.conf", "/srv/named.conf",
}

var storages = []string{
	"[storage]\ndriver = 'vfs'\nrunroot = '/run/a'\ngraphroot = '/var/lib/a'\n", "[storage]\ndriver = 'vfs'\n", "",
	"[storage]\ndriver = 'vfs'\n[storage.options]\nadditionalimagestores = []\nunknown = 1\n", "[storage]\ndriver = 'overlayfs'\n",
	"[storage\n", "[storage]\ndriver = 1\n", "[storage]\ndriver = 'vfs'\n[storage.options.overlay]\nmountopt = true\n",
	"[storage]\ndriver = 'vfs'\nrunroot = '/run/a'\ngraphroot = '/var/lib/a'\nimagestore = '/var/lib/a'\n",
}

// generator makes nodes, of which about half have a mistake.
type generator struct {
	*rand.Rand
	// doubt is the chance, in percent, of taking a doubtful value.
	doubt int
}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g generator) value(choice string) string {
	good, doubtful, _ := strings.Cut(choice, "|")
	if doubtful != "" && g.chance(g.doubt) {
		good = doubtful
	}
	return pick(g, strings.Fields(good)...)
}

func (g generator) containersConf() string {
	tables := map[string]map[string]string{}
	keys := slices.Sorted(maps.Keys(choices))
	for range g.IntN(6) {
		key := pick(g, pick(g, keys...), pick(g, keys...), pick(g, "engine runtime", "engine.runtimes a", "engine.runtimes b", "containers env"))
		table, name, _ := strings.Cut(key, " ")
		if tables[table] == nil {
			tables[table] = map[string]string{}
		}
		// Of two spellings in one file, either may win.
		if tables[table][strings.ToLower(name)]+tables[table][strings.ToUpper(name)] == "" {
			tables[table][name] = g.value(choices[key])
		}
	}
	var text strings.Builder
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		fmt.Fprintf(&text, "[%s]\n", table)
		for _, name := range slices.Sorted(maps.Keys(tables[table])) {
			fmt.Fprintf(&text, "%s = %s\n", name, tables[table][name])
		}
	}
	return g.saved(text.String())
}

func (g generator) saved(text string) string {
	if !g.chance(g.doubt / 3) {
		return text
	}
	return pick(g, "\ufeff"+text, strings.ReplaceAll(text, "\n", "\r\n"), text+"[", text+"# caf\xe9\n",
		text+"[z]\na = {b = 1,}\n", "engine = 1\n")
}

func (g generator) registriesConf() string {
	var text strings.Builder
	line := func(percent int, key, choice string) {
		if g.chance(percent) {
			fmt.Fprintf(&text, "%s = %s\n", key, g.value(choice))
		}
	}
	if g.chance(85) {
		line(50, "unqualified-search-registries", `["a.example"] ["b.example","docker.io"] [] | ["a.example/x"] "a.example" ["https://a.example"]`)
		line(20, "short-name-mode", `"permissive" "disabled" | "strict"`)
		if g.chance(25) {
			text.WriteString("[aliases]\n")
			line(100, g.value(`app "team/app" | "a.example/app" "app:1"`), `"b.example/team/app" "" | "app" "a.example/app:1"`)
		}
		for range g.IntN(4) {
			text.WriteString("[[registry]]\n")
			line(60, "prefix", `"a.example" "a.example/team" "*.example" "docker.io" "docker.io/library" "b.example/" | "*.example/a" "app" "http://a.example"`)
			line(100-g.doubt/2, "location", `"a.example" "b.example" "c.example/moved" "docker.io" | "https://a.example" "" "moved"`)
			line(25, "insecure", `true false | "true"`)
			line(10, "blocked", `true`)
			line(10, "mirror-by-digest-only", `true`)
			line(g.doubt/5, "pull-from-mirror", `"all"`)
			for range g.IntN(3) {
				text.WriteString("[[registry.mirror]]\n")
				line(100-g.doubt/3, "location", `"m.example" "m.example:5000/cache" "b.example" | "http://m.example"`)
				line(30, "insecure", `true`)
				line(g.doubt, "pull-from-mirror", `"tag-only" "digest-only" | "never"`)
			}
		}
	}
	if text.Len() == 0 || g.chance(g.doubt/3) {
		fmt.Fprintf(&text, "[registries.%s]\n", pick(g, "search", "insecure", "block"))
		line(100, "registries", `["a.example"] ["b.example"] []`)
	}
	return g.saved(text.String())
}

func (g generator) addRegistries(files testnode.Files, home string) {
	for range g.IntN(3) {
		files[pick(g, "/etc/containers/registries.conf", "/etc/containers/registries.conf", "/etc/containers/registries.conf.d/1.conf",
			"/etc/containers/registries.conf.d/2.conf", "/etc/containers/registries.conf.d/3.old",
			home+"/.config/containers/registries.conf", home+"/.config/containers/registries.conf.d/0.conf")] = g.registriesConf()
	}
}

// node returns the files, the user if that is not root, and the environment.
func (g generator) node() (files testnode.Files, user string, env []string) {
	files, home := maps.Clone(standIns), "/root"
	// The node has this machine's /sys, so the prediction has to see its cgroup version.
	const ofCgroupV1 = "/sys/fs/cgroup/memory/tasks"
	if _, err := os.Stat(ofCgroupV1); err == nil {
		files[ofCgroupV1] = ""
	}
	if g.chance(20) {
		user, home = "ann", "/home/ann"
	}
	for _, program := range []string{"/usr/bin/crun", "/usr/sbin/runc", "/usr/bin/youki"} {
		if g.chance(70) {
			files[program] = runtimeStandIn
		}
	}
	for range 1 + g.IntN(4) {
		files[strings.Replace(pick(g, containersFiles...), "HOME", home, 1)] = g.containersConf()
	}
	if g.chance(40) {
		g.addRegistries(files, home)
	}
	files["/usr/share/containers/storage.conf"] = storages[0]
	if g.chance(15) {
		files["/etc/containers/storage.conf"] = pick(g, storages...)
	}
	if g.chance(10) {
		env = []string{pick(g, "CONTAINERS_CONF", "CONTAINERS_CONF_OVERRIDE", "CONTAINERS_REGISTRIES_CONF") + "=/srv/named.conf"}
	}
	if g.chance(3) {
		files["/etc/containers/containers.conf.d/gone.conf -> /absent"] = ""
	}
	return files, user, append(env, "HOME="+home)
}
