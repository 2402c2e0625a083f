package contract

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestFilesAreWrittenSoThatTheDaemonStartsAfterEach(t *testing.T) {
	crio, docker := crioRow(), dockerRow()
	const unit = "/etc/systemd/system/docker.service"
	for _, c := range []struct {
		row
		node testnode.Files
		// The edit writes first what has to come last.
		last, lastText, first, firstText string
	}{
		{
			crio, programs,
			"/etc/crio/crio.conf.d/a.conf", "[crio.runtime]\ndefault_runtime = 'a'\n",
			"/etc/crio/crio.conf.d/b.conf", "[crio.runtime.runtimes.a]\nruntime_path = '/opt/a'\n",
		},
		{
			docker, testnode.Files{docker.mainFile: docker.healthy, unit: "[Service]\nExecStart=/usr/bin/dockerd\n"},
			unit, "[Service]\nExecStart=/usr/bin/dockerd --debug\n",
			docker.mainFile, "{}",
		},
	} {
		files := plan(t, c.node, "", writing(c, c.last, c.lastText), writing(c, c.first, c.firstText)).Files()
		require.Len(t, files, 2)
		assert.Equal(t, c.first, files[0].Path)
	}
}

func TestOnePlanKeepsEachDaemonsClaimsApart(t *testing.T) {
	var edits []runtimeconfig.Edit
	for _, r := range daemons {
		edits = append(edits, r.Ensure(adding("a")))
	}
	node := apply(t, programs, "first", edits...)
	together := apply(t, node, "me", edits...)
	eachDaemon(t, func(t *testing.T, r row) {
		settingsOfMine := func(files testnode.Files) []runtimeconfig.OwnedSetting {
			owners, _, err := runtimeconfig.Owners(files.FS(), r.Daemon)
			require.NoError(t, err)
			require.Len(t, owners, 2)
			require.NotEmpty(t, owners[1].Settings)
			return owners[1].Settings
		}
		alone := apply(t, node, "me", r.Ensure(adding("a")))
		assert.Empty(t, cmp.Diff(settingsOfMine(alone), settingsOfMine(together)))
	})
}
