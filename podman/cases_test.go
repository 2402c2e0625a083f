package podman_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestPredictionsEqualWhatPodmanDid(t *testing.T) {
	for _, c := range testnode.Cases(t, "podman") {
		for release, observed := range c.Observed {
			t.Run(c.Name+"/"+release, func(t *testing.T) {
				loaded, err := podman.Daemon{Release: release}.Inspect(c.Files.FS())
				require.NoError(t, err)
				require.EqualValues(t, observed.Outcome, loaded.Outcome, loaded.Findings)
				if loaded.Outcome == runtimeconfig.Runs {
					assert.Equal(t, observed.Default, loaded.Default)
					assert.Equal(t, observed.Runtimes[observed.Default].Binary, loaded.Runtimes[loaded.Default].Binary)
				}
			})
		}
	}
}
