//go:build linux

package history

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

var histories = flag.Int("histories", 3, "how many histories to play on each kind of node")

// kindsOfNode is how many kinds share the number of histories that the library's test is given.
const kindsOfNode = 5

// endState is a node that all owners have left, and what the model says that it loads.
type endState struct {
	World, Release string
	// Read are the files that the daemon reads, the main one first.
	Read     []string
	Files    testnode.Files
	Default  string
	Binaries map[string]string
}

func TestEndStatesBoot(t *testing.T) {
	dir := t.TempDir()
	play := exec.Command("go", "test", "-C", "../../history", "-run", "TestHistories/(containerd|docker|k3s)",
		"-histories", strconv.Itoa(*histories*kindsOfNode), "-save", dir)
	output, err := play.CombinedOutput()
	require.NoError(t, err, "%s", output)
	saved, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.NotEmpty(t, saved)

	for _, file := range saved {
		t.Run(file.Name(), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join(dir, file.Name()))
			require.NoError(t, err)
			var want endState
			require.NoError(t, json.Unmarshal(text, &want))

			got := boot(t, want)
			require.Equal(t, "runs", got.Outcome, got.Log)
			assert.Equal(t, want.Default, got.Default)
			binaries := map[string]string{}
			for name, runtime := range got.Runtimes {
				if name != "runc" {
					binaries[name] = runtime.Binary
				}
			}
			assert.Equal(t, want.Binaries, binaries)
		})
	}
}

func boot(t *testing.T, node endState) harness.Report {
	// The stand-in would hide the real program.
	delete(node.Files, "/usr/bin/runc")
	if node.World == "docker" {
		return harness.BootDockerd(t, node.Files)
	}
	var args []string
	if len(node.Read) > 0 {
		args = []string{"--config", node.Read[0]}
	}
	return harness.BootContainerd(t, node.Release, node.Files, args...)
}
