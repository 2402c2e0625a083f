package containers_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containers"
)

func TestUpdateStorageKeepsAllElse(t *testing.T) {
	const before = "# Ours.\r\n[storage]\r\ndriver = 'vfs' # for now\r\n[storage.options.thinpool]\r\nfs = 'xfs'"
	doc, err := containers.Parse("storage.conf", []byte(before))
	require.NoError(t, err)
	doc, err = containers.UpdateStorage(doc, func(s *containers.Storage) error {
		s.Store.Driver = "overlay"
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(before, "vfs", "overlay", 1), string(doc.Bytes()))
}

func TestDecodeRegistriesReadsTheOldFormat(t *testing.T) {
	doc, err := containers.Parse("registries.conf", []byte("[registries.search]\nregistries = ['a.example']\n"))
	require.NoError(t, err)
	registries, err := containers.DecodeRegistries(doc)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.example"}, registries.Old.Search.Registries)
}

func TestAWrongTypeNamesItsLine(t *testing.T) {
	doc, err := containers.Parse("registries.conf", []byte("[[registry]]\ninsecure = 'true'\n"))
	require.NoError(t, err)
	_, err = containers.DecodeRegistries(doc)
	assert.ErrorContains(t, err, "registries.conf:2")
}
