package runtimeconfig_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestStoredJournalOfAKilledProgram(t *testing.T) {
	daemon := containerd.Daemon{Release: "2.2.7"}
	before, after := storedNode(t, "killed")
	root, err := host.Open(after.Dir(t))
	require.NoError(t, err)
	defer func() { assert.NoError(t, root.Close()) }()

	result, err := root.Change(t.Context(), "youki", nil, ensureYouki(daemon, "youki"))
	require.NoError(t, err)
	assert.True(t, result.Recovered)
	assert.True(t, result.Plan.Empty(), "the recovery has finished the change")

	_, err = root.Change(t.Context(), "youki", nil, runtimeconfig.Revert(daemon))
	require.NoError(t, err)
	assert.Equal(t, before, testnode.Read(t, root))
}
