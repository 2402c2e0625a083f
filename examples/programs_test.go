// Package examples holds the programs that the manual uses, one job each.
package examples

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// programs is the folder that the programs are built into.
var programs string

func TestMain(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if programs, err = os.MkdirTemp("", "programs"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(programs)) }()
	if out, err := exec.Command("go", "build", "-o", programs, "./enable-gpu", "./add-runtime", "./doctor", "./edit", "./ensure").CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, out)
	}
	return m.Run(), nil
}

// dependOnSource makes go test's cache depend on what the programs are built from.
var dependOnSource = sync.OnceFunc(func() {
	for _, pattern := range []string{"../*.go", "../*/*.go", "../*/*/*.go", "internal/cli/*"} {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			_, _ = os.Stat(name)
		}
	}
})

type output struct{ stdout, stderr string }

// run runs a program, and requires its exit status.
func run(t *testing.T, status int, program string, args ...string) output {
	t.Helper()
	dependOnSource()
	var stdout, stderr bytes.Buffer
	command := exec.Command(filepath.Join(programs, program), args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	require.Equal(t, status, command.ProcessState.ExitCode(), "%s %v: %v\n%s%s", program, args, err, &stdout, &stderr)
	return output{stdout.String(), stderr.String()}
}

// node is a tree on disk that programs are run on.
type node struct {
	t            *testing.T
	dir, release string
}

func load(t *testing.T, name, release string) node {
	if runtime.GOOS != "linux" {
		t.Skip("writing to a node needs Linux")
	}
	return node{t, testnode.Load(t, name).Dir(t), release}
}

func (n node) run(status int, line string) output {
	n.t.Helper()
	words := strings.Fields(line)
	return run(n.t, status, words[0], append(n.flags(), words[1:]...)...)
}

func (n node) flags() []string { return []string{"-root", n.dir, "-release", n.release} }

func (n node) files() testnode.Files { return testnode.Read(n.t, os.DirFS(n.dir)) }

// doctor returns the JSON report, whatever its verdict.
func (n node) doctor(flags ...string) *runtimeconfig.Effective {
	n.t.Helper()
	out, _ := exec.Command(filepath.Join(programs, "doctor"), append(append(n.flags(), "-json"), flags...)...).Output()
	report := new(runtimeconfig.Effective)
	require.NoError(n.t, json.Unmarshal(out, report))
	return report
}
