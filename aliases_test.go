package runtimeconfig_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	released "github.com/goruntimeconfig/go-runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestTheFirstImportPathPlansAndReverts(t *testing.T) {
	var daemon released.Daemon = docker.Daemon{Release: "28.5.2"}
	intent := released.Intent{Runtimes: []released.Runtime{{Name: "crun", Binary: "/usr/bin/crun"}}}

	plan, err := released.NewPlan(testnode.Files{}.FS(), "me", daemon.Ensure(intent))
	require.NoError(t, err)
	assert.Equal(t, released.ActionCreate, plan.Files()[0].Action)
	assert.ErrorIs(t, plan.Verify(plan.After()), released.ErrStale)

	plan, err = runtimeconfig.NewPlan(plan.After(), "me", released.Revert(daemon))
	require.NoError(t, err)
	assert.Empty(t, testnode.Read(t, plan.After()))
}

func TestTheFirstImportPathEditsDocuments(t *testing.T) {
	parse := func(text string) *released.Document {
		doc, err := released.Parse("a.toml", []byte(text), released.FormatOf("a.toml"))
		require.NoError(t, err)
		return doc
	}
	base, ours, theirs := parse("a = 1\n"), parse("a = 2\n"), parse("a = 3\n")

	merged, err := released.Merge(base, ours)
	require.NoError(t, err)
	assert.Equal(t, "~ a = 1 -> 2", released.Diff(base, merged)[0].String())

	_, conflicts, err := released.Merge3(base, ours, theirs)
	require.NoError(t, err)
	assert.Equal(t, "a: base 1, ours 2, theirs 3", conflicts[0].String())

	path, err := released.ParsePath("a.b")
	require.NoError(t, err)
	assert.Equal(t, released.Path{"a", "b"}, path)

	_, err = released.Parse("a.toml", []byte("a ="), released.TOML)
	assert.ErrorAs(t, err, new(*released.SourceError))
}

// SourceError is declared in an internal package, so this pins what released programs see of it.
func TestSourceErrorKeepsItsForm(t *testing.T) {
	fault := released.SourceError(struct {
		File   string
		Line   int
		Column int
		Cause  string
	}{"/a.toml", 2, 3, "no value"})
	assert.EqualError(t, &fault, "/a.toml:2:3: no value")
	assert.Equal(t, 1, reflect.TypeOf(&fault).NumMethod())

	text, err := json.Marshal(fault)
	require.NoError(t, err)
	assert.JSONEq(t, `{"File": "/a.toml", "Line": 2, "Column": 3, "Cause": "no value"}`, string(text))
}
