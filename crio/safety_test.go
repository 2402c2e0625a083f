package crio_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// withDropIns returns a node that has CRI-O's programs and these drop-ins.
func withDropIns(dropIns map[string]string) testnode.Files {
	files := testnode.Files{"/usr/bin/crun": "#!", "/usr/bin/runc": "#!", "/usr/bin/conmon": "#!", "/opt/extra": "#!"}
	for name, text := range dropIns {
		files["/etc/crio/crio.conf.d/"+name] = text
	}
	return files
}

func TestABackupIsMovedOnlyIfContainersStayInSight(t *testing.T) {
	const handlers = "[crio.runtime.runtimes.runc]\n[crio.runtime.runtimes.crun]\n"
	for backup, isFixed := range map[string]bool{
		"[crio.runtime]\nlog_level = 'debug'\n":                     true,
		"[crio.runtime]\ndefault_runtime = 'runc'\n":                false,
		"[crio.runtime.runtimes.runc]\nruntime_root = '/run/old'\n": false,
		// CRI-O exits on this level, and its containers go on.
		"[crio.runtime]\nlog_level = 'loud'\n[crio.runtime.runtimes.runc]\nruntime_root = '/run/old'\n": false,
	} {
		node := withDropIns(map[string]string{"10-a.conf": handlers, "10-a.conf.bak": backup}).FS()
		loaded, err := crio.Daemon{Release: "1.33.0"}.Inspect(node)
		require.NoError(t, err)
		require.True(t, loaded.Findings.Has("crio.backup-file"), backup)
		assert.Equal(t, isFixed, !plan(t, node, "", loaded.Findings.Fix()).Empty(), backup)
	}
}

// Old releases delete the handler runc after a file that names another default. Without
// a drop-in folder, no later file can bring it back.
func TestAnEditThatWouldChangeMoreIsRefused(t *testing.T) {
	files := withDropIns(nil)
	files["/etc/crio/crio.conf"] = "[crio.runtime.runtimes.runc]\nruntime_root = '/run/old'\n"
	daemon := crio.Daemon{Release: "1.25.0", Args: []string{"--config-dir", ""}}

	_, err := runtimeconfig.NewPlan(files.FS(), "me", daemon.Ensure(addExtra))
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(t, err, &refused)
	assert.True(t, refused.Findings.Has("crio.ineffective-edit"))
	assert.ErrorContains(t, err, `crio.runtime.runtimes.runc.runtime_root would change too, from "/run/old" to unset`)
}
