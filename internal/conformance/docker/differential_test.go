//go:build linux

package docker

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	count      = flag.Int("configs", 75, "how many configurations to generate; those that run are booted twice")
	sampled    = flag.Int("sampled", 15, "the same for the release that is only sampled")
	first      = flag.Uint64("seed", 1, "the seed of the first configuration")
	exhaustive = flag.Bool("oddities", false, "also boot each odd member and flag alone")
)

const daemonJSON = "/etc/docker/daemon.json"

var listener = regexp.MustCompile(`(unix|fd)://`)

var routineLog = regexp.MustCompile(`(?m)^time=.*level=(debug|info|warn).*\n`)

// info is the part of /info that the configuration decides, other than the runtimes.
type info struct {
	Debug, LiveRestoreEnabled, ExperimentalBuild bool
	DockerRootDir, LoggingDriver, CgroupDriver   string
	RegistryConfig                               struct{ Mirrors []string }
}

func infoOf(t *testing.T, report harness.Report) (i info) {
	t.Helper()
	require.NoError(t, json.Unmarshal(report.Raw, &i))
	return i
}

// requirePredicted boots dockerd and compares what it loads with the prediction.
func requirePredicted(t *testing.T, daemon docker.Daemon, files testnode.Files) harness.Report {
	t.Helper()
	want, err := daemon.Inspect(files.FS())
	require.NoError(t, err)
	node := harness.New(t, files)
	defer node.Close()
	process := node.DockerdOf(daemon.Release, daemon.Args...)
	got := process.Report
	log := strings.TrimSpace(routineLog.ReplaceAllString(got.Log, ""))
	about := fmt.Sprintf("args: %q\nfile: %q\nlog: %s\nfindings: %v", daemon.Args, files[daemonJSON], log[max(0, len(log)-300):], want.Findings.Errors())
	require.EqualValues(t, got.Outcome, want.Outcome, about)
	if want.Outcome != runtimeconfig.Runs {
		return got
	}
	runtimes := map[string]testnode.Runtime{}
	for name, r := range want.Runtimes {
		runtimes[name] = testnode.Runtime{Binary: r.Binary}
	}
	require.Equal(t, got.Runtimes, runtimes, about)
	require.Equal(t, got.Default, want.Default, about)
	process.AssertNoDrift(daemon)
	// Of two listeners, either may be the first to answer.
	if listeners := len(listener.FindAllString(fmt.Sprint(daemon.Args, files[daemonJSON]), -1)); listeners < 2 {
		require.Equal(t, path.Base(got.Socket), path.Base(want.Socket), about)
	}

	settings := map[string]string{"live-restore": "false", "experimental": "false"}
	for _, setting := range want.Settings {
		settings[setting.Key.String()] = strings.Trim(setting.Value.String(), `"`)
	}
	loaded := infoOf(t, got)
	for key, value := range map[string]any{
		"data-root": loaded.DockerRootDir, "log-driver": loaded.LoggingDriver,
		"live-restore": loaded.LiveRestoreEnabled, "experimental": loaded.ExperimentalBuild,
	} {
		require.Equal(t, fmt.Sprint(value), settings[key], "%s\n%s", key, about)
	}
	return got
}

func TestGeneratedConfigurations(t *testing.T) {
	t.Run(harness.DockerRelease, func(t *testing.T) { bootGenerated(t, harness.DockerRelease, *count) })
	t.Run(harness.SampledDockerRelease, func(t *testing.T) { bootGenerated(t, harness.SampledDockerRelease, *sampled) })
}

func bootGenerated(t *testing.T, release string, count int) {
	for seed := *first; seed < *first+uint64(count); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			file, args := generate(random)
			daemon, files := docker.Daemon{Release: release, Args: args}, withState(random, file)
			if _, isTaken := files["/run/docker.sock/a"]; isTaken && slices.Contains(args, "fd://") {
				delete(files, "/run/docker.sock/a") // That would stop systemd, and here the harness.
			}
			before := requirePredicted(t, daemon, files)
			if before.Outcome != "runs" {
				return
			}

			in := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "added", Binary: "/usr/bin/added"}}}
			if _, has := before.Runtimes["nvidia"]; has {
				in.Default = "nvidia"
			} else if random.IntN(2) == 0 {
				in.Default = "added"
			}
			plan, err := runtimeconfig.NewPlan(files.FS(), "", daemon.Ensure(in))
			// Only a flag, a repeated key or the default's missing program may stand in the way.
			if err != nil {
				require.Regexp(t, `--default-runtime|--config-file|is repeated|docker.missing-binary`, err.Error())
				return
			}

			after := requirePredicted(t, daemon, testnode.Read(t, plan.After()))
			before.Runtimes["added"] = testnode.Runtime{Binary: "/usr/bin/added"}
			if in.Default != "" {
				before.Default = in.Default
			}
			require.Equal(t, before.Runtimes, after.Runtimes)
			require.Equal(t, before.Default, after.Default)
			require.Equal(t, infoOf(t, before), infoOf(t, after))
		})
	}
}

func TestEachOddity(t *testing.T) {
	if !*exhaustive {
		t.Skip("give -oddities")
	}
	boot := func(file string, args ...string) {
		for _, release := range harness.DockerReleases() {
			t.Run(release, func(t *testing.T) {
				t.Parallel()
				requirePredicted(t, docker.Daemon{Release: release, Args: bootable(file, args)}, testnode.Files{daemonJSON: file})
			})
		}
	}
	for _, member := range oddMembers {
		boot("{" + member + "}")
	}
	for _, flags := range oddFlags {
		boot("{}", strings.Fields(flags)...)
	}
}
