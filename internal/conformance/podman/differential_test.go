//go:build linux

package podman

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	count  = flag.Int("configs", 40, "how many configurations to generate; each is run on every release")
	first  = flag.Uint64("seed", 1, "the seed of the first configuration")
	record = flag.String("record", "", "a `file` to append root's configurations to, as in testdata/cases")
)

func eachSeed(t *testing.T, test func(*testing.T, generator)) {
	for seed := *first; seed < *first+uint64(*count); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			test(t, generator{random, random.IntN(3) * 15})
		})
	}
}

// configured returns the files that a generator has added.
func configured(files testnode.Files) (text string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, isStandIn := standIns[name]; !isStandIn && files[name] != storages[0] {
			text += "-- " + name + " --\n" + strings.TrimPrefix(files[name], runtimeStandIn) + "\n"
		}
	}
	return text
}

// as returns the command that runs Podman as a user, with an environment.
func as(t *testing.T, n *harness.Node, user string, env []string) []string {
	if user == "" {
		return append([]string{"env"}, env...)
	}
	_, err := n.Run("1.7.35", "sh", "-c",
		"mkdir -p /run/user/1000 && chmod 1777 /tmp /run /var/lib /var/tmp && chown -R 1000:1000 /home/ann /run/user/1000")
	require.NoError(t, err)
	return slices.Concat([]string{"setpriv", "--reuid=1000", "--regid=1000", "--clear-groups", "env", "XDG_RUNTIME_DIR=/run/user/1000"}, env)
}

func TestPredictions(t *testing.T) {
	eachSeed(t, func(t *testing.T, g generator) {
		files, user, env := g.node()
		observed := map[string]testnode.Boot{}
		for _, release := range harness.PodmanReleases(t) {
			observed[release] = requirePredicted(t, podman.Daemon{Release: release, User: user, Env: env}, files)
		}
		if *record != "" && user == "" && len(env) == 1 {
			save(t, testnode.Case{Name: path.Base(t.Name()), Files: files, Observed: observed})
		}
	})
}

func requirePredicted(t *testing.T, daemon podman.Daemon, files testnode.Files) testnode.Boot {
	want, err := daemon.Inspect(files.FS())
	require.NoError(t, err)
	n := harness.New(t, files)
	defer n.Close()
	wrapper, program := as(t, n, daemon.User, daemon.Env), n.Podman(daemon.Release)
	out, log, failure := program.Run(wrapper, "--log-level=error", "info", "--format=json")
	about := fmt.Sprintf("%+v\n%s\nlog: %.600s\nfindings: %v", daemon, configured(files), log, want.Findings.Errors())
	require.Equal(t, failure == nil, want.Outcome == runtimeconfig.Runs, about)
	if failure != nil {
		return testnode.Boot{Outcome: string(runtimeconfig.Exits)}
	}

	var info struct {
		Host struct {
			OCIRuntime    struct{ Name, Path string }
			CgroupManager string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(out), &info))
	require.Equal(t, info.Host.OCIRuntime.Name, want.Default, about)
	require.Equal(t, info.Host.OCIRuntime.Path, want.Runtimes[want.Default].Binary, about)
	// Without a session of systemd's, a user's Podman falls back on cgroupfs.
	if want.CgroupDriver != "" && daemon.User == "" {
		require.EqualValues(t, info.Host.CgroupManager, want.CgroupDriver, about)
	}
	if strings.Contains(configured(files), "env =") {
		config, err := daemon.InEffect(files.FS())
		require.NoError(t, err)
		// Other settings may be wrong in ways that only a container shows.
		if _, _, err := program.Run(wrapper, "create", "--name=a", "--network=none", "--rootfs", "/opt", "a"); err == nil {
			env, log, err := program.Run(wrapper, "inspect", "--format={{.Config.Env}}", "a")
			require.NoError(t, err, log)
			given := slices.Compact(slices.Sorted(slices.Values(config.Containers.Env)))
			require.ElementsMatch(t, regexp.MustCompile(`\bX\w=1`).FindAllString(env, -1), given, about)
		}
	}
	runtime := map[string]testnode.Runtime{info.Host.OCIRuntime.Name: {Binary: info.Host.OCIRuntime.Path}}
	return testnode.Boot{Outcome: string(runtimeconfig.Runs), Default: info.Host.OCIRuntime.Name, Runtimes: runtime}
}

func save(t *testing.T, c testnode.Case) {
	file, err := os.OpenFile(*record, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	require.NoError(t, err)
	require.NoError(t, errors.Join(json.NewEncoder(file).Encode(c), file.Close()))
}

// attempts finds each place that Podman asks for an image.
var attempts = regexp.MustCompile(`Trying to access \\"(.*?)\\"|level=debug msg="GET (https?://[^/]*)/v2/"`)

// TestEndpoints has every name lead to a closed port of the node itself, so that Podman tries each endpoint in turn.
func TestEndpoints(t *testing.T) {
	release := slices.Max(harness.PodmanReleases(t)) // 4.3 cannot be kept from retrying
	eachSeed(t, func(t *testing.T, g generator) {
		g.doubt /= 2
		files := maps.Clone(standIns)
		files["/usr/bin/crun"], files["/etc/containers/storage.conf"] = runtimeStandIn, storages[0]
		files["/etc/hosts"] = "127.0.0.1 a.example b.example c.example m.example registry-1.docker.io\n"
		files["/etc/containers/registries.conf"] = g.registriesConf()
		g.addRegistries(files, "/root")
		image := pick(g, "app", "team/app", "a.example/team/app", "b.example/app", "docker.io/app") +
			pick(g, "", ":1", "@sha256:"+strings.Repeat("a", 64))

		want, err := podman.Daemon{Release: release}.Endpoints(files.FS(), image)
		require.NoError(t, err)
		var predicted, tried []string
		for _, e := range want.Endpoints {
			predicted = append(predicted, strings.TrimSuffix(e.URL, "/v2")+" "+e.Reference)
		}
		_, log, _ := harness.New(t, files).Podman(release).Run(nil, "--log-level=debug", "pull", "--retry=0", image)
		reference := ""
		for _, match := range attempts.FindAllStringSubmatch(log, -1) {
			if reference = cmp.Or(match[1], reference); match[2] != "" {
				tried = append(tried, match[2]+" "+reference)
			}
		}
		require.Equal(t, tried, predicted, "%s\n%s\n%s", image, configured(files), log[max(0, len(log)-500):])
	})
}
