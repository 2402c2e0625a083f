package cdi

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// generator makes specs that are mostly valid, and then damages some.
type generator struct{ *rand.Rand }

func newGenerator(seed int) generator { return generator{rand.New(rand.NewPCG(uint64(seed), 0))} }

type object = map[string]any

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// sometimes keeps each of the fields once in n times.
func (g generator) sometimes(n int, always, fields object) object {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if g.IntN(n) == 0 {
			always[key] = fields[key]
		}
	}
	return always
}

func (g generator) edits() object {
	edits := g.sometimes(2, object{}, object{
		"env": []any{"A=b", "EMPTY="},
		"deviceNodes": []any{g.sometimes(4, object{"path": "/dev/x"}, object{
			"hostPath": "/dev/y", "type": pick(g, "b", "c", "u", "p"), "major": 195, "minor": 1,
			"fileMode": 0o666, "permissions": pick(g, "rw", "rwm", "m", "none"), "uid": 0, "gid": 44,
		})},
		"mounts": []any{g.sometimes(4, object{"hostPath": "/a", "containerPath": "/b"}, object{"type": "bind", "options": []any{"ro"}})},
		"hooks": []any{g.sometimes(3, object{"hookName": pick(g, "prestart", "createContainer", "poststop"), "path": "/hook"},
			object{"args": []any{"hook", "0"}, "env": []any{"A=b"}, "timeout": 5})},
	})
	return g.sometimes(12, edits, object{
		"additionalGids": []any{44},
		"netDevices":     []any{object{"hostInterfaceName": "eth0", "name": "net0"}, object{"hostInterfaceName": pick(g, "eth0", "eth1", "eth2"), "name": pick(g, "net0", "net1", "net2")}},
		"intelRdt": g.sometimes(4, object{}, object{
			"closID": pick(g, "gold", "/"), "l3CacheSchema": "L3:0=f", "memBwSchema": "MB:0=5", "schemata": []any{"L3:0=f"}, "enableMonitoring": true, "enableCMT": true,
		}),
	})
}

func (g generator) spec() object {
	names := []string{"0", "all", "gpu0", "0:1", "y", "010"}
	var devices []any
	for _, i := range g.Perm(len(names))[:1+g.IntN(3)] {
		devices = append(devices, g.sometimes(8, object{"name": names[i], "containerEdits": g.edits()}, object{"annotations": object{"a": "b"}}))
	}
	spec := g.sometimes(2, object{
		"cdiVersion": pick(g, "0.3.0", "0.4.0", "0.5.0", "v0.5.0", "0.6.0", "0.7.0", "0.8.0", "0.8.0", "0.8.0", "1.0.0", "1.1.0", "1.1.0", "1.1.0", "1.1.0"),
		"kind":       pick(g, "example.com/gpu", "example.com/gpu", "example.com/gpu", "other/net.card"),
		"devices":    devices,
	}, object{"containerEdits": g.edits()})
	return g.sometimes(8, spec, object{"annotations": object{"not a valid key!": "b"}})
}

func (g generator) oddValue() any {
	return pick[any](g, nil, nil, "", "x", "a/b", "v/class", "vendor/", "vendor/a/b", "-a", "a-", "é", "..", "=a", "a=b", "y", "off", "1",
		"0.2.0", "0.5.1", "1.1.1", 0, 7, -1, 1<<32, 1.5, -0.5, true, false, []any{}, []any{nil}, []any{"a=b", nil}, []any{1}, object{}, object{"a": nil}, []any{object{}})
}

// mutate changes one place somewhere in value.
func (g generator) mutate(value any) any {
	switch value := value.(type) {
	case object:
		if len(value) == 0 || g.IntN(15) == 0 {
			break
		}
		key := pick(g, slices.Sorted(maps.Keys(value))...)
		switch old := value[key]; g.IntN(12) {
		case 0:
			delete(value, key)
		case 1:
			delete(value, key)
			value[pick(g, strings.ToUpper(key), key+"s")] = old
		case 2:
			value[pick(g, "annotations", "netDevices", "intelRdt", "additionalGids", "type", "hostPath", "env")] = g.oddValue()
		default:
			value[key] = g.mutate(old)
		}
		return value
	case []any:
		if len(value) == 0 || g.IntN(8) == 0 {
			break
		}
		i := g.IntN(len(value))
		if g.IntN(8) == 0 {
			return append(value, pick(g, value[i], nil))
		}
		value[i] = g.mutate(value[i])
		return value
	}
	return g.oddValue()
}

var quoted = regexp.MustCompile(`"(\w+)"`)

// text writes a spec, with up to the given number of mutations, as JSON or YAML.
func (g generator) text(mutations int) string {
	var spec any = g.spec()
	for range g.IntN(mutations + 1) {
		spec = g.mutate(spec)
	}
	content, _ := yaml.Marshal(spec)
	if g.IntN(3) == 0 {
		content, _ = json.MarshalIndent(spec, "", pick(g, "  ", "\t"))
	}
	text := string(content)
	lines := strings.SplitAfter(text, "\n")
	at := g.IntN(len(lines))
	switch g.IntN(30) {
	case 0, 1, 2, 3:
		return quoted.ReplaceAllString(text, "$1")
	case 4:
		return strings.Join(slices.Insert(lines, at, lines[at]), "")
	case 5:
		return strings.Join(slices.Delete(lines, at, at+1), "")
	case 6:
		return strings.Join(slices.Insert(lines, at, pick(g, "# note\n", "// note\n", "---\n", "\t\n", " ")), "")
	case 7:
		return pick(g, "\ufeff", "---\n") + strings.ReplaceAll(text, "\n", "\r\n")
	case 8:
		return text[:g.IntN(len(text))]
	case 9:
		return text + pick(g, "\n<<: {kind: merged.com/gpu}\n", "\n<<: {annotations: {a: b}}\n", "\n{}")
	}
	return text
}
