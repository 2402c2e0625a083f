//go:build linux

package containerd_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// generator makes configurations as people write them, with the odd mistake.
type generator struct {
	*rand.Rand
	// oddness is the chance, in percent, of each kind of mistake.
	oddness  int
	newest   int
	release  string
	defaults []entry
}

// newestVersion is the highest config version of each series.
var newestVersion = map[string]int{"1.6": 2, "1.7": 2, "2.0": 3, "2.1": 3, "2.2": 3, "2.3": 4, "2.4": 4}

func generate(seed uint64, release string, defaults []entry) testnode.Files {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), newest: newestVersion[release[:3]]}
	g.oddness = pick(g, 0, 1, 3, 8)
	g.release, g.defaults = release, defaults
	// The loader tells the machine's architecture.
	loader := map[string]string{"amd64": "/lib64/ld-linux-x86-64.so.2", "arm64": "/lib/ld-linux-aarch64.so.1"}[runtime.GOARCH]
	files := testnode.Files{"/etc/spec.json": "{}", "/etc/broken.json": "[]", loader: ""}
	version := pick(g, 0, 1, 2, 2, 2, 2, g.newest, g.newest, min(g.newest, 3))
	var imports []string
	if g.chance(55) {
		imports = append(imports, pick(g, "/etc/containerd/conf.d/*.toml", "/etc/containerd/conf.d/*.toml", "conf.d/*.toml", "./conf.d/../conf.d/*"))
		for _, name := range []string{"10-a", "9-b", "99-c"} {
			if g.chance(50) {
				own := version
				if g.chance(10 + 4*g.oddness) {
					own = g.IntN(g.newest + 1)
				}
				files["/etc/containerd/conf.d/"+name+".toml"] = g.file(own, g.someImports(files), 25)
			}
		}
	}
	files["/etc/containerd/config.toml"] = g.file(version, append(imports, g.someImports(files)...), pick(g, 5, 30, 50))
	return files
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }
func (g *generator) odd() bool               { return g.chance(g.oddness) }

func (g *generator) someImports(files testnode.Files) []string {
	switch {
	case g.chance(8):
		files["/etc/containerd/more.toml"] = g.file(pick(g, 0, 2, g.newest), nil, 20)
		return []string{"/etc/containerd/more.toml"}
	case g.odd():
		return []string{pick(g, "/etc/containerd/config.toml", "/etc/none.toml", "/etc/none/*.toml", "/etc/contain*", "/etc/[*", "")}
	}
	return nil
}

// entry is a line of a file. In a table's path G, R and I stand for the CRI plugins.
type entry struct{ table, key, value string }

// choice is a setting, in the old and the new layout, with good and doubtful values.
type choice struct {
	old, new  string
	good, bad []string
}

func choices() []choice {
	list := func(values ...string) []string { return values }
	flag := list("true", "false")
	return []choice{
		{"G sandbox_image", "I.pinned_images sandbox", list(`"a.example/pause:1"`, `"b.example/pause:2"`), list(`""`)},
		{"G.containerd snapshotter", "I snapshotter", list(`"native"`, `"overlayfs"`), list(`""`, `"nope"`, `"devmapper"`, `"blockfile"`, `"remote"`)},
		{"G.containerd discard_unpacked_layers", "I discard_unpacked_layers", flag, nil},
		{"G.registry config_path", "I.registry config_path", list(`"/etc/containerd/certs.d"`, `""`), nil},
		{`G.registry.mirrors."docker.io" endpoint`, `I.registry.mirrors."docker.io" endpoint`, nil, list(`["https://mirror.example"]`, "[]")},
		{`G.registry.configs."r.example".auth password`, `I.registry.configs."r.example".auth password`, list(`"hunter2"`), nil},
		{`G.registry.configs."r.example".tls ca_file`, `I.registry.configs."r.example".tls ca_file`, nil, list(`"/etc/ca"`)},
		{"G enable_cdi", "R enable_cdi", flag, nil},
		{"G cdi_spec_dirs", "R cdi_spec_dirs", list(`["/etc/a"]`, `["/etc/b", "/etc/c"]`), list("[]", "[1]")},
		{"G max_container_log_line_size", "R max_container_log_line_size", list("111", "0", "-1"), list("1.5")},
		{"G enable_unprivileged_ports", "R enable_unprivileged_ports", flag, nil},
		{"G.cni bin_dir", "R.cni bin_dir", list(`"/opt/cni"`), list(`""`)},
		{"G.cni bin_dirs", "R.cni bin_dirs", nil, list(`["/opt/a"]`, `["/opt/cni/bin"]`, "[]")},
		{"G.cni conf_dir", "R.cni conf_dir", list(`"/etc/cni/other"`), list(`"/etc/spec.json"`)},
		{"G systemd_cgroup", "R systemd_cgroup", nil, flag},
		{"G.containerd no_pivot", "R.containerd no_pivot", nil, flag},
		{"G.containerd.default_runtime runtime_type", "R.containerd.default_runtime runtime_type", nil, list(`"io.containerd.runc.v2"`, `""`)},
		{"G.containerd.untrusted_workload_runtime runtime_type", "R.containerd.untrusted_workload_runtime runtime_type", nil, list(`"io.containerd.kata.v2"`)},
		{"G stream_idle_timeout", "G stream_idle_timeout", list(`"1h"`), list(`"1"`, `""`)},
		{"G stream_server_port", "G stream_server_port", list(`"10010"`), list("10010", `"99999"`)},
		{"G enable_tls_streaming", "G enable_tls_streaming", list("false"), nil},
		{"G.x509_key_pair_streaming tls_key_file", "G.x509_key_pair_streaming tls_key_file", nil, list(`"/etc/key"`)},
		{"G image_pull_progress_timeout", "I image_pull_progress_timeout", list(`"1m"`), list(`"1"`)},
		{"G stats_collect_period", "I stats_collect_period", list("5"), list("0", `"1s"`)},
		{"G drain_exec_sync_io_timeout", "R drain_exec_sync_io_timeout", nil, list(`"x"`, `"1s"`)},
		{"G sandbox_imgae", "R novel", nil, list(`"x"`)},
		{"N disable", "N disable", flag, nil},
		{"N plugin_request_timeout", "N plugin_request_timeout", nil, list(`"3s"`, `"3"`)},
		{" root", " root", list(`"/var/lib/containerd/other"`), list(`""`, `"/run/containerd"`)},
		{"grpc address", "grpc address", list(`"/run/other.sock"`), list(`""`)},
		{"debug level", "debug level", list(`"debug"`, `"WARN"`), list(`"loud"`, `""`)},
		{"metrics address", "metrics address", nil, list(`"127.0.0.1:1338"`, `"1338"`)},
		{`timeouts "io.containerd.timeout.task.state"`, `timeouts "io.containerd.timeout.task.state"`, list(`"3s"`), list(`"3"`, `""`)},
		{"proxy_plugins.remote type", "proxy_plugins.remote type", nil, list(`"snapshotter"`)},
		{" disabled_plugins", " disabled_plugins", nil, list("[]", `["cri"]`, `["aufs"]`, `["opt", "restart"]`, `["overlayfs"]`, `["nri"]`, `["G"]`, `["R"]`, `["N"]`, `["a.b"]`)},
		{" required_plugins", " required_plugins", nil, list(`["cri"]`, `["G"]`, `["R"]`, `["I"]`, `["N"]`, `["io.containerd.none.v1.none"]`)},
	}
}

func (g *generator) file(version int, imports []string, density int) string {
	var entries []entry
	if g.odd() {
		version = pick(g, 0, 1, 2, 3, 4, 5, -1)
	}
	if version != 0 {
		entries = append(entries, entry{"", "version", strconv.Itoa(version)})
	}
	if imports != nil {
		entries = append(entries, entry{"", "imports", `["` + strings.Join(imports, `", "`) + `"]`})
	}
	isNew, short := version > 2, version < 2 && g.chance(70)
	if g.oddTwice() {
		isNew = !isNew
	}
	mixes := g.oddTwice()
	for i, c := range append(choices(), pluginChoices()...) {
		// Most files say little of the other plugins, and one mistake there ends the boot early.
		if i >= len(choices()) && g.chance(50) {
			continue
		}
		place := c.old
		if isNew != (mixes && g.chance(40)) {
			place = c.new
		}
		table, key, _ := strings.Cut(place, " ")
		if c.bad != nil && g.odd() {
			entries = append(entries, entry{table, key, pick(g, c.bad...)})
		} else if c.good != nil && g.chance(density) {
			entries = append(entries, entry{table, key, pick(g, c.good...)})
		}
	}
	for _, plugin := range []string{"G", "R"} {
		if (plugin == "R") == isNew && g.chance(30+density) || mixes && g.chance(50) {
			entries = append(entries, g.runtimes(plugin+".containerd")...)
		}
	}
	if g.oddTwice() {
		entries = append(entries, entry{"", pick(g, "disabled_plugins", "required_plugins"), g.pluginList()})
	}
	// Of the builds at hand, only Debian's have devmapper.
	if (g.release == "1.6.20" || g.release == "1.7.24") && g.odd() {
		entries = append(entries, g.halfDevmapper()...)
	}
	for _, e := range g.someDefaults() {
		isTaken := func(other entry) bool { return other.table == e.table && other.key == e.key }
		if !slices.ContainsFunc(entries, isTaken) {
			entries = append(entries, e)
		}
	}
	return g.render(entries, short != g.odd())
}

func (g *generator) runtimes(table string) (entries []entry) {
	var names []string
	for _, name := range []string{"runc", "crun", "kata", "untrusted"} {
		if !g.chance(map[string]int{"runc": 85, "crun": 40, "kata": 25, "untrusted": g.oddness}[name]) {
			continue
		}
		names = append(names, name)
		add := func(percent int, below, key string, values ...string) {
			if g.chance(percent) {
				entries = append(entries, entry{table + ".runtimes." + name + below, key, pick(g, values...)})
			}
		}
		shim := `"io.containerd.runc.v2"`
		if name == "kata" {
			shim = `"io.containerd.kata.v2"`
		} else if g.odd() {
			shim = pick(g, `"io.containerd.runtime.v1.linux"`, `"io.containerd.runc.v1"`, `""`)
		}
		add(100-3*g.oddness, "", "runtime_type", shim)
		add(15, "", "base_runtime_spec", `"/etc/spec.json"`)
		add(15, "", "container_annotations", `["a.example/*"]`)
		add(10, "", "sandbox_mode", `"podsandbox"`, `"shim"`)
		add(10, "", "snapshotter", `"native"`)
		add(g.oddness, "", "runtime_engine", `""`, `"/opt/engine"`)
		add(g.oddness, "", "privileged_without_host_devices_all_devices_allowed", "true")
		add(g.oddness, "", "io_type", `"fifo"`, `"pipe"`)
		add(g.oddness, "", "BASE_RUNTIME_SPEC", `"/etc/none.json"`, `"/etc/broken.json"`)
		add(50, ".options", "SystemdCgroup", "true", "true", "false")
		add(50, ".options", "BinaryName", `"/opt/a/`+name+`"`, `"/opt/b/`+name+`"`)
		add(2*g.oddness, ".options", pick(g, "binaryName", "binaryname", "Binaryname", "binary_name"), `"/opt/c/`+name+`"`)
	}
	switch {
	case g.odd():
		entries = append(entries, entry{table, "default_runtime_name", pick(g, `"none"`, `""`, `"runc"`)})
	case names != nil && g.chance(40):
		entries = append(entries, entry{table, "default_runtime_name", strconv.Quote(pick(g, names...))})
	case names == nil && g.chance(30):
		entries = append(entries, entry{table + ".runtimes", "", ""})
	}
	return entries
}

var pluginIDs = map[string]string{
	"G": "io.containerd.grpc.v1.cri", "R": "io.containerd.cri.v1.runtime", "I": "io.containerd.cri.v1.images", "N": "io.containerd.nri.v1.nri",
}

var fullName = regexp.MustCompile(`"io\.containerd\.[\w.-]+\.v\d\.([\w-]+)"`)

var initial = regexp.MustCompile(`\b[GRIN]\b`)

func (g *generator) render(entries []entry, short bool) string {
	tables, lines := []string{""}, map[string][]string{}
	for _, e := range entries {
		if !slices.Contains(tables, e.table) {
			tables = append(tables, e.table)
		}
		if e.key == "" {
			continue
		}
		if g.odd() && g.chance(20) && e.table != "timeouts" {
			e.key = pick(g, strings.ToUpper(e.key), strings.ToUpper(e.key[:1])+e.key[1:])
		}
		if g.odd() && g.chance(10) {
			e.value = pick(g, "1", `"true"`, "true", "[]")
		}
		lines[e.table] = append(lines[e.table], e.key+" = "+initial.ReplaceAllStringFunc(e.value, func(s string) string { return pluginIDs[s] }))
	}
	if g.chance(30) {
		g.Shuffle(len(tables)-1, func(i, j int) { tables[i+1], tables[j+1] = tables[j+1], tables[i+1] })
	}
	for _, table := range slices.Clone(tables) {
		if parent, ok := strings.CutSuffix(table, ".options"); ok && lines[parent] != nil && g.chance(30) {
			lines[parent] = append(lines[parent], g.nested(lines[table])...)
			tables = slices.DeleteFunc(tables, func(t string) bool { return t == table })
		}
	}
	quote, indent, gap := pick(g, `"`, `"`, "'"), pick(g, "", "  ", "\t"), pick(g, "", "\n", "\n# A note.\n")
	var text strings.Builder
	for _, table := range tables {
		if table != "" {
			header := table
			if short && !strings.Contains(table, "differ") {
				header = fullName.ReplaceAllString(table, "$1")
			}
			fmt.Fprintf(&text, "%s[%s]\n", gap, initial.ReplaceAllStringFunc(header, func(s string) string {
				if short && (s == "G" || s == "N") {
					return "plugins." + path.Ext(pluginIDs[s])[1:]
				}
				return "plugins." + quote + pluginIDs[s] + quote
			}))
		}
		for _, line := range lines[table] {
			fmt.Fprintf(&text, "%s%s%s\n", indent, line, pick(g, "", "", "", " # why"))
		}
	}
	return g.mangle(text.String())
}

// nested writes options inside their runtime's table.
func (g *generator) nested(options []string) []string {
	switch {
	case g.odd():
		return []string{pick(g, "options = {\n"+strings.Join(options, ",\n")+"\n}", "options = {"+strings.Join(options, ", ")+",}")}
	case g.chance(50):
		return []string{"options = { " + strings.Join(options, ", ") + " }"}
	}
	for i := range options {
		options[i] = "options." + options[i]
	}
	return options
}

func (g *generator) mangle(text string) string {
	if headers := regexp.MustCompile(`(?m)^\[.*\]$`).FindAllString(text, -1); headers != nil && g.odd() {
		header := pick(g, headers...)
		text += pick(g, header, strings.Replace(header, "[", "[ ", 1), strings.Replace(header, "]", ".options]", 1)) + "\n"
	}
	switch {
	case g.odd():
		return "\ufeff" + text
	case g.odd(): //nolint:gocritic // Each call is a new draw.
		return pick(g, "# r\xe9glages\n"+text, strings.Replace(text, "a.example", "\xe4.example", 1))
	case g.chance(8):
		return strings.ReplaceAll(text, "\n", "\r\n")
	case g.chance(9):
		return strings.TrimSuffix(text, "\n")
	}
	return text
}

// oddTwice is odd with a second try.
func (g *generator) oddTwice() bool {
	first := g.odd()
	return first || g.odd()
}
