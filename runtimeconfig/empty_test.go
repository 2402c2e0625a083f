package runtimeconfig_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestNilAndZeroDocumentsReadAsEmpty(t *testing.T) {
	empty, full := parse(t, "a.toml", ""), parse(t, "b.toml", "debug = true\n")
	for _, doc := range []*runtimeconfig.Document{nil, {}} {
		assert.Empty(t, doc.Name())
		assert.Empty(t, doc.Bytes())
		assert.False(t, doc.Get(path(t, "debug")).Exists())
		assert.Empty(t, cmp.Diff(runtimeconfig.Diff(empty, full), runtimeconfig.Diff(doc, full)))
		assert.Empty(t, cmp.Diff(runtimeconfig.Diff(full, empty), runtimeconfig.Diff(full, doc)))

		_, err := doc.Set(path(t, "debug"), true)
		assert.ErrorContains(t, err, "the argument document is")
		_, err = runtimeconfig.Merge(full, doc)
		assert.ErrorContains(t, err, "the argument overlay is")
	}
}

func TestNilEffectiveHasNoSettings(t *testing.T) {
	var none *runtimeconfig.Effective
	some := &runtimeconfig.Effective{Settings: []runtimeconfig.Setting{{Key: path(t, "debug")}}}
	assert.Empty(t, none.Explain(path(t, "debug")))
	assert.Equal(t, []runtimeconfig.SettingChange{{New: &some.Settings[0]}}, none.Compare(some))
	assert.Equal(t, []runtimeconfig.SettingChange{{Old: &some.Settings[0]}}, some.Compare(none))
}
