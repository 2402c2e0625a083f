package history

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

var saveIn = flag.String("save", "", "write each history's end state to this folder, for real daemons to boot on")

// save writes the node as it is when all owners have left.
func (h *history) save() {
	if *saveIn == "" {
		return
	}
	loaded, err := h.daemonNow().Inspect(h.node())
	require.NoError(h, err)
	binaries := map[string]string{}
	for name, runtime := range loaded.Runtimes {
		if name != h.builtIn {
			binaries[name] = runtime.Binary
		}
	}
	state, err := json.Marshal(map[string]any{
		"world": h.name, "release": h.releases[h.upgrades], "files": h.files,
		"read": loaded.Files, "default": loaded.Default, "binaries": binaries,
	})
	require.NoError(h, err)
	require.NoError(h, os.WriteFile(filepath.Join(*saveIn, fmt.Sprintf("%s-%d.json", h.name, h.seed)), state, 0o600))
}
