package limits

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

func TestTheSoundFilesAreAccepted(t *testing.T) {
	for _, f := range formats {
		for _, text := range []string{f.withList(3, 0), f.withTables(3)} {
			findings, err := f.use(t, text)
			assert.NoError(t, err, f.name)
			assert.Empty(t, inFile(findings.Errors(), f.file), f.name)
		}
	}
}

func inFile(findings runtimeconfig.Findings, name string) (there runtimeconfig.Findings) {
	for _, f := range findings {
		if f.File == name {
			there = append(there, f)
		}
	}
	return there
}

// A daemon may well read a file that is over one of our limits, so no finding may call it faulty.
func TestAFileOverALimitIsUnknownAndNotFaulty(t *testing.T) {
	const depth = tree.MaxDepth + 1
	nested := strings.Repeat("[", depth) + strings.Repeat("]", depth)
	for _, f := range formats {
		findings, err := f.use(t, f.withItems(nested))
		for _, finding := range inFile(findings, f.file) {
			assert.Contains(t, finding.Message, "may be", f.name)
		}
		if err != nil {
			assert.ErrorContains(t, err, f.file, f.name)
			assert.ErrorContains(t, err, tree.TooDeep, f.name)
		}
	}
}

func TestTheLimitOnValues(t *testing.T) {
	for name, around := range map[string]string{"a.toml": "a = [%s]", "a.json": `{"a": [%s]}`, "a.yaml": "a: [%s]"} {
		text := fmt.Sprintf(around, strings.Repeat(`"",`, tree.MaxValues)+`""`)
		_, err := runtimeconfig.Parse(name, []byte(text), runtimeconfig.FormatOf(name))
		assert.ErrorContains(t, err, name+":1:")
		assert.ErrorContains(t, err, "more values than the limit of 500000")
	}
}

func TestAReportOnManyUnknownKeysIsShortened(t *testing.T) {
	for _, f := range formats {
		findings, err := f.diagnose(f.node(f.withUnknownKeys(2 * tree.ManyStrays)).FS())
		require.NoError(t, err, f.name)
		assert.LessOrEqual(t, len(inFile(findings, f.file)), tree.ManyStrays+10, f.name)
	}
}

func TestAReportOnManyWrongItemsIsShortened(t *testing.T) {
	for _, f := range formats {
		findings, err := f.diagnose(f.node(f.withItems(strings.Repeat("0,", 2*tree.ManyStrays) + "0")).FS())
		require.NoError(t, err, f.name)
		assert.LessOrEqual(t, len(inFile(findings, f.file)), tree.ManyStrays+10, f.name)
	}
}

func TestEachListOfAStateFileHasALimit(t *testing.T) {
	_, err := state.Parse("s.yaml", []byte("owner: a\nruntimes:\n- name: a\n  podAnnotations: ["+repeat("aN", 1001, ",")+"]\n"))
	assert.EqualError(t, err, `s.yaml:4:3: "podAnnotations" has more items than the limit of 1000`)
}

func TestManyUnknownKeysHideNoWrongType(t *testing.T) {
	text := repeat("[[registry]]\nlocation = 'rN.example'\nstray = 1\n", 2*tree.ManyStrays, "") + "[[registry]]\nlocation = 1\n"
	node := testnode.GPUNode()
	node["/etc/containers/registries.conf"] = text
	loaded, err := onPodman.Inspect(node.FS())
	require.NoError(t, err)
	assert.Equal(t, runtimeconfig.Exits, loaded.Outcome)
	assert.Contains(t, loaded.Findings.Errors()[0].Message, "location must be a string")
}

// Docker exits on each of these, so none may be called harmless.
func TestFaultsThatAreLeftOutDoNotBecomeWarnings(t *testing.T) {
	f := formats[slices.IndexFunc(formats, func(f format) bool { return f.name == "daemon.json" })]
	findings, err := f.diagnose(f.node(f.withUnknownKeys(200)).FS())
	require.NoError(t, err)
	require.NotEmpty(t, findings.Errors())
	assert.Len(t, inFile(findings, f.file), len(inFile(findings.Errors(), f.file)))
}

// The ledger holds the file twice, and is so larger than any other file may be.
func TestAnOwnersLargeFile(t *testing.T) {
	const name = "/opt/large"
	original := strings.Repeat("x", tree.MaxSize/2)
	node := testnode.Files{name: original, "/var/lib -> ../data": ""}
	plan, err := runtimeconfig.NewPlan(node.FS(), "agent", func(draft *runtimeconfig.Draft) error {
		return draft.Write(name, []byte(original+"\n"), runtimeconfig.WriteOptions{})
	})
	require.NoError(t, err)
	ledger := plan.Files()[1]
	require.Greater(t, len(ledger.New), tree.MaxSize)

	node[name], node[ledger.Path] = original+"\n", string(ledger.New)
	plan, err = runtimeconfig.NewPlan(node.FS(), "agent", runtimeconfig.Revert(nil))
	require.NoError(t, err)
	assert.True(t, original == string(read(t, plan.After(), name)))
}

func TestABundlesNamesHaveALimit(t *testing.T) {
	_, err := host.OpenBundle("b.txtar", []byte("\n-- "+strings.Repeat("a/", 3000)+"a --\n"))
	assert.ErrorContains(t, err, "b.txtar:2: the name is longer than the limit of 4096 bytes")
}

// FuzzFormats holds every format to the laws of [format.change]. Run it with -fuzzminimizetime 1x.
func FuzzFormats(f *testing.F) {
	for i, format := range formats {
		f.Add(uint8(i), format.withList(2, 0))
		f.Add(uint8(i), format.withTables(2))
	}
	f.Fuzz(func(t *testing.T, i uint8, text string) { _, _ = formats[int(i)%len(formats)].use(t, text) })
}

// FuzzBundle checks that whatever opens can be diagnosed, and saved as a bundle that opens.
func FuzzBundle(f *testing.F) {
	f.Add([]byte(`#: {"bundle":1,"mounts":["/etc"],"state":"/s","daemon":"docker","release":"28.5.1"}
#: {"name":"etc/docker/daemon.json","mode":384,"quoted":true}
-- etc/docker/daemon.json --
"{\"debug\": true}"
-- etc/cdi/ --
-- var/run -> /run --
`))
	f.Add([]byte("-- etc/containerd/config.toml --\nimports = ['*']\n-- usr/bin/containerd --\n#!\n"))
	f.Add([]byte("#: {\"bundle\":1,\"daemon\":\"docker\"}\n-- never-read --\n"))
	f.Fuzz(func(t *testing.T, archive []byte) {
		root, err := host.OpenBundle("fuzzed", archive)
		if err != nil {
			require.ErrorContains(t, err, "fuzzed")
			return
		}
		saved, err := root.Bundle(diagnoseRoot)
		if err == nil {
			_, err = host.OpenBundle("saved", saved)
			require.NoError(t, err)
		}
	})
}

func diagnoseRoot(root *host.Root) error {
	node, err := root.Discover(context.Background(), nil)
	if err == nil {
		_, err = root.Diagnose(node, nil)
	}
	return err
}
