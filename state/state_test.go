package state_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

var programs = testnode.Files{
	"/usr/bin/runc": "#!", "/usr/bin/crun": "#!", "/usr/bin/conmon": "#!", "/usr/bin/containerd-shim-runc-v2": "#!",
	"/opt/kata/bin/containerd-shim-kata-v2": "#!", "/usr/bin/nvidia-container-runtime": "#!",
}

var daemons = map[string]runtimeconfig.Daemon{
	"containerd": containerd.Daemon{}, "docker": docker.Daemon{}, "crio": crio.Daemon{},
}

// TestPlans makes the plan for each archive in testdata/plans, which holds state.yaml and a node. Each line
// of its header that starts with "on" names a daemon and a release, and may name a drop-in. Every plan must
// be empty the second time, and be taken back to the byte.
func TestPlans(t *testing.T) {
	names, err := filepath.Glob("testdata/plans/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			require.NoError(t, err)
			node := maps.Clone(programs)
			for _, f := range archive.Files[1:] {
				node["/"+f.Name] = string(f.Data)
			}
			file, err := state.Parse(archive.Files[0].Name, archive.Files[0].Data)
			require.NoError(t, err)
			var got strings.Builder
			for line := range strings.Lines(string(archive.Comment)) {
				if words := append(strings.Fields(line), ""); words[0] == "on" {
					daemon := daemons[words[1]].WithRelease(strings.TrimSuffix(words[2], "?"))
					edit := runtimeconfig.Policy{DropIn: words[3]}.For(file.Edit(daemon))
					got.WriteString("== " + line + describe(t, node, daemon, file.Owner, edit))
				}
			}
			testnode.Golden(t, strings.TrimSuffix(name, ".txtar")+".golden", got.String())
		})
	}
}

func describe(t *testing.T, node testnode.Files, daemon runtimeconfig.Daemon, owner string, edit runtimeconfig.Edit) string {
	plan, err := runtimeconfig.NewPlan(node.FS(), owner, edit)
	if err != nil {
		return fmt.Sprintln(err)
	}
	again, err := runtimeconfig.NewPlan(plan.After(), owner, edit)
	require.NoError(t, err)
	assert.True(t, again.Empty(), "a rerun on %v:\n%s", daemon, again.Diff())
	revert, err := runtimeconfig.NewPlan(plan.After(), owner, runtimeconfig.Revert(daemon))
	require.NoError(t, err)
	assert.Equal(t, node, testnode.Read(t, revert.After()))

	text := plan.Diff() + "needs " + plan.Activation().String() + "\n"
	for _, f := range plan.Findings() {
		text += f.String() + "\n"
	}
	return text
}

func TestEveryFormatSaysTheSame(t *testing.T) {
	texts := map[string]string{
		"yaml": "# Ours.\nowner: me\nnri: true\nregistries:\n  - host: _default\n    mirrors: [a.example]\n",
		"toml": "# Ours.\nowner = 'me'\nnri = true\n[[registries]]\nhost = '*'\nmirrors = ['a.example']\n",
		"json": "{\n\t\"owner\": \"me\", \"nri\": true,\n\t\"registries\": [{\"host\": \"*\", \"mirrors\": [\"a.example\"]}]\n}\n",
	}
	on := true
	want := runtimeconfig.Intent{NRI: &on, Registries: []runtimeconfig.Registry{{Host: "*", Mirrors: []string{"a.example"}}}}
	for format, text := range texts {
		for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text)} {
			for _, name := range []string{"state." + format, "state"} {
				file, err := state.Parse(name, []byte(saved))
				require.NoError(t, err, "%s: %q", name, saved)
				assert.Equal(t, "me", file.Owner)
				assert.Equal(t, want, file.Intent)
			}
		}
	}
}

func TestAWrongFileGetsItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    `^s.yaml:1: the file names no owner`,
		"# Nothing.\n":                        `^s.yaml:1: the file names no owner`,
		"- a\n":                               `^s.yaml:1:1: a state file is a table`,
		"owner: me\n\tcdi: true\n":            `^s.yaml:2`,
		"owner: me\nowner: you\n":             `^s.yaml:2.*owner`,
		"owner: \"a\\nb\"\n":                  `^s.yaml:1:1: .*owner`,
		"owner: me\npauseImag: a\n":           `^s.yaml:2:1: unknown key pauseImag; did you mean "pauseImage"`,
		"owner: me\ncdi: yes\nnri: 1\n":       `^s.yaml:2:1: cdi must be .*\ns.yaml:3:1: nri must be`,
		"owner: me\n\ncgroupDriver: system\n": `^s.yaml:3:1: the cgroup driver "system" is neither`,
		"owner: me\npauseImage: A B\n":        `^s.yaml:2:1: the pause image`,
		"owner: me\nnvidia:\n":                `^s.yaml:2:1: nvidia has no value`,
		"owner: me\nnvidia: {}\ncdi: false\n": `^s.yaml:2:1: nvidia switches CDI on`,
		"owner: me\nsettings:\n  docker: a\n": `^s.yaml:3:3: settings.docker must be a table`,
		"owner: me\nsettings:\n  dockr: {}\n": `^s.yaml:3:3: unknown key settings.dockr; did you mean "docker"`,

		"owner: me\nsettings:\n  docker:\n    log-opts:\n      # a: b\n":           `^s.yaml:4:5: log-opts has no value`,
		"owner: me\ndefault: a\nnvidia: {default: nvidia}\n":                       `^s.yaml:3:1: the default is both`,
		"owner: me\nruntimes:\n- name: a\n- name: a\n- binary: /b\n":               `^s.yaml:4:1: .*twice\ns.yaml:5:1: a runtime needs a name$`,
		"owner: me\nregistries:\n- host: a\n  mirrors: ['https://me:hunter2@b']\n": `^s.yaml:3:1: .*//<redacted>@b`,
	} {
		_, err := state.Parse("s.yaml", []byte(text))
		var source *runtimeconfig.SourceError
		require.ErrorAs(t, err, &source, text)
		assert.Regexp(t, want, err.Error())
	}
}

func TestAFileThatAsksForLessTakesTheRestBack(t *testing.T) {
	for _, daemon := range daemons {
		node := programs.FS()
		full, err := state.Parse("s.yaml", []byte("owner: me\ncgroupDriver: cgroupfs\nregistries: [{host: a, insecure: true}]"))
		require.NoError(t, err)
		plan, err := runtimeconfig.NewPlan(node, full.Owner, full.Edit(daemon))
		require.NoError(t, err)
		require.False(t, plan.Empty())

		plan, err = runtimeconfig.NewPlan(plan.After(), full.Owner, new(state.File).Edit(daemon))
		require.NoError(t, err)
		assert.Equal(t, programs, testnode.Read(t, plan.After()))
	}
}

func TestTheSchemaFileIsCurrent(t *testing.T) {
	testnode.Golden(t, "schema.json", string(state.Schema()))

	var schema struct {
		Properties map[string]struct{ Description string }
	}
	require.NoError(t, json.Unmarshal(state.Schema(), &schema))
	for key, property := range schema.Properties {
		assert.NotEmpty(t, property.Description, key)
	}
}
