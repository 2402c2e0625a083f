package cdi_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A plan keeps a list of its specs, and a new plan reads them all. The two must agree after any writes.
func TestALongPlanJudgesEachSpecAsANewOneDoes(t *testing.T) {
	node := testnode.Files{"/var/run -> ../run": "", "/etc/cdi/link.yaml -> /opt/target.yaml": ""}.FS()
	names := []string{"/etc/cdi/a.yaml", "/etc/cdi/b.json", "/run/cdi/a.yaml", "/var/run/cdi/c.yaml", "/opt/target.yaml"}
	random, refusals, warnings := rand.New(rand.NewPCG(1, 2)), 0, 0
	wanted := map[string]bool{}
	plan, err := runtimeconfig.NewPlan(node, "", func(draft *runtimeconfig.Draft) error {
		for range 200 {
			name := names[random.IntN(len(names))]
			if random.IntN(4) == 0 {
				require.NoError(t, draft.Remove(name, runtimeconfig.WriteOptions{}))
				continue
			}
			device := cdi.Device{Name: fmt.Sprint("d", random.IntN(4)), ContainerEdits: cdi.ContainerEdits{Env: []string{"A=1"}}}
			edit := cdi.Write(name, &cdi.Spec{Kind: "vendor.example/class", Devices: []cdi.Device{device}}, nil)
			alone, refusal := runtimeconfig.NewPlan(draft, "", edit)
			require.Equal(t, fmt.Sprint(refusal), fmt.Sprint(edit(draft)))
			if refusal != nil {
				refusals++
			}
			for _, f := range alone.Findings() {
				wanted[f.String()] = true
				warnings++
			}
		}
		return nil
	})
	require.NoError(t, err)
	require.Positive(t, refusals)
	require.Positive(t, warnings)
	for _, f := range plan.Findings() {
		delete(wanted, f.String())
	}
	require.Empty(t, wanted)
}
