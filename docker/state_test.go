package docker_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	swarmState = "/var/lib/docker/swarm/docker-state.json"
	swarmCert  = "/var/lib/docker/swarm/certificates/swarm-node.crt"
)

func TestWhatIsOnTheDisk(t *testing.T) {
	const (
		store    = `"features": {"containerd-snapshotter": true}`
		moved    = `"data-root": "/srv/docker"`
		packaged = "-H fd:// --containerd=/run/containerd/containerd.sock"
		image    = "/image/overlay2/imagedb/content/sha256/ab"
		config   = "/etc/containerd/config.toml"
	)
	// A file is its name, or name=text.
	for _, c := range []struct {
		release, members, flags string
		files                   []string
		outcome, codes          string
	}{
		{oldest, `"live-restore": true`, "", []string{swarmState, swarmCert}, "exits", "incompatible-options"},
		{newest, ``, "--live-restore", []string{swarmState, swarmCert}, "exits", "incompatible-options"},
		{oldest, `"live-restore": true`, "", []string{swarmState}, "runs", ""},
		{oldest, `"live-restore": true, ` + moved, "", []string{swarmState, swarmCert}, "runs", ""},
		{oldest, `"live-restore": false`, "", []string{swarmState, swarmCert}, "runs", ""},

		{oldest, ``, "", []string{"/run/docker.sock/a"}, "exits", "path-taken"},
		{oldest, `"hosts": ["unix:///run/a", "unix:///run/b"]`, "", []string{"/run/b/a"}, "exits", "path-taken"},
		{oldest, ``, "-H fd://", []string{"/run/docker.sock/a"}, "runs", "path-taken"},
		{oldest, ``, "-H unix:///run/a", []string{"/run/docker.sock/a", "/run/a"}, "runs", ""},
		{oldest, `"pidfile": "/run"`, "", []string{"/run/a"}, "exits", "path-taken"},
		{oldest, moved, "", []string{"/srv/docker"}, "exits", "path-taken"},

		{"27.5.1", store + `, "storage-driver": "overlay2"`, "", nil, "runs", "incompatible-options"},
		{newest, store + `, "storage-driver": "overlay2"`, "", nil, "exits", "incompatible-options"},
		{"27.5.1", store + `, "storage-driver": "zfs"`, "", nil, "runs", ""},

		{"27.5.1", store + "," + moved, packaged, nil, "runs", "images-elsewhere"},
		{"27.5.1", store + "," + moved, packaged, []string{config + "=imports = ['/etc/containerd/conf.d/*']"}, "runs", "images-elsewhere"},
		{"27.5.1", store + "," + moved, "", nil, "runs", ""},
		{"27.5.1", store + "," + moved, packaged, []string{config + "=root = '/srv/containerd'"}, "runs", ""},
		{"27.5.1", store + "," + moved, packaged, []string{"/var/lib/containerd -> /srv/c", "/srv/c/a"}, "runs", ""},
		{"27.5.1", store + "," + moved, packaged, []string{"/etc/fstab=/dev/b /var/lib/containerd ext4"}, "runs", ""},
		{"27.5.1", store + "," + moved, packaged,
			[]string{"/lib/systemd/system/containerd.service=[Service]\nExecStart=/usr/bin/containerd --root /srv/c"}, "runs", ""},
		{"27.5.1", moved, packaged, []string{"/srv/docker/engine-id"}, "runs", ""},
		{newest, moved, packaged, []string{"/srv/docker/engine-id"}, "runs", "images-elsewhere"},
		{newest, moved, packaged, nil, "runs", "images-elsewhere"},
		{newest, moved, packaged, []string{"/srv/docker" + image}, "runs", ""},

		{"27.5.1", store, "", []string{"/var/lib/docker" + image}, "runs", "images-left-behind"},
		{"27.5.1", store, "", []string{`/var/lib/docker/image/overlay2/repositories.json={"Repositories":{}}`}, "runs", ""},
		{newest, ``, "", []string{"/var/lib/docker" + image}, "runs", ""},
		{oldest, `"storage-driver": "vfs"`, "", []string{"/var/lib/docker" + image}, "runs", "images-left-behind"},
		{oldest, `"storage-driver": "overlay2"`, "", []string{"/var/lib/docker" + image}, "runs", ""},
		{oldest, moved, "", []string{"/var/lib/docker" + image}, "runs", "images-left-behind"},
		{oldest, moved, "", []string{"/var/lib/docker" + image, "/srv/docker" + image}, "runs", ""},
		{oldest, moved, "", []string{"/var/lib/docker -> /srv/docker", "/srv/docker" + image}, "runs", ""},
	} {
		files := nodeWith("{"+c.members+"}", c.flags)
		for _, file := range c.files {
			name, text, _ := strings.Cut(file, "=")
			files[name] = text
		}
		effective, err := docker.Daemon{Release: c.release}.Inspect(files.FS())
		require.NoError(t, err)
		assert.EqualValues(t, c.outcome, effective.Outcome, c)
		assert.Equal(t, c.codes, codes(effective.Findings), c)
	}
}

func TestLiveRestoreIsRefusedInASwarm(t *testing.T) {
	files := nodeWith("{}", "")
	files[swarmState], files[swarmCert] = "", ""
	_, err := runtimeconfig.NewPlan(files.FS(), "", docker.Daemon{Release: oldest}.Configure(func(c *docker.Config) error {
		c.LiveRestore = ptr.To(true)
		return nil
	}))
	assert.ErrorContains(t, err, "swarm")
}

func TestANullInARepeatedListKeepsTheEarlierItem(t *testing.T) {
	for file, want := range map[string]runtimeconfig.Outcome{
		`{"labels": ["a=1"], "labels": [null]}`: runtimeconfig.Runs, `{"labels": ["a=1"], "labels": [null, null]}`: runtimeconfig.Exits,
	} {
		effective, err := docker.Daemon{Release: oldest}.Inspect(nodeWith(file, "").FS())
		require.NoError(t, err)
		assert.Equal(t, want, effective.Outcome, file)
	}
}
