package cdi

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	library "tags.cncf.io/container-device-interface/pkg/cdi"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	rounds = flag.Int("rounds", 3000, "how many specs to generate")
	// To check an older library, select it with -modfile and name a release that has it.
	containerd = flag.String("containerd", "", "the containerd release whose CDI library is linked in")
)

func daemon(folders ...string) *runtimeconfig.Effective {
	effective := &runtimeconfig.Effective{CDI: runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: folders}}
	if *containerd != "" {
		effective.Daemon, effective.Release = runtimeconfig.Containerd, *containerd
	}
	return effective
}

// readSpec returns nil if the library rejects text, or crashes on it.
func readSpec(t *testing.T, file, text string) *library.Spec {
	require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
	defer func() { _ = recover() }()
	spec, _ := library.ReadSpec(file, 0)
	return spec
}

// meaning returns a spec without its version, as the library's own types print it.
func meaning(t *testing.T, spec any) string {
	text, err := json.Marshal(spec)
	require.NoError(t, err)
	var theirs library.Spec
	require.NoError(t, json.Unmarshal(text, &theirs))
	theirs.Version = ""
	text, err = json.Marshal(theirs.Spec)
	require.NoError(t, err)
	return string(text)
}

func TestAcceptsAndRejectsLikeTheLibrary(t *testing.T) {
	scratch, accepted := filepath.Join(t.TempDir(), "spec.yaml"), 0
	for seed := range *rounds {
		g := newGenerator(seed)
		text, name := g.text(2), "/etc/cdi/spec"+pick(g, ".json", ".yaml")
		registry := cdi.Load(testnode.Files{name: text}.FS(), daemon())
		file, theirs := registry.Files[0], readSpec(t, scratch, text)
		require.Equal(t, theirs != nil, file.Accepted, "seed %d: %v\n%s", seed, registry.Findings, text)
		if !file.Accepted {
			continue
		}
		accepted++
		// Our Spec keeps the null items that the library drops, so that lists keep their numbers.
		if !strings.Contains(text, "null") {
			require.Equal(t, meaning(t, theirs), meaning(t, file.Spec), "seed %d\n%s", seed, text)
		}
	}
	t.Logf("%d of %d accepted", accepted, *rounds)
	require.Greater(t, accepted, *rounds/50)
	require.Less(t, accepted, *rounds*4/5)
}

func TestResolvesLikeTheLibrary(t *testing.T) {
	clashes := 0
	for seed := range *rounds / 10 {
		g := newGenerator(seed)
		files := testnode.Files{"/link -> a": "", "/b/linked.yaml -> ../c/0.yaml": ""}
		for i := range 8 {
			name := pick(g, "/a/", "/b/", "/c/", "/a/deeper/", "/b/.") + strconv.Itoa(i) + pick(g, ".yaml", ".yaml", ".json", ".yml")
			files[name] = g.text(0)
		}
		root := files.Dir(t)
		var folders, rooted []string
		for range 1 + g.IntN(4) {
			folder := pick(g, "/a", "/b/", "/c", "/link", "/absent")
			folders, rooted = append(folders, folder), append(rooted, root+folder)
		}
		cache, err := library.NewCache(library.WithSpecDirs(rooted...), library.WithAutoRefresh(false))
		require.NoError(t, err)
		theirs, ours := map[string]string{}, map[string]string{}
		for _, name := range cache.ListDevices() {
			theirs[name] = strings.TrimPrefix(cache.GetDevice(name).GetSpec().GetPath(), root)
		}
		registry := cdi.Load(files.FS(), daemon(folders...))
		for name, file := range registry.Devices {
			ours[name] = file.Path
		}
		require.Equal(t, theirs, ours, "seed %d, folders %q", seed, folders)
		if registry.Findings.Has("cdi.clash") {
			clashes++
		}
	}
	require.Positive(t, clashes)
}

func TestTheLibraryReadsWhatWeWrite(t *testing.T) {
	scratch, written := filepath.Join(t.TempDir(), "spec.yaml"), 0
	for seed := range *rounds / 3 {
		g := newGenerator(seed)
		text, err := json.Marshal(g.spec())
		require.NoError(t, err)
		var spec cdi.Spec
		require.NoError(t, json.Unmarshal(text, &spec))
		name, node := "/etc/cdi/spec"+pick(g, ".json", ".yaml"), testnode.Files{}
		if g.IntN(2) == 0 {
			node[name] = g.text(1)
		}
		plan, err := runtimeconfig.NewPlan(node.FS(), "", cdi.Write(name, &spec, daemon()))
		if err != nil {
			continue
		}
		written++
		content := testnode.Read(t, plan.After())[name]
		theirs := readSpec(t, scratch, content)
		require.NotNil(t, theirs, "seed %d\n%s", seed, content)
		if !plan.Findings().Has("cdi.left-out") {
			require.Equal(t, meaning(t, spec), meaning(t, theirs), "seed %d", seed)
		}
		// With one device the library's own count of versions is right.
		if len(spec.Devices) == 1 {
			minimum, err := library.MinimumRequiredVersion(theirs.Spec) //nolint:staticcheck,govet // older libraries have only this
			require.NoError(t, err)
			require.Equal(t, minimum, theirs.Version, "seed %d", seed)
		}
	}
	require.Greater(t, written, *rounds/12)
}
