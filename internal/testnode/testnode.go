// Package testnode gives tests their nodes, recorded boots and golden files.
package testnode

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "rewrite golden files")

// Files is a node: text by absolute path. A name of the form "a -> b" is a
// symbolic link, and a file that starts with "#!" is executable.
type Files map[string]string

// FS returns the node in memory.
func (files Files) FS() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range files {
		file := &fstest.MapFile{Data: []byte(text), Mode: 0o644}
		name, target, isLink := strings.Cut(name, " -> ")
		switch {
		case isLink:
			file = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink | 0o777}
		case strings.HasPrefix(text, "#!"):
			file.Mode = 0o755
		}
		fsys[strings.TrimPrefix(name, "/")] = file
	}
	return fsys
}

// Dir writes the node to a temporary folder and returns its path.
func (files Files) Dir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, file := range files.FS() {
		name = filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if file.Mode&fs.ModeSymlink != 0 {
			require.NoError(t, os.Symlink(string(file.Data), name))
		} else {
			require.NoError(t, os.WriteFile(name, file.Data, file.Mode))
		}
	}
	return dir
}

// Read returns the files and links of fsys.
func Read(t testing.TB, fsys fs.FS) Files {
	t.Helper()
	files := Files{}
	require.NoError(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := fs.ReadLink(fsys, name)
			files["/"+name+" -> "+target] = ""
			return err
		}
		content, err := fs.ReadFile(fsys, name)
		files["/"+name] = string(content)
		return err
	}))
	return files
}

// Load returns the node in testdata/nodes/NAME.txtar.
func Load(t testing.TB, name string) Files {
	t.Helper()
	archive, err := txtar.ParseFile(Path(t, "testdata/nodes/"+name+".txtar"))
	require.NoError(t, err)
	files := Files{}
	for _, file := range archive.Files {
		files["/"+file.Name] = string(file.Data)
	}
	return files
}

// Case is a configuration and what real daemons did when booted on it.
type Case struct {
	Name     string
	Args     []string
	Files    Files
	Observed map[string]Boot // by release
}

// Boot is what a daemon reported.
type Boot struct {
	Outcome, Default, Log string
	Runtimes              map[string]Runtime
}

// Runtime is a runtime in a Boot.
type Runtime struct {
	Type, Binary  string
	SystemdCgroup bool
}

// Cases returns the cases in testdata/cases/DAEMON.jsonl.
func Cases(t testing.TB, daemon string) []Case {
	t.Helper()
	content, err := os.ReadFile(Path(t, "testdata/cases/"+daemon+".jsonl"))
	require.NoError(t, err)
	var cases []Case
	for line := range bytes.Lines(content) {
		var c Case
		require.NoError(t, json.Unmarshal(line, &c))
		cases = append(cases, c)
	}
	return cases
}

// Path locates a file that is named from the top of the repository.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "testdata", "nodes")); err == nil {
			return filepath.Join(dir, name)
		}
		require.NotEqual(t, dir, filepath.Dir(dir), "the test runs outside the repository")
		dir = filepath.Dir(dir)
	}
}

// Golden compares got with a file, or under -update writes the file.
func Golden(t testing.TB, file, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte(got), 0o644))
	}
	want, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, string(want), got, "%s differs; if that is meant, run the test with -update", file)
}
