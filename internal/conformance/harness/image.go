//go:build linux

package harness

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

const (
	imageName = "registry.example/busybox:test"
	busybox   = "/bin/busybox"
)

// writeImage saves a one-layer image that sleeps, so that it also serves as a
// pause image, and returns the node's path of the archive.
func (n *Node) writeImage(moreNames ...string) string {
	n.t.Helper()
	program, err := os.ReadFile(filepath.Join(cache(n.t), "debian", busybox))
	require.NoError(n.t, err)
	layer := n.archive(fstest.MapFS{busybox[1:]: {Data: program, Mode: 0o755}})
	config := fmt.Appendf(nil, `{"os": "linux", "architecture": %q, "config": {"Cmd": [%q, "sleep", "3600"]},
		"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`, runtime.GOARCH, busybox, sha256.Sum256(layer))
	manifest, err := json.Marshal([]map[string]any{
		{"Config": "config.json", "Layers": []string{"layer.tar"}, "RepoTags": append(moreNames, imageName)},
	})
	require.NoError(n.t, err)
	const name = "/tmp/busybox.tar"
	image := n.archive(fstest.MapFS{"layer.tar": {Data: layer}, "config.json": {Data: config}, "manifest.json": {Data: manifest}})
	require.NoError(n.t, os.WriteFile(n.path(name), image, 0o644))
	return name
}

func (n *Node) archive(files fstest.MapFS) []byte {
	n.t.Helper()
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	require.NoError(n.t, writer.AddFS(files))
	require.NoError(n.t, writer.Close())
	return archive.Bytes()
}

// provide creates files that a daemon copies into containers, if the node lacks them.
func (n *Node) provide(names ...string) {
	n.t.Helper()
	require.NoError(n.t, n.inside(func() error {
		for _, name := range names {
			if _, err := os.Stat(name); err == nil {
				continue
			}
			if err := os.WriteFile(name, nil, 0o644); err != nil {
				return err
			}
		}
		return nil
	}))
}
