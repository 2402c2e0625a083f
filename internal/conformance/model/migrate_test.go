//go:build linux

package model

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const configPath = "/etc/containerd/config.toml"

// newestVersion is the highest config version that each release reads.
var newestVersion = map[string]int{"1.6.20": 2, "1.7.35": 2, "2.2.7": 3, "2.4.2": 4}

func parse(t *testing.T, text string) *runtimeconfig.Document {
	t.Helper()
	doc, err := containerd.Parse(configPath, []byte(text))
	require.NoError(t, err)
	return doc
}

func root(doc *runtimeconfig.Document) *tree.Node { return (*document.Document)(doc).Root() }

// loader asks real releases what they make of a file.
type loader struct{ *harness.Node }

func newLoader(t *testing.T) loader { return loader{harness.New(t, testnode.Files{configPath: ""})} }

func (l loader) config(t *testing.T, release, command string, doc *runtimeconfig.Document) *runtimeconfig.Document {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(l.Dir, configPath), doc.Bytes(), 0o644))
	out, err := l.Run(release, "containerd", "config", command)
	require.NoError(t, err, "%s on:\n%s", release, doc.Bytes())
	return parse(t, out)
}

// wholeTable finds the key in a finding that speaks for all that is under it.
var wholeTable = regexp.MustCompile(`^"?([^" ]+)"? (?:has no equivalent|is in a table of version 2)`)

// adoptedRuntime finds the name in a finding that a legacy table becomes a runtime.
var adoptedRuntime = regexp.MustCompile(`becomes the runtime "(\w+)"`)

// requireSameDump allows only differences in settings that a finding names.
func (l loader) requireSameDump(t *testing.T, release string, original, migrated *runtimeconfig.Document, findings runtimeconfig.Findings) {
	t.Helper()
	for _, c := range tree.Moved(root(l.config(t, release, "dump", original)), root(l.config(t, release, "dump", migrated))) {
		key := strings.TrimSuffix(c.Path[len(c.Path)-1], "s") // bin_dir speaks for bin_dirs
		warned := slices.ContainsFunc(findings, func(f runtimeconfig.Finding) bool {
			table := wholeTable.FindStringSubmatch(f.Message)
			if runtime := adoptedRuntime.FindStringSubmatch(f.Message); runtime != nil {
				return slices.Contains(c.Path, runtime[1]) || c.New.Str() == runtime[1]
			}
			return table != nil && slices.Contains(c.Path, table[1]) || f.Severity == runtimeconfig.SeverityWarning && strings.Contains(f.Message, key)
		})
		assert.True(t, warned, "%s: %s was %s, is %s\n%s\nbecame\n%s", release, tree.FormatPath(c.Path), c.Old.JSON(), c.New.JSON(), original.Bytes(), migrated.Bytes())
	}
}

func samples(t *testing.T) map[string]string {
	names, err := filepath.Glob(testnode.Path(t, "containerd/testdata/migrate/*.toml"))
	require.NoError(t, err)
	texts := map[string]string{}
	for _, name := range names {
		src, err := os.ReadFile(name)
		require.NoError(t, err)
		texts[filepath.Base(name)] = string(src)
	}
	return texts
}

func TestMigratedFileLoadsAsItsOriginal(t *testing.T) {
	l, texts := newLoader(t), samples(t)
	for _, c := range testnode.Cases(t, "containerd") {
		if text, ok := c.Files[configPath]; ok && len(c.Files) == 1 && c.Observed["2.4.2"].Outcome == "runs" {
			texts[c.Name] = text
		}
	}
	for _, release := range harness.ContainerdReleases() {
		texts["default of "+release] = string(l.config(t, release, "default", parse(t, "")).Bytes())
	}
	require.Greater(t, len(texts), 50)
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			original := parse(t, text)
			declared, _ := root(original).Get("version").Int()
			for version := 2; version <= 4; version++ {
				migrated, findings, err := containerd.Migrate(original, version)
				require.NoError(t, err)
				if migrated == original {
					continue
				}
				l.requireSameDump(t, "2.4.2", original, migrated, findings)
				// 2.2 passes over the plugins of a file with no version, and reads none of version 4.
				if declared >= 2 && declared <= 3 && version <= 3 && len(root(original).Source.Quirks) == 0 {
					l.requireSameDump(t, "2.2.7", original, migrated, findings)
				}
			}
		})
	}
}

// A dump does not show whether CRI starts, and containerd 1 cannot load the originals.
func TestMigratedFileBoots(t *testing.T) {
	for name, text := range samples(t) {
		for release, version := range newestVersion {
			t.Run(name+"/"+release, func(t *testing.T) {
				original := parse(t, text)
				migrated, _, err := containerd.Migrate(original, version)
				require.NoError(t, err)
				config, err := containerd.Decode(original)
				require.NoError(t, err)
				report := harness.BootContainerd(t, release, testnode.Files{configPath: string(migrated.Bytes())})
				require.Equal(t, "runs", report.Outcome, report.Log)
				config.CRI.Runtime("runc")
				want := map[string]testnode.Runtime{}
				for name, r := range config.CRI.Runtimes {
					want[name] = testnode.Runtime{Type: r.Type, Binary: r.Options.BinaryName, SystemdCgroup: r.Options.SystemdCgroup != nil && *r.Options.SystemdCgroup}
				}
				assert.Equal(t, want, report.Runtimes)
			})
		}
	}
}

func become(t *testing.T, doc *runtimeconfig.Document, want *tree.Node) *runtimeconfig.Document {
	t.Helper()
	inner, err := (*document.Document)(doc).Become(want)
	require.NoError(t, err)
	return (*runtimeconfig.Document)(inner)
}
