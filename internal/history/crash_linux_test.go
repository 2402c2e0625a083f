package history

import (
	"encoding/json"
	"maps"
	"os"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// crash stops a plan after some of its files, with the journal that package host leaves then.
// The next caller recovers on a real folder, which must leave all of the plan or none.
func (h *history) crash(plan *runtimeconfig.Plan) (isMade bool) {
	type attributes struct {
		Mode int `json:"mode"`
		UID  int `json:"uid"`
		GID  int `json:"gid"`
	}
	type file struct {
		Path       string     `json:"path"`
		Old        []byte     `json:"old"`
		New        []byte     `json:"new"`
		Attributes attributes `json:"attributes"`
	}
	var files []file
	for _, c := range plan.Files() {
		files = append(files, file{c.Path, c.Old, c.New, attributes{int(c.Mode), -1, -1}})
	}
	journal, err := json.Marshal(map[string]any{"version": 1, "phase": "writing", "files": files})
	require.NoError(h, err)

	before, done := maps.Clone(h.files), h.IntN(len(files)+1)
	h.say("  crashes after %d of %d files", done, len(files))
	h.write(plan.Files()[:done])
	h.files[stateFolder+"journal"] = string(journal)

	dir := h.files.Dir(h)
	defer func() { require.NoError(h, os.RemoveAll(dir)) }()
	root, err := host.Open(dir)
	require.NoError(h, err)
	defer func() { require.NoError(h, root.Close()) }()
	result, err := root.Change(h.Context(), "", nil)
	require.NoError(h, err)
	require.True(h, result.Recovered)

	recovered := testnode.Read(h, os.DirFS(dir))
	h.files = before
	if !maps.Equal(recovered, before) {
		h.write(plan.Files())
		require.Equal(h, h.files, recovered)
		return true
	}
	return false
}
