package podman_test

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	registryDropIns = "/etc/containers/registries.conf.d"
	annsStore       = "/home/ann/.local/share/containers/storage/db.sql"
)

var asRoot, asAnn = podman.Daemon{Release: "5.4.2"}, podman.Daemon{Release: "5.4.2", User: "ann"}

func inspect(t *testing.T, daemon podman.Daemon, node fs.FS) *runtimeconfig.Effective {
	t.Helper()
	loaded, err := daemon.Inspect(node)
	require.NoError(t, err)
	return loaded
}

func TestASecretDoesNotShutUsersOut(t *testing.T) {
	set := func(daemon podman.Daemon) runtimeconfig.Edit {
		return runtimeconfig.Set(daemon, runtimeconfig.Path{"containers", "env"}, []string{"API_TOKEN=hunter2"})
	}
	used := node(testnode.Files{annsStore: ""}).FS()
	_, err := runtimeconfig.NewPlan(used, "me", set(asRoot))
	require.ErrorContains(t, err, "Podman fails for that user")
	assert.NotContains(t, err.Error(), "hunter2")

	for daemon, node := range map[*podman.Daemon]fs.FS{&asRoot: node(nil).FS(), &asAnn: used} {
		plan, err := runtimeconfig.NewPlan(node, "me", set(*daemon))
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), plan.Files()[0].Mode)
	}
}

func TestAUserHasToReadTheSystemsFiles(t *testing.T) {
	for _, name := range []string{system, system + ".d", registryDropIns + "/1.conf"} {
		files := node(testnode.Files{system: "", system + ".d/1.conf": "", registryDropIns + "/1.conf": ""}).FS()
		if files[name[1:]] == nil {
			files[name[1:]] = &fstest.MapFile{Mode: fs.ModeDir}
		}
		for mode, want := range map[fs.FileMode]runtimeconfig.Outcome{0o700: runtimeconfig.Exits, 0o750: runtimeconfig.Runs, 0o755: runtimeconfig.Runs} {
			files[name[1:]].Mode = files[name[1:]].Mode.Type() | mode
			loaded := inspect(t, asAnn, files)
			assert.Equal(t, want, loaded.Outcome, name)
			assert.Equal(t, mode != 0o755, loaded.Findings.Has("containers.unreadable"), name)
			assert.Empty(t, inspect(t, asRoot, files).Findings, "nobody has a store")
		}
	}
}

func TestAFixLeavesIsolationAndTheVendorsFileAlone(t *testing.T) {
	const isolation = "[network]\ndefault_subnt = '10.9.0.0/16'\n[containers]\nnetn = 'host'\npidn = 'host'\nenv_hots = true\n"
	files := node(testnode.Files{system: isolation + "log_drivr = 'none'\n", vendor: "[engine]\nstop_timeot = 1\n"})
	plan, err := runtimeconfig.NewPlan(files.FS(), "", inspect(t, asRoot, files.FS()).Findings.Fix())
	require.NoError(t, err)
	files[system] = isolation + "log_driver = 'none'\n"
	assert.Equal(t, files, testnode.Read(t, plan.After()))
}

func TestAFolderThatIsALinkIsNotRead(t *testing.T) {
	for folder, intent := range map[string]runtimeconfig.Intent{
		system + ".d":   {PauseImage: "a.example/pause"},
		registryDropIns: {Registries: []runtimeconfig.Registry{{Host: "a.example", Insecure: true}}},
	} {
		files := node(testnode.Files{folder + " -> /srv": "", "/srv/1.conf": "["}).FS()
		loaded := inspect(t, asRoot, files)
		assert.Equal(t, runtimeconfig.Runs, loaded.Outcome)
		require.Len(t, loaded.Findings, 1)
		assert.Equal(t, folder, loaded.Findings[0].File)
		_, err := runtimeconfig.NewPlan(files, "me", asRoot.Ensure(intent))
		require.ErrorContains(t, err, "symbolic link")

		entersIt := inspect(t, podman.Daemon{Release: "5.7.0"}, files).Outcome == runtimeconfig.Exits
		assert.Equal(t, folder != registryDropIns, entersIt)
	}
}

func TestEndpointsSayWhatCompletedAShortName(t *testing.T) {
	files := node(testnode.Files{registryDropIns + "/1.conf": "unqualified-search-registries = ['a.example']\n[aliases]\napp = 'b.example/app'\n"})
	for image, line := range map[string]int{"other": 1, "app": 3} {
		pull, err := asRoot.Endpoints(files.FS(), image)
		require.NoError(t, err)
		assert.Equal(t, line, pull.Endpoints[0].Origin.Line)
	}
}

func TestTheFirstFolderOfCertificatesCounts(t *testing.T) {
	files := node(testnode.Files{"/etc/docker/certs.d/a.example/ca.cert": ""}).FS()
	pull, err := asRoot.Endpoints(files, "a.example/app")
	require.NoError(t, err)
	assert.Empty(t, pull.Endpoints)
	assert.Contains(t, pull.Findings.Errors().Describe(files), "there is no ca.key")

	files["etc/containers/certs.d/a.example"] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
	pull, err = asRoot.Endpoints(files, "a.example/app")
	require.NoError(t, err)
	assert.Len(t, pull.Endpoints, 1)
	assert.Empty(t, pull.Findings)
}
