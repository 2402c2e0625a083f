package engine

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func TestALinkedFileKeepsTheNameByWhichItIsOpened(t *testing.T) {
	l := launchOn(t, fstest.MapFS{"a": {Data: []byte("{}")}, "link": {Data: []byte("a"), Mode: fs.ModeSymlink}})
	for _, name := range []string{"/a", "/link"} {
		f, err := l.Open(name)
		require.NoError(t, err)
		assert.Equal(t, name, f.Name)
		assert.Equal(t, "/a", f.Resolved)
	}
}

func TestAnAcceptedQuirkHidesNoOther(t *testing.T) {
	doc, err := document.ParseLenient("/a.toml", []byte("\ufeffa = {b = 1,}\n"), tree.TOML)
	require.NoError(t, err)
	quirks := doc.Source().Quirks
	require.Len(t, quirks, 2)
	for _, accepted := range quirks {
		var v Verdict
		launchOn(t, nil).CheckQuirks(&v, &File{Doc: doc}, func(k tree.QuirkKind) bool { return k == accepted.Kind })
		assert.Len(t, v.Faults, 1)
	}
}

func TestAFolderNarrowsWhoCanReadAFile(t *testing.T) {
	for mode, want := range map[fs.FileMode]fs.FileMode{0o755: groupReads | othersRead, 0o750: groupReads, 0o700: 0} {
		node := fstest.MapFS{"folder": {Mode: fs.ModeDir | mode}, "folder/a": {Mode: 0o644}}
		assert.Equal(t, want, audience(node, "/folder/a"), mode)
	}
}

func TestABuiltInValueMayBeCopiedAnywhere(t *testing.T) {
	node := fstest.MapFS{".": {Mode: fs.ModeDir | 0o700}, "a": {Mode: 0o644}}
	assert.False(t, launchOn(t, node).widens(Copy{To: "/a"}))
}

func TestShimProgram(t *testing.T) {
	for runtimeType, want := range map[string]string{
		"io.containerd.kata.v2": "containerd-shim-kata-v2",
		"kata.v2":               "containerd-shim-kata-v2",
		"kata":                  "kata",
		"/opt/kata.v2":          "/opt/kata.v2",
	} {
		assert.Equal(t, want, ShimProgram(runtimeType))
	}
}
