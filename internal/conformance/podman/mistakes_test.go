//go:build linux

package podman

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	systemFolder = "/etc/containers/"
	annsFolder   = "/home/ann/.config/containers/"
)

func healthyWith(more testnode.Files) testnode.Files {
	files := maps.Clone(standIns)
	files["/usr/bin/crun"], files[systemFolder+"storage.conf"] = runtimeStandIn, storages[0]
	maps.Copy(files, more)
	return files
}

// TestFieldMistakes has those that the generator does not make. Each failure is held to its cause.
func TestFieldMistakes(t *testing.T) {
	const overlay = "[storage]\ndriver = 'overlay'\nrunroot = '/run/a'\ngraphroot = '/var/lib/a'\n"
	const noProgram = "[storage.options.overlay]\nmount_program = '/absent'\n"
	store := func(text string) testnode.Files { return testnode.Files{systemFolder + "storage.conf": text} }
	linked := func(name string) testnode.Files {
		return testnode.Files{systemFolder + name + ".d -> /srv/d": "", "/srv/d/1.conf": "["}
	}
	for name, c := range map[string]struct {
		files                testnode.Files
		user, private, cause string
	}{
		"no mount program":       {files: store(overlay + noProgram), cause: "can't stat program"},
		"another driver's":       {files: store(storages[0] + noProgram)},
		"no image store":         {files: store(overlay + "[storage.options]\nadditionalimagestores = ['/absent']\n"), cause: "imageStore"},
		"options that vfs lacks": {files: store(storages[0] + "[storage.options]\nmountopt = 'nodev'\n"), cause: "vfs driver"},
		"a user's mount program": {files: testnode.Files{annsFolder + "storage.conf": "[storage]\ndriver = 'overlay'\n" + noProgram}, user: "ann", cause: "can't stat program"},
		"linked registries":      {files: linked("registries.conf")},
		"linked drop-ins":        {files: linked("containers.conf")},
		"a user":                 {user: "ann"},
		"a private drop-in":      {files: testnode.Files{systemFolder + "containers.conf.d/1.conf": ""}, user: "ann", private: "containers.conf.d/1.conf", cause: "permission denied"},
		"a private folder":       {files: testnode.Files{systemFolder + "containers.conf.d/1.conf": ""}, user: "ann", private: "containers.conf.d", cause: "permission denied"},
		"private registries":     {files: testnode.Files{systemFolder + "registries.conf.d/1.conf": ""}, user: "ann", private: "registries.conf.d/1.conf", cause: "permission denied"},
		"a private storage.conf": {user: "ann", private: "storage.conf", cause: "permission denied"},
	} {
		for _, release := range harness.PodmanReleases(t) {
			t.Run(name+"/"+release, func(t *testing.T) {
				n := harness.New(t, healthyWith(c.files))
				if c.private != "" {
					require.NoError(t, os.Chmod(filepath.Join(n.Dir, systemFolder, c.private), 0o700))
				}
				env := []string{"HOME=" + map[string]string{"": "/root", "ann": "/home/ann"}[c.user]}
				want, err := podman.Daemon{Release: release, User: c.user, Env: env}.Inspect(os.DirFS(n.Dir))
				require.NoError(t, err)
				_, log, failure := n.Podman(release).Run(as(t, n, c.user, env), "--log-level=error", "info")
				assert.Equal(t, failure == nil, want.Outcome == runtimeconfig.Runs, "%s\n%v", log, want.Findings)
				assert.Contains(t, log, c.cause)
			})
		}
	}
}

func TestAClientCertificateNeedsItsKey(t *testing.T) {
	files := healthyWith(testnode.Files{systemFolder + "certs.d/localhost/ca.cert": "", "/etc/hosts": "127.0.0.1 localhost\n"})
	for _, release := range harness.PodmanReleases(t) {
		want, err := podman.Daemon{Release: release}.Endpoints(files.FS(), "localhost/app")
		require.NoError(t, err)
		assert.Empty(t, want.Endpoints)
		_, log, _ := harness.New(t, files).Podman(release).Run(nil, "pull", "localhost/app")
		assert.Contains(t, log, "missing key ca.key")
	}
}
