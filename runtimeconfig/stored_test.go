package runtimeconfig_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// TestLedgerVersion1 reverts a node that the first release left behind. Its
// archive must never change.
func TestLedgerVersion1(t *testing.T) {
	archive, err := txtar.ParseFile(testnode.Path(t, "testdata/stored/ledger-v1.txtar"))
	require.NoError(t, err)
	node := testnode.Files{}
	for _, file := range archive.Files {
		node["/"+file.Name] = string(file.Data)
	}

	plan, err := runtimeconfig.NewPlan(node.FS(), "first owner", revert)
	require.NoError(t, err)
	assert.Equal(t, runtimeconfig.Restart, plan.Activation())
	changes := map[string]runtimeconfig.FileChange{}
	for _, change := range plan.Files() {
		changes[change.Path] = change
	}
	assert.Equal(t, []string{"/etc/new/deep", "/etc/new"}, changes["/etc/new/deep/made"].Folders)
	assert.EqualValues(t, 0o640, changes["/etc/app/removed"].Mode)

	node = testnode.Read(t, plan.After())
	assert.Equal(t, "# Original.\nshared = true\nversion = 2\n\n[plugins.second]\nk = 1\n", node[configFile])
	assert.Equal(t, node, apply(t, node, "second"), "the record names a daemon")
	assert.Equal(t, testnode.Files{configFile: "# Original.\n", "/etc/app/removed": "was here\n"}, apply(t, node, "second", runtimeconfig.Revert(aDocker)))
}
