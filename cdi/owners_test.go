package cdi_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const addedEnv = "containerEdits:\n  env: [A=b]\n"

var revert = runtimeconfig.Revert(nil)

func writeGPU(device string) runtimeconfig.Edit { return cdi.Write(specPath, gpu(device), nil) }

func runAs(t *testing.T, node testnode.Files, owner string, edit runtimeconfig.Edit) (testnode.Files, []string) {
	t.Helper()
	plan, err := runtimeconfig.NewPlan(node.FS(), owner, edit)
	require.NoError(t, err)
	return testnode.Read(t, plan.After()), summary(plan.Findings())
}

func TestAnEditedSpecStaysWholeOrGoesWhole(t *testing.T) {
	for name, edit := range map[string]func(string) string{
		"added":   func(text string) string { return text + addedEnv },
		"changed": strings.NewReplacer("/dev/gpu", "/dev/other").Replace,
		"broken":  func(text string) string { return text + "a: [" },
	} {
		for _, original := range []testnode.Files{{}, {specPath: specText("0.3.0", "old")}} {
			node, _ := runAs(t, original, "a", writeGPU("a"))
			node[specPath] = edit(node[specPath])
			reverted, findings := runAs(t, node, "a", revert)
			assert.Equal(t, node, reverted, name)
			assert.Equal(t, []string{specPath + ":0 warning plan.kept"}, findings, name)

			removed, findings := runAs(t, node, "a", runtimeconfig.Policy{RemoveHeld: true}.For(revert))
			assert.Equal(t, original, removed, name)
			assert.Empty(t, findings, name)
		}
	}
}

func TestACommentIsNotLeftAsASpec(t *testing.T) {
	node, _ := runAs(t, nil, "a", writeGPU("a"))
	node[specPath] += "# Checked.\n"
	node, _ = runAs(t, node, "a", revert)
	assert.Empty(t, node)
}

func TestARerunKeepsAdditionsToTheSameSpec(t *testing.T) {
	written, _ := runAs(t, nil, "a", writeGPU("a"))
	node, _ := runAs(t, nil, "a", writeGPU("a"))
	node[specPath] += addedEnv
	rerun, findings := runAs(t, node, "a", writeGPU("a"))
	assert.Equal(t, node, rerun)
	assert.Empty(t, findings)

	replaced, _ := runAs(t, node, "a", writeGPU("b"))
	assert.NotContains(t, replaced[specPath], "A=b")
	replaced, _ = runAs(t, replaced, "a", revert)
	assert.Empty(t, replaced)

	node[specPath] = strings.Replace(written[specPath], "/dev/gpu", "/dev/other", 1)
	repaired, _ := runAs(t, node, "a", writeGPU("a"))
	assert.Equal(t, written, repaired)
}

func TestAnAdoptedSpecGoesWithItsFile(t *testing.T) {
	node := testnode.Files{specPath: "# Ours.\n" + specText("0.3.0", "a")}
	node, _ = runAs(t, node, "a", runtimeconfig.Policy{Adopt: true}.For(writeGPU("a")))
	node, _ = runAs(t, node, "a", revert)
	assert.Empty(t, node)
}

func TestARevertNamesASpecThatIsGone(t *testing.T) {
	node, _ := runAs(t, nil, "a", writeGPU("a"))
	text := node[specPath]
	delete(node, specPath)
	_, findings := runAs(t, node, "a", revert)
	assert.Equal(t, []string{specPath + ":0 info plan.kept"}, findings)

	node["/etc/cdi/x.yaml"] = text
	_, findings = runAs(t, node, "a", revert)
	assert.Equal(t, []string{"/etc/cdi/x.yaml:0 warning plan.kept"}, findings)
}

func TestConflictsOverASpec(t *testing.T) {
	node, _ := runAs(t, nil, "a", writeGPU("a"))
	_, err := runtimeconfig.NewPlan(node.FS(), "b", runtimeconfig.Policy{RefuseConflicts: true}.For(writeGPU("b")))
	assert.ErrorContains(t, err, "b takes devices from a")

	node, findings := runAs(t, node, "b", writeGPU("b"))
	assert.Equal(t, []string{specPath + ":0 warning plan.conflict"}, findings)
	owners, conflicts, err := runtimeconfig.Owners(node.FS(), nil)
	require.NoError(t, err)
	require.Len(t, conflicts, 1)
	assert.Equal(t, "b has taken devices from a", conflicts[0].Message)
	assert.Equal(t, []bool{false, true}, []bool{owners[0].Holds, owners[1].Holds})

	asWatcher := func(draft *runtimeconfig.Draft) error { review.Of(draft).Yields = true; return nil }
	_, err = runtimeconfig.NewPlan(node.FS(), "a", asWatcher, writeGPU("a"))
	assert.ErrorContains(t, err, "a takes devices from b")

	text := node[specPath]
	node, _ = runAs(t, node, "a", revert)
	assert.Equal(t, text, node[specPath])
	node, _ = runAs(t, node, "b", revert)
	assert.Empty(t, node)
}
