package limits

import (
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

var daemons = []runtimeconfig.Daemon{
	containerd.Daemon{Release: "2.4.2"},
	docker.Daemon{Release: "28.5.1"},
	crio.Daemon{Release: "1.34.0"},
	podman.Daemon{Release: "5.4.2"},
}

func times[T any](n int, item func(i int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func nthRuntime(i int) runtimeconfig.Runtime {
	return runtimeconfig.Runtime{Name: fmt.Sprint("r", i), Binary: "/usr/bin/runc"}
}

func nthRegistry(i int) runtimeconfig.Registry {
	return runtimeconfig.Registry{Host: fmt.Sprintf("r%d.example", i), Mirrors: []string{"https://mirror.example"}}
}

func nthSpec(i int) runtimeconfig.Edit {
	device := cdi.Device{Name: "a", ContainerEdits: cdi.ContainerEdits{Env: []string{"A=1"}}}
	spec := &cdi.Spec{Kind: fmt.Sprintf("vendor.example/class%d", i), Devices: []cdi.Device{device}}
	return cdi.Write(fmt.Sprintf("/etc/cdi/%d.yaml", i), spec, nil)
}

func write(name, text string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		return draft.Write(name, []byte(text), runtimeconfig.WriteOptions{})
	}
}

// kindsOfEdit returns, by name, the edit that asks for n things of one kind.
func kindsOfEdit() map[string]func(n int) runtimeconfig.Edit {
	all := runtimeconfig.Policy{}.For
	kinds := map[string]func(n int) runtimeconfig.Edit{
		"specs": func(n int) runtimeconfig.Edit {
			return all(daemons[0].Ensure(runtimeconfig.Intent{}), all(times(n, nthSpec)...))
		},
		"files": func(n int) runtimeconfig.Edit {
			return all(times(n, func(i int) runtimeconfig.Edit { return write(fmt.Sprintf("/opt/%d.json", i), "{}") })...)
		},
		"containerd-drop-ins": func(n int) runtimeconfig.Edit {
			return all(daemons[0].Ensure(runtimeconfig.Intent{}), all(times(n, func(i int) runtimeconfig.Edit {
				return write(fmt.Sprintf("/etc/containerd/conf.d/%d.toml", i), runtimes+fmt.Sprintf("r%d.runtime_type = 'io.containerd.runc.v2'\n", i))
			})...))
		},
		"state-file": func(n int) runtimeconfig.Edit {
			entries := times(n, func(i int) string { return fmt.Sprintf("- {name: r%d, binary: /usr/bin/runc}\n", i) })
			return func(draft *runtimeconfig.Draft) error {
				file, err := state.Parse("state.yaml", []byte("owner: agent\nruntimes:\n"+strings.Join(entries, "")))
				if err != nil {
					return err
				}
				return file.Edit(daemons[0])(draft)
			}
		},
	}
	for _, daemon := range daemons {
		kinds[string(daemon.Name())+"-runtimes"] = func(n int) runtimeconfig.Edit {
			return daemon.Ensure(runtimeconfig.Intent{Runtimes: times(n, nthRuntime)})
		}
		kinds[string(daemon.Name())+"-intents"] = func(n int) runtimeconfig.Edit {
			return all(times(n, func(i int) runtimeconfig.Edit {
				return daemon.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{nthRuntime(i)}})
			})...)
		}
		if daemon.Name() != runtimeconfig.Docker { // which has mirrors only for Docker Hub
			kinds[string(daemon.Name())+"-registries"] = func(n int) runtimeconfig.Edit {
				return daemon.Ensure(runtimeconfig.Intent{Registries: times(n, nthRegistry)})
			}
		}
	}
	return kinds
}

// planThrice plans n things, plans them again on the result, where nothing is left to do, and reverts them.
func planThrice(t testing.TB, kind string, n int) {
	edit, daemon := kindsOfEdit()[kind](n), daemons[0]
	for _, d := range daemons {
		if strings.HasPrefix(kind, string(d.Name())) {
			daemon = d
		}
	}
	var node fs.FS = baseNode
	for i, edit := range []runtimeconfig.Edit{edit, edit, runtimeconfig.Revert(daemon)} {
		plan, err := runtimeconfig.NewPlan(node, "agent", edit)
		require.NoError(t, err)
		require.Equal(t, i == 1, plan.Empty())
		node = plan.After()
	}
}

var baseNode = testnode.Files{
	"/etc/containerd/config.toml": "version = 3\nimports = ['conf.d/*.toml']\n",
	"/usr/bin/runc":               "#!", "/usr/bin/crun": "#!", "/usr/bin/conmon": "#!",
}.FS()

func bytesAllocatedBy(work func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// Allocations stand in for time, which no test can rely on.
func TestPlansGrowLinearly(t *testing.T) {
	const few, factor = 15, 8
	for _, kind := range []string{"specs", "files", "containerd-registries", "containerd-runtimes", "docker-runtimes"} {
		small := bytesAllocatedBy(func() { planThrice(t, kind, few) })
		large := bytesAllocatedBy(func() { planThrice(t, kind, factor*few) })
		assert.Less(t, large/small, 1.5*factor, kind)
	}
}

func BenchmarkEdits(b *testing.B) {
	for _, kind := range slices.Sorted(maps.Keys(kindsOfEdit())) {
		for _, n := range []int{30, 300} {
			b.Run(fmt.Sprint(kind, "/", n), func(b *testing.B) {
				testnode.Measure(b, func() { planThrice(b, kind, n) })
			})
		}
	}
}
