//go:build linux

package host

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var kills = flag.Int("kills", 1000, "how many processes to kill")

const containerdConfig = "/etc/containerd/config.toml"

func addRuntimes(ctx context.Context, root *host.Root, name string) error {
	intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: name, Binary: "/usr/bin/" + name}}}
	_, err := root.Change(ctx, name, nil, containerd.Daemon{Release: "2.4.2"}.Ensure(intent))
	return err
}

func TestConcurrentProcessesLoseNothing(t *testing.T) {
	const processes, rounds = 20, 20
	survived := 0
	for range rounds {
		dir := testnode.Files{containerdConfig: "version = 3\n"}.Dir(t)
		var all sync.WaitGroup
		for i := range processes {
			all.Go(func() {
				output, err := job("add", dir, fmt.Sprint("runtime-", i)).CombinedOutput()
				assert.NoError(t, err, "%s", output)
			})
		}
		all.Wait()
		loaded, err := containerd.Daemon{Release: "2.4.2"}.Inspect(open(t, dir))
		require.NoError(t, err)
		survived += len(loaded.Runtimes) - len([]string{"runc"})
	}
	assert.Equal(t, processes*rounds, survived)
}

var (
	unchanged = testnode.Files{"/etc/a/config.toml": lines("old"), "/etc/a/gone.toml": lines("gone"), "/var/lib/other": ""}
	changed   = testnode.Files{"/etc/a/config.toml": lines("new"), "/etc/a/conf.d/new.toml": lines("added"), "/etc/cdi/a.json": "{}\n", "/var/lib/other": ""}
)

// lines spans several pages, so that a write can be cut.
func lines(word string) string { return word + " = 1\n" + strings.Repeat("# "+word+"\n", 3000) }

// churn goes back and forth between the two nodes until it is killed.
func churn(ctx context.Context, root *host.Root, _ string) error {
	forth := []runtimeconfig.Edit{func(d *runtimeconfig.Draft) error {
		return d.Remove("/etc/a/gone.toml", runtimeconfig.WriteOptions{})
	}}
	for name, text := range changed {
		forth = append(forth, write(name, text))
	}
	opts := &host.ApplyOptions{Activate: func(context.Context, runtimeconfig.Activation) error { return nil }}
	for {
		fmt.Println("starting")
		for _, edits := range [][]runtimeconfig.Edit{forth, {runtimeconfig.Revert(nil)}} {
			if _, err := root.Change(ctx, "me", opts, edits...); err != nil {
				return err
			}
		}
	}
}

func TestRandomKillsDamageNothing(t *testing.T) {
	dir, random := unchanged.Dir(t), rand.New(rand.NewPCG(1, 2))
	root, original, recovered := open(t, dir), listing(t, dir), 0
	opts := &host.ApplyOptions{Activate: func(context.Context, runtimeconfig.Activation) error { return nil }}
	var cycle time.Duration
	for i := range *kills {
		cmd, complaints := job("churn", dir, ""), new(bytes.Buffer)
		cmd.Stderr = complaints
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		progress := bufio.NewScanner(stdout)
		progress.Scan()
		if start := time.Now(); i%100 == 0 && progress.Scan() {
			cycle = time.Since(start)
		}
		time.Sleep(time.Duration(random.Int64N(int64(cycle) + 1)))
		require.NoError(t, cmd.Process.Kill())
		require.EqualError(t, cmd.Wait(), "signal: killed", "%s", complaints)

		for name, text := range configuration(t, dir) {
			if name != "/etc/cdi/.runtimeconfig.tmp" {
				require.True(t, text != "" && (text == unchanged[name] || text == changed[name]), "kill %d damaged %s", i, name)
			}
		}
		// Every other time, it is the next victim that recovers.
		if i%2 == 1 {
			result, err := root.Change(t.Context(), "", opts)
			require.NoError(t, err)
			if result.Recovered {
				recovered++
			}
			now := configuration(t, dir)
			now["/var/lib/other"] = ""
			require.True(t, assert.ObjectsAreEqual(unchanged, now) || assert.ObjectsAreEqual(changed, now), "kill %d left a mixture", i)
		}
	}
	_, err := root.Change(t.Context(), "me", opts, runtimeconfig.Revert(nil))
	require.NoError(t, err)
	assert.Equal(t, original, listing(t, dir))
	assert.Greater(t, recovered, *kills/20, "the kills missed the transactions")
	t.Logf("%d kills; of the %d that this process followed, %d left a journal", *kills, *kills/2, recovered)
}

func configuration(t *testing.T, dir string) testnode.Files {
	t.Helper()
	files := testnode.Files{}
	for name, text := range testnode.Read(t, os.DirFS(dir+"/etc")) {
		files["/etc"+name] = text
	}
	return files
}
