package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestWhatANewErrorDoesToAPlan(t *testing.T) {
	edit := &review.Plan{Changes: []*review.Change{{Path: toyFile}}}
	revert := &review.Plan{Reverts: true, Changes: []*review.Change{{Path: toyFile}, {Path: "/b", Restores: true}}}
	restore := &review.Plan{Reverts: true, Changes: []*review.Change{{Path: toyFile, Restores: true}}}
	const refused = "refused"
	for name, c := range map[string]struct {
		plan       *review.Plan
		outcome    runtimeconfig.Outcome
		code, want runtimeconfig.Code
	}{
		"an edit":           {edit, runtimeconfig.Runs, "plan.invalid", refused},
		"a hidden fault":    {edit, runtimeconfig.Exits, "plan.invalid", "plan.invalid"},
		"a plugin to come":  {edit, runtimeconfig.Runs, "plan.missing-plugin", "plan.missing-plugin"},
		"a revert":          {revert, runtimeconfig.Runs, "plan.invalid", refused},
		"the original file": {restore, runtimeconfig.Runs, "plan.invalid", codeRestoresFault},
		"a missing program": {restore, runtimeconfig.Runs, "plan.missing-binary", "plan.missing-binary"},
	} {
		c.plan.Node = testnode.Files{}.FS()
		fault := Problem(c.code, inFile(toyFile), "a fault").Finding
		after := &runtimeconfig.Effective{Outcome: c.outcome, Findings: runtimeconfig.Findings{fault}}
		remarks, err := weigh(c.plan, &runtimeconfig.Effective{Outcome: c.outcome}, after)
		if c.want == refused {
			assert.ErrorContains(t, err, "an error that it does not have now", name)
			continue
		}
		require.NoError(t, err, name)
		require.Len(t, remarks, 1, name)
		assert.Equal(t, c.want, remarks[0].Code, name)
		assert.Equal(t, runtimeconfig.SeverityWarning, remarks[0].Severity, name)
	}
}
